"""The sets of model keys that a committee's solvers and simulators support, and shared costs."""

from learndyn.models.committee import PHASE_KEYS, Committee
from learndyn.models.limits import Cost
from learndyn.runs.registry.entries import FIXED_SET, keys

PLAIN = keys("K M activation T v Q0 R0 w0 perturbation start label_noise eta gamma eta_w gamma_w")
SPECTRUM = keys(
    "spectrum spectrum.values spectrum.fractions spectrum.teacher spectrum.power spectrum.modes "
    "spectrum.teacher_power"
)
TASKS = keys("tasks tasks.count tasks.similarity tasks.v tasks.heads task")
CLOSED = PLAIN | SPECTRUM | TASKS | keys("teacher_activation normalise batch batch.fraction drift")
"""The model keys with which the averages over an example still have closed forms."""
CONSTANT = CLOSED | keys(
    "activation.hermite activation.function teacher_activation.hermite teacher_activation.function "
    "target target.function loss loss.function bias0 teacher_bias eta_bias"
)
"""The model keys for constant rates on fresh examples, where the ODEs can have fixed points."""


def in_time(constant: frozenset[str]) -> frozenset[str]:
    """Extend a set of supported model keys to allow changes in time.

    Add ``KEY(t)`` for each rate in it, ``phases``, and ``phases.KEY`` for each that may change.
    """
    rates = constant & keys("eta gamma eta_w gamma_w eta_bias dropout task mixture.weights")
    in_phases = constant & {key.partition(".")[0] for key in PHASE_KEYS}
    return constant | {"phases", *(f"{k}(t)" for k in rates), *(f"phases.{k}" for k in in_phases)}


INPUTS = keys(
    "spikes test mixture mixture.means mixture.weights mixture.deviations mixture.labels "
    "dataset dataset.holdout"
)
"""The model keys of structured inputs, which the analyses of fixed points do not cover."""
OPTIMISER = keys("optimiser optimiser.name optimiser.momentum_time optimiser.variance_time")
TRAINING = OPTIMISER | keys("dropout")
"""The model keys that change the step. The analyses of fixed points do not cover them."""
AVERAGED = in_time(CONSTANT | INPUTS | TRAINING)
"""The model keys for which a quadrature can take the averages."""
FRESH = AVERAGED | keys("natural")
ANY = FRESH | FIXED_SET


def averaging_operations(model: Committee) -> float:
    """Return the operations that the closed-form averages over one example take."""
    fields = model.K + model.M
    return model.K * (model.K + 1) * fields * (fields + 1) * model.g.cost


def fisher_cost(model: Committee) -> Cost:
    """Return the cost of a natural-gradient step, which solves for K^2 unknowns; 0 if unused."""
    return Cost(operations=model.K**6, memory=8 * model.K**4) if model.natural else Cost()
