"""Series as lines, markers and shaded ranges, and their entries in the legend."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from learndyn.figures.layout import Panel
from learndyn.figures.plots.series import Array, Series
from learndyn.figures.plots.styles import has_own_shapes
from learndyn.figures.plots.text import quantity_label

LegendEntry = tuple[Artist, str]
"""A handle and its label."""

DOT: dict[str, Any] = {"marker": "o", "markersize": 4, "zorder": 2.5}
THIN: dict[str, Any] = {"linewidth": 0.4, "marker": "none", "zorder": 1.9}
NEAR = 0.02
"""Two markers overlap if they are closer than this fraction of the range of all markers."""
MOST_PAIRS = 6
"""With more (curve, quantity) pairs than this, a legend lists curves and quantities apart."""


def _visible(axes: Axes, x: Array, values: Array) -> Array:
    """Return the values, with NaN for those that the scales cannot show."""
    shown = np.isfinite(values) & np.isfinite(x)
    for scale, each in (axes.get_xscale(), x), (axes.get_yscale(), values):
        shown = shown & (each > 0 if scale == "log" else True)
    return np.where(shown, values, np.nan)


def _drawn(axes: Axes, each: Series) -> Array:
    """Return the values to draw. On a log scale, one no larger than its numerical error is NaN."""
    return _visible(axes, each.x, each.resolved if axes.get_yscale() == "log" else each.value)


def _alternate_markers(axes: Axes, series: Sequence[Series]) -> dict[int, list[bool]]:
    """Return a mask of the markers to draw, by ``id(series)``; overlapping series alternate."""
    marked = [s for s in series if s.use.source == "simulation" and not s.parts and len(s.x) >= 10]
    scale = axes.yaxis.get_transform()
    heights = {id(s): scale.transform(_drawn(axes, s)) for s in marked}
    known = np.concatenate([[], *heights.values()])
    near = NEAR * np.ptp(known[np.isfinite(known)]) if np.isfinite(known).any() else 0
    groups: list[list[Series]] = []
    for each in marked:
        for group in groups:
            same = np.array_equal(group[0].x, each.x) and len(group) < len(each.x) // 5
            if same and np.mean(np.abs(heights[id(each)] - heights[id(group[0])]) < near) > 0.7:
                group.append(each)
                break
        else:
            groups.append([each])
    shown = {}
    for group in groups:
        points = np.arange(len(group[0].x))
        kept = np.array([heights[id(each)] for each in group])[points % len(group), points]
        for i, each in enumerate(group):
            covered = (np.abs(heights[id(each)] - kept) < near) & (points % len(group) != i)
            shown[id(each)] = (~covered).tolist()
    return shown


def _draw_markers(axes: Axes, each: Series, visible: list[bool]) -> None:
    floor = each.error if axes.get_yscale() == "log" and each.error is not None else -np.inf
    parts = {
        name: _visible(axes, each.x, np.where(values <= floor, np.nan, values))
        for name, values in each.parts.items()
    }
    style: dict[str, Any] = {k: v for k, v in each.style.items() if k != "dashes"}
    style |= {"linestyle": "none", "zorder": 3}
    if "median" in parts:
        band = {"color": each.style["color"], "alpha": 0.2, "linewidth": 0}
        low = each.parts["q25"]  # below a log scale, the band still reaches down to the frame
        axes.fill_between(each.x, low, each.parts["q75"], **band)
        axes.plot(each.x, parts["median"], **style)
    elif parts:
        lighter = tuple(0.3 + 0.7 * part for part in to_rgb(each.style["color"]))
        thin: dict[str, Any] = each.style | THIN | {"color": lighter}
        thin |= {"marker": "."} if len(each.x) == 1 else {}
        axes.plot(each.x, np.transpose(list(parts.values())), **thin)
    else:
        value = _drawn(axes, each)
        style |= {"elinewidth": 0.6, "markevery": visible, "errorevery": visible}
        axes.errorbar(each.x, value, each.stderr, **style)


def _is_marked(each: Series) -> bool:
    return each.use.source in ("simulation", "data") and "run0" not in each.parts


def _handle(style: dict[str, Any], series: Sequence[Series], dots: bool) -> Line2D:
    marked = any(map(_is_marked, series))
    if not any(each.use.source == "theory" for each in series):
        style = style | ({"linestyle": "none", "dashes": None} if marked else THIN)
    elif dots:
        style = style | {"linestyle": "none", "dashes": None} | ({} if marked else DOT)
    elif not (marked or series[0].curve.marker):
        style = style | {"marker": "none"}
    return Line2D([], [], **{key: value for key, value in style.items() if value is not None})


def _draw_guides(axes: Axes, guides: Sequence[Series]) -> list[LegendEntry]:
    handles: dict[str, Line2D] = {}
    for each in guides:
        value, label = _visible(axes, each.x, each.value), each.use.label
        if np.isnan(value).all():
            continue
        thin: dict[str, Any] = {"linestyle": each.style["linestyle"], "lw": 0.7}
        if len(value) == 1:
            thin = {"linestyle": "none", "marker": "*", "markersize": 8, "zorder": 4}
            thin |= {"markerfacecolor": "white"}
        limits = axes.dataLim.frozen()
        axes.plot(each.x, value, color=each.style["color"], **thin)
        # A guide may diverge, so it extends the y axis only if none of it would be visible.
        if len(value) > 1 and np.nanmin(value) <= limits.y1 and np.nanmax(value) >= limits.y0:
            axes.dataLim.intervaly = limits.intervaly
        colours = {other.style["color"] for other in guides if other.use.label == label}
        colour = colours.pop() if len(colours) == 1 else "0.25"
        handles[label] = Line2D([], [], color=colour, **thin)
    return [(handle, label) for label, handle in handles.items()]


def draw_lines(
    axes: Axes, panel: Panel, series: Sequence[Series], dots: bool = False
) -> list[LegendEntry]:
    """Draw theory as lines or dots, simulation and data as markers, and guides thinly."""
    main = [each for each in series if each.use.source != "guide"]
    visible = _alternate_markers(axes, main)
    for each in main:
        if each.use.source != "theory":
            _draw_markers(axes, each, visible.get(id(each), [True] * len(each.x)))
            continue
        value = _drawn(axes, each)
        if each.shows_error and each.error is not None:
            band = {"color": each.style["color"], "alpha": 0.15, "linewidth": 0}
            axes.fill_between(each.x, value - each.error, value + each.error, **band)
        style: dict[str, Any] = each.style | {"marker": "_" if len(each.x) == 1 else "none"}
        if each.curve.marker and not any(_is_marked(s) for s in main if s.number == each.number):
            style = each.style | {"markevery": 0.1}
        style |= DOT | {"linestyle": "none"} if dots else {}
        axes.plot(each.x, value, **style)
    guides = _draw_guides(axes, [each for each in series if each.use.source == "guide"])

    def curve_of(each: Series) -> str | int:
        return each.curve.label or each.number

    curves = list(dict.fromkeys(map(curve_of, main)))
    names = {each.quantity: quantity_label(panel, each.quantity) for each in main}
    entries: list[LegendEntry] = []
    few = min(len(curves), len(names)) == 1 or len(curves) * len(names) <= MOST_PAIRS
    if few or has_own_shapes():
        for pair in dict.fromkeys((curve_of(each), each.quantity) for each in main):
            own = [each for each in main if (curve_of(each), each.quantity) == pair]
            words = [names[pair[1]] if len(names) > 1 else "", own[0].curve.label]
            entries.append((_handle(own[0].style, own, dots), ", ".join(filter(None, words))))
    else:
        for curve in curves:
            own = [each for each in main if curve_of(each) == curve]
            entries.append((_handle(own[0].style, own, dots), own[0].curve.label))
        for quantity, name in names.items():
            own = [each for each in main if each.quantity == quantity]
            entries.append((_handle(own[0].style | {"color": "0.45"}, own, dots), name))
    return entries + guides
