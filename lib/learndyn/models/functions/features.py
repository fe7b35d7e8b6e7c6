"""Where a formula in one variable breaks, and where it must be sampled for no peak to be missed."""

import functools
from typing import NamedTuple

import numpy as np

from learndyn.models.functions.formula import Formula
from learndyn.models.functions.intervals import ROUNDING, Array, Interval, enclose

PARTS = 8
"""Into how many an interval is divided at a time."""
MOST_INTERVALS = 400_000
SMALLEST = 2.0**-90
"""Near 0, the width at which the division ends, as a fraction of the whole range."""


class Features(NamedTuple):
    """Places in rising order."""

    breaks: Array
    """Every jump, kink and singularity, to rounding, at the ends of the range too."""
    points: Array
    """The ends and the middles of intervals on each of which the formula is smooth and changes
    slowly. They crowd around each break and each narrow peak, and may be few elsewhere."""


@functools.lru_cache(maxsize=64)
def features(
    formula: Formula, low: float, high: float, others: tuple[float, ...] = (), variable: int = 0
) -> Features | None:
    """Search ``formula.names[variable]`` from low to high; None if there are too many features.

    ``others`` holds the values of the formula's other names, in their order.
    """
    starts, ends = np.array([low], float), np.array([high], float)
    points, broken, count = [starts, ends], [np.zeros((0, 2))], 0
    while len(starts):
        if (count := count + PARTS * len(starts)) > MOST_INTERVALS:
            return None
        edges = np.linspace(starts, ends, PARTS + 1, axis=1)
        starts, ends = edges[:, :-1].ravel(), edges[:, 1:].ravel()
        margin = (ends - starts) / 64  # or rounding could hide a break between two intervals
        side = Interval(np.maximum(starts - margin, low), np.minimum(ends + margin, high))
        found = enclose(formula, [*others[:variable], side, *others[variable:]])
        finest = side.width <= np.maximum(4 * ROUNDING * side.size, SMALLEST * (high - low))
        # Where the bounds are loose, so is the noise; the value at the centre is not.
        noise = np.fmin(4 * found.noise, 64 * ROUNDING * np.abs(found.centre))
        again = (found.rough > np.nan_to_num(noise, posinf=0)) & ~finest
        points += [starts[~again], (starts + ends)[~again] / 2]
        broken.append(np.column_stack([side.low, side.high])[found.broken & ~again])
        starts, ends = starts[again], ends[again]
    return Features(_merged(np.concatenate(broken)), np.unique(np.concatenate(points)))


def _merged(intervals: Array) -> Array:
    """Return one place for each run of adjacent intervals: the shortest decimal within it."""
    lows, highs = intervals[np.argsort(intervals[:, 0])].T
    reach = highs + 16 * (highs - lows)  # rounding can make a comparison change several times
    first = lows > np.maximum.accumulate(np.append(-np.inf, reach))[:-1]
    places = []
    for low, high in zip(
        lows[first], np.maximum.accumulate(highs)[np.roll(first, -1)], strict=True
    ):
        decimals = (0.0, *(float(f"{(low + high) / 2:.{digits}e}") for digits in range(17)))
        places.append(next(each for each in decimals if low <= each <= high))
    return np.array(places)
