"""Splitting a function of one Gaussian field into smooth pieces, and what a coarser grid misses.

A panel is an interval on which a polynomial fits the function. A formula's breakpoints and narrow
peaks come from interval arithmetic, so none is missed. A Python function is sampled every `SPACING`
standard deviations, and anything narrower may be missed. Unlike those of `piecewise`, these panels
are only as fine as their Gaussian weight requires.
"""

import functools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from learndyn.exceptions import FunctionError
from learndyn.models.functions.features import features
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.pointers import CompiledFunction
from learndyn.numerics.quadrature import breaks
from learndyn.numerics.quadrature.gauss import normal_density, normal_panels

SPACING = 2.0**-15
"""The spacing of samples within 8 standard deviations. Farther out it is 32 times as wide."""
DEGREE, TOLERANCE, MAX_PANELS = 13, 1e-8, 20_000
"""A panel is fine enough if a polynomial fits to this fraction of the function's rms value."""
ROUNDING = 2.0**-47
"""The relative rounding error in the position of a breakpoint."""

_PROBES = chebyshev.chebpts2(DEGREE + 3)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_PROBES, DEGREE + 2))


@dataclass(frozen=True)
class Section:
    """A cross-section of a function: one argument varies, and the others are fixed."""

    function: CompiledFunction
    variable: int = 0
    others: tuple[float, ...] = ()

    def _arguments(self, x: ArrayLike) -> list[ArrayLike]:
        return [*self.others[: self.variable], x, *self.others[self.variable :]]

    def __call__(self, x: Array, slopes: bool = False) -> Array:
        """Return the values, or the slopes in the first argument. They may be NaN."""
        arguments = np.array(np.broadcast_arrays(*self._arguments(x)))
        return self.function.unchecked(arguments, slopes)[slopes]

    def place(self, x: float) -> str:
        return self.function.place(self._arguments(x))

    def finite(self, x: Array, slopes: bool = False) -> Array:
        """Return the values or slopes, with 0 in place of an overflow far in the tails."""
        return np.nan_to_num(self(x, slopes), nan=0, posinf=0, neginf=0).clip(-1e150, 1e150)

    def features(self, mean: float, spread: float) -> tuple[Array, Array]:
        """Return the kinks and jumps, and points that sample every narrow peak or step.

        They cover the range of a Gaussian argument with this mean and standard deviation.
        """
        function, reach = self.function, breaks.FARTHEST * spread
        coarse = mean + np.linspace(-reach, reach, 593)
        if function.given is None:  # built in: it bends only near 0, over a width of 1
            return np.zeros(0), np.union1d(coarse, np.arange(-40, 40, 0.5))
        if function.given.formula is None:
            step = 32 * SPACING * spread
            z = np.append(np.arange(-8, 8, SPACING), np.arange(-reach, reach, step) / spread)
            positions = breaks.find_breaks(self, mean - reach, mean + reach, step, 64)
            return np.sort(positions), np.sort(mean + spread * (z + SPACING / math.pi))
        others = (*self.others, *function.given.parameter_values)
        located = features(function.given.parsed, mean - reach, mean + reach, others, self.variable)
        if located is None:
            raise too_rough(function)
        return located.breaks, np.union1d(coarse, located.points)

    def kinds(self, breaks: Array, spread: float) -> tuple[Array, Array]:
        """Return those breakpoints that are jumps, and those that are poles."""
        gaps = np.diff(np.concatenate([[-np.inf], breaks, [np.inf]]))
        apart = np.minimum(gaps[:-1], gaps[1:]) / 4
        near = np.minimum(1e-6 * np.maximum(np.abs(breaks), spread), apart)
        far, close = (self.finite(breaks + np.outer([-1, 1], d)) for d in (near, near / 64))
        step, size = np.abs(close[1] - close[0]), np.abs(close).max(axis=0)
        jumps = (step > np.abs(far[1] - far[0]) / 2) & (step > 1e-13 * size)
        return breaks[jumps], breaks[size > 6 * np.abs(far).max(axis=0)]


def too_rough(function: CompiledFunction) -> Exception:
    return function.error("has too many jumps or oscillations to be integrated")


def too_narrow(function: CompiledFunction, place: str = "") -> FunctionError:
    cause = "has a peak, a step or a tail that is too narrow or too rare for the quadrature"
    return function.error(f"{cause}{place and ', '}{place}. Make it wider")


class Panels(NamedTuple):
    """Intervals of the field, on each of which a polynomial fits a function."""

    edges: Array
    breaks: Array
    mean_square: float
    blurred: float
    """The fraction of the mean square that is uncertain because the edges are rounded."""


