"""The averages over one example that the equations need, and the rate that they make best.

The K + M fields h have the covariance C and the weights u = (w, -v). With Delta the gradient of the
loss in the output, student i is pushed against the input by delta_i = w_i g'(h_i) Delta.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.components.arrays import Array
from learndyn.components.committee import fisher
from learndyn.components.committee.overlaps import Overlaps, covariance
from learndyn.components.committee.units import Units, pair, squared_error
from learndyn.components.compiled import helper, kernel
from learndyn.models.committee import Committee


class Averages(NamedTuple):
    """The mean and the spread of a step at unit rate."""

    D: Array
    """<delta h^T> = D C."""
    W: Array
    """<delta delta^T>."""
    G: Array
    """<g(h_i) Delta>."""


class Steering(NamedTuple):
    """How a step depends on the overlaps. Plain descent has None, and so compiles none of this."""

    natural: bool
    local: bool
    label_noise: float


def steering_of(model: Committee) -> Steering | None:
    return Steering(model.natural, model.local, model.label_noise) if model.steered else None


@kernel()
def averages(
    g: Units, C: Array, u: Array, K: int, noise: float, wanted: NDArray[np.bool_] | None
) -> Averages:
    """Return them for the square loss. W is nearly all the work, and is 0 unless ``wanted``."""
    size = len(u)
    D, W, room = np.zeros((K, size)), np.zeros((K, K)), np.zeros(K + size)
    G, work = room[:K], room[K:]
    for i in range(K):
        for a in range(size):
            I2, J2, H2 = pair(g, C, i, a)
            G[i] += u[a] * I2
            D[i, a] += u[i] * u[a] * J2
            D[i, i] += u[i] * u[a] * H2
            if i <= a < K and (wanted is None or wanted[i, a]):
                squared = squared_error(g, C, u, i, a, work) + noise * noise
                W[i, a] = W[a, i] = u[i] * u[a] * J2 * squared
    return Averages(D, W, G)


@kernel()
def naturally(C: Array, u: Array, plain: Averages) -> Averages:
    """Return the averages of a step that is multiplied by the inverse Fisher matrix."""
    K, D, W = len(plain.W), plain.D.copy(), plain.W.copy()
    along = np.zeros((K, K))
    fisher.divide(C, u, D)
    fisher.divide(C, u, W)
    for i in range(K):
        for k in range(K):
            for a in range(len(u)):
                along[i, k] += D[i, a] * C[a, k]
        for k in range(i):
            W[i, k], W[k, i] = W[k, i], W[i, k]
    fisher.divide(C, u, W)
    mixed = fisher.mixing(C, u, along)
    for i in range(K):
        for k in range(K):
            D[i, k] += mixed[i, k]
    return Averages(D, W, plain.G)


@helper
def best_rate(g: Units, C: Array, u: Array, D: Array, step: Averages, accuracy: float) -> float:
    """Return the eta = p/q at which dE_g/dt = -p eta + q eta^2/2 is least; NaN if there is none.

    D is that of plain descent, which gives the gradient of E_g. Once E_g is well below the floor
    that ``accuracy`` sets, p and q are noise, and the rate is 0.
    """
    error = terms = p = q = 0.0
    for a in range(len(u)):
        for b in range(a + 1):
            term = (0.5 if a == b else 1.0) * u[a] * u[b] * pair(g, C, a, b)[0]
            error, terms = error + term, terms + abs(term)
    if error <= accuracy * terms / 2:
        return 0.0
    for i in range(len(D)):
        for a in range(len(u)):
            for b in range(len(u)):
                p += D[i, a] * C[a, b] * step.D[i, b]
        for k in range(len(D)):
            q += D[i, k] * step.W[i, k]
    return p / q if q > 0 else math.nan


@kernel()
def steered(
    g: Units, C: Array, u: Array, K: int, steering: Steering, accuracy: float
) -> tuple[Averages, float]:
    """Return the averages of a steered step, and the local rate or else 1."""
    plain = averages(g, C, u, K, steering.label_noise, None)
    step = naturally(C, u, plain) if steering.natural else plain
    return step, best_rate(g, C, u, plain.D, step, accuracy) if steering.local else 1.0


def local_rates(model: Committee, history: Overlaps, E_g: Array) -> Array:
    """Return the rate at each state; NaN where E_g is lost in rounding, and the rate with it."""
    g, steering = Units(model.activation), Steering(model.natural, True, model.label_noise)
    states = zip(*covariance(model, history), strict=True)
    return np.where(
        E_g > 0, [steered(g, C, u, model.K, steering, 0.0)[1] for C, u in states], np.nan
    )
