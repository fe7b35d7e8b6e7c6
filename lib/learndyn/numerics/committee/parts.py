"""The committee machine's implementations of the interfaces in `numerics.learner`."""

import math
from typing import NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import Layers, layers_of
from learndyn.numerics.committee.units import ActivationType
from learndyn.numerics.compiling.pointers import MODEST, Closure, evaluate
from learndyn.numerics.learner import Example, Inputs, Optimiser, Parts, Student
from learndyn.numerics.optimisers.descent import Descent
from learndyn.numerics.optimisers.local_rate import LocalRate
from learndyn.numerics.optimisers.natural_gradient import NaturalGradient
from learndyn.numerics.random import normal
from learndyn.numerics.timeline import Rates


class CommitteeLabels(NamedTuple):
    """The label is sum_n v_n g(y_n + bias_n), or else target(y), plus Gaussian noise."""

    function: Closure
    is_target: bool
    v: Array
    """(tasks, M)."""
    bias: Array
    """(M,)."""
    noise: float

    def draw_label(
        self, example: Example, task: int, rates: Rates, key: np.uint64, used: int
    ) -> tuple[float, int]:
        gaussian, used = normal(key, used) if self.noise else (0.0, used)
        label, outputs = self.noise * gaussian, example.teacher_outputs
        if self.is_target:
            evaluate(self.function, example.y, 1, outputs, outputs, False)
            return label + outputs[0], used
        for n in range(len(outputs)):
            outputs[n] = example.y[n] + self.bias[n]
        evaluate(self.function, outputs, len(outputs), outputs, outputs, False)
        for n in range(len(outputs)):
            label += self.v[task, n] * outputs[n]
        return label, used


class CommitteeLoss(NamedTuple):
    """loss(S, label) of the output S = sum_i w_i g(x_i). So delta_i = w_i g'(x_i) d loss/dS."""

    g: Closure
    function: Closure
    reads_overlaps: bool = False

    def forward(self, student: Student, example: Example, head: int) -> None:
        evaluate(self.g, example.x, len(example.x), example.outputs, example.slopes, True)
        output = 0.0
        for i in range(len(example.x)):
            output += student.w[head, i] * example.outputs[i]
        example.arguments[0] = output

    def backward(
        self, student: Student, example: Example, head: int, label: float, rates: Rates
    ) -> None:
        example.arguments[1] = label
        evaluate(self.function, example.arguments, 1, example.loss, example.loss_slope, True)
        failed = math.isnan(example.arguments[0] + label + example.loss[0])
        slope = math.nan if failed else example.loss_slope[0]
        for i in range(len(example.x)):
            example.delta[i] = student.w[head, i] * example.slopes[i] * slope
            example.w_gradient[i] = example.outputs[i] * slope


def optimiser_of(model: Committee) -> Optimiser:
    optimiser: Optimiser = NaturalGradient() if model.natural else Descent()
    if model.local:
        v = np.array(model.teacher_weights, dtype=float)
        return LocalRate(optimiser, ActivationType(model.activation), v, float(model.label_noise))
    return optimiser


def parts_of(model: Committee, fast: bool = False) -> Parts:
    """Return the `Parts` for one phase of training. With ``fast``, erf comes from a table."""
    layers, tasks = layers_of(model, fast), np.flatnonzero(model.task_probabilities)
    thresholds = np.cumsum(model.task_probabilities)[tasks]
    inputs = Inputs(
        np.sqrt(model.bands.values), thresholds / thresholds[-1], tasks, np.zeros((len(tasks), 0))
    )
    labels = CommitteeLabels(
        function=(layers.target or layers.teacher.g).closure,
        is_target=layers.target is not None,
        v=np.array(model.teacher_weights, dtype=float).reshape(-1, model.M),
        bias=np.zeros(model.M) + model.teacher_bias,
        noise=float(model.label_noise),
    )
    loss = CommitteeLoss(layers.student.g.closure, layers.loss.closure)
    return Parts(inputs, labels, loss, optimiser_of(model), float(model.drift))


def report_nan(model: Committee, layers: Layers, example: Example, diverging: bool) -> None:
    """Raise FunctionError that names the activation, target or loss that gave NaN, if one did.

    If the run is ``diverging``, a NaN at large arguments is taken for overflow, and ignored.
    """
    target, y = layers.target, example.y + model.teacher_bias
    calls = (
        (target, y[: len(target.arguments), None]) if target else (layers.teacher.g, y[None]),
        (layers.student.g, example.x[None]),
        (layers.loss, example.arguments[:2, None]),
    )
    for number, (function, arguments) in enumerate(calls):
        values, slopes = function.unchecked(arguments, slopes=True)
        for point in arguments.T[np.isnan(values + slopes if number else values)]:
            if np.abs(point).max() < (MODEST if diverging else np.inf):
                raise function.error(f"gives NaN, or fails, {function.place(point)}")
