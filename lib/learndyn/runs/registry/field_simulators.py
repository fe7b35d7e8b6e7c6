"""The registry's entries for the simulators of a committee or a `Learner`: checks and costs."""

from dataclasses import replace

from learndyn.exceptions import InputError
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.models.limits import Cost
from learndyn.models.options import FieldSimulationOptions
from learndyn.models.schedules.steps import stages_until, updates_by
from learndyn.runs.registry import subspace
from learndyn.runs.registry.committee_keys import averaging_operations, fisher_cost
from learndyn.runs.registry.entries import FIXED_SET, Method, why_not_isotropic, without

PAIRWISE, JOINT = 1e5, 1e8
"""The operations to compute E_g: per field by pairwise quadrature, and in total by joint."""
SAMPLED = 5e6
"""The operations for one mean in one cluster, which needs few fields or takes Sobol points."""
NODES = 4e8
"""The bytes that the finest quadrature in all fields at once takes."""


def _teachers(model: FieldModel) -> str:
    return "M" if model.teachers == model.M else "count x M"


def _drifts(model: FieldModel) -> bool:
    return any(stage.drift for _, stage in model.stages)


def check_simulation(model: FieldModel, options: FieldSimulationOptions) -> None:
    N, M, batch = options.N, _teachers(model), model.batch_size(options.N)
    if model.dataset and (length := model.dataset.found.N) != N:
        raise InputError(f"should be {length}, the length of the data set's rows, or left out", "N")
    if model.K + model.teachers > N and not (model.class_means and model.Q0 == 0):
        cause = f"must be at least K + {M} = {model.K + model.teachers}, to hold the units"
        cause += ". Only Q0: 0 needs no room beside the class means" * model.class_means
        raise InputError(cause, "N")
    if model.alpha * N <= 0.5:
        raise InputError(f"alpha N = {model.alpha * N:g} leaves no example", "N")
    if not batch:
        raise InputError(f"batch.fraction N = {model.fraction * N:g} leaves no example", "N")
    if 2 * model.teachers > N and _drifts(model):
        cause = f"must be at least 2 {M} = {2 * model.teachers}, so that the teacher can drift"
        raise InputError(cause, "N")
    for name in "momentum_time", "variance_time":
        if 0 < (time := getattr(model, name)) * N < 1 - 1e-12:
            cause = f"or beta = 1 - 1/({name} N) is negative"
            raise InputError(f"must be at least 1/{name} = {1 / time:.4g}, {cause}", "N")
    if model.spectrum:
        _check_bands(model, N)
    biased = False
    for stage, until in stages_until(model, options.t[-1]):
        biased = biased or stage.biased
        if biased and stage.local:
            raise InputError("eta: local does not cover the biases that eta_bias leaves", "phases")
        if options.level and stage.loss == "correlation":
            raise InputError("needs a positive E_g, and the correlation loss has none", "level")
        times = " times the batch" * (batch > 1)
        for name in "gamma", "gamma_w":
            if getattr(stage.timeline, name).peak(until) * batch >= N:
                cause = f"must exceed {name}{times}, or one step decays a weight past zero"
                raise InputError(cause, "N")
        if stage.drift * batch >= N:
            cause = f"must exceed drift{times}, or one step turns the teacher past a right angle"
            raise InputError(cause, "N")


def _check_bands(model: FieldModel, N: int) -> None:
    bands = model.bands
    sizes = bands.sizes(N)
    if 0 in sizes:
        fraction = bands.fractions[sizes.index(0)]
        cause = f"leaves band {sizes.index(0) + 1} of the spectrum empty, with its fraction"
        raise InputError(f"{N} {cause} of {fraction:.4g}", "N")
    if sum(size for size, share in zip(sizes, bands.shares, strict=True) if share) < model.teachers:
        cause = f"leaves fewer than {_teachers(model)} = {model.teachers} directions in the bands"
        raise InputError(f"{N} {cause} in which the teacher has a share", "N")


def _measurement_count(model: FieldModel, options: FieldSimulationOptions) -> float:
    for_level = min(options.t[-1], updates_by(model, options.t[-1], options.N)) + 1
    return len(options.t) + (for_level if options.level else 0)


def _measuring_cost(model: FieldModel) -> Cost:
    """Return the cost of computing E_g and E_p for one student."""
    stages, fields = [stage for _, stage in model.by_descent.stages], model.K + model.M
    tasks, pairs = len(model.components), 50 * fields**2
    if all(stage.has_closed_forms for stage in stages):
        return Cost(operations=tasks * pairs)
    if all(stage.pairwise for stage in stages):
        return Cost(operations=tasks * (PAIRWISE * fields + 10 * pairs))
    size = max(1, fields * model.token_count / 16)
    each = SAMPLED * (2 + len(model.measure)) if model.clustered else JOINT
    return Cost(operations=tasks * each * size, memory=NODES * size)


