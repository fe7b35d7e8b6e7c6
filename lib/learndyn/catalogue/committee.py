"""What can be done with a committee machine."""

from dataclasses import replace

from learndyn.catalogue.entries import Analysis, Method, Network, keys
from learndyn.exceptions import InputError
from learndyn.models.committee import Committee
from learndyn.models.committee_options import (
    CommitteeSimulationOptions,
    CommitteeTheoryOptions,
    LawOptions,
    LengthOptions,
    PlateauOptions,
    TransferOptions,
)
from learndyn.models.committee_solution import perfect_student
from learndyn.models.limits import Cost
from learndyn.models.options import Options, TimedOptions

AT_REST = keys("K M activation T v Q0 R0 w0 perturbation start label_noise eta gamma eta_w gamma_w")
"""Plain descent at constant rates, which can have fixed points."""
FRESH = AT_REST | keys("natural eta(t) gamma(t) eta_w(t) gamma_w(t)")
ANY = FRESH | keys("alpha")

MOST_UNKNOWNS = 2000
"""Order parameters that an analysis accepts: its Jacobian costs their cube. K = M = 35 fits."""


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


def _stationary_obstacle(model: Committee, options: Options) -> str | None:
    if model.g.kinked or not model.g.odd:
        return "it needs smooth units whose g is odd"
    if model.local:
        return "it needs constant rates"
    if not model.timeline.eta:
        return "eta is 0"
    if (unknowns := model.K * (model.K + 3) // 2 + model.K * model.M) > MOST_UNKNOWNS:
        return f"it takes {MOST_UNKNOWNS} order parameters at most, not {unknowns}"
    return None


def _relaxation_obstacle(model: Committee, options: Options) -> str | None:
    if model.label_noise or model.timeline.gamma or model.timeline.gamma_w:
        return "with label noise or decay, E_g = 0 is no fixed point; see fixed_points"
    found = perfect_student(model)
    return _stationary_obstacle(model, options) or (found if isinstance(found, str) else None)


def _plateau_obstacle(model: Committee, options: Options) -> str | None:
    if model.g.linear or model.K == 1:
        return "only two or more non-linear units have a plateau"
    return _stationary_obstacle(model, options)


def _length_obstacle(model: Committee, options: LengthOptions) -> str | None:
    if model.start == "random":
        return "each random start has its own length; simulate them with a level"
    return _plateau_obstacle(model, options)


def _law_obstacle(model: Committee, options: LawOptions) -> str | None:
    if not (options.N if model.start == "random" else model.perturbation):
        return "it needs a perturbation, or a random start and N"
    return _plateau_obstacle(model, options)


def _bound_obstacle(model: Committee, options: Options) -> str | None:
    if not model.label_noise:
        return "it needs label noise"
    if not model.g.natural or model.K != model.M or 0 in model.teacher_weights:
        return "it needs K = M erf units, and a teacher that uses them all"
    found = perfect_student(model)
    return found if isinstance(found, str) else None


OPTIONS = {"theory": CommitteeTheoryOptions, "simulation": CommitteeSimulationOptions}

NETWORK = Network(
    model=Committee,
    solvers={"ode": Method(covers=FRESH, obstacle=_equations_obstacle, cost=_equations_cost)},
    simulators={
        "chain": Method(
            covers=FRESH,
            obstacle=_chain_obstacle,
            cost=lambda model, options: _training_cost(model, options, 4 * model.K),
        ),
        "literal": Method(covers=ANY, cost=_literal_cost),
    },
    analyses={
        "fixed_points": Analysis(
            "The fixed points that a search finds, and their stability.",
            ("lowest_E_g", "highest_E_g"),
            covers=AT_REST,
            obstacle=_stationary_obstacle,
        ),
        "relaxation": Analysis(
            "The critical learning rate, and the rates of approach to the perfect student.",
            ("eta_c", "relative_eta", "lambda_1", "lambda_2", "overlap_rate", "E_g_rate"),
            covers=AT_REST,
            obstacle=_relaxation_obstacle,
        ),
        "plateau": Analysis(
            "The height of the unspecialised plateau, and the rate of escape from it.",
            ("E_g", "escape_rate"),
            PlateauOptions,
            covers=AT_REST,
            obstacle=_plateau_obstacle,
        ),
        "plateau_length": Analysis(
            "The time at which the equations leave the plateau.",
            ("plateau_length", "plateau_height", "escape_rate"),
            LengthOptions,
            covers=AT_REST,
            obstacle=_length_obstacle,
        ),
        "plateau_law": Analysis(
            "The logarithmic law that the plateau's length follows for a small seed.",
            ("plateau_length",),
            LawOptions,
            covers=AT_REST,
            obstacle=_law_obstacle,
        ),
        "cramer_rao": Analysis(
            "The Cramer-Rao bound on E_g, K sigma^2/(2 t).",
            ("E_g",),
            TimedOptions,
            covers=FRESH,
            obstacle=_bound_obstacle,
        ),
        "transfer": Analysis(
            "A unit's transfer function g(x), and tanh x.",
            ("g", "tanh"),
            TransferOptions,
            covers=ANY,
        ),
    },
    quantities=_quantities,
    check_simulation=_check_simulation,
    drift=1e-5,  # the escape from a plateau magnifies rounding as it does the seed
)
