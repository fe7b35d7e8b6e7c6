"""Guides: thin grey lines for comparison, each with its label beside it."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from learndyn.figures.plots.legend import covers
from learndyn.figures.plots.markers import in_data_units, positions
from learndyn.figures.plots.series import Array, LegendEntry, Series
from learndyn.figures.plots.text import literal

COLOUR = "0.35"
ONLY_SLOPE = re.compile(r"(slope\b|\$\\propto|\$[\\\w]+\^\{?[-\d./]+\}?\$$)", re.I)
"""Matches a label that claims a slope and no height: `slope ...`, `$\\propto ...`, `$t^{-1}$`."""
WINDOW, GAP = 0.35, 0.05
"""The width of a moved guide, and its distance from its curve, as fractions of the panel."""
MAX_EXTENSION = 0.15
"""A guide may diverge, so it extends the y axis by at most this fraction of the data's range."""
LABEL_PLACES = (0.6, 0.8, 0.4, 0.9, 0.25, 0.97, 0.1, 0.03)
"""The fractions of a guide's visible length at which its label is tried, in this order."""


def _heights(axes: Axes, each: Series, x: Array, inside: bool = True) -> Array:
    """Return a series at x, both as fractions of the panel; with ``inside``, NaN outside that."""
    points = positions(axes, each.x, each.value)
    points = points[np.argsort(points[:, 0])]
    y = np.interp(x, points[:, 0], points[:, 1], np.nan, np.nan)
    return np.where(np.abs(y - 0.5) <= 0.5, y, np.nan) if inside else y


def _beside(axes: Axes, guide: Series, curves: Sequence[Series]) -> tuple[Array, Array]:
    """Return the stretch of a guide that is most parallel to its curve, moved next to that curve.

    Of about equally parallel stretches the last is taken, on the side that has more room.
    """
    stretches = []
    for start in np.linspace(0.98 - WINDOW, 0.02, 21):
        x = np.linspace(start, start + WINDOW, 21)
        y = _heights(axes, guide, x, inside=False)
        own = (_heights(axes, each, x) - y for each in curves if guide.number in (each.number, -1))
        stretches += [(x, y, gaps) for gaps in own if np.isfinite(gaps).all()]
    if not stretches:
        return guide.x, guide.value
    least = min(np.ptp(gaps) for *_, gaps in stretches)
    x, y, gaps = next(each for each in stretches if np.ptp(each[2]) < least + 0.003)
    others = np.array([*(_heights(axes, each, x) for each in curves), 0 * x, 0 * x + 1])

    def room(moved: Array) -> float:
        return round(np.nanmin(np.abs(others - moved)), 2) - (np.abs(moved - 0.5) > 0.5).any()

    y = max(y + gaps.max() + GAP, y + gaps.min() - GAP, key=room)
    moved = in_data_units(axes, np.column_stack([x, y]))
    return moved[:, 0], moved[:, 1]


def _line(axes: Axes, guide: Series, curves: Sequence[Series]) -> tuple[Array, Array]:
    if ONLY_SLOPE.match(guide.use.label) and len(guide.x) > 1:
        return _beside(axes, guide, curves)
    hidden = np.isnan(positions(axes, guide.x, guide.value)).any(axis=1)
    return guide.x, np.where(hidden, np.nan, guide.value)


def _extends_axis(axes: Axes, limits: Bbox, value: Array) -> bool:
    """Tell whether a guide is wholly outside the data's ``limits``, or never far outside them."""
    if not (np.nanmin(value) <= limits.y1 and np.nanmax(value) >= limits.y0):
        return True
    ends = np.array([*limits.intervaly, np.nanmin(value), np.nanmax(value)])
    low, high, least, most = axes.yaxis.get_transform().transform(ends)
    return bool(max(low - least, most - high) < MAX_EXTENSION * (high - low))


def draw_guides(axes: Axes, series: Sequence[Series]) -> list[LegendEntry]:
    """Draw the guides among the series, and return a legend entry for each label."""
    handles: dict[str, Line2D] = {}
    curves = [each for each in series if each.use.source != "guide"]
    lines = [(s, *_line(axes, s, curves)) for s in series if s.use.source == "guide"]
    for each, x, value in (line for line in lines if not np.isnan(line[2]).all()):
        label, limits = each.use.label, axes.dataLim.frozen()
        look: dict[str, Any] = {"linestyle": each.style["linestyle"], "lw": 0.7, "color": COLOUR}
        if len(value) == 1:
            look = {"linestyle": "none", "marker": "*", "markersize": 8, "mfc": "white"}
            axes.plot(x, value, **look, color=each.style["color"], zorder=4)
            handles[label] = Line2D([], [], **look, color=COLOUR)
            continue
        axes.plot(x, value, **look, zorder=2.4, gid="guide", label=f"_{label}")
        if not _extends_axis(axes, limits, value):
            axes.dataLim.intervaly = limits.intervaly
        handles[label] = Line2D([], [], **look, gid="guide")
    return [(handle, label) for label, handle in handles.items()]


def _label_line(axes: Axes, line: Line2D, text: str) -> bool:
    """Write the text beside the line, if possible far from all else. False if there is no room."""
    points = positions(axes, *np.asarray(line.get_xydata()).T)
    steps = np.linspace(0, len(points) - 1, 400)
    points = np.transpose([np.interp(steps, np.arange(len(points)), each) for each in points.T])
    points = points[((points > 0) & (points < 1)).all(axis=1)]
    frame = axes.get_window_extent()
    point, places = axes.figure.dpi / 72, LABEL_PLACES if len(points) > 2 else ()
    for margin, part, up in itertools.product((8 * point, 3 * point, 0), places, (1, -1)):
        i = min(int(part * len(points)), len(points) - 2)
        right = -up if np.prod(points[i + 1] - points[i]) > 0 else up
        where: dict[str, Any] = {"xytext": (2 * right, 2.5 * up), "textcoords": "offset points"}
        where |= {"ha": "left" if right > 0 else "right", "va": "bottom" if up > 0 else "top"}
        place = tuple(in_data_units(axes, points[i]))
        label = axes.annotate(text, place, color=COLOUR, size="small", in_layout=False, **where)
        box = label.get_window_extent()
        label.remove()
        away = Bbox.union([box, box.translated(margin * right, margin * up)]).padded(1)
        if frame.padded(-2 * point).count_contains(box.corners()) == 4 and not covers(axes, away):
            axes.add_artist(label)
            return True
    return False


def label_in_place(axes: Axes, entries: Sequence[LegendEntry]) -> list[LegendEntry]:
    """Label the guides beside their lines. Return the entries that are left for the legend."""
    lines = [line for line in axes.lines if line.get_gid() == "guide"]
    placed = set()
    for line in lines:
        text = literal(str(line.get_label())[1:])
        if text and text not in placed and _label_line(axes, line, text):
            placed.add(text)
    return [(h, text) for h, text in entries if not (h.get_gid() == "guide" and text in placed)]
