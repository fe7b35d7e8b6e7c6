"""The registry's entry for a `Learner`."""

from learndyn.models.learner import Learner
from learndyn.models.options import FieldSimulationOptions, FieldTheoryOptions
from learndyn.runs.registry.committee_keys import INPUTS, OPTIMISER, SPECTRUM, in_time
from learndyn.runs.registry.entries import Network, keys
from learndyn.runs.registry.field_simulators import check_simulation, simulators
from learndyn.runs.registry.field_solvers import at_finite_size, mean_field, quadrature, quantities

CONSTANT = keys(
    "K M T Q0 R0 w0 perturbation start label_noise eta gamma eta_w gamma_w normalise batch "
    "batch.fraction target target.function loss loss.function gradient gradient.function measure "
    "tokens tokens.count tokens.correlation"
)
FRESH = in_time(CONSTANT | SPECTRUM | INPUTS | OPTIMISER) | keys("phases.gradient")

NETWORK = Network(
    model=Learner,
    solvers={
        "quadrature": quadrature(FRESH),
        "mean-field": mean_field(FRESH),
        "finite-size": at_finite_size(FRESH),
    },
    simulators=simulators(FRESH),
    analyses="learndyn.runs.analyses.learner",
    quantities=quantities,
    check_simulation=check_simulation,
    theory_options=FieldTheoryOptions,
    simulation_options=FieldSimulationOptions,
    cpu_variation=1e-5,  # the escape from a saddle magnifies rounding errors
)
