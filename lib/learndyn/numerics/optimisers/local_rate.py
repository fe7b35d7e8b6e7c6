"""``eta: local``: scale another optimiser's step by the rate at which E_g falls fastest now.

To second order dE_g/dt = -p eta + q eta^2/2, so that rate is p/q. It needs the closed forms.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.closed_forms import ACCURACY, averages
from learndyn.numerics.committee.units import ActivationType, pair
from learndyn.numerics.compiling.jit import CachedType, kernel, subroutine
from learndyn.numerics.field_model.overlaps import ROUNDING
from learndyn.numerics.learner import Averages, Gradient, Optimiser, Student
from learndyn.numerics.order_parameters import Coefficients, MeanStep, OdeState
from learndyn.numerics.timeline import Rates


class _Fields(NamedTuple):
    inner: Optimiser
    g: ActivationType
    v: Array
    """(M,): the teacher's output weights."""
    label_noise: float
    reads_overlaps: bool = True


class LocalRate(_Fields, CachedType):
    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        eta = best_rate(self, student.overlaps, student.w[0], ROUNDING)
        if math.isnan(eta):
            return False
        scaled = Rates(eta * rates.eta, 0.0, 0.0, 0.0, 0.0, 0.0, rates.flip, rates.dt)
        return self.inner.apply_update(student, gradient, scaled, batch)

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        _scale(self, averages, C, u, ACCURACY)

    def flow(
        self, t: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState
    ) -> None:
        self.inner.flow(t, state, p, mean, change)


@subroutine(_nrt=True)
def _scale(optimiser: LocalRate, step: Averages, C: Array, u: Array, accuracy: float) -> float:
    """Turn ``step`` in place from the gradient's averages into the update's; return the rate.

    The rate is p/q, where dE_g/dt = -p eta + q eta^2/2, or NaN if q <= 0. It is 0 if overlaps of
    this relative ``accuracy`` cannot tell E_g from 0, since p and q are then rounding noise.
    """
    D = step.D.copy()  # of the gradient, which also gives the gradient of E_g in the overlaps
    optimiser.inner.precondition(step, C, u)
    E_g = terms = p = q = 0.0
    for a in range(len(u)):
        for b in range(a + 1):
            term = (0.5 if a == b else 1.0) * u[a] * u[b] * pair(optimiser.g, C, a, b)[0]
            E_g, terms = E_g + term, terms + abs(term)
    for i in range(len(D)):
        for a in range(len(u)):
            for b in range(len(u)):
                p += D[i, a] * C[a, b] * step.D[i, b]
        for k in range(len(D)):
            q += D[i, k] * step.W[i, k]
    eta = 0.0 if E_g <= accuracy * terms / 2 else p / q if q > 0 else math.nan
    for i in range(len(D)):
        for a in range(len(u)):
            step.D[i, a] *= eta
        for k in range(len(D)):
            step.W[i, k] *= eta * eta
    return eta


@kernel(_nrt=True)
def best_rate(optimiser: LocalRate, C: Array, w: Array, accuracy: float) -> float:
    """Return the locally optimal rate for overlaps C, (K + M, K + M), and weights w, (K,)."""
    K, u = len(w), np.empty(len(C))
    for a in range(len(u)):
        u[a] = w[a] if a < K else -optimiser.v[a - K]
    gradient = averages(optimiser.g, C, u, K, optimiser.label_noise, None)
    return _scale(optimiser, gradient, C, u, accuracy)
