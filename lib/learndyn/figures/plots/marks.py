"""A panel's `marks`: lines, shaded spans, texts and arrows."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke

from learndyn.figures.layout import Mark
from learndyn.figures.plots.text import literal

LINE: dict[str, Any] = {"color": "0.4", "linewidth": 0.6, "linestyle": (0, (3, 2))}
SPAN: dict[str, Any] = {"color": "0.5", "alpha": 0.15, "linewidth": 0, "gid": "background"}
ARROW = {"arrowstyle": "->", "color": "0.2", "linewidth": 0.7, "shrinkA": 1, "shrinkB": 1}


def _middle(axis: Any, ends: tuple[float, float]) -> float:
    scale = axis.get_transform()
    return float(scale.inverted().transform(scale.transform(np.array(ends)).mean(keepdims=True))[0])


def _draw(axes: Axes, mark: Mark, line: dict[str, Any]) -> dict[str, Any]:
    """Draw a mark's line or span, and return the keywords of `Axes.annotate` for its label."""
    x, y, top, right = mark.x, mark.y, ("data", "axes fraction"), ("axes fraction", "data")
    if isinstance(x, tuple):
        axes.axvspan(*x, **SPAN)
        return {"xy": (_middle(axes.xaxis, x), 1), "xycoords": top, "xytext": (0, -5), "va": "top"}
    if isinstance(y, tuple):
        axes.axhspan(*y, **SPAN)
        middle = 1, _middle(axes.yaxis, y)
        return {"xy": middle, "xycoords": right, "xytext": (-5, 0), "ha": "right"}
    if x is None:
        axes.axhline(y or 0, **line)
        return {"xy": (1, y), "xycoords": right, "xytext": (-5, 2), "ha": "right", "va": "bottom"}
    if y is None:
        axes.axvline(x, **line)
        turned = {"ha": "right", "va": "top", "rotation": 90}
        return {"xy": (x, 1), "xycoords": top, "xytext": (-1, -5), **turned}
    axes.update_datalim([(x, y), mark.to or (x, y)])
    if mark.to:
        return {"xy": mark.to, "xytext": (x, y), "textcoords": "data", "arrowprops": ARROW}
    return {"xy": (x, y), "xytext": (0, 0)}


def draw_marks(axes: Axes, marks: Sequence[Mark], on_colour: bool) -> None:
    """Draw a panel's `marks`, extending automatic limits. ``on_colour`` suits a heat map."""
    text: dict[str, Any] = {"color": "0.2", "size": "small", "textcoords": "offset points"}
    text |= {"ha": "center", "va": "center"}
    if on_colour:
        text["bbox"] = {"boxstyle": "round, pad=0.15", "facecolor": "white", "linewidth": 0}
    for mark in marks:
        where = _draw(
            axes, mark, LINE | ({"color": "black", "gapcolor": "white"} if on_colour else {})
        )
        if mark.label or mark.to:
            label = axes.annotate(literal(mark.label), in_layout=False, **text | where)
            if label.arrow_patch and on_colour:
                label.arrow_patch.set_path_effects([withStroke(linewidth=2, foreground="white")])
    if marks:
        axes.autoscale_view()


def check_marks(axes: Axes, marks: Sequence[Mark], letter: str) -> None:
    for number, mark in enumerate(marks, start=1):
        for name, (low, high) in ("x", sorted(axes.get_xlim())), ("y", sorted(axes.get_ylim())):
            at = mark.along(name)
            if isinstance(getattr(mark, name), tuple):  # a span may reach past the axes
                at = [min(max(low, at[0]), at[1])]
            if not all(low <= each <= high for each in at):
                warnings.warn(f"panel {letter}: mark {number} lies outside the axes", stacklevel=2)
