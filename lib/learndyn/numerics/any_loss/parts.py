"""A `Learner`'s implementation of the interface `Loss`."""

import math
from typing import NamedTuple

import numpy as np

from learndyn.models.learner import Learner
from learndyn.numerics.any_loss.functions import LABEL, Placed, Q, R, W, X, Y, placed, step_of
from learndyn.numerics.arrays import Indices
from learndyn.numerics.compiling.jit import inlined
from learndyn.numerics.compiling.pointers import Closure, evaluate
from learndyn.numerics.learner import Example, Student
from learndyn.numerics.timeline import Rates


@inlined
def gather(reads: Indices, student: Student, example: Example, label: float) -> None:
    """Copy a function's arguments from their places into ``example.arguments``."""
    for a in range(len(reads)):
        array, i, j = reads[a, 0], np.uint64(reads[a, 1]), np.uint64(reads[a, 2])
        if array == X:
            example.arguments[a] = example.x[i]
        elif array == Y:
            example.arguments[a] = example.y[i]
        elif array == LABEL:
            example.arguments[a] = label
        else:
            example.arguments[a] = student.w[0, i] if array == W else student.overlaps[i, j]


class AnyLoss(NamedTuple):
    """A function that is measured, and one whose slopes give the step. They are often the same."""

    function: Closure
    reads: Indices
    step: Closure
    step_reads: Indices
    step_writes: Indices
    reads_overlaps: bool

    def forward(self, student: Student, example: Example, head: int) -> None:
        pass

    def backward(
        self, student: Student, example: Example, head: int, label: float, rates: Rates
    ) -> None:
        writes, slopes, in_overlaps = self.step_writes, example.slopes, example.overlap_gradient
        gather(self.step_reads, student, example, label)
        evaluate(self.step, example.arguments, 1, example.loss, slopes, True)
        for k in range(len(example.delta)):
            example.delta[k] = 0.0
        for k in range(len(example.w_gradient)):
            example.w_gradient[k] = 0.0
        for k in range(len(in_overlaps)):
            for n in range(in_overlaps.shape[1]):
                in_overlaps[k, n] = 0.0
        failed = math.isnan(example.loss[0] + label)
        for a in range(len(writes)):
            array, i, j = writes[a, 0], np.uint64(writes[a, 1]), np.uint64(writes[a, 2])
            failed |= math.isnan(slopes[a])
            if array == X:
                example.delta[i] += slopes[a]
            elif array == W:
                example.w_gradient[i] += slopes[a]
            else:
                in_overlaps[i, j] += slopes[a]
                if array == Q:
                    in_overlaps[j, i] += slopes[a]
        if failed:
            example.delta[0] = math.nan

    def loss_and_size(
        self, student: Student, example: Example, label: float
    ) -> tuple[float, float]:
        gather(self.reads, student, example, label)
        evaluate(self.function, example.arguments, 1, example.loss, example.slopes, False)
        return math.nan if math.isnan(label) else example.loss[0], abs(example.loss[0])

    def error_rate(self, example: Example, label: float) -> float:
        """The class is that of the largest field."""
        if not 1 <= label <= len(example.x):
            return math.nan
        own, ties = example.x[int(label) - 1], 0
        for x in example.x:
            if x > own:
                return 1.0
            ties += x == own
        return 1 - 1 / ties


def reads_overlaps(*functions: Placed) -> bool:
    return any(np.isin(each.reads[:, 0], (Q, R)).any() for each in functions)


def loss_of(model: Learner, measure: str | None = None) -> AnyLoss:
    """Return the model's loss, or one of its measures in the place of the loss."""
    if measure:
        value = step = placed(model, model.measure[measure], "measure", measure)
    else:
        value, step = placed(model, model.loss, "loss"), step_of(model)
    closures = value.function.closure, value.reads, step.function.closure, step.reads
    return AnyLoss(*closures, step.writes, reads_overlaps(step))
