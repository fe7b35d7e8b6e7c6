"""The registry's entry for the committee machine: its solvers, and what they cost."""

from learndyn.models.committee import Committee
from learndyn.models.limits import Cost
from learndyn.models.options import (
    CommitteeSimulationOptions,
    CommitteeTheoryOptions,
)
from learndyn.runs.registry.committee_keys import (
    CLOSED,
    CONSTANT,
    averaging_operations,
    fisher_cost,
    in_time,
)
from learndyn.runs.registry.committee_simulators import SIMULATORS, check_simulation
from learndyn.runs.registry.entries import Method, Network


def _quantities(model: Committee) -> tuple[str, ...]:
    students, teachers = range(1, model.K + 1), range(1, model.teachers + 1)
    tasks, stages = range(1, model.all_tasks.count + 1), [stage for _, stage in model.stages]
    heads = [f"{n}," for n in tasks] if model.separate_heads else [""]
    return (
        *("E_g", "E_p", "E_tr"),
        *(f"E_task[{n}]" for n in tasks if model.tasks),
        *(f"R[{i},{n}]" for i in students for n in teachers),
        *(f"Q[{i},{k}]" for i in students for k in students),
        *(f"w[{head}{i}]" for head in heads for i in students),
        *[f"bias[{i}]" for i in students] * any(stage.biased for stage in stages),
        *["eta"] * any(stage.local for stage in stages),
    )


def _why_no_ode(model: Committee, options: CommitteeTheoryOptions) -> str | None:
    if options.from_run is None:
        if model.start == "random":
            return (
                "a random start's escape depends on N. Use an exact start with a perturbation or, "
                "in a figure, theory.from_run"
            )
    elif model.start != "random":
        return "from_run needs start: random, since all runs share an exact start"
    elif min(model.bands.sizes(options.N or 0)) < model.K + model.teachers:
        return "N is less than K + M" + " in a band" * bool(model.spectrum)
    return None


def _why_no_closed_forms(model: Committee, options: CommitteeTheoryOptions) -> str | None:
    if not all(stage.has_closed_forms for _, stage in model.stages):
        return "its closed forms need erf, linear or ReLU units, the same in student and teacher"
    return _why_no_ode(model, options)


def _why_no_quadrature(model: Committee, options: CommitteeTheoryOptions) -> str | None:
    if any(stage.local for _, stage in model.stages):
        return "it does not cover eta: local"
    return _why_no_ode(model, options)


def _cost(model: Committee, options: CommitteeTheoryOptions, average: Cost) -> Cost:
    """Return the cost of solving the ODEs, given the cost of one evaluation of the averages."""
    end, stages = options.t[-1], [stage for _, stage in model.stages]
    fastest = max(rate.peak(end) for stage in stages for rate in stage.timeline)
    calls = 2 * end / model.fraction if model.fraction else 1000 + 10 * end * fastest * model.K
    fields, bands, tasks = (
        model.K + model.teachers,
        len(model.bands.values),
        len(model.task_probabilities),
    )
    each = 1e5 + tasks * average.operations + 20 * bands * model.K * fields**2
    unknowns = bands * model.K * fields
    return Cost(
        operations=calls * each,
        memory=400 * bands * fields**2 + average.memory + 200 * (bands > 1) * unknowns**2 / bands,
        output=2 * len(options.t) * fields * (fields + 1),
    )


def _closed_cost(model: Committee, options: CommitteeTheoryOptions) -> Cost:
    fisher = fisher_cost(model)
    average = Cost(operations=averaging_operations(model) + fisher.operations, memory=fisher.memory)
    return _cost(model, options, average)


def _quadrature_cost(model: Committee, options: CommitteeTheoryOptions) -> Cost:
    """Return the cost of `quadrature`, which integrates over two fields at a time, or over all."""
    fields = model.K + model.M
    if all(stage.pairwise for _, stage in model.stages):
        return _cost(model, options, Cost(operations=3e4 * model.K**2 * fields**2))
    return _cost(model, options, Cost(operations=1e6 * fields**2, memory=3e8 + 1e7 * fields))


NETWORK = Network(
    model=Committee,
    solvers={
        "ode": Method(
            run="theory.ode.learning_curves.run",
            seconds=0.05,
            covers=in_time(CLOSED) | {"natural"},
            unsupported_reason=_why_no_closed_forms,
            cost=_closed_cost,
        ),
        "quadrature": Method(
            run="theory.ode.learning_curves.quadrature",
            covers=in_time(CONSTANT),
            unsupported_reason=_why_no_quadrature,
            cost=_quadrature_cost,
        ),
    },
    simulators=SIMULATORS,
    analyses="learndyn.runs.analyses.committee",
    quantities=_quantities,
    check_simulation=check_simulation,
    theory_options=CommitteeTheoryOptions,
    simulation_options=CommitteeSimulationOptions,
    cpu_variation=1e-5,  # the escape from a plateau magnifies rounding errors
)
