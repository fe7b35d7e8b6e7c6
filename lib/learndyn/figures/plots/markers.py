"""Choosing which points of a simulation get a marker."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from learndyn.figures.plots.series import Array, Series

Mask = NDArray[np.bool_]

NEAR = 0.02
"""Two markers overlap if they are closer than this fraction of the panel."""
SPACING = 0.085
"""The distance between spaced markers along their curve, as a fraction of the panel."""
FRAME = 0.02
"""A spaced marker keeps this fraction of the panel between itself and the frame."""


def positions(axes: Axes, x: Array, y: Array) -> Array:
    """Return points, (count, 2), as fractions of the panel; NaN where a scale cannot show them."""
    found = []
    for values, axis, ends in (x, axes.xaxis, axes.get_xlim()), (y, axes.yaxis, axes.get_ylim()):
        values = np.where(values > 0, values, np.nan) if axis.get_scale() == "log" else values
        low, high = axis.get_transform().transform(np.array(ends))
        found.append((axis.get_transform().transform(values) - low) / (high - low))
    return np.where(np.isfinite(found), found, np.nan).T


def in_data_units(axes: Axes, points: ArrayLike) -> Array:
    """Convert points from fractions of the panel, as `positions` gives them, to data."""
    return (axes.transScale + axes.transLimits).inverted().transform(points)


def _spaced(points: Array, taken: Array) -> Mask:
    """Choose markers about SPACING apart, off the frame, and if possible clear of those taken."""
    chosen, last = np.zeros(len(points), bool), None
    inside = np.flatnonzero(((points > FRAME) & (points < 1 - FRAME)).all(axis=1))
    for i in inside:
        distance = np.inf if last is None else np.hypot(*(points[i] - points[last]))
        is_clear = np.hypot(*(taken - points[i]).T).min(initial=np.inf) > NEAR
        if distance > SPACING * (0.85 if is_clear else 1.7) and (is_clear or last is not None):
            chosen[i], last = True, i
    if not chosen.any():  # the whole curve lies on the frame, or under other markers
        chosen[2::5] = True
    return chosen


def _alternating(points: Sequence[Array]) -> list[Mask]:
    """Where the markers of several series mostly coincide, let them take turns."""
    groups: list[list[int]] = []
    for i, own in enumerate(points):
        for group in groups:
            first = points[group[0]]
            same = np.array_equal(first[:, 0], own[:, 0], True) and len(group) < len(own) // 5
            if same and np.mean(np.abs(first[:, 1] - own[:, 1]) < NEAR) > 0.7:
                group.append(i)
                break
        else:
            groups.append([i])
    masks = {}
    for group in groups:
        heights = np.array([points[i][:, 1] for i in group])
        turn = np.arange(heights.shape[1]) % len(group)
        kept = heights[turn, np.arange(len(turn))]
        for place, i in enumerate(group):
            masks[i] = ~((np.abs(heights[place] - kept) < NEAR) & (turn != place))
    return [masks[i] for i in range(len(points))]


def choose(axes: Axes, drawn: Sequence[tuple[Series, Array, Array]]) -> list[Mask]:
    """Return which points get a marker, for each (series, x, y). The axes have their limits."""
    points = [positions(axes, x, y) for _, x, y in drawn]
    masks = [np.ones(len(each), bool) for each in points]
    fixed = [i for i, (s, _, _) in enumerate(drawn) if s.use.source != "data" and not s.use.spaced]
    for i, mask in zip(fixed, _alternating([points[i] for i in fixed]), strict=True):
        masks[i] = mask
    taken = np.zeros((0, 2))
    for i in (i for i, (each, _, _) in enumerate(drawn) if each.use.spaced):
        masks[i] = _spaced(points[i], taken)
        taken = np.vstack([taken, points[i][masks[i] & ~np.isnan(points[i]).any(axis=1)]])
    return masks


def unclip(axes: Axes) -> None:
    """Let markers on the frame show whole, unless others of their series lie beyond it."""
    for line in axes.lines:
        if line.get_linestyle() == "None" and line.get_transform() == axes.transData:
            points = positions(axes, *np.asarray(line.get_xydata()).T)
            if not (np.abs(points - 0.5) > 0.5 + 1e-9).any():
                line.set_clip_on(False)