@functools.lru_cache(maxsize=256)
def resolve(section: Section, mean: float, spread: float, slopes: bool = False) -> Panels:
    """Return `Panels`, bisected until a polynomial fits the function, or its slope, on each."""
    breaks, points = section.features(mean, spread)
    sampled = section.finite(points, slopes)
    squares = sampled**2 * normal_density((points - mean) / spread) / spread
    allowed = TOLERANCE * math.sqrt(np.trapezoid(squares, points))
    edges = np.union1d(mean + spread * np.arange(-36.0, 37, 2), breaks)
    starts, ends, all_edges = edges[:-1], edges[1:], [edges]
    while len(starts):
        if sum(map(len, all_edges)) > MAX_PANELS:
            raise too_rough(section.function)
        middle, half = (starts + ends) / 2, (ends - starts) / 2
        rounding = ROUNDING * np.maximum(np.maximum(-starts, ends), 1e-10 * spread)
        inner = np.maximum(half - rounding, half / 2)  # so that no probe crosses a breakpoint
        values = section.finite(middle[:, None] + inner[:, None] * _PROBES, slopes)
        series = values @ _TO_SERIES.T
        error = np.abs(series[:, -2:]).sum(axis=1)
        panel = starts.searchsorted(points, "right").clip(1) - 1
        inside = np.abs(points - middle[panel]) < inner[panel]
        points, sampled, panel = points[inside], sampled[inside], panel[inside]
        fit = chebyshev.chebval((points - middle[panel]) / inner[panel], series.T[:, panel], False)
        np.maximum.at(error, panel, np.abs(fit - sampled))
        error -= np.ptp(values, axis=1) * rounding / half  # due to rounding of the field itself
        probability = (
            2 * half / spread * normal_density((np.clip(mean, starts, ends) - mean) / spread)
        )
        unresolved = (error * np.sqrt(probability) > allowed) & (half > 2 * rounding)
        all_edges.append(middle[unresolved])
        starts, middle, ends = starts[unresolved], middle[unresolved], ends[unresolved]
        starts, ends = np.sort([[*starts, *middle], [*middle, *ends]])
    edges = np.unique(np.concatenate(all_edges))
    z, weights = normal_panels((edges - mean) / spread, DEGREE + 1)
    mass = np.sum(weights * section.finite(mean + spread * z, slopes) ** 2, axis=1)
    edge_errors = np.minimum(ROUNDING * np.abs(edges[1:]) / np.diff(edges), 1)
    uncertain = mass @ edge_errors / (mass.sum() or 1)
    return Panels(edges, breaks, float(mass.sum()), float(uncertain))


class Grid(NamedTuple):
    """How a quadrature samples a field, in units of its standard deviation."""

    step: float
    radius: float
    cuts: ArrayLike = ()
    """The values of the field at which the quadrature starts a new panel."""
    apart: float = 1.0
    """A cut within this many grid steps of another is not counted as handling its breakpoint."""


def unresolved_share(
    section: Section, mean: float, spreads: ArrayLike, grid: Grid, slopes: bool = False
) -> tuple[float, float]:
    """Return a grid's relative error at narrow peaks and steps, and the field where it is worst.

    The error is that of <f>, <f^2> and, with ``slopes``, <f'^2>, for the worst of the field's
    standard deviations ``spreads``. Two grids that both miss a peak agree, so cannot reveal it.
    """
    spreads, cuts = np.atleast_1d(spreads), np.asarray(grid.cuts, float)
    panels = resolve(section, mean, 2.0 ** math.ceil(math.log2(spreads.max())), slopes)
    worst = 0.0, mean
    for spread in spreads:
        fine, breaks, cut = ((x - mean) / spread for x in (panels.edges, panels.breaks, cuts))
        gaps = np.diff(np.concatenate([[-np.inf], cut, [np.inf]]))
        isolated = cut[np.minimum(gaps[:-1], gaps[1:]) > grid.apart * grid.step]
        uncut = breaks[np.abs(breaks[:, None] - isolated).min(axis=1, initial=1) > 1e-8]
        narrow = np.diff(fine) < 2 * min(grid.step, 0.45)
        suspects = np.append((fine[1:] + fine[:-1])[narrow] / 2, uncut)
        if not len(suspects := suspects[np.abs(suspects) < 36]):
            continue
        even = (np.arange(-36, 42, 6 * grid.step) - grid.step).clip(-36, 36)
        coarse = np.union1d(even, isolated.clip(-36, 36))
        both = np.union1d(coarse, fine.clip(-36, 36))
        exact, rough = (_moments(section, mean, spread, e, slopes) for e in (both, coarse))
        exact = np.add.reduceat(exact, both.searchsorted(coarse[:-1]), axis=1)
        rough[:, (coarse[:-1] > grid.radius) | (coarse[1:] < -grid.radius)] = 0
        sizes = np.array([math.sqrt(exact[1].sum()), *exact[1:].sum(axis=1)]).clip(1e-300)
        suspect_panels = np.unique(coarse.searchsorted(suspects) - 1)
        errors = (np.abs(exact - rough)[:, suspect_panels] / sizes[:, None]).max(axis=0)
        in_worst_panel = coarse.searchsorted(suspects) - 1 == suspect_panels[errors.argmax()]
        position = np.median(suspects[in_worst_panel])
        worst = max(worst, (float(errors.sum()), float(mean + spread * position)))
    return worst


def _moments(section: Section, mean: float, spread: float, edges: Array, slopes: bool) -> Array:
    """Return each panel's part of <f>, <f^2> and, with ``slopes``, <f'^2>: (2 or 3, panels)."""
    z, weights = normal_panels(edges, 8)
    f = section.finite(mean + spread * z)
    terms = [f, f * f, *([section.finite(mean + spread * z, True) ** 2] if slopes else [])]
    return np.sum(weights * terms, axis=-1)
