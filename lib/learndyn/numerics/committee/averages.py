"""The averages over one example that the equations need, and the rate that they make best.

The K + M fields h have the covariance C and the weights u = (w, -v). With Delta the gradient of the
loss in the output, student i is pushed against the input by delta_i = w_i g'(h_i) Delta.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.exceptions import RuleError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import fisher
from learndyn.numerics.committee.units import Units, pair, squared_error
from learndyn.numerics.compiling.jit import helper, kernel

ACCURACY = 1e-11


class Missed(NamedTuple):
    """The part of the averages that lies in features too narrow for a quadrature to resolve."""

    share: float = 0.0
    refusal: RuleError | None = None
    """Names the function, for use if the share is too large."""


class Averages(NamedTuple):
    """The mean and the spread of a step at unit rate."""

    D: Array
    """<delta h^T> = D C."""
    W: Array
    """<delta delta^T>."""
    G: Array
    """<g(h_i) Delta>."""
    B: Array
    """<delta>."""


class Losses(NamedTuple):
    """The mean loss against the clean label, and against the noisy one."""

    E_g: Array
    E_p: Array
    terms: Array
    """The size of the terms that cancel in E_g, to which its error is proportional."""


class Means:
    """A way to average over the examples of one task. ``b`` holds the fields' biases."""

    model: Committee
    exact: bool
    smooth: bool
    """Whether the averages are smooth enough in the overlaps for finite differences."""
    tolerance: float
    """To which it is worth following the equations."""
    accuracy: float
    """Of the overlaps near a stable state, relative to their size."""
    step: float
    """Of a quadrature."""

    def missed(self) -> Missed:
        return Missed()

    def at(self, C: Array, u: Array, b: Array, wanted: NDArray[np.bool_]) -> Averages:
        """W is nearly all the work, and may be 0 unless ``wanted``."""
        raise NotImplementedError

    def errors(self, C: Array, u: Array, b: Array) -> Losses:
        """Return the mean losses of many states, which lie along the first axis."""
        raise NotImplementedError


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
    """Return the closed forms, which are for the square loss and need no B."""
    size = len(u)
    D, W, room = np.zeros((K, size)), np.zeros((K, K)), np.zeros(2 * K + size)
    G, B, work = room[:K], room[K : 2 * K], room[2 * K :]
    for i in range(K):
        for a in range(size):
            I2, J2, H2 = pair(g, C, i, a)
            G[i] += u[a] * I2
            D[i, a] += u[i] * u[a] * J2
            D[i, i] += u[i] * u[a] * H2
            if i <= a < K and (wanted is None or wanted[i, a]):
                squared = squared_error(g, C, u, i, a, work) + noise * noise
                W[i, a] = W[a, i] = u[i] * u[a] * J2 * squared
    return Averages(D, W, G, B)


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
    return Averages(D, W, plain.G, plain.B)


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


@kernel()
def _fill_terms(g: Units, C: Array, u: Array, terms: Array) -> None:
    for n in range(len(C)):
        for a in range(u.shape[1]):
            for b in range(a + 1):
                terms[n, a, b] = terms[n, b, a] = u[n, a] * u[n, b] * pair(g, C[n], a, b)[0] / 2


def squared_sum(terms: Array, noise: float) -> Losses:
    """Sum the terms u_a u_b <g_a g_b>/2. Once they cancel, rounding may leave either sign."""
    error = np.abs(terms.sum(axis=(-2, -1)))
    return Losses(error, error + noise**2 / 2, np.abs(terms).sum(axis=(-2, -1)))


class Closed(Means):
    """The closed forms of plain descent."""

    exact, tolerance, accuracy, step = True, 1e-13, ACCURACY, 0.0

    def __init__(self, model: Committee) -> None:
        self.model, self.g, self.smooth = model, Units(model.activation), not model.g.kinked

    def at(self, C: Array, u: Array, b: Array, wanted: NDArray[np.bool_]) -> Averages:
        return averages(self.g, C, u, self.model.K, self.model.label_noise, wanted)

    def errors(self, C: Array, u: Array, b: Array) -> Losses:
        terms = np.empty(C.shape)
        _fill_terms(self.g, C, u, terms)
        return squared_sum(terms, self.model.label_noise)
