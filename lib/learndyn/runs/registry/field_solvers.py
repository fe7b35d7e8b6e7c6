"""What the registry's entries for a committee and for a `Learner` share: quantities and solvers."""

import math
from typing import Any

from learndyn.exceptions import Conflict
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.models.input_checks import changed
from learndyn.models.learner import Learner
from learndyn.models.limits import Cost
from learndyn.models.options import TOLERANCE, FieldTheoryOptions
from learndyn.runs.registry import finite_size
from learndyn.runs.registry.committee_keys import averaging_operations
from learndyn.runs.registry.entries import FIXED_SET, Method, why_not_isotropic, without
from learndyn.theory.mean_field import budget


def quantities(model: FieldModel) -> tuple[str, ...]:
    students, teachers = range(1, model.K + 1), range(1, model.teachers + 1)
    parts, stages = range(1, len(model.components) + 1), [stage for _, stage in model.stages]
    heads = [f"{n}," for n in parts] if model.separate_heads else [""]
    return (
        *("E_g", "E_p", "E_tr"),
        *["E_class"] * all(stage.tested.may_classify for stage in stages),
        *(f"E_task[{n}]" for n in parts if model.tasks),
        *(f"E_cluster[{n}]" for n in parts if model.clustered),
        *model.measure,
        *(f"R[{i},{n}]" for i in students for n in teachers),
        *(f"Q[{i},{k}]" for i in students for k in students),
        *(f"w[{head}{i + 1}]" for head in heads for i in range(len(model.first_w))),
        *[f"bias[{i}]" for i in students] * any(stage.biased for stage in stages),
        *["eta"] * any(stage.local for stage in stages),
    )


def _why_not_elementwise(model: FieldModel) -> str | None:
    """Return why the equations of Adam or of sign descent do not hold for this model, if so."""
    name, stages = model.optimiser_name, [stage for _, stage in model.stages]
    if not why_not_isotropic(model):
        return None
    for key in changed(model, "mixture", "spikes", *["tokens"] * (name == "sign")):
        return f"the theory of {name} does not cover {key}"
    if any(0 in stage.bands.values for stage in stages):
        return f"the theory of {name} does not cover an eigenvalue of 0 in the spectrum"
    steps = [
        f
        for s in stages
        if isinstance(s, Learner)
        for k, f in s.functions()
        if k[0] == "loss" and not s.gradient
    ]
    if name == "sign" and any(f.reads("Q") or f.reads("R") for f in steps):
        return "the theory of sign does not cover a loss that reads Q or R"
    if name == "adam" and len({bool(stage.timeline.eta_w) for stage in stages}) > 1:
        return "with adam, eta_w cannot be 0 in only some phases. Give it as steps instead"
    return None


def why_no_ode(model: FieldModel, options: FieldTheoryOptions) -> str | None:
    if options.from_run is None and options.seed:
        raise Conflict("means nothing without from_run, or a solver that samples", "seed")
    return _why_not_elementwise(model) or why_no_start(model, options)


def why_no_start(model: FieldModel, options: FieldTheoryOptions) -> str | None:
    if options.from_run is None:
        if model.start == "random":
            return (
                "a random start's escape depends on N. Give N, use an exact start with a "
                "perturbation or, in a figure, theory.from_run"
            )
    elif model.start != "random":
        return "from_run needs start: random, since all runs share an exact start"
    elif min(model.bands.sizes(options.N or 0)) < model.K + model.teachers:
        return "N is less than K + M" + " in a band" * (len(model.bands.values) > 1)
    return None


def _why_no_averages(model: FieldModel) -> str | None:
    return "it does not cover eta: local" if any(s.local for _, s in model.stages) else None


def _why_no_quadrature(model: FieldModel, options: FieldTheoryOptions) -> str | None:
    return _why_no_averages(model) or why_no_ode(model, options)


