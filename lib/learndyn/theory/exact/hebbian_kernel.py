"""The weight of each past update in a Hebbian student.

With Gam(t) the integral of gamma, an update made at time s has the weight

    K(s) = eta(s) exp(Gam(s) - Gam(t))

at time t. All of the Hebbian solution follows from integrals over K.
"""

import math
from dataclasses import dataclass

import numpy as np

from learndyn.exceptions import SolverError
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import Timeline
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.teacher_averages import hebbian_drive

NODES, WEIGHTS = np.polynomial.legendre.leggauss(16)
SPECTRUM_WIDTH = math.sqrt(72)
"""Beyond k = this/sqrt(Q - R^2), the Fourier integrands are below 3e-16."""
MAX_PANELS = 20_000


@dataclass(frozen=True)
class HebbState:
    """A Hebbian student at one time. Lengths are in units of exp(log_unit), against underflow."""

    log_unit: float
    K: Array
    """The weights K(s) of past updates, (nodes,), at the quadrature nodes in the time s."""
    ds: Array
    R: float
    S: float
    """The length orthogonal to the teacher, sqrt(Q - R^2)."""

    @property
    def a(self) -> float:
        return float(np.sum(self.ds * self.K))

    @property
    def b(self) -> float:
        return float(np.sum(self.ds * self.K**2))


def student_at(
    model: Perceptron, timeline: Timeline, t: float, drive_error: float = 0
) -> HebbState:
    """Return the Hebbian student at time t, for a timeline that comes from `fitted`.

    With a, b and Gam the integrals of the update weight K, of K^2 and of gamma from 0 to t, R = R0
    e^-Gam + <y T> a, and Q - R^2 = (Q0 - R0^2) e^-2Gam + b + a^2/alpha.

    Panels are halved until ln K and exp(ikK) change little across each. A panel stores its
    distances from both 0 and t, because t - s would lose digits at one end of a long history.
    """
    eta, gamma = timeline.eta, timeline.gamma
    log_decay = -float(gamma.integral(0, t))
    if not eta.integral(0, t):
        length = math.sqrt(model.Q0) or 1.0
        empty = np.empty(0), np.empty(0)
        return HebbState(log_decay + math.log(length), *empty, model.R0 / length, model.S0 / length)
    log_start = log_decay + math.log(model.Q0) / 2 if model.Q0 else -math.inf
    cosine, sine = np.divide([model.R0, model.S0], math.sqrt(model.Q0) or 1.0)

    before, until = np.array([interval[:2] for interval in timeline.between_jumps(t)]).T
    width, after, last = until - before, t - until, np.nextafter(until, 0)
    probes = np.concatenate([[0], (1 + NODES) / 2, [1]])
    while len(width) <= MAX_PANELS + len(until):
        s = before[:, None] + width[:, None] * probes
        age = after[:, None] + width[:, None] * probes[::-1]
        decay = gamma.integral(s, age)
        log_K = eta.log_at(np.minimum(s, last[:, None])) - decay
        log_unit = max(float(log_K.max()), log_start)
        K, ds = np.exp(log_K - log_unit), width[:, None] * WEIGHTS / 2
        a, b = np.sum(ds * K[:, 1:-1]), np.sum(ds * K[:, 1:-1] ** 2)
        start = math.exp(log_start - log_unit)
        S = math.hypot(sine * start, math.sqrt(b), a / math.sqrt(model.alpha))

        significant = width * K.max(axis=1) > 1e-18 * a
        steep = np.where(np.isfinite(log_K).all(axis=1, keepdims=True), log_K, decay)  # eta = 0
        coarse = (np.ptp(steep, axis=1) > 3) | (
            width > before + min(eta.time_scale, gamma.time_scale)
        )
        if model.restricted:
            coarse |= SPECTRUM_WIDTH * np.ptp(K, axis=1) > 4 * S
        split = significant & coarse
        if not split.any():
            R = cosine * start + (hebbian_drive(model.teacher) + drive_error) * a
            K, ds = K[significant, 1:-1].ravel(), ds[significant].ravel()
            return HebbState(log_unit, K, ds, float(R), S)
        half = width[split] / 2
        before = np.concatenate([before[~split], before[split], before[split] + half])
        after = np.concatenate([after[~split], after[split] + half, after[split]])
        width = np.concatenate([width[~split], half, half])
        last = np.concatenate([last[~split], last[split], last[split]])
    raise SolverError(f"the integral over past updates did not converge at t = {t:g}")


def with_all_intervals(timeline: Timeline, t: Array) -> Array:
    """Return the times t, with more added so that every interval between jumps is sampled."""
    intervals = [interval[:2] for interval in timeline.between_jumps(t[-1], t[0])]
    more = [np.linspace(since, until * (1 - 1e-14), 9) for since, until in intervals]
    return np.union1d(t, np.clip(more, t[0], t[-1])) if intervals[1:] else t
