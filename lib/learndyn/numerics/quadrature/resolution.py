"""How fine a quadrature is, and what its kinds have in common."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from learndyn.exceptions import RuleError
from learndyn.models.committee import Committee
from learndyn.models.matrices import RANK_TOLERANCE
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.averages import Averager, Unresolved
from learndyn.numerics.committee.layers import Layers
from learndyn.numerics.compiling.pointers import Named
from learndyn.numerics.learner import Averages
from learndyn.numerics.quadrature import sections
from learndyn.numerics.quadrature.sections import Grid, Section

FINER = 0.7
"""The ratio of the steps of two levels."""
INSIDE = 1e-12
"""The least part of its squared length that a student is given outside the others' span."""


@dataclass(frozen=True)
class Rule:
    """A resolution. It stays fixed along a curve, so that the equations are smooth."""

    level: int
    spread: float
    """The largest deviation of a field that it is made for."""
    shift: float
    """The largest size of a bias."""
    part: int | None = None
    """Which scrambling of Sobol points to take alone. Other kinds take the level below."""
    shortest: float = 0.0
    """The least deviation of a student's field that it is made for."""
    slopes: bool = True
    """Whether it is to average the gradient, and not only the loss."""

    @property
    def rank(self) -> int:
        return self.level - (self.part is not None)

    @property
    def depth(self) -> float:
        """Tails are cut where they have fallen by e^-depth."""
        return 15 + 4 * max(self.rank, -0.5)

    def step(self, first: float, least: float) -> float:
        """Return the step in a unit Gaussian, which must shrink as the fields widen."""
        step = first * FINER**self.rank / max(self.spread, 1)
        return max(step, least / FINER ** max(1 - self.rank, 0))


def regression(C: Array, K: int) -> tuple[Array, Array, Array]:
    """Return the symmetric root of T, its pseudo-inverse, and A, such that R = A root."""
    squares, axes = np.linalg.eigh(C[K:, K:])
    spanned = squares > RANK_TOLERANCE * squares[-1]
    lengths = np.sqrt(squares[spanned])
    root, inverse = ((axes[:, spanned] * lengths**p) @ axes[:, spanned].T for p in (1, -1))
    return root, inverse, C[:K, K:] @ inverse


def too_narrow(function: Named, place: str = "") -> RuleError:
    cause = "has a peak, a step or a tail that is too narrow or too rare for the quadrature"
    return function.error(f"{cause}{place and ', '}{place}. Make it wider")


def missed_along(
    section: Section, mean: float, spreads: ArrayLike, grid: Grid, slopes: bool = False
) -> Unresolved:
    share, place = sections.missed(section, mean, spreads, grid, slopes)
    return Unresolved(share, too_narrow(section.function, section.place(place)))


class Quadrature(Averager):
    """Averages that only real vectors have."""

    exact = False

    def __init__(self, model: Committee, layers: Layers) -> None:
        self.model, self.layers = model, layers

    def missed_by_students(self, rule: Rule, grid: Grid) -> Unresolved:
        """Return what a grid misses of the activation, as the units' lengths and biases change."""
        student = self.layers.student
        if student.degree:
            return Unresolved()
        spreads = rule.spread / 4.0 ** np.arange(8)
        spreads = spreads[: 1 + np.count_nonzero(spreads[1:] > rule.shortest / 2)]
        grid = grid._replace(cuts=student.breaks, apart=0.25)
        found = (
            missed_along(Section(student.g), mean, spreads, grid, rule.slopes)
            for mean in {0.0, rule.shift, -rule.shift}
        )
        return max(found, key=lambda each: each.share)

    def inside(self, C: Array, u: Array, b: Array, wanted: NDArray[np.bool_]) -> Averages:
        """Return the averages where no student lies within the span of the other vectors."""
        raise NotImplementedError

    def at(self, C: Array, u: Array, b: Array, wanted: NDArray[np.bool_]) -> Averages:
        """Continue them smoothly past the edge of what is real, by extrapolating from within.

        A solution lies on that edge, so solvers' trial steps and finite differences cross it.
        """
        K = self.model.K
        if not np.abs(C).max() < 1e100:
            return Averages(*(np.full(n, np.nan) for n in ((K, len(u)), (K, K), K, K)))
        A, squares = regression(C, K)[2], np.zeros(len(u))
        squares[:K] = np.maximum(np.abs(C.diagonal()[:K]), np.sum(A * A, axis=1)).clip(1e-100)
        lengths = np.sqrt(np.outer(squares[:K], squares[:K]))
        shift = max(INSIDE - np.linalg.eigvalsh((C[:K, :K] - A @ A.T) / lengths)[0], 0)
        factors = (1,) if shift < 3 * INSIDE else (2, -1) if shift < 1e6 * INSIDE else (3, -3, 1)
        found = [
            [factor * part for part in self.inside(C + np.diag(n * shift * squares), u, b, wanted)]
            for n, factor in enumerate(factors, start=1)
        ]
        return Averages(*map(sum, zip(*found, strict=True)))  # type: ignore[arg-type]
