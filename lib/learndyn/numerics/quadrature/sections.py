"""A function of one Gaussian field: its breaks, panels that resolve it, and what a rule misses.

A formula's breaks and narrow peaks come from `features`, so none is missed. A function in
Python is read on a grid of `GRID` standard deviations, and anything narrower may go unseen.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import ArrayLike

from learndyn.models.functions.features import features
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.pointers import Named
from learndyn.numerics.quadrature import breaks

GRID = 2.0**-15
"""The spacing within 8 standard deviations. Farther out it is 32 times as wide."""
DEGREE, TOLERANCE, MOST_PANELS = 13, 1e-8, 20_000
"""A panel resolves a function if a polynomial fits it to this part of its root mean square."""
BLUR = 2.0**-47
"""The relative rounding error in the place of a break."""

_PROBES = chebyshev.chebpts2(DEGREE + 3)
_FIT = np.linalg.inv(chebyshev.chebvander(_PROBES, DEGREE + 2))


@dataclass(frozen=True)
class Section:
    """A function along one of its arguments, with the others fixed."""

    function: Named
    variable: int = 0
    others: tuple[float, ...] = ()

    def __call__(self, x: Array, slopes: bool = False) -> Array:
        """Return the values, or the slopes in the first argument. They may be NaN."""
        fixed = [np.full(x.shape, each) for each in self.others]
        arguments = np.array([*fixed[: self.variable], x, *fixed[self.variable :]])
        return self.function.unchecked(arguments, slopes)[slopes]

    def place(self, x: float) -> str:
        return self.function.place(
            [*self.others[: self.variable], x, *self.others[self.variable :]]
        )

    def finite(self, x: Array, slopes: bool = False) -> Array:
        """Return the same, with 0 for an overflow far in the tails."""
        return np.nan_to_num(self(x, slopes), nan=0, posinf=0, neginf=0).clip(-1e150, 1e150)

    def features(self, mean: float, spread: float) -> tuple[Array, Array]:
        """Return the breaks, and points between which nothing hides, for a field of this size."""
        function, reach = self.function, breaks.FARTHEST * spread
        coarse = mean + np.linspace(-reach, reach, 593)
        if function.given is None:  # one of ours, whose only features are of width 1 and at 0
            return np.zeros(0), np.union1d(coarse, np.arange(-40, 40, 0.5))
        if function.given.formula is None:
            z = np.append(
                np.arange(-8, 8, GRID), np.arange(-reach, reach, 32 * GRID * spread) / spread
            )
            places = breaks.breaks(self, mean - reach, mean + reach, 32 * GRID * spread, 64)
            return np.sort(places), np.sort(mean + spread * (z + GRID / math.pi))
        parameters = [value for _, value in sorted(function.given.parameters.items())]
        others = (*self.others, *parameters)
        found = features(function.given.parsed, mean - reach, mean + reach, others, self.variable)
        if found is None:
            raise too_rough(function)
        return found.breaks, np.union1d(coarse, found.points)

    def kinds(self, breaks: Array, spread: float) -> tuple[Array, Array]:
        """Return which of these breaks are jumps, and which are poles, by looking ever closer."""
        gaps = np.diff(np.concatenate([[-np.inf], breaks, [np.inf]]))
        apart = np.minimum(gaps[:-1], gaps[1:]) / 4
        near = np.minimum(1e-6 * np.maximum(np.abs(breaks), spread), apart)
        far, close = (self.finite(breaks + np.outer([-1, 1], d)) for d in (near, near / 64))
        step, size = np.abs(close[1] - close[0]), np.abs(close).max(axis=0)
        jumps = (step > np.abs(far[1] - far[0]) / 2) & (step > 1e-13 * size)
        return breaks[jumps], breaks[size > 6 * np.abs(far).max(axis=0)]


def too_rough(function: Named) -> Exception:
    return function.error("has too many jumps or oscillations to be integrated")


def density(z: Array) -> Array:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def gauss(edges: Array, order: int) -> tuple[Array, Array]:
    """Return Gauss's nodes and their weights under a unit Gaussian, a row for each panel."""
    nodes, weights = _legendre(order)
    half = np.diff(edges)[:, None] / 2
    z = edges[:-1, None] + half * (1 + nodes)
    return z, half * weights * density(z)


_legendre = functools.cache(legendre.leggauss)


class Panels(NamedTuple):
    """Intervals of the field, on each of which a polynomial fits a function."""

    edges: Array
    breaks: Array
    mean_square: float
    blurred: float
    """The part of the mean square that rounding in the places of the edges leaves in doubt."""


