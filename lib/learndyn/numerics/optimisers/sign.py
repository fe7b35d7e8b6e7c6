"""Sign descent: each element steps by the sign of its gradient, sign(delta_i) sign(xi).

For the theory, the sign of a Gaussian input of variance lambda has the part sqrt(2/(pi lambda)) xi
along the input, and the variance 1. The averages are those of sign(delta).
"""

import math
from typing import Any, NamedTuple

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined, subroutine
from learndyn.numerics.learner import Averages, Example, Gradient, Student
from learndyn.numerics.optimisers.descent import Gains, descend, scaled_flow, unit_gains
from learndyn.numerics.order_parameters import Coefficients, MeanStep, OdeState
from learndyn.numerics.timeline import Rates


@inlined
def _take_signs(values: Array) -> None:
    for j in range(len(values)):
        values[j] = 1.0 if values[j] > 0 else -1.0 if values[j] < 0 else values[j]


class SignsOf(NamedTuple):
    """A `MeasuredLoss` whose gradient is the sign of another's."""

    inner: Any
    reads_overlaps: bool = False

    def forward(self, student: Student, example: Example, head: int) -> None:
        self.inner.forward(student, example, head)

    def backward(
        self, student: Student, example: Example, head: int, label: float, rates: Rates
    ) -> None:
        self.inner.backward(student, example, head, label, rates)
        _take_signs(example.delta)
        _take_signs(example.w_gradient)

    def loss_and_size(
        self, student: Student, example: Example, label: float
    ) -> tuple[float, float]:
        return self.inner.loss_and_size(student, example, label)

    def error_rate(self, example: Example, label: float) -> float:
        return self.inner.error_rate(example, label)


@subroutine(_nrt=True)
def _flow(state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState) -> None:
    vectors, scalars, _ = unit_gains(state)
    for j, value in enumerate(p.eigenvalues):
        vectors[j].fill(math.sqrt(2 / (math.pi * value)))
    scaled_flow(state, p, mean, Gains(vectors, scalars, math.pi / 2), change)


class Sign(NamedTuple):
    reads_overlaps: bool = False

    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        for i in range(len(gradient.J)):
            _take_signs(gradient.J[i])
        _take_signs(gradient.w[0])
        _take_signs(gradient.bias)
        descend(student, gradient, rates, batch)
        return True

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        pass

    def flow(
        self, t: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState
    ) -> None:
        _flow(state, p, mean, change)
