"""The resolution of a quadrature, and what the pairwise and joint quadratures share."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from learndyn.models.matrices import RANK_TOLERANCE
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import Unit
from learndyn.numerics.field_model.averages import Unresolved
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
    """The largest size of a bias, or of the mean of a field."""
    scrambling: int | None = None
    """If set, use only this set of Sobol points, or a grid one level coarser, to gauge errors."""
    shortest: float = 0.0
    """The smallest standard deviation of a student's field that the quadrature must resolve."""
    slopes: bool = True
    """Whether the quadrature must average the gradient, and not only the loss."""
    sobol: bool = False
    """Whether to use Sobol points even where a grid in all fields is possible."""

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
    """Return T^(1/2), its pseudo-inverse and R T^(-1/2), for each C = [[Q, R], [R^T, T]]."""
    if C.shape[1] == K:
        return C[:, K:, K:], C[:, K:, K:], C[:, :K, K:]
    squares, axes = np.linalg.eigh(C[:, K:, K:])
    spanned = (squares > RANK_TOLERANCE * squares[:, -1:])[:, None]
    lengths = np.sqrt(np.where(spanned, squares[:, None], 1))
    root, inverse = ((axes * spanned * lengths**p) @ axes.swapaxes(1, 2) for p in (1, -1))
    return root, inverse, C[:, :K, K:] @ inverse


def unresolved_along(
    section: Section, mean: float, spreads: ArrayLike, grid: Grid, slopes: bool = False
) -> Unresolved:
    share, place = unresolved_share(section, mean, spreads, grid, slopes)
    return Unresolved(share, too_narrow(section.function, section.place(place)))


def unresolved_in_unit(unit: Unit, rule: QuadratureRule, grid: Grid, clustered: bool) -> Unresolved:
    """Return the grid's largest relative error at narrow peaks or steps of a student's g."""
    if unit.degree:
        return Unresolved()
    if clustered:  # a unit that is silent in one cluster has no relative accuracy there
        rule = replace(rule, spread=math.hypot(rule.spread, rule.shift), shift=0.0)
    spreads = rule.spread / 4.0 ** np.arange(8)
    spreads = spreads[: 1 + np.count_nonzero(spreads[1:] > rule.shortest / 2)]
    grid = grid._replace(cuts=unit.breaks, apart=0.25)
    found = (
        unresolved_along(Section(unit.g), mean, spreads, grid, rule.slopes)
        for mean in {0.0, rule.shift, -rule.shift}
    )
    return max(found, key=lambda each: each.share)


def extrapolated(at: Callable[[Array], Averages], C: Array, K: int) -> Averages:
    """Return ``at(C)``, extrapolated from larger Q_ii unless each C, (items, n, n), is definite.

    A quadrature needs that none of the K students is in the span of the other vectors. But C is
    singular at a perfect student, and trial steps and finite differences can make it indefinite.
    """
    if not np.abs(C).max() < 1e100:
        return Averages._make(np.nan * each for each in at(np.zeros(C.shape) + np.eye(C.shape[1])))
    A, squares = regression(C, K)[2], np.zeros(C.shape[:2])
    Q_ii = np.abs(C.diagonal(0, 1, 2)[:, :K])
    squares[:, :K] = np.maximum(np.maximum(Q_ii, (A * A).sum(axis=2)), 1e-100)
    lengths = np.sqrt(squares[:, :K, None] * squares[:, None, :K])
    least = np.linalg.eigvalsh((C[:, :K, :K] - A @ A.swapaxes(1, 2)) / lengths)[:, :1]
    shifts = np.maximum(MIN_RESIDUAL - least, 0)
    change, largest = (shifts * squares)[..., None] * np.eye(C.shape[1]), shifts.max()
    if largest < 3 * MIN_RESIDUAL:
        return at(C + change)
    factors = (2, -1) if largest < 1e6 * MIN_RESIDUAL else (3, -3, 1)
    found = [at(C + n * change) for n in range(1, len(factors) + 1)]
    return Averages._make(sum(map(np.multiply, factors, p)) for p in zip(*found, strict=True))
