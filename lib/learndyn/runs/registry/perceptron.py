"""The registry's entry for the perceptron: its solvers and simulators, and what they cost."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from learndyn.exceptions import InputError
from learndyn.models.limits import Cost
from learndyn.models.options import TOLERANCE, Options, SimulationOptions, TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.runs.registry import finite_size, subspace
from learndyn.runs.registry.entries import BATCHES, Method, Network, keys, without
from learndyn.theory.mean_field import budget

START = keys("Q0 R0")
RATES = keys("eta gamma eta(t) gamma(t)")
TAU = keys("teacher.tau teacher.tau.function")
NOISE = keys("teacher.flip teacher.sigma teacher.omega teacher.wedge") | TAU
RULES = keys("rule.name rule.function rule.width rule.overlap rule.assumed_flip")
CLUSTERS = keys("clusters clusters.separation clusters.alignment")
PLAIN = START | RATES | NOISE | RULES
"""The model keys for any learning rule on fresh, white inputs, with a constant teacher."""
FRESH = PLAIN | CLUSTERS | keys("normalise rule.adaptation_rate teacher.flip(t)")
STEADY_TEACHER = FRESH - CLUSTERS - keys("teacher.flip(t)")
FIXED_SET = PLAIN | keys("alpha")
ANY = FRESH | FIXED_SET | BATCHES | keys("order")
SAMPLED = ANY - keys("rule.adaptation_rate teacher.flip(t)")
"""The model keys of the mean-field method, and of the simulator that works like it."""
DRIFT = keys("drift")
NEW_RATES = keys("phases phases.eta phases.gamma")
PHASES = NEW_RATES | keys("phases.rule phases.teacher phases.drift")

Need = tuple[str, Callable[[Perceptron, Any], object]]
"""A method's requirement: its text for messages, and a test of (model, options)."""

HEBB: Need = "the Hebb rule", lambda m, o: m.rule.name == "hebb"
SMALL_BATCH: Need = "a batch that does not grow with N", lambda m, o: not m.fraction
SET_OR_FRACTION: Need = (
    "a finite alpha or a batch fraction",
    lambda m, o: m.restricted or m.fraction,
)
RESTRICTED: Need = "a finite alpha", lambda m, o: m.restricted
BINARY: Need = "binary inputs", lambda m, o: o.inputs == "binary"
GAUSSIAN: Need = "Gaussian inputs", lambda m, o: o.inputs == "gaussian"


def needs(*wanted: Need) -> Callable[[Perceptron, Any], str | None]:
    """Return an ``unsupported_reason`` that lists those of these needs which a model fails."""

    def why_not(model: Perceptron, options: Any) -> str | None:
        lacking = [text for text, test in wanted if not test(model, options)]
        return f"it needs {' and '.join(lacking)}" if lacking else None

    return why_not


def sampling(options: Options) -> list[str]:
    """Return those of ``seed`` and ``tolerance`` that differ from their defaults."""
    fields = type(options).model_fields
    return [key for key in ("seed", "tolerance") if getattr(options, key) != fields[key].default]


def _exact(name: str, *wanted: Need) -> Callable[[Perceptron, TheoryOptions], str | None]:
    """Return an ``unsupported_reason`` like `needs`, which raises if a seed or tolerance is set."""

    def why_not(model: Perceptron, options: TheoryOptions) -> str | None:
        lacking = needs(*wanted)(model, options)
        for key in () if lacking else sampling(options):
            raise InputError(
                f"is an option of the method 'mean-field', but '{name}' solves this model, without "
                "sampling. Leave it out, or set method: mean-field",
                key,
            )
        return lacking

    return why_not


def _why_no_mean_field(model: Perceptron, options: TheoryOptions) -> str | None:
    lacking = needs(SET_OR_FRACTION)(model, options)
    if not lacking and options.y is not None:
        raise InputError("the method 'mean-field' gives density, but no conditional_density", "y")
    return lacking


def _why_no_finite_size(model: Perceptron, options: TheoryOptions) -> str | None:
    if options.x is not None or options.tolerance != TOLERANCE:
        return "it gives no density, and takes no tolerance"
    if not (model.S0 or (model.Q0 == 0 and model.rule.name == "hebb" and model.timeline.eta.at(0))):
        return "its expansion needs Q0 > R0^2, or else the Hebb rule from Q0 = 0"
    return None


def _quantities(model: Perceptron) -> tuple[str, ...]:
    adaptive = any(stage.adaptive for _, stage in model.stages)
    special = ("D" if model.clusters else "lambda_eff", *["Lambda"] * adaptive)
    return ("E_g", "E_p", "E_tr", "Q", "R", "rho", "lambda_real", *special)


