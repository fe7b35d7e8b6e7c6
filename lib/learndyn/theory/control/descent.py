"""From one schedule down to a local minimum of ln E_g, by L-BFGS with bounds."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from learndyn.numerics.arrays import Array
from learndyn.theory.control.gradient import Landscape
from learndyn.theory.control.integrator import Lost

FIRST_MOVE = 0.3
"""The most by which the first trial changes a level."""

Gradient = Callable[[Array], tuple[float, Array]]


class Point(NamedTuple):
    value: float
    """ln E_g."""
    levels: Array
    gradient: Array
    slope: float
    """The steepest fall of ln E_g, within the bounds, for a root mean square change of 1."""


class Goal(NamedTuple):
    """A descent ends at this slope, after about this many trials, or when it makes no progress."""

    slope: float
    trials: int


def descend(landscape: Landscape, levels: Array, goal: Goal) -> Point:
    """Return the lowest point that is met."""
    course, top = landscape.course, landscape.top
    if len(course.equations.start) < course.pieces:
        point = _point(landscape.swept, levels, top)
        if _is_true(landscape, point, goal.slope):
            point = _minimised(landscape.swept, point, top, goal)
            if _is_true(landscape, point, goal.slope):
                return point
        levels = point.levels
    return _minimised(landscape.direct, _point(landscape.direct, levels, top), top, goal)


def _point(method: Gradient, levels: Array, top: float) -> Point:
    value, gradient = method(levels)
    if not np.isfinite(gradient).all():
        raise Lost("the gradient of E_g is not finite")
    free = np.where(gradient > 0, levels > 0, levels < top)
    slope = math.sqrt(len(levels) * np.sum(gradient[free] ** 2))
    return Point(value, levels.copy(), gradient, slope)


def _is_true(landscape: Landscape, point: Point, flat: float) -> bool:
    """Hold a gradient to the slope of the whole course, in the direction that it points."""
    direction = np.where(point.gradient < 0, -1.0, 1.0)
    found, claimed = landscape.slopes(point.levels, direction[None])[0], point.gradient @ direction
    return bool(abs(found - claimed) <= flat + 0.02 * claimed)


def _minimised(method: Gradient, start: Point, top: float, goal: Goal) -> Point:
    best, last = start, start
    if start.slope <= goal.slope:
        return start
    factor = FIRST_MOVE / np.abs(start.gradient).max()

    def objective(levels: Array) -> tuple[float, Array]:
        nonlocal best, last
        if not np.array_equal(levels, last.levels):
            try:
                last = _point(method, levels, top)
            except Lost:  # a wall, from which the line search steps back
                return factor * (best.value - start.value + 1), np.zeros(len(levels))
        best = min(best, last, key=lambda point: point.value)
        return factor * (last.value - start.value), factor * last.gradient

    def stop_if_flat(_: Array) -> None:
        if best.slope <= goal.slope:
            raise StopIteration

    optimize.minimize(
        objective,
        start.levels,
        jac=True,
        method="L-BFGS-B",
        bounds=optimize.Bounds(0, top),
        callback=stop_if_flat,
        options={"maxcor": 40, "maxfun": goal.trials, "maxls": 8, "ftol": 0, "gtol": 0},
    )
    return best
