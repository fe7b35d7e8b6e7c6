"""The resolution of a quadrature, and the base class of the pairwise and joint quadratures."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from learndyn.models.committee import Committee
from learndyn.models.matrices import RANK_TOLERANCE
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.committee.averages import Averager, Unresolved
from learndyn.numerics.committee.layers import Layers
from learndyn.numerics.learner import Averages
from learndyn.numerics.quadrature.sections import Grid, Section, too_narrow, unresolved_share

FINER = 0.7
"""The ratio of the node spacings of two successive levels of refinement."""
MIN_RESIDUAL = 1e-12
"""The smallest fraction of a student's squared length outside the other vectors' span."""


@dataclass(frozen=True)
class QuadratureRule:
    """The resolution of a quadrature. It is fixed during learning, so the ODEs stay smooth."""

    level: int
    """Higher levels have more nodes."""
    spread: float
    """The largest standard deviation of a field that the quadrature must resolve."""
    shift: float
    """The largest size of a bias."""
    scrambling: int | None = None
    """If set, use only this set of Sobol points, or a grid one level coarser, to gauge errors."""
    shortest: float = 0.0
    """The smallest standard deviation of a student's field that the quadrature must resolve."""
    slopes: bool = True
    """Whether the quadrature must average the gradient, and not only the loss."""

    @property
    def effective_level(self) -> int:
        return self.level - (self.scrambling is not None)

    @property
    def depth(self) -> float:
        """An integral is truncated where its integrand has fallen to e^-depth of its peak."""
        return 15 + 4 * max(self.effective_level, -0.5)

    def step(self, first: float, least: float) -> float:
        """Return the spacing of nodes in a unit Gaussian, which shrinks as the fields widen."""
        step = first * FINER**self.effective_level / max(self.spread, 1)
        return max(step, least / FINER ** max(1 - self.effective_level, 0))


def regression(C: Array, K: int) -> tuple[Array, Array, Array]:
    """Return T^(1/2), its pseudo-inverse, and R T^(-1/2), from C = [[Q, R], [R^T, T]]."""
    squares, axes = np.linalg.eigh(C[K:, K:])
    spanned = squares > RANK_TOLERANCE * squares[-1]
    lengths = np.sqrt(squares[spanned])
    root, inverse = ((axes[:, spanned] * lengths**p) @ axes[:, spanned].T for p in (1, -1))
    return root, inverse, C[:K, K:] @ inverse


def unresolved_along(
    section: Section, mean: float, spreads: ArrayLike, grid: Grid, slopes: bool = False
) -> Unresolved:
    share, place = unresolved_share(section, mean, spreads, grid, slopes)
    return Unresolved(share, too_narrow(section.function, section.place(place)))


class Quadrature(Averager):
    """Averages by quadrature, which needs a positive definite covariance."""

    exact = False

    def __init__(self, model: Committee, layers: Layers) -> None:
        self.model, self.layers = model, layers

    def unresolved_in_student(self, rule: QuadratureRule, grid: Grid) -> Unresolved:
        """Return the grid's largest relative error at narrow peaks or steps of the student's g."""
        student = self.layers.student
        if student.degree:
            return Unresolved()
        spreads = rule.spread / 4.0 ** np.arange(8)
        spreads = spreads[: 1 + np.count_nonzero(spreads[1:] > rule.shortest / 2)]
        grid = grid._replace(cuts=student.breaks, apart=0.25)
        found = (
            unresolved_along(Section(student.g), mean, spreads, grid, rule.slopes)
            for mean in {0.0, rule.shift, -rule.shift}
        )
        return max(found, key=lambda each: each.share)

    def at_interior(self, C: Array, u: Array, b: Array, noise: float, wanted: Mask) -> Averages:
        """Return the `Averages`, if no student unit is in the span of the other vectors."""
        raise NotImplementedError

    def at(self, C: Array, u: Array, b: Array, noise: float, wanted: Mask) -> Averages:
        """Return the averages, extrapolated from larger Q_ii if C is not positive definite.

        C is singular at a perfect student, and trial steps and finite differences can make it
        indefinite.
        """
        K = self.model.K
        if not np.abs(C).max() < 1e100:
            return Averages(*(np.full(n, np.nan) for n in ((K, len(u)), (K, K), K, K)))
        A, squares = regression(C, K)[2], np.zeros(len(u))
        squares[:K] = np.maximum(np.abs(C.diagonal()[:K]), np.sum(A * A, axis=1)).clip(1e-100)
        lengths = np.sqrt(np.outer(squares[:K], squares[:K]))
        shift = max(MIN_RESIDUAL - np.linalg.eigvalsh((C[:K, :K] - A @ A.T) / lengths)[0], 0)
        factors = (
            (1,)
            if shift < 3 * MIN_RESIDUAL
            else (2, -1)
            if shift < 1e6 * MIN_RESIDUAL
            else (3, -3, 1)
        )
        shifted = (C + np.diag(n * shift * squares) for n in range(1, len(factors) + 1))
        found = [self.at_interior(each, u, b, noise, wanted) for each in shifted]
        return Averages._make(sum(map(np.multiply, factors, p)) for p in zip(*found, strict=True))
