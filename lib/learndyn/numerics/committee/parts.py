"""The committee machine's implementations of the interfaces in `numerics.learner`."""

import math
from typing import NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.committee.layers import layers_of
from learndyn.numerics.committee.units import ActivationType
from learndyn.numerics.compiling.pointers import Closure, evaluate
from learndyn.numerics.learner import Example, Optimiser, Student
from learndyn.numerics.optimisers.descent import Descent
from learndyn.numerics.optimisers.local_rate import LocalRate
from learndyn.numerics.optimisers.natural_gradient import NaturalGradient
from learndyn.numerics.timeline import Rates


class CommitteeLoss(NamedTuple):
    """loss(S, label) of the output S = sum_i w_i g(x_i). So delta_i = w_i g'(x_i) d loss/dS."""

    g: Closure
    function: Closure
    cancels: bool
    """Whether the loss can be a small difference of terms as large as the squared outputs."""
    reads_overlaps: bool = False

    def forward(self, student: Student, example: Example, head: int) -> None:
        evaluate(self.g, example.x, len(example.x), example.outputs, example.slopes, True)
        for i, factor in enumerate(example.mask):
            example.outputs[i] *= factor
            example.slopes[i] *= factor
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

    def loss_and_size(
        self, student: Student, example: Example, label: float
    ) -> tuple[float, float]:
        example.arguments[1], size = label, 0.0
        evaluate(self.function, example.arguments, 1, example.loss, example.loss_slope, False)
        for i in range(len(example.x) if self.cancels else 0):
            size += abs(student.w[0, i] * example.outputs[i])
        failed = math.isnan(example.arguments[0] + label)
        return math.nan if failed else example.loss[0], abs(example.loss[0]) + size * size

    def error_rate(self, example: Example, label: float) -> float:
        """The class is the sign of the output."""
        return (1 - np.sign(example.arguments[0] * label)) / 2


def optimiser_of(model: Committee) -> Optimiser:
    optimiser: Optimiser = NaturalGradient() if model.natural else Descent()
    if model.local:
        v = np.array(model.teacher_weights, dtype=float)
        return LocalRate(optimiser, ActivationType(model.activation), v, float(model.label_noise))
    return optimiser


def loss_of(model: Committee, fast: bool = False) -> CommitteeLoss:
    layers = layers_of(model, fast)
    return CommitteeLoss(layers.student.g.closure, layers.loss.closure, model.loss != "logistic")
