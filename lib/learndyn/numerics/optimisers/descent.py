"""Gradient descent with weight decay: J <- (1 - batch gamma/N) J - (eta/N) gradient."""

from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import helper, inlined, subroutine
from learndyn.numerics.learner import Averages, Gradient, Student
from learndyn.numerics.order_parameters import Coefficients, MeanStep, OdeState
from learndyn.numerics.timeline import Rates


@inlined
def descend(student: Student, gradient: Gradient, rates: Rates, batch: int) -> None:
    """Move J, w and the biases against the gradient. The rates are already divided by N."""
    J, w, decay = student.J, student.w, 1 - rates.gamma * batch
    for i in range(len(J)):
        for j in range(J.shape[1]):
            J[i, j] = decay * J[i, j] - rates.eta * gradient.J[i, j]
    if rates.eta_w or rates.gamma_w:
        decay = 1 - rates.gamma_w * batch
        for head in range(len(w)):
            for i in range(w.shape[1]):
                w[head, i] = decay * w[head, i] - rates.eta_w * gradient.w[head, i]
    if rates.eta_bias:
        for i in range(len(J)):
            student.bias[i] -= rates.eta_bias * gradient.bias[i]


class Gains(NamedTuple):
    """The factors by which an optimiser multiplies the rates, in the theory."""

    vectors: Array
    """(bands, K)."""
    scalars: Array
    """For each of w, and then of the biases."""
    noise: float
    """A further factor on the variance of the steps."""


@helper
def unit_gains(state: OdeState) -> Gains:
    K = len(state.bias)
    return Gains(np.ones((len(state.c), K)), np.ones(state.w.size + K), 1.0)


@helper
def scaled_flow(
    state: OdeState, p: Coefficients, mean: MeanStep, gains: Gains, change: OdeState
) -> None:
    """Set ``change`` by the equations of plain descent, with each rate times its gain."""
    (K, n), c, dc, scalars = mean.D.shape, state.c, change.c, state.w.shape[1]
    A, Ac = np.empty((2, K, n))
    for j, value in enumerate(p.eigenvalues):
        for i in range(K):
            eta = p.eta * gains.vectors[j, i]
            for b in range(n):
                A[i, b] = -eta * (value * mean.D[i, b] + mean.D0[i, b]) - p.gamma * (b == i)
                Ac[i, b] = 0.0
            for a in range(n):
                for b in range(n):
                    Ac[i, b] += A[i, a] * c[j, a, b]
            for k in range(i + 1):
                noise = gains.noise * value * p.band_fractions[j] * mean.W[i, k]
                noise += mean.W0[j, i, k] if len(mean.W0) else 0.0
                dq = Ac[k, i] + Ac[i, k] + eta * p.eta * gains.vectors[j, k] * noise
                for a in range(n if p.batch_fraction else 0):
                    dq += p.batch_fraction * Ac[i, a] * A[k, a]
                dc[j, i, k] = dc[j, k, i] = dq
            for m in range(K, n):
                dc[j, i, m] = dc[j, m, i] = Ac[i, m]
    for i in range(K):
        change.bias[i] = -p.eta_bias * gains.scalars[state.w.size + i] * mean.B[i]
    for head in range(len(state.w)):
        for i in range(scalars):
            step = gains.scalars[head * scalars + i] * mean.G[head, i]
            change.w[head, i] = -p.eta_w * step - p.gamma_w * state.w[head, i]


@subroutine(_nrt=True)
def plain_flow(state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState) -> None:
    scaled_flow(state, p, mean, unit_gains(state), change)


class Descent(NamedTuple):
    reads_overlaps: bool = False

    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        descend(student, gradient, rates, batch)
        return True

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        pass

    def flow(
        self, t: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState
    ) -> None:
        plain_flow(state, p, mean, change)
