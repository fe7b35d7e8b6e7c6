"""Adam: each element steps by its running mean gradient over the root of its running mean square.

Both means start at 0, and are divided by the weight that they have gathered. Without momentum, this
is RMSProp. In the theory, the mean square of an element of J_i in band j is lambda_j u_i, with
du_i/dt = (W_ii - u_i)/tau2, and each scalar has a mean square of its own.
"""

import math
from typing import NamedTuple

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import subroutine, vectorised
from learndyn.numerics.learner import Averages, Gradient, Student
from learndyn.numerics.optimisers.descent import descend, scaled_flow, unit_gains
from learndyn.numerics.optimisers.momentum import momentum_flow
from learndyn.numerics.order_parameters import Coefficients, MeanStep, OdeState
from learndyn.numerics.timeline import Rates

EPSILON = 1e-8
EARLIEST = 1e-12
"""The weight that a running mean has in the theory at t = 0, where its correction would be 0/0."""


@vectorised
def _direction(gradient: Array, mean: Array, square: Array, factors: tuple[float, ...]) -> None:
    first, second, of_mean, of_square = factors
    for j in range(len(gradient)):
        mean[j] = P = mean[j] + first * (gradient[j] - mean[j])
        square[j] = v = square[j] + second * (gradient[j] * gradient[j] - square[j])
        gradient[j] = of_mean * P / (math.sqrt(of_square * v) + EPSILON)


@subroutine(_nrt=True)
def _flow(
    adam: "Adam", t: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState
) -> None:
    K, scalars, gains = len(state.bias), state.w.shape[1], unit_gains(state)
    tau, first = adam.momentum_time, len(state.memory) - 2 * K - scalars
    of_mean = 1 / (EARLIEST - math.expm1(-t / tau)) if tau else 1.0
    weight = EARLIEST - math.expm1(-t / adam.variance_time)
    for a in range(2 * K + scalars):  # the vectors, then w, then the biases
        unit = a if a < K else a - K - scalars
        square, u = mean.W[unit, unit] if unit >= 0 else mean.G2[0, a - K], state.memory[first + a]
        change.memory[first + a] = (square - u) / adam.variance_time
        corrected = max(u + EARLIEST * square, 0.0) / weight
        if a >= K:
            gains.scalars[a - K] = of_mean / (math.sqrt(corrected) + EPSILON)
        for j in range(len(state.c) if a < K else 0):
            gains.vectors[j, a] = of_mean / (math.sqrt(p.eigenvalues[j] * corrected) + EPSILON)
    if tau:
        momentum_flow(tau, state, p, mean, gains, change)
    else:
        scaled_flow(state, p, mean, gains, change)


class Adam(NamedTuple):
    momentum_time: float
    variance_time: float
    reads_overlaps: bool = False

    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        first = rates.dt / self.momentum_time if self.momentum_time else 1.0
        second, unfilled = rates.dt / self.variance_time, gradient.unfilled
        for a, part in enumerate((first, second)):
            unfilled[a] = unfilled[a] * (1 - part) if unfilled[a] > 1e-20 else 0.0
        factors = first, second, 1 / (1 - unfilled[0]), 1 / (1 - unfilled[1])
        vectors, scalars = gradient.moments, gradient.scalar_moments
        for i in range(len(gradient.J)):
            _direction(gradient.J[i], vectors[0, i], vectors[1, i], factors)
        _direction(gradient.w[0], scalars[0, 0], scalars[1, 0], factors)
        _direction(gradient.bias, scalars[0, 1], scalars[1, 1], factors)
        descend(student, gradient, rates, batch)
        return True

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        pass

    def flow(
        self, t: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState
    ) -> None:
        _flow(self, t, state, p, mean, change)
