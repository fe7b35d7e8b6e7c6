"""The averages over one example that the equations need, and their closed forms.

The K + M fields h have the covariance C and the weights u = (w, -v). With Delta the gradient of the
loss in the output, student i is pushed against the input by delta_i = w_i g'(h_i) Delta.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.exceptions import RuleError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.units import ActivationType, pair, squared_error
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.learner import Averages

ACCURACY = 1e-11


class Unresolved(NamedTuple):
    """The part of the averages that lies in features too narrow for a quadrature to resolve."""

    share: float = 0.0
    refusal: RuleError | None = None
    """Names the function, for use if the share is too large."""


class Losses(NamedTuple):
    """The mean loss against the clean label, and against the noisy one."""

    E_g: Array
    E_p: Array
    terms: Array
    """The size of the terms that cancel in E_g, to which its error is proportional."""


class Averager:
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

    def missed(self) -> Unresolved:
        return Unresolved()

    def at(self, C: Array, u: Array, b: Array, wanted: NDArray[np.bool_]) -> Averages:
        """W is nearly all the work, and may be 0 unless ``wanted``."""
        raise NotImplementedError

    def errors(self, C: Array, u: Array, b: Array) -> Losses:
        """Return the mean losses of many states, which lie along the first axis."""
        raise NotImplementedError


@kernel()
def averages(
    g: ActivationType, C: Array, u: Array, K: int, noise: float, wanted: NDArray[np.bool_] | None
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
def _fill_terms(g: ActivationType, C: Array, u: Array, terms: Array) -> None:
    for n in range(len(C)):
        for a in range(u.shape[1]):
            for b in range(a + 1):
                terms[n, a, b] = terms[n, b, a] = u[n, a] * u[n, b] * pair(g, C[n], a, b)[0] / 2


def squared_sum(terms: Array, noise: float) -> Losses:
    """Sum the terms u_a u_b <g_a g_b>/2. Once they cancel, rounding may leave either sign."""
    error = np.abs(terms.sum(axis=(-2, -1)))
    return Losses(error, error + noise**2 / 2, np.abs(terms).sum(axis=(-2, -1)))


class ClosedForms(Averager):
    """The closed forms of plain descent."""

    exact, tolerance, accuracy, step = True, 1e-13, ACCURACY, 0.0

    def __init__(self, model: Committee) -> None:
        self.model, self.g, self.smooth = (
            model,
            ActivationType(model.activation),
            not model.g.kinked,
        )

    def at(self, C: Array, u: Array, b: Array, wanted: NDArray[np.bool_]) -> Averages:
        return averages(self.g, C, u, self.model.K, self.model.label_noise, wanted)

    def errors(self, C: Array, u: Array, b: Array) -> Losses:
        terms = np.empty(C.shape)
        _fill_terms(self.g, C, u, terms)
        return squared_sum(terms, self.model.label_noise)
