"""Finding the jumps, kinks, singularities and narrow peaks of a formula in one variable.

An interval is subdivided for as long as interval arithmetic cannot show the formula smooth on it.
"""

import functools
from typing import NamedTuple

import numpy as np

from learndyn.models.functions.formula import Formula
from learndyn.models.functions.intervals import ROUNDING, Array, Interval, enclose

PARTS = 8
"""The number of parts into which an interval is divided at a time."""
MAX_INTERVALS = 400_000
MIN_WIDTH = 2.0**-90
"""The width at which subdivision stops near 0, as a fraction of the whole range."""


class Features(NamedTuple):
    """Where a formula is not smooth, and where to sample it, as increasing 1-D arrays."""

    breaks: Array
    """Every jump, kink and singularity, to within rounding, including any at the range's ends."""
    points: Array
    """The ends and middles of intervals on which the formula is smooth and changes slowly. They are
    dense around each jump, kink and narrow peak, and may be sparse elsewhere."""


@functools.lru_cache(maxsize=64)
def features(
    formula: Formula, low: float, high: float, others: tuple[float, ...] = (), variable: int = 0
) -> Features | None:
    """Return a formula's jumps and kinks in [low, high], and sample points that miss no peak.

    The formula is a function of ``formula.names[variable]``. ``others`` holds the values of its
    other names, in their order. Return None if the search needs more than `MAX_INTERVALS`.
    """
    starts, ends = np.array([low], float), np.array([high], float)
    points, broken, count = [starts, ends], [np.zeros((0, 2))], 0
    while len(starts):
        if (count := count + PARTS * len(starts)) > MAX_INTERVALS:
            return None
        edges = np.linspace(starts, ends, PARTS + 1, axis=1)
        starts, ends = edges[:, :-1].ravel(), edges[:, 1:].ravel()
        margin = (ends - starts) / 64  # overlap, so that rounding hides no breakpoint
        side = Interval(np.maximum(starts - margin, low), np.minimum(ends + margin, high))
        bounds = enclose(formula, [*others[:variable], side, *others[variable:]])
        finest = side.width <= np.maximum(4 * ROUNDING * side.size, MIN_WIDTH * (high - low))
        # Loose bounds overstate the noise, so it is capped by the rounding of the central value.
        noise = np.fmin(4 * bounds.noise, 64 * ROUNDING * np.abs(bounds.centre))
        unresolved = (bounds.rough > np.nan_to_num(noise, posinf=0)) & ~finest
        points += [starts[~unresolved], (starts + ends)[~unresolved] / 2]
        broken.append(np.column_stack([side.low, side.high])[bounds.broken & ~unresolved])
        starts, ends = starts[unresolved], ends[unresolved]
    return Features(_merged(np.concatenate(broken)), np.unique(np.concatenate(points)))


def _merged(intervals: Array) -> Array:
    """Merge adjacent intervals, (n, 2), and return the shortest decimal inside each group."""
    lows, highs = intervals[np.argsort(intervals[:, 0])].T
    reach = highs + 16 * (highs - lows)  # rounding can make a comparison change several times
    first = lows > np.maximum.accumulate(np.append(-np.inf, reach))[:-1]
    positions = []
    for low, high in zip(
        lows[first], np.maximum.accumulate(highs)[np.roll(first, -1)], strict=True
    ):
        decimals = (0.0, *(float(f"{(low + high) / 2:.{digits}e}") for digits in range(17)))
        positions.append(next(x for x in decimals if low <= x <= high))
    return np.array(positions)
