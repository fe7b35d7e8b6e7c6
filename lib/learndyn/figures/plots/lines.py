"""Series as lines, markers and shaded ranges, and their entries in the legend."""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from learndyn.figures.layout import Panel
from learndyn.figures.plots import markers
from learndyn.figures.plots.axes import set_limits
from learndyn.figures.plots.guides import draw_guides
from learndyn.figures.plots.series import Array, LegendEntry, Series
from learndyn.figures.plots.styles import has_own_shapes
from learndyn.figures.plots.text import quantity_label
from learndyn.notices import DIVERGED

DOT: dict[str, Any] = {"marker": "o", "markersize": 4, "zorder": 2.5}
THIN: dict[str, Any] = {"linewidth": 0.4, "marker": "none", "zorder": 1.9}
MOST_PAIRS = 6
"""With more (curve, quantity) pairs than this, a legend lists curves and quantities apart."""
HIDDEN = 0.002
"""A line is hidden if all of it is within this fraction of the panel from another."""


def _visible(axes: Axes, x: Array, values: Array) -> Array:
    """Return the values, with NaN for those that the scales cannot show."""
    shown = np.isfinite(values) & np.isfinite(x)
    for scale, each in (axes.get_xscale(), x), (axes.get_yscale(), values):
        shown = shown & (each > 0 if scale == "log" else True)
    return np.where(shown, values, np.nan)


def _drawn(axes: Axes, each: Series, part: str = "") -> tuple[Array, Array]:
    """Return the x and y to draw. On a log scale, a y no larger than its numerical error is NaN."""
    x, y = each.part_x.get(part, each.x), each.parts.get(part, each.value)
    if axes.get_yscale() == "log" and each.error is not None:
        y = np.where(y <= each.error, np.nan, y)
    if DIVERGED in each.gaps and not part.startswith("run"):  # such a point is marked instead
        y = np.where(each.gaps[DIVERGED][0] > 0, np.nan, y)
    return x, _visible(axes, x, y)


def _draw_spread(axes: Axes, each: Series) -> None:
    """Draw the band between a simulation's quartiles, or each of its runs."""
    if "median" in each.parts:
        band = {"color": each.style["color"], "alpha": 0.2, "linewidth": 0}
        low = each.parts["q25"]  # below a log scale, the band still reaches down to the frame
        axes.fill_between(_drawn(axes, each, "median")[0], low, each.parts["q75"], **band)
        return
    lighter = tuple(0.3 + 0.7 * part for part in to_rgb(each.style["color"]))
    thin: dict[str, Any] = each.style | THIN | {"color": lighter}
    thin |= {"marker": "."} if len(each.x) == 1 else {}
    for name in each.parts:
        axes.plot(*_drawn(axes, each, name), **thin)


def _draw_markers(axes: Axes, panel: Panel, series: Sequence[Series]) -> None:
    """Draw means with error bars, or medians. The limits that they need decide their spacing."""
    drawn = [(each, *_drawn(axes, each, "median")) for each in series]
    for each, x, y in drawn:
        bars = 0 if each.stderr is None or each.parts else np.nan_to_num(each.stderr, posinf=0)
        for end in y, y + bars:
            axes.update_datalim(np.column_stack([x, end]))
    axes.autoscale_view()
    set_limits(axes, panel.frame, keep_automatic=True)
    for (each, x, y), chosen in zip(drawn, markers.choose(axes, drawn), strict=True):
        style: dict[str, Any] = {k: v for k, v in each.style.items() if k != "dashes"}
        style |= {"linestyle": "none", "zorder": 3, "markevery": chosen.tolist()}
        if each.parts:
            axes.plot(x, y, **style)
        else:
            axes.errorbar(x, y, each.stderr, elinewidth=0.6, errorevery=chosen.tolist(), **style)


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


def _draw_theory(axes: Axes, each: Series, marked: bool, dots: bool, spread: bool) -> None:
    """Draw a line, with a band for any spread between runs, or else for its numerical error."""
    x, value = _drawn(axes, each)
    width = each.error if each.shows_error else None
    if (width := each.spread if spread and each.spread is not None else width) is not None:
        band = {"color": each.style["color"], "alpha": 0.15, "linewidth": 0}
        axes.fill_between(x, value - width, value + width, **band)
    style: dict[str, Any] = each.style | {"marker": "_" if len(x) == 1 else "none"}
    if each.curve.marker and not marked:
        style = each.style | {"markevery": 0.1}
    style["zorder"] = 2 if style["linestyle"] in ("solid", "-") else 2.1  # to show through its gaps
    style |= DOT | {"linestyle": "none"} if dots else {}
    axes.plot(x, value, **style)


def _warn_of_hidden_lines(axes: Axes, series: Sequence[Series]) -> None:
    """Warn if a line lies wholly under a later one with the same dashes, and has no markers."""
    marked = {(s.number, s.quantity) for s in series if _is_marked(s)}
    lines = [
        (s, markers.positions(axes, *_drawn(axes, s))) for s in series if s.use.source == "theory"
    ]
    for (under, low), (over, top) in itertools.combinations(lines, 2):
        same_dashes = all(under.style.get(k) == over.style.get(k) for k in ("linestyle", "dashes"))
        named = [", ".join(filter(None, [s.quantity, s.curve.name])) for s in (under, over)]
        if not same_dashes or (under.number, under.quantity) in marked or named[0] == named[1]:
            continue
        low, top = low[(np.abs(low - 0.5) <= 0.5).all(axis=1)], top[np.argsort(top[:, 0])]
        heights = np.interp(low[:, 0], top[:, 0], top[:, 1], np.nan, np.nan)
        if len(low) > 1 and (np.abs(heights - low[:, 1]) < HIDDEN).all():
            cause = "the line of '{}' is hidden under that of '{}'".format(*named)
            warnings.warn(f"{cause}. Give one of them a line, such as dashed", stacklevel=2)
            return


def draw_lines(
    axes: Axes, panel: Panel, series: Sequence[Series], dots: bool = False
) -> list[LegendEntry]:
    """Draw theory as lines or dots, simulation and data as markers, and guides thinly."""
    main = [each for each in series if each.use.source != "guide"]
    for each in main:
        if each.use.source == "theory":
            marked = any(_is_marked(s) for s in main if s.number == each.number)
            _draw_theory(axes, each, marked, dots, bool(panel.options.get("spread", True)))
        elif each.parts:
            _draw_spread(axes, each)
    _draw_markers(axes, panel, [each for each in main if _is_marked(each)])
    set_limits(axes, panel.frame, keep_automatic=True)
    _warn_of_hidden_lines(axes, () if dots else main)
    return _entries(panel, main, dots) + draw_guides(axes, series)


def _entries(panel: Panel, main: Sequence[Series], dots: bool) -> list[LegendEntry]:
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
    return entries
