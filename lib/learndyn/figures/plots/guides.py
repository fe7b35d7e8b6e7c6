"""Guides: thin grey lines for comparison, each with its label beside it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from learndyn.figures.plots.legend import covers
from learndyn.figures.plots.markers import positions
from learndyn.figures.plots.series import Array, LegendEntry, Series
from learndyn.figures.plots.text import literal

COLOUR = "0.35"
ONLY_SLOPE = re.compile(r"(slope\b|\$\\propto|\$[\\\w]+\^\{?[-\d./]+\}?\$$)", re.I)
"""Matches a label that claims a slope and no height: `slope ...`, `$\\propto ...`, `$t^{-1}$`."""
WINDOW, GAP = 0.35, 0.05
"""The width of a moved guide, and its distance from its curve, as fractions of the panel."""
LABEL_PLACES = (0.8, 0.6, 0.9, 0.4, 0.97, 0.25, 0.1, 0.03)
"""The fractions of a guide's visible length at which its label is tried, in this order."""


def _beside(axes: Axes, guide: Series, curves: Sequence[Series]) -> tuple[Array, Array]:
    """Return the stretch of a guide that is most parallel to a curve, moved next to that curve.

    A guide that already lies near that curve, and clear of it, stays as it is.
    """
    own, best = positions(axes, guide.x, guide.value), (np.inf, np.zeros(0), np.zeros(0))
    order = np.argsort(own[:, 0])
    for curve in curves:
        points = positions(axes, curve.x, curve.value)
        points = points[((points >= 0) & (points <= 1)).all(axis=1)]
        points = points[np.argsort(points[:, 0])]
        for start in np.linspace(0.02, 0.98 - WINDOW, 21) if len(points) else ():
            x = np.linspace(start, start + WINDOW, 21)
            heights = (np.interp(x, e[:, 0], e[:, 1], np.nan, np.nan) for e in (points, own[order]))
            gaps = np.subtract(*heights)
            best = (np.ptp(gaps), x, gaps) if np.ptp(gaps) <= best[0] + 1e-4 else best
    _, x, gaps = best
    if not x.size or GAP / 2 < np.abs(gaps).min() < 4 * GAP:
        return guide.x, guide.value
    y = np.interp(x, *own[order].T)
    shift = gaps.max() + GAP if y.max() + gaps.max() + GAP < 0.97 else gaps.min() - GAP
    moved = (
        (axes.transScale + axes.transLimits).inverted().transform(np.column_stack([x, y + shift]))
    )
    return moved[:, 0], moved[:, 1]


def draw_guides(axes: Axes, series: Sequence[Series]) -> list[LegendEntry]:
    """Draw the guides among the series, and return a legend entry for each label."""
    handles: dict[str, Line2D] = {}
    main = [each for each in series if each.use.source != "guide"]
    for each in (each for each in series if each.use.source == "guide"):
        x, label, limits = each.x, each.use.label, axes.dataLim.frozen()
        value = np.where(np.isnan(positions(axes, x, each.value)).any(axis=1), np.nan, each.value)
        if np.isnan(value).all():
            continue
        look: dict[str, Any] = {"linestyle": each.style["linestyle"], "lw": 0.7, "color": COLOUR}
        if len(value) == 1:
            look = {"linestyle": "none", "marker": "*", "markersize": 8, "color": COLOUR}
            axes.plot(x, value, **look | {"color": each.style["color"]}, mfc="white", zorder=4)
            handles[label] = Line2D([], [], **look, markerfacecolor="white")
            continue
        if ONLY_SLOPE.match(label):
            x, value = _beside(axes, each, [s for s in main if each.number in (s.number, -1)])
        axes.plot(x, value, **look, zorder=2.4, gid="guide", label=f"_{label}")
        # A guide may diverge, so it extends the y axis only if none of it would be visible.
        if np.nanmin(value) <= limits.y1 and np.nanmax(value) >= limits.y0:
            axes.dataLim.intervaly = limits.intervaly
        handles[label] = Line2D([], [], **look, gid="guide")
    return [(handle, label) for label, handle in handles.items()]


def _label_line(axes: Axes, line: Line2D, text: str) -> bool:
    """Write the text in a clear place beside the line. Return False if there is none."""
    points = positions(axes, *np.asarray(line.get_xydata()).T)
    steps = np.linspace(0, len(points) - 1, 400)
    points = np.transpose([np.interp(steps, np.arange(len(points)), each) for each in points.T])
    points = points[((points > 0) & (points < 1)).all(axis=1)]
    to_data, frame = (axes.transScale + axes.transLimits).inverted(), axes.get_window_extent()
    for part in LABEL_PLACES if len(points) > 2 else ():
        i = min(int(part * len(points)), len(points) - 2)
        rising = np.prod(points[i + 1] - points[i]) > 0
        for side in 1, -1:
            leftwards = rising == (side > 0)
            label = axes.annotate(
                text,
                tuple(to_data.transform(points[i])),
                (-2 if leftwards else 2, 2.5 * side),
                textcoords="offset points",
                ha="right" if leftwards else "left",
                va="bottom" if side > 0 else "top",
                color=COLOUR,
                size="small",
                in_layout=False,
            )
            box = label.get_window_extent()
            label.remove()
            if frame.padded(-3).count_contains(box.corners()) == 4 and not covers(
                axes, box.padded(1)
            ):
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
