"""What can be done with a perceptron."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from learndyn.catalogue.entries import Analysis, Method, Network, keys
from learndyn.exceptions import InputError
from learndyn.models import early_stopping, effort
from learndyn.models.early_stopping import EarlyStoppingOptions
from learndyn.models.limits import Cost
from learndyn.models.options import SimulationOptions, TheoryOptions, TimedOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.perceptron_analyses import FiniteSizeOptions, ModulationOptions, OfflineOptions
from learndyn.models.power_laws import law_of
from learndyn.models.turning_point import TurningPointOptions

START = keys("Q0 R0")
RATES = keys("eta gamma eta(t) gamma(t)")
NOISE = keys("teacher.flip teacher.sigma teacher.omega teacher.wedge")
RULES = keys("rule.name rule.function rule.width rule.overlap rule.assumed_flip")
CLUSTERS = keys("clusters clusters.separation clusters.alignment")
PLAIN = START | RATES | NOISE | RULES
"""Any rule on fresh, white inputs, from a teacher that stays as it is."""
FRESH = PLAIN | CLUSTERS | keys("normalise rule.adaptation_rate teacher.flip(t)")
FIXED_WORLD = FRESH - CLUSTERS - keys("teacher.flip(t)")
ON_A_SET = PLAIN | keys("alpha")
ANY = FRESH | ON_A_SET

Need = tuple[str, Callable[[Perceptron, Any], object]]
"""Something that a method needs, and the test of a model and its options for it."""

HEBB: Need = "the Hebb rule", lambda m, o: m.rule.name == "hebb"
RESTRICTED: Need = "a finite alpha", lambda m, o: m.restricted
BINARY: Need = "binary inputs", lambda m, o: o.inputs == "binary"
GAUSSIAN: Need = "Gaussian inputs", lambda m, o: o.inputs == "gaussian"
ANGLE_ALONE: Need = (
    "a scale-free rule or normalise, and a start with Q0 > R0^2",
    lambda m, o: (m.scale_free or m.normalise) and m.S0,
)
MISJUDGING: Need = (
    "the optimal rule told the true rho, at eta = 1, with an assumed_flip up to 1/2",
    lambda m, o: (
        m.rule.name == "optimal" and m.scale_free and m.eta == 1 and m.assumed_flip(0) <= 0.5
    ),
)
PLAIN_START: Need = "Q0 = 0 and no decay", lambda m, o: not (m.Q0 or m.timeline.gamma)
LEARNING: Need = "a positive eta and time", lambda m, o: m.timeline.eta and o.t[-1]


def needs(*wanted: Need) -> Callable[[Perceptron, Any], str | None]:
    """Return the function that says which of these a model lacks."""

    def obstacle(model: Perceptron, options: Any) -> str | None:
        lacking = [text for text, test in wanted if not test(model, options)]
        return f"it needs {' and '.join(lacking)}" if lacking else None

    return obstacle


def _sampling(options: TheoryOptions | EarlyStoppingOptions) -> list[str]:
    """Name the options of sampling that are not at their defaults; records spell those out."""
    fields = type(options).model_fields
    return [key for key in ("seed", "tolerance") if getattr(options, key) != fields[key].default]


def _exact(name: str, covers: frozenset[str], *wanted: Need) -> Method:
    """Return a solver that draws no samples, and so refuses the options of one that does."""

    def obstacle(model: Perceptron, options: TheoryOptions) -> str | None:
        lacking = needs(*wanted)(model, options)
        for key in () if lacking else _sampling(options):
            raise InputError(
                f"is an option of the method 'mean-field', but '{name}' solves this model, without "
                "sampling. Leave it out, or set method: mean-field",
                key,
            )
        return lacking

    return Method(covers=covers, obstacle=obstacle, cost=_theory_cost)


def _mean_field_obstacle(model: Perceptron, options: TheoryOptions) -> str | None:
    lacking = needs(RESTRICTED)(model, options)
    if not lacking and options.y is not None:
        raise InputError("the method 'mean-field' gives density, but no conditional_density", "y")
    return lacking


def _quantities(model: Perceptron) -> tuple[str, ...]:
    special = ("D" if model.clusters else "lambda_eff", *["Lambda"] * model.adaptive)
    return ("E_g", "E_p", "E_tr", "Q", "R", "lambda_real", *special)


def _check_simulation(model: Perceptron, options: SimulationOptions) -> None:
    if model.alpha * options.N <= 0.5:
        raise InputError(f"alpha N = {model.alpha * options.N:g} leaves no example", "N")
    if model.timeline.gamma.highest(options.t[-1]) >= options.N:
        raise InputError("must exceed gamma, or one step decays the student past zero", "N")
    if (model.option("adaptation_rate") or 0) >= options.N:
        raise InputError("must exceed the rule's adaptation_rate", "N")
    if model.clusters and options.inputs == "binary":
        raise InputError("clusters are made of Gaussian inputs: give inputs: gaussian", "inputs")
    if model.clusters and options.N < 3:
        raise InputError("must be at least 3 with clusters", "N")


def _theory_cost(model: Perceptron, options: TheoryOptions) -> Cost:
    fields = len(options.x or ()) * (1 + 2 * len(options.y or ()))
    return Cost(output=len(options.t) * (8 + fields))


def _mean_field_cost(model: Perceptron, options: TheoryOptions) -> Cost:
    return effort.cost(model, options.t, options.tolerance, len(options.x or ()))


def _early_stopping_obstacle(model: Perceptron, options: EarlyStoppingOptions) -> str | None:
    lacking = needs(RESTRICTED, LEARNING)(model, options)
    if lacking:
        return lacking
    if model.rule.name == "hebb":
        exact = not _sampling(options)
        return None if exact else "it takes no tolerance or seed for the Hebb rule, which is exact"
    return None


def _early_stopping_cost(model: Perceptron, options: EarlyStoppingOptions) -> Cost:
    exact = model.rule.name == "hebb"
    return Cost() if exact else effort.cost(model, options.searched, options.tolerance)


def _explicit_cost(stored: float) -> Callable[[Perceptron, SimulationOptions], Cost]:
    """Return the cost of a method that keeps ``stored`` bytes for each component of an example."""

    def cost(model: Perceptron, options: SimulationOptions) -> Cost:
        N, examples = options.N, model.alpha * options.N if model.restricted else 0
        chain = _chain_cost(model, options)
        return replace(
            chain,
            operations=N * (chain.steps + options.runs * (examples + 1) * (len(options.t) + 1)),
            memory=examples * (N * stored * (2 if model.clusters else 1) + 250) + 300 * N,
        )

    return cost


def _chain_cost(model: Perceptron, options: SimulationOptions) -> Cost:
    steps = options.runs * options.t[-1] * options.N
    output = options.runs * len(options.t) * (16 + len(options.x or ()))
    return Cost(steps=steps, operations=500 * steps, output=output)


NETWORK = Network(
    model=Perceptron,
    solvers={
        "hebbian": _exact("hebbian", ON_A_SET, HEBB),
        "ode": _exact("ode", FRESH),
        "mean-field": Method(covers=ON_A_SET, obstacle=_mean_field_obstacle, cost=_mean_field_cost),
    },
    simulators={
        "coefficients": Method(
            covers=ON_A_SET, obstacle=needs(HEBB, RESTRICTED, BINARY), cost=_explicit_cost(0)
        ),
        "chain": Method(covers=FRESH, obstacle=needs(GAUSSIAN), cost=_chain_cost),
        "packed": Method(covers=ANY - CLUSTERS, obstacle=needs(BINARY), cost=_explicit_cost(0)),
        "literal": Method(covers=ANY, cost=_explicit_cost(8)),
        "noisy-teacher-input": Method(covers=ANY - CLUSTERS, cost=_explicit_cost(32)),
        "noisy-student-input": Method(covers=ANY - CLUSTERS, cost=_explicit_cost(32)),
    },
    analyses={
        "noise_levels": Analysis(
            "The teacher's effective and true noise levels.",
            ("lambda_eff", "lambda_real"),
            covers=FIXED_WORLD | ON_A_SET,
        ),
        "turning_point": Analysis(
            "The first minimum or maximum of E_g in Hebbian learning.",
            ("t_star", "E_g"),
            TurningPointOptions,
            covers=ON_A_SET,
            obstacle=needs(HEBB),
        ),
        "early_stopping": Analysis(
            "The lowest E_g on a restricted set up to the last time, and when it is reached.",
            early_stopping.QUANTITIES,
            EarlyStoppingOptions,
            covers=ON_A_SET,
            obstacle=_early_stopping_obstacle,
            cost=_early_stopping_cost,
        ),
        "asymptote": Analysis(
            "The predicted power law E_g = prefactor / t^exponent at late times.",
            ("E_g", "prefactor", "exponent"),
            TimedOptions,
            covers=FIXED_WORLD | CLUSTERS,
            obstacle=needs(("a case with a known power law", lambda m, o: law_of(m))),
        ),
        "residual_error": Analysis(
            "The limit of E_g at a constant rate, for a scale-free rule or a normalised student.",
            ("E_g",),
            covers=FIXED_WORLD - keys("eta(t) rule.adaptation_rate"),
            obstacle=needs(ANGLE_ALONE),
        ),
        "robustness": Analysis(
            "The true noise levels at which the optimal rule, misjudging them, starts to fail.",
            ("flip_I_II", "flip_II_III"),
            covers=START | RATES | RULES | keys("normalise teacher.flip"),
            obstacle=needs(MISJUDGING),
        ),
        "modulation": Analysis(
            "The rule itself: F = f/sqrt(Q) at the aligned field u = h/sqrt(Q).",
            ("F",),
            ModulationOptions,
            covers=ANY,
        ),
        "finite_size": Analysis(
            "The exact mean and spread of Q and R for the Hebb rule on N Gaussian inputs.",
            ("Q", "R", "Q_std", "R_std"),
            FiniteSizeOptions,
            covers=START | RULES | keys("eta gamma"),
            obstacle=needs(HEBB, PLAIN_START),
        ),
        "offline": Analysis(
            "E_g of the best that can be done with all t N examples kept.",
            ("E_g",),
            OfflineOptions,
            covers=FIXED_WORLD - keys("teacher.wedge"),
        ),
    },
    quantities=_quantities,
    check_simulation=_check_simulation,
)
