"""Closed forms for an activation that is linear on each side of 0, such as a leaky ReLU.

Such a unit is a sum of two ReLU units, with opposite fields: g(x) = a relu(x) - b relu(-x).
"""

import numpy as np
from scipy import linalg

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.committee import closed_forms
from learndyn.numerics.committee.layers import Layers, Unit
from learndyn.numerics.field_model.averages import Fields, Losses, stacked
from learndyn.numerics.learner import Averages
from learndyn.numerics.quadrature.pairwise import Pairwise, is_rough
from learndyn.numerics.quadrature.resolution import QuadratureRule


def _slopes(unit: Unit, rule: QuadratureRule) -> Array | None:
    """Return (a, -b), if g has this form on a grid that is far finer than any quadrature's."""
    x = rule.spread * np.union1d(np.linspace(0, 12, 2**14)[1:], np.geomspace(1e-8, 12, 2**10))
    ratios = np.array([unit.g(side * x[None], False)[0] / x for side in (1, -1)])
    last = ratios[:, -1]
    return last if np.abs(ratios.T - last).max() <= 1e-13 * np.abs(last).max() else None


def pairwise_averager(model: Committee, layers: Layers, rule: QuadratureRule) -> Pairwise:
    """Return `TwoSlopes` if it applies. Plain ReLU units come here only to check `Pairwise`."""
    centred = model.loss == "square" and not (model.clustered or model.biased)
    if is_rough(layers) and centred and not model.has_closed_forms:
        student, teacher = _slopes(layers.student, rule), _slopes(layers.teacher, rule)
        if student is not None and teacher is not None:
            return TwoSlopes(model, layers, rule, student, teacher)
    return Pairwise(model, layers, rule)


class TwoSlopes(Pairwise):
    """Takes the averages of the network with twice as many ReLU units."""

    def __init__(
        self, model: Committee, layers: Layers, rule: QuadratureRule, student: Array, teacher: Array
    ) -> None:
        super().__init__(model, layers, rule)
        self._relu = closed_forms.ClosedForms(model, "relu")
        self._doubling = np.kron(np.eye(model.K + model.M), [[1], [-1]])
        self._weights = linalg.block_diag(*[student] * model.K, *[teacher] * model.M)

    def _doubled(self, fields: Fields) -> Fields:
        P = self._doubling
        return fields._replace(C=P @ fields.C @ P.T, u=fields.u @ self._weights)

    def at(self, fields: Fields, noise: float, wanted: Mask) -> Averages:
        K, P, doubled = self.model.K, self._doubling, self._doubled(fields)
        pairs, own = np.kron(wanted | wanted.T, np.ones((2, 2), bool)), P[: 2 * K, :K]
        D, W, G, *_ = stacked(
            closed_forms.averages(self._relu.g, C, u, 2 * K, noise, pairs)
            for C, u in zip(doubled.C, doubled.u, strict=True)
        )
        D, G = own.T @ D @ P, G @ self._weights[:K, : 2 * K].T
        return Averages(D, own.T @ W @ own, G, 0 * G, 0 * D, 0 * G)

    def errors(self, fields: Fields) -> Losses:
        return self._relu.errors(self._doubled(fields))