def _check_simulation(model: Perceptron, options: SimulationOptions) -> None:
    if model.alpha * options.N <= 0.5:
        raise InputError(f"alpha N = {model.alpha * options.N:g} leaves no example", "N")
    if not (batch := model.batch_size(options.N)):
        raise InputError(
            f"batch.fraction N = {model.fraction * options.N:g} leaves no example", "N"
        )
    if model.timeline.gamma.peak(options.t[-1]) * batch >= options.N:
        times = " times the batch" * (batch > 1)
        raise InputError(f"must exceed gamma{times}, or one step decays the student past zero", "N")
    for _, stage in model.stages:
        if (stage.option("adaptation_rate") or 0) >= options.N:
            raise InputError("must exceed the rule's adaptation_rate", "N")
        if stage.drift * batch >= options.N:
            raise InputError(
                "must exceed drift, or one step turns the teacher past a right angle", "N"
            )
    if model.clusters and options.inputs == "binary":
        raise InputError("clusters are made of Gaussian inputs: give inputs: gaussian", "inputs")
    if model.clusters and options.N < 3:
        raise InputError("must be at least 3 with clusters", "N")


def _theory_cost(model: Perceptron, options: TheoryOptions) -> Cost:
    fields = len(options.x or ()) * (2 + 2 * len(options.y or ()))
    return Cost(output=2 * len(options.t) * (8 + fields))


def _mean_field_cost(model: Perceptron, options: TheoryOptions) -> Cost:
    return budget.cost(model, options.t, options.tolerance, len(options.x or ()))


def _weights_cost(model: Perceptron, options: SimulationOptions) -> Cost:
    """Return the cost of updating all N weights. A training set is stored only if Gaussian."""
    N, examples = options.N, model.alpha * options.N if model.restricted else 0
    chain = _chain_cost(model, options)
    return replace(
        chain,
        operations=N * (chain.steps + options.runs * (examples + 1) * (len(options.t) + 1)),
        memory=examples * (8 * N * (options.inputs == "gaussian") + 250) + 300 * N,
    )


def _chain_cost(model: Perceptron, options: SimulationOptions) -> Cost:
    steps = options.runs * options.t[-1] * options.N
    output = (
        options.runs * len(options.t) * (16 + 2 * len(options.x or ()) * (1 + len(options.y or ())))
    )
    return Cost(steps=steps, operations=500 * steps, output=output)


NETWORK = Network(
    model=Perceptron,
    solvers={
        "hebbian": Method(
            run="theory.exact.hebbian.run",
            seconds=0.005,
            covers=FIXED_SET | NEW_RATES | keys("batch"),
            unsupported_reason=_exact("hebbian", HEBB, SMALL_BATCH),
            cost=_theory_cost,
        ),
        "ode": Method(
            run="theory.polar.learning_curves.run",
            seconds=0.05,
            covers=FRESH | DRIFT | PHASES | keys("batch"),
            unsupported_reason=_exact("ode"),
            cost=_theory_cost,
        ),
        "mean-field": Method(
            run="theory.mean_field.perceptron.run",
            covers=SAMPLED | NEW_RATES | keys("phases.rule"),
            unsupported_reason=_why_no_mean_field,
            cost=_mean_field_cost,
        ),
        finite_size.FINITE_SIZE: finite_size.entry(
            "perceptron",
            without(FRESH | PHASES | keys("batch"), "drift rule.adaptation_rate"),
            _why_no_finite_size,
            lambda model: 3e5,
        ),
    },
    simulators={
        "coefficients": Method(
            run="simulators.fast.coefficients.run",
            covers=FIXED_SET | NEW_RATES | BATCHES | keys("order"),
            unsupported_reason=needs(HEBB, RESTRICTED, BINARY),
            cost=_weights_cost,
        ),
        "chain": Method(
            run="simulators.perceptron.methods.chain",
            covers=FRESH | DRIFT | PHASES | BATCHES,
            unsupported_reason=needs(GAUSSIAN),
            cost=_chain_cost,
        ),
        "packed": Method(
            run="simulators.fast.packed.run",
            covers=(ANY | PHASES) - CLUSTERS,
            unsupported_reason=needs(BINARY),
            cost=_weights_cost,
        ),
        "subspace": subspace.entry(
            "simulators.perceptron.methods.subspace",
            SAMPLED | NEW_RATES | keys("phases.rule"),
            _chain_cost,
        ),
        "literal": Method(
            run="simulators.perceptron.methods.literal",
            covers=ANY | DRIFT | PHASES,
            cost=_weights_cost,
        ),
        "noisy-teacher-input": Method(
            run="simulators.perceptron.methods.noisy_teacher_input",
            covers=(ANY | DRIFT | PHASES) - CLUSTERS - TAU,
            cost=_weights_cost,
        ),
        "noisy-student-input": Method(
            run="simulators.perceptron.methods.noisy_student_input",
            covers=(ANY | DRIFT | PHASES) - CLUSTERS - TAU,
            cost=_weights_cost,
        ),
    },
    analyses="learndyn.runs.analyses.perceptron",
    quantities=_quantities,
    check_simulation=_check_simulation,
)
