"""Momentum: the step follows P, where P <- beta P + (1 - beta) gradient, and beta = 1 - 1/(tau N).

The theory follows the overlaps of P too. In band j, let g_j V be the mean gradient, for the vectors
V = (J, B), and n_j the covariance of its noise. Then dJ/dt = -eta P - gamma J and
dP/dt = (g_j V - P)/tau, and the overlaps of P with itself gain n_j/tau^2.
"""

from typing import NamedTuple

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined, subroutine
from learndyn.numerics.learner import Averages, Gradient, Student
from learndyn.numerics.optimisers.descent import Gains, descend, unit_gains
from learndyn.numerics.order_parameters import Coefficients, MeanStep, OdeState
from learndyn.numerics.timeline import Rates


@inlined
def _average(gradient: Array, P: Array, part: float) -> None:
    for j in range(len(gradient)):
        gradient[j] = P[j] = P[j] + part * (gradient[j] - P[j])


@subroutine(_nrt=True)
def momentum_flow(
    tau: float, state: OdeState, p: Coefficients, mean: MeanStep, gains: Gains, change: OdeState
) -> None:
    """Set ``change``, with each rate times its gain.

    The memory begins with the overlaps of P with (J, B, P) in each band, (bands, K, n + K). The
    momenta of w and of the biases follow.
    """
    (K, n), c, dc, scalars = mean.D.shape, state.c, change.c, state.w.shape[1]
    size = len(c) * K * (n + K)
    P, dP = state.memory[:size].reshape(-1, K, n + K), change.memory[:size].reshape(-1, K, n + K)
    for j, value in enumerate(p.eigenvalues):
        for i in range(K):
            for b in range(n):
                dJ = -p.eta * gains.vectors[j, i] * P[j, i, b] - p.gamma * c[j, i, b]
                dc[j, i, b] += dJ
                dc[j, b, i] += dJ
                dP[j, i, b] -= P[j, i, b] / tau
                g = (value * mean.D[i, b] + mean.D0[i, b]) / tau
                for a in range(n):
                    dP[j, i, a] += g * c[j, b, a]
                for k in range(K):
                    dP[j, i, n + k] += g * P[j, k, b]
                    dP[j, k, n + i] += g * P[j, k, b]
            for k in range(K):
                dP[j, i, k] -= p.eta * gains.vectors[j, k] * P[j, i, n + k] + p.gamma * P[j, i, k]
                noise = value * p.band_fractions[j] * mean.W[i, k] / tau
                dP[j, i, n + k] += (noise - 2 * P[j, i, n + k]) / tau
    for a in range(scalars + K):
        momentum = state.memory[size + a]
        change.memory[size + a] = (
            (mean.G[0, a] if a < scalars else mean.B[a - scalars]) - momentum
        ) / tau
        if a < scalars:
            change.w[0, a] = -p.eta_w * gains.scalars[a] * momentum - p.gamma_w * state.w[0, a]
        else:
            change.bias[a - scalars] = -p.eta_bias * gains.scalars[a] * momentum


@subroutine(_nrt=True)
def _flow(tau: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState) -> None:
    momentum_flow(tau, state, p, mean, unit_gains(state), change)


class Momentum(NamedTuple):
    momentum_time: float
    reads_overlaps: bool = False

    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        part = rates.dt / self.momentum_time
        for i in range(len(gradient.J)):
            _average(gradient.J[i], gradient.moments[0, i], part)
        _average(gradient.w[0], gradient.scalar_moments[0, 0], part)
        _average(gradient.bias, gradient.scalar_moments[0, 1], part)
        descend(student, gradient, rates, batch)
        return True

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        pass

    def flow(
        self, t: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState
    ) -> None:
        _flow(self.momentum_time, state, p, mean, change)
