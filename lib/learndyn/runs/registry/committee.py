"""The registry's entry for the committee machine: its solvers, and what they cost."""

from learndyn.models.committee import Committee
from learndyn.models.limits import Cost
from learndyn.models.options import (
    FieldSimulationOptions,
    FieldTheoryOptions,
)
from learndyn.runs.registry.committee_keys import (
    AVERAGED,
    CLOSED,
    FRESH,
    TRAINING,
    averaging_operations,
    fisher_cost,
    in_time,
)
from learndyn.runs.registry.entries import Method, Network
from learndyn.runs.registry.field_simulators import check_simulation, simulators
from learndyn.runs.registry.field_solvers import (
    at_finite_size,
    mean_field,
    ode_cost,
    quadrature,
    quantities,
    why_no_ode,
)


def _why_no_closed_forms(model: Committee, options: FieldTheoryOptions) -> str | None:
    if not all(stage.has_closed_forms for _, stage in model.stages):
        return "its closed forms need erf, linear or ReLU units, the same in student and teacher"
    return why_no_ode(model, options)


def _closed_cost(model: Committee, options: FieldTheoryOptions) -> Cost:
    fisher = fisher_cost(model)
    average = Cost(operations=averaging_operations(model) + fisher.operations, memory=fisher.memory)
    return ode_cost(model, options, average)


NETWORK = Network(
    model=Committee,
    solvers={
        "ode": Method(
            run="theory.ode.learning_curves.run",
            seconds=0.05,
            covers=in_time(CLOSED | TRAINING) | {"natural", "spikes", "test"},
            unsupported_reason=_why_no_closed_forms,
            cost=_closed_cost,
        ),
        "quadrature": quadrature(AVERAGED),
        "mean-field": mean_field(AVERAGED),
        "finite-size": at_finite_size(AVERAGED),
    },
    simulators=simulators(FRESH),
    analyses="learndyn.runs.analyses.committee",
    quantities=quantities,
    check_simulation=check_simulation,
    theory_options=FieldTheoryOptions,
    simulation_options=FieldSimulationOptions,
    cpu_variation=1e-5,  # the escape from a plateau magnifies rounding errors
)
