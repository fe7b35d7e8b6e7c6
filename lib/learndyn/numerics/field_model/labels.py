"""The label of an example: that of its cluster, a user's `target`, or a sum of teacher units."""

import json
from typing import NamedTuple

import numpy as np

from learndyn import usercode
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.any_loss.functions import places_of
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.compiling.array_functions import compile_array_function
from learndyn.numerics.compiling.jit import inlined
from learndyn.numerics.compiling.pointers import (
    Closure,
    CompiledFunction,
    compile_user_function,
    evaluate,
)
from learndyn.numerics.learner import Example
from learndyn.numerics.random import normal
from learndyn.numerics.timeline import Rates

FIXED, TARGET, UNITS = range(3)


class FieldLabels(NamedTuple):
    """A fixed label, target(y), or sum_n v_n g(y_n + bias_n); plus Gaussian noise."""

    kind: int
    function: Closure
    """The target, or the teacher's activation g."""
    reads: Indices
    """The entries of y that the function takes."""
    values: Array
    """A row for each component of the inputs: its fixed label, or the M weights v."""
    bias: Array
    noise: float

    def draw_label(
        self, example: Example, component: int, rates: Rates, key: np.uint64, used: int
    ) -> tuple[float, int]:
        gaussian, used = normal(key, used) if self.noise else (0.0, used)
        return clean_label(self, example, component) + self.noise * gaussian, used


@inlined
def clean_label(labels: FieldLabels, example: Example, component: int) -> float:
    if labels.kind == FIXED:
        return labels.values[component, 0]
    outputs, count, label = example.teacher_outputs, len(labels.reads), 0.0
    for n in range(count):
        outputs[n] = example.y[np.uint64(labels.reads[n])] + labels.bias[n]
    is_target = labels.kind == TARGET
    evaluate(labels.function, outputs, 1 if is_target else count, outputs, outputs, False)
    if is_target:
        return outputs[0]
    for n in range(count):
        label += labels.values[component, n] * outputs[n]
    return label


def target_of(model: FieldModel) -> CompiledFunction | None:
    """Return the model's `target` compiled, if it has one. The result is cached."""
    if not (given := model.target):
        return None
    shape = (model.M, model.token_count) if model.tokens and given.formula is None else None

    def compiled() -> CompiledFunction:
        if shape:
            return compile_array_function(given, {"y": shape}, 0, (), "target")
        return compile_user_function(given, "target")

    return usercode.cached(json.dumps(["target", given.describe(), shape], default=id), compiled)


def target_fields(model: FieldModel, target: CompiledFunction) -> Indices:
    """Return the entry of y, flattened over the tokens, for each argument of the target."""
    return places_of(target.arguments, model.K, model.token_count)[:, 1].copy()


def fields_read(model: FieldModel) -> list[int]:
    """Return the entries of y on which the label depends."""
    if not (target := target_of(model)):
        return (
            [*range(model.M)] if isinstance(model, Committee) and not model.cluster_labels else []
        )
    assert target.given
    used = target.arguments if target.given.formula is None else target.given.parsed.used
    pairs = zip(target.arguments, target_fields(model, target).tolist(), strict=True)
    return sorted({field for name, field in pairs if name in used})


def labels_of(model: FieldModel, unused: Closure, fast: bool = False) -> FieldLabels:
    """Return the model's labels. Fixed ones call no function, and hold ``unused`` in its place."""
    components, noise = model.components, float(model.label_noise)
    values = np.array([[each.label or 0.0] for each in components])
    if target := target_of(model):
        reads = target_fields(model, target)
        return FieldLabels(TARGET, target.closure, reads, values, np.zeros(len(reads)), noise)
    if model.cluster_labels or not isinstance(model, Committee):
        return FieldLabels(FIXED, unused, np.arange(0), values, np.zeros(0), noise)
    v = np.array(model.teacher_weights, dtype=float).reshape(-1, model.M)
    g, bias = layers_of(model, fast).teacher.g, np.zeros(model.M) + model.teacher_bias
    v = v[[each.task for each in components]]
    return FieldLabels(UNITS, g.closure, np.arange(model.M), v, bias, noise)
