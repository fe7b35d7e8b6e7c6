"""What can be done with a committee machine."""

from dataclasses import replace

from learndyn.catalogue.entries import Method, Network, keys
from learndyn.exceptions import InputError
from learndyn.models.committee import Committee
from learndyn.requests.committee_options import (
    CommitteeSimulationOptions,
    CommitteeTheoryOptions,
)
from learndyn.requests.limits import Cost

AT_REST = keys("K M activation T v Q0 R0 w0 perturbation start label_noise eta gamma eta_w gamma_w")
"""Plain descent at constant rates, which can have fixed points."""
FRESH = AT_REST | keys("natural eta(t) gamma(t) eta_w(t) gamma_w(t)")
ANY = FRESH | keys("alpha")


def _quantities(model: Committee) -> tuple[str, ...]:
    students, teachers = range(1, model.K + 1), range(1, model.M + 1)
    return (
        *("E_g", "E_p", "E_tr"),
        *(f"R[{i},{n}]" for i in students for n in teachers),
        *(f"Q[{i},{k}]" for i in students for k in students),
        *(f"w[{i}]" for i in students),
        *["eta"] * model.local,
    )


def _check_simulation(model: Committee, options: CommitteeSimulationOptions) -> None:
    if options.N < model.K + model.M:
        raise InputError(f"must be at least K + M = {model.K + model.M}, to hold the units", "N")
    if model.alpha * options.N <= 0.5:
        raise InputError(f"alpha N = {model.alpha * options.N:g} leaves no example", "N")
    for name in "gamma", "gamma_w":
        if getattr(model.timeline, name).highest(options.t[-1]) >= options.N:
            raise InputError(f"must exceed {name}, or one step decays a weight past zero", "N")


def _state(model: Committee) -> int:
    return (model.K + model.M + 1) * (model.K + model.M)


def _averages(model: Committee) -> float:
    """Return the operations that the averages over one example take."""
    return model.K * (model.K + 1) * _state(model) * model.g.cost


def _fisher(model: Committee) -> Cost:
    """Natural gradient solves a linear system of K^2 unknowns."""
    return Cost(operations=model.K**6, memory=8 * model.K**4) if model.natural else Cost()


def _equations_obstacle(model: Committee, options: CommitteeTheoryOptions) -> str | None:
    if options.from_run is None:
        if model.start == "random":
            return (
                "a random start's escape depends on N. Use an exact start with a perturbation or, "
                "in a figure, theory.from_run"
            )
    elif model.start != "random":
        return "from_run needs start: random, since every run of an exact start has the same"
    elif (options.N or 0) < model.K + model.M:
        return "N is less than K + M"
    return None


def _equations_cost(model: Committee, options: CommitteeTheoryOptions) -> Cost:
    """The explicit solver's step is of the order of the fastest time of relaxation."""
    end = options.t[-1]
    fastest = max(rate.highest(end) for rate in model.timeline)
    calls = 1000 + 10 * end * fastest * model.K
    return Cost(
        operations=calls * (1e5 + _averages(model) + _fisher(model).operations),
        memory=400 * _state(model) + _fisher(model).memory,
        output=2 * len(options.t) * _state(model),
    )


def _training_cost(model: Committee, options: CommitteeSimulationOptions, width: int) -> Cost:
    """Return the cost of a method that keeps ``width`` numbers for each unit."""
    steps = options.runs * options.t[-1] * options.N
    records = len(options.t) + (options.t[-1] if options.level else 0)
    passes = (model.K + model.M) * (1 + model.steered * model.K)
    steering = _fisher(model).operations + model.local * _averages(model)
    return Cost(
        steps=steps,
        operations=steps * (passes * width + steering + 500),
        memory=32 * (model.K + model.M) * width
        + 64 * records * _state(model)
        + _fisher(model).memory,
        output=options.runs * len(options.t) * _state(model),
    )


def _literal_cost(model: Committee, options: CommitteeSimulationOptions) -> Cost:
    """A restricted set keeps its labels and, unless they are binary, its inputs."""
    cost = _training_cost(model, options, options.N)
    if not model.restricted:
        return cost
    examples = model.alpha * options.N
    records = len(options.t) + (options.t[-1] if options.level else 0)
    fields = options.runs * examples * (records * model.K + model.M)
    return replace(
        cost,
        operations=cost.operations + fields * options.N,
        memory=cost.memory + examples * (32 + 8 * options.N * (options.inputs == "gaussian")),
    )


def _chain_obstacle(model: Committee, options: CommitteeSimulationOptions) -> str | None:
    if options.inputs != "gaussian" or options.N <= model.K + model.M:
        return f"it needs Gaussian inputs and N > K + M = {model.K + model.M}"
    return None


NETWORK = Network(
    model=Committee,
    solvers={
        "ode": Method(
            run="theory.committee.ode.run",
            covers=FRESH,
            obstacle=_equations_obstacle,
            cost=_equations_cost,
        )
    },
    simulators={
        "chain": Method(
            run="simulators.committee.chain.run",
            covers=FRESH,
            obstacle=_chain_obstacle,
            cost=lambda model, options: _training_cost(model, options, 4 * model.K),
        ),
        "literal": Method(run="simulators.committee.literal.run", covers=ANY, cost=_literal_cost),
    },
    analyses="learndyn.analyses.committee",
    quantities=_quantities,
    check_simulation=_check_simulation,
    theory_options=CommitteeTheoryOptions,
    simulation_options=CommitteeSimulationOptions,
    drift=1e-5,  # the escape from a plateau magnifies rounding as it does the seed
)