def ode_cost(model: FieldModel, options: FieldTheoryOptions, average: Cost) -> Cost:
    """Return the cost of solving the ODEs, given the cost of one evaluation of the averages."""
    end, stages = options.t[-1], [stage for _, stage in model.stages]
    fastest = max(rate.peak(end) for stage in stages for rate in stage.timeline)
    calls = 2 * end / model.fraction if model.fraction else 1000 + 10 * end * fastest * model.K
    fields, bands, tasks = (
        model.K + model.teachers,
        len(model.bands.values),
        len(model.components),
    )
    masks = float(max(stage.mask_count for stage in stages))
    calls += 3 * end / min(model.momentum_time or math.inf, model.variance_time or math.inf)
    each = 1e5 + tasks * masks * average.operations + 20 * bands * model.K * fields**2
    unknowns = bands * model.K * fields
    return Cost(
        operations=calls * each,
        memory=400 * bands * fields**2
        + average.memory
        + 400 * (masks - 1) * fields**2
        + 200 * (bands > 1 and not model.dataset) * unknowns**2 / bands,
        output=2 * len(options.t) * (fields * (fields + 1) + tasks),
    )


def _average_cost(model: FieldModel) -> Cost:
    """Return the cost of a quadrature, which integrates over two fields at a time, or over all."""
    fields = (model.K + model.M) * model.token_count
    if all(stage.pairwise for _, stage in model.stages):
        return Cost(operations=3e4 * model.K**2 * fields**2)
    nodes = 1e5 if model.clustered else 1e6
    return Cost(operations=nodes * fields**2, memory=3e8 + 1e7 * fields)


def _quadrature_cost(model: FieldModel, options: FieldTheoryOptions) -> Cost:
    return ode_cost(model, options, _average_cost(model))


def velocity_operations(model: FieldModel) -> float:
    """Return the operations of one evaluation of the equations."""
    closed = isinstance(model, Committee) and all(s.has_closed_forms for _, s in model.stages)
    each = averaging_operations(model) if closed else _average_cost(model).operations / 10  # type: ignore[arg-type]
    return 1e4 + each * len(model.components) * float(max(s.mask_count for _, s in model.stages))


def why_no_finite_size(model: FieldModel, options: Any) -> str | None:
    if getattr(options, "match", False):
        return "it does not cover match. Show a quantity that ignores the units' order, as E_g does"
    return _why_no_averages(model) or why_not_isotropic(model)


def at_finite_size(fresh: frozenset[str]) -> Method:
    """Return the entry of the solver `finite-size`, given the keys of `quadrature`."""
    covers = without(fresh, "dataset tasks task drift batch.fraction")
    return finite_size.entry("field_model", covers, why_no_finite_size, velocity_operations)


def quadrature(covers: frozenset[str]) -> Method:
    """Return the entry of the solver `quadrature`, for a network with these model keys."""
    return Method(
        run="theory.ode.learning_curves.quadrature",
        covers=covers,
        unsupported_reason=_why_no_quadrature,
        cost=_quadrature_cost,
    )


def why_no_mean_field(model: FieldModel, options: FieldTheoryOptions) -> str | None:
    if not model.restricted:
        return "it needs a finite alpha"
    return _why_no_averages(model) or why_not_isotropic(model) or why_no_start(model, options)


def _mean_field_cost(model: FieldModel, options: FieldTheoryOptions) -> Cost:
    return budget.cost(model, options.t, options.tolerance or TOLERANCE)


def on_fixed_set(fresh: frozenset[str]) -> frozenset[str]:
    """Return the keys of the mean-field method, given those of `quadrature`."""
    unchangeable = "phases.v phases.label_noise phases.mixture phases.spectrum mixture.weights(t)"
    return without(fresh | FIXED_SET, f"dataset tasks task drift {unchangeable}")


def mean_field(fresh: frozenset[str]) -> Method:
    return Method(
        run="theory.mean_field.field_model.run",
        seconds=1,
        covers=on_fixed_set(fresh),
        unsupported_reason=why_no_mean_field,
        cost=_mean_field_cost,
    )
