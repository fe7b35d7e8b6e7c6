"""The closed forms of the averages over one example that the equations need.

The K + M fields h have the covariance C. u = (w, -v) joins the student's output weights w and the
teacher's v. With Delta = d loss/d output, the gradient in J_i is delta_i xi, where xi is the input
and delta_i = w_i g'(h_i) Delta. D, W, G and B are the attributes of `Averages`.
"""

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.committee.units import ActivationType, pair, squared_error
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.field_model.averages import Averager, Fields, Losses, stacked
from learndyn.numerics.learner import Averages

ACCURACY = 1e-11
"""The relative accuracy of overlaps that are integrated with the closed forms."""


@kernel()
def averages(
    g: ActivationType, C: Array, u: Array, K: int, noise: float, wanted: Mask | None
) -> Averages:
    """Return the `Averages` for the square loss in closed form. Without biases, B is left at 0."""
    size = len(u)
    D, W, scratch = np.zeros((K, size)), np.zeros((K, K)), np.zeros(size)
    G, B = np.zeros((2, K))
    for i in range(K):
        for a in range(size):
            I2, J2, H2 = pair(g, C, i, a)
            G[i] += u[a] * I2
            D[i, a] += u[i] * u[a] * J2
            D[i, i] += u[i] * u[a] * H2
            if i <= a < K and (wanted is None or wanted[i, a]):
                squared = squared_error(g, C, u, i, a, scratch) + noise * noise
                W[i, a] = W[a, i] = u[i] * u[a] * J2 * squared
    return Averages(D, W, G, B, np.zeros((K, size)), np.zeros(K))


@kernel()
def _fill_terms(g: ActivationType, C: Array, u: Array, terms: Array) -> None:
    for n in range(len(C)):
        for a in range(u.shape[1]):
            for b in range(a + 1):
                terms[n, a, b] = terms[n, b, a] = u[n, a] * u[n, b] * pair(g, C[n], a, b)[0] / 2


def squared_sum(terms: Array, noise: float) -> Losses:
    """Return the square `Losses` from the terms u_a u_b <g_a g_b>/2 on the last two axes.

    E_g is the absolute value of their sum, which rounding can make negative.
    """
    error = np.abs(terms.sum(axis=(-2, -1)))
    return Losses(error, error + noise**2 / 2, np.abs(terms).sum(axis=(-2, -1)))


class ClosedForms(Averager):
    """An `Averager` that uses the closed forms of the model's activation, or of ``activation``."""

    exact, tolerance, accuracy, step = True, 1e-13, ACCURACY, 0.0

    def __init__(self, model: Committee, activation: str | None = None) -> None:
        self.model, self.smooth = model, not model.g.kinked
        self.g = ActivationType(activation or model.activation)
        self._numba_type_ = self.g._numba_type_  # so a kernel can take this object in place of g

    def at(self, fields: Fields, noise: float, wanted: Mask) -> Averages:
        items = zip(fields.C, fields.u, strict=True)
        return stacked(averages(self.g, C, u, self.model.K, noise, wanted) for C, u in items)

    def errors(self, fields: Fields) -> Losses:
        terms = np.empty(fields.C.shape)
        _fill_terms(self.g, fields.C, fields.u, terms)
        return squared_sum(terms, self.model.label_noise)
