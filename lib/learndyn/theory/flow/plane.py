"""Collecting a network's velocities and fixed points over a grid."""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from learndyn.numerics.arrays import Array


class FixedPoint(NamedTuple):
    """A fixed point's two coordinates, and the growth rates of all its modes."""

    position: Array
    rates: Array


Probe = Callable[[float, float], tuple[Array, FixedPoint | None] | None]
"""Returns the velocity at (x, y) and any fixed point near it; None if no student is there."""


def collect(probe: Probe, x: Sequence[float], y: Sequence[float]) -> xr.Dataset:
    """Return ``velocity``, (y, x, 2), and the ``position`` and extreme rates of each fixed point.

    The fixed points lie along ``point``. If there is none, its single entry is NaN.
    """
    velocity, points = np.full((len(y), len(x), 2), np.nan), list[FixedPoint]()
    low, high = np.array([x[0], y[0]]), np.array([x[-1], y[-1]])
    slack = 1e-5 * (high - low)
    for (row, up), (column, across) in itertools.product(enumerate(y), enumerate(x)):
        with np.errstate(all="ignore"):
            found = probe(across, up)
        if found is None:
            continue
        velocity[row, column], point = found
        if point is None or not np.allclose(
            point.position.clip(low, high), point.position, 0, slack
        ):
            continue
        if not any(np.allclose(point.position, old.position, 0, slack) for old in points):
            points.append(point)
    points.sort(key=lambda point: point.position.round(6).tolist())
    points = points or [FixedPoint(np.full(2, np.nan), np.full(1, np.nan))]
    variables = {
        "velocity": (("y", "x", "axis"), velocity),
        "position": (("point", "axis"), [point.position for point in points]),
        "escape_rate": ("point", [point.rates.max() for point in points]),
        "lowest_rate": ("point", [point.rates.min() for point in points]),
    }
    return xr.Dataset(variables, {"x": list(x), "y": list(y)})
