"""What can be done with a perceptron."""

from learndyn.catalogue.entries import Analysis, Method, Network
from learndyn.exceptions import InputError
from learndyn.models.limits import Cost
from learndyn.models.options import SimulationOptions, TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedule import Schedule
from learndyn.models.turning_point import TurningPointOptions


def _quantities(model: Perceptron) -> tuple[str, ...]:
    return ("E_g", "E_p", "E_tr", "Q", "R", "lambda_eff", "lambda_real")


def _check_simulation(model: Perceptron, options: SimulationOptions) -> None:
    if model.alpha * options.N <= 0.5:
        raise InputError(f"alpha N = {model.alpha * options.N:g} leaves no example", "N")
    gamma = Schedule.of(model.gamma)
    if max(gamma.initial, gamma.at(options.t[-1])) >= options.N:
        raise InputError("must exceed gamma, or one step decays the student past zero", "N")


def _theory_cost(model: Perceptron, options: TheoryOptions) -> Cost:
    fields = len(options.x or ()) * (1 + 2 * len(options.y or ()))
    return Cost(output=len(options.t) * (8 + fields))


def _training_cost(model: Perceptron, options: SimulationOptions, stored: float) -> Cost:
    """Return the cost of a method that keeps ``stored`` bytes for each component of an example."""
    N, times = options.N, len(options.t)
    examples = model.alpha * N if model.restricted else 0
    steps = options.runs * options.t[-1] * N
    return Cost(
        steps=steps,
        operations=N * (steps + options.runs * (examples + 1) * (times + 1)),
        memory=examples * (N * stored + 250) + 300 * N,
        output=options.runs * times * (8 + len(options.x or ())),
    )


def _coefficients_obstacle(model: Perceptron, options: SimulationOptions) -> str | None:
    if not model.restricted or options.inputs != "binary":
        return "it needs a finite alpha and binary inputs"
    return None


NETWORK = Network(
    model=Perceptron,
    solvers={"hebbian": Method(lambda model, options: None, _theory_cost)},
    simulators={
        "coefficients": Method(
            _coefficients_obstacle, lambda model, options: _training_cost(model, options, 0)
        ),
        "literal": Method(
            lambda model, options: None, lambda model, options: _training_cost(model, options, 8)
        ),
    },
    analyses={
        "noise_levels": Analysis(
            "The teacher's effective and true noise levels.", ("lambda_eff", "lambda_real")
        ),
        "turning_point": Analysis(
            "The first minimum or maximum of E_g in Hebbian learning.",
            ("t_star", "E_g"),
            TurningPointOptions,
        ),
    },
    quantities=_quantities,
    check_simulation=_check_simulation,
)