def _training_cost(
    model: FieldModel, options: FieldSimulationOptions, work: float, kept: float
) -> Cost:
    """Return a simulator's cost, for ``work`` operations per example and ``kept`` stored floats."""
    stages, units = [stage for _, stage in model.stages], model.K + model.teachers
    examples = updates_by(model, options.t[-1], options.N) * model.batch_size(options.N)
    steps, times, measuring = (
        options.runs * examples,
        _measurement_count(model, options),
        _measuring_cost(model),
    )
    if isinstance(model, Committee) and any(stage.preconditioned for stage in stages):
        work = work * (1 + model.K) + fisher_cost(model).operations
        work += any(stage.local for stage in stages) * averaging_operations(model)
    state = (units + 1) * units + model.heads * len(model.first_w) + 2 * len(model.components)
    fisher = fisher_cost(model).memory if isinstance(model, Committee) else 0
    return Cost(
        steps=steps,
        operations=steps * (work * model.token_count + 500)
        + options.runs * times * (measuring.operations + units * kept),
        memory=32 * kept + 64 * times * state + fisher + measuring.memory,
        output=options.runs * len(options.t) * state,
    )


def _chain_cost(model: FieldModel, options: FieldSimulationOptions) -> Cost:
    """Return the cost of `chain`, which for each band rotates a K x K triangular matrix."""
    K, bands, units = model.K, len(model.bands.values), model.K + model.teachers
    K, batch = K * (1 + bool(model.momentum_time)), model.batch_size(options.N)
    work = bands * (4 * K * units + (6 * K**3 / batch if batch > 1 else 0)) + 300 * (bands - 1)
    work += model.M * model.teachers + _drifts(model) * model.teachers * (6 * K * K + 300) / batch
    return _training_cost(model, options, work, bands * (units * units + 16))


def _literal_cost(model: FieldModel, options: FieldSimulationOptions) -> Cost:
    """Return the cost of `literal`, which stores a fixed training set only if it is Gaussian."""
    N, teachers = options.N, model.teachers
    drifting = _drifts(model) * 8 * teachers * (teachers + 1) / model.batch_size(N)
    work = (model.K * (1 + 3 * (model.optimiser != "sgd")) + model.M + drifting) * N
    cost = _training_cost(model, options, work, 2 * (model.K + teachers) * N)
    if not (model.restricted or model.dataset):
        return cost
    examples = (
        sum(model.dataset.found.counts) if model.dataset else model.alpha * N * model.token_count
    )
    fields = options.runs * examples * (len(options.t) * model.K + model.M)
    return replace(
        cost,
        operations=cost.operations + fields * N,
        memory=cost.memory
        + examples * (32 + 8 * N * (3 if model.dataset else options.inputs == "gaussian")),
    )


def _why_no_chain(model: FieldModel, options: FieldSimulationOptions) -> str | None:
    M, units = _teachers(model), model.K + model.teachers
    if reason := why_not_isotropic(model):
        return reason
    if model.momentum_time:
        M, units = f"K + {M}", units + model.K
    if options.inputs != "gaussian" or units >= options.N:
        return f"it needs Gaussian inputs and N > K + {M} = {units}"
    if (least := min(model.bands.sizes(options.N))) <= units:
        return f"it needs more than K + {M} = {units} directions in each band, and one has {least}"
    if units + model.teachers > options.N and _drifts(model):
        return f"with drift it needs N >= K + 2 {M} = {units + model.teachers}"
    return None


def simulators(fresh: frozenset[str]) -> dict[str, Method]:
    """Return the entries, given the model keys that the network has on fresh examples."""
    return {
        "chain": Method(
            run="simulators.field_model.methods.chain",
            covers=fresh - {"dataset", "dataset.holdout"},
            unsupported_reason=_why_no_chain,
            cost=_chain_cost,
        ),
        "subspace": subspace.entry(
            "simulators.field_model.methods.subspace",
            without(
                fresh | FIXED_SET,
                "dataset tasks task drift natural optimiser dropout mixture.weights(t)",
            ),
            _chain_cost,
        ),
        "literal": Method(
            run="simulators.field_model.methods.literal",
            covers=fresh | FIXED_SET,
            cost=_literal_cost,
        ),
    }