@functools.lru_cache(maxsize=256)
def resolve(section: Section, mean: float, spread: float, slopes: bool = False) -> Panels:
    """Halve panels until the function, or its slope, fits both their probes and all its points."""
    breaks, points = section.features(mean, spread)
    seen = section.finite(points, slopes)
    squares = seen**2 * density((points - mean) / spread) / spread
    allowed = TOLERANCE * math.sqrt(np.trapezoid(squares, points))
    edges = np.union1d(mean + spread * np.arange(-36.0, 37, 2), breaks)
    starts, ends, found = edges[:-1], edges[1:], [edges]
    while len(starts):
        if sum(map(len, found)) > MOST_PANELS:
            raise too_rough(section.function)
        middle, half = (starts + ends) / 2, (ends - starts) / 2
        blur = BLUR * np.maximum(np.maximum(-starts, ends), 1e-10 * spread)
        inner = np.maximum(half - blur, half / 2)  # so that no probe lies across a break
        values = section.finite(middle[:, None] + inner[:, None] * _PROBES, slopes)
        series = values @ _FIT.T
        error = np.abs(series[:, -2:]).sum(axis=1)
        panel = starts.searchsorted(points, "right").clip(1) - 1
        inside = np.abs(points - middle[panel]) < inner[panel]
        points, seen, panel = points[inside], seen[inside], panel[inside]
        fit = chebyshev.chebval((points - middle[panel]) / inner[panel], series.T[:, panel], False)
        np.maximum.at(error, panel, np.abs(fit - seen))
        error -= np.ptp(values, axis=1) * blur / half  # what rounding of the field itself makes
        chance = 2 * half / spread * density((np.clip(mean, starts, ends) - mean) / spread)
        again = (error * np.sqrt(chance) > allowed) & (half > 2 * blur)
        found.append(middle[again])
        starts, ends = np.sort([[*starts[again], *middle[again]], [*middle[again], *ends[again]]])
    edges = np.unique(np.concatenate(found))
    z, weights = gauss((edges - mean) / spread, DEGREE + 1)
    mass = np.sum(weights * section.finite(mean + spread * z, slopes) ** 2, axis=1)
    doubt = mass @ np.minimum(BLUR * np.abs(edges[1:]) / np.diff(edges), 1) / (mass.sum() or 1)
    return Panels(edges, breaks, float(mass.sum()), float(doubt))


class Grid(NamedTuple):
    """How a quadrature samples a field, in units of its standard deviation."""

    step: float
    radius: float
    cuts: ArrayLike = ()
    """The values of the field at which it starts a new panel."""
    apart: float = 1.0
    """Two cuts that lie within this many steps leave what is between them unresolved."""


def missed(
    section: Section, mean: float, spreads: ArrayLike, grid: Grid, slopes: bool = False
) -> tuple[float, float]:
    """Return the part of <f>, <f^2> and any <f'^2> that a grid gets wrong at narrow features.

    Two grids that both step over a feature agree, so only this shows their error. The worst of the
    field's ``spreads`` counts, and the field at the worst feature is returned too.
    """
    spreads, cuts = np.atleast_1d(spreads), np.asarray(grid.cuts, float)
    panels = resolve(section, mean, 2.0 ** math.ceil(math.log2(spreads.max())), slopes)
    worst = 0.0, mean
    for spread in spreads:
        fine, breaks, cut = ((x - mean) / spread for x in (panels.edges, panels.breaks, cuts))
        gaps = np.diff(np.concatenate([[-np.inf], cut, [np.inf]]))
        lone = cut[np.minimum(gaps[:-1], gaps[1:]) > grid.apart * grid.step]
        uncut = breaks[np.abs(breaks[:, None] - lone).min(axis=1, initial=1) > 1e-8]
        narrow = np.diff(fine) < 2 * min(grid.step, 0.45)
        suspects = np.append((fine[1:] + fine[:-1])[narrow] / 2, uncut)
        if not len(suspects := suspects[np.abs(suspects) < 36]):
            continue
        even = (np.arange(-36, 42, 6 * grid.step) - grid.step).clip(-36, 36)
        coarse = np.union1d(even, lone.clip(-36, 36))
        both = np.union1d(coarse, fine.clip(-36, 36))
        exact, rough = (_moments(section, mean, spread, e, slopes) for e in (both, coarse))
        exact = np.add.reduceat(exact, both.searchsorted(coarse[:-1]), axis=1)
        rough[:, (coarse[:-1] > grid.radius) | (coarse[1:] < -grid.radius)] = 0
        sizes = np.array([math.sqrt(exact[1].sum()), *exact[1:].sum(axis=1)]).clip(1e-300)
        held = np.unique(coarse.searchsorted(suspects) - 1)
        wrong = (np.abs(exact - rough)[:, held] / sizes[:, None]).max(axis=0)
        place = np.median(suspects[coarse.searchsorted(suspects) - 1 == held[wrong.argmax()]])
        worst = max(worst, (float(wrong.sum()), float(mean + spread * place)))
    return worst


def _moments(section: Section, mean: float, spread: float, edges: Array, slopes: bool) -> Array:
    """Return each panel's part of <f>, <f^2> and, if wanted, <f'^2>, in a row each."""
    z, weights = gauss(edges, 8)
    f = section.finite(mean + spread * z)
    terms = [f, f * f, *([section.finite(mean + spread * z, True) ** 2] if slopes else [])]
    return np.sum(weights * terms, axis=-1)
