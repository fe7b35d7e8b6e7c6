"""The ticks and marks of a subplot, and the axis limits that it shares with its neighbours."""

import functools
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from learndyn.figures.layout import Mark, Panel
from learndyn.figures.plots.series import Array
from learndyn.figures.plots.text import literal

FEW_DECADES = 2
"""A log axis of fewer decades may hold just one power of ten, and so gets ticks between them."""
STEPS = [1, 2, 5, 10]


def _decades(low: float, high: float) -> float:
    return abs(math.log10(high / low)) if min(low, high) > 0 else math.inf


class _LogTicks(ticker.LogLocator):
    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted((vmin, vmax))
        if _decades(low, high) >= FEW_DECADES:
            return super().tick_values(vmin, vmax)
        for subs in (1, 3), (1, 2, 5):
            ticks = np.outer(10.0 ** (math.floor(math.log10(low)) + np.arange(4)), subs).ravel()
            if np.count_nonzero((ticks >= low) & (ticks <= high)) >= 3:
                return ticks
        ticks = np.array(ticker.MaxNLocator(5, steps=STEPS).tick_values(low, high))
        return ticks[ticks > 0]


class _LogLabels(ticker.LogFormatterSciNotation):
    def __call__(self, x: float, pos: int | None = None) -> str:
        assert self.axis
        low, high = sorted(self.axis.get_view_interval())
        if _decades(low, high) >= FEW_DECADES:
            return super().__call__(x, pos)
        if low > 1e-4 and high < 1e5:
            return f"{x:.10g}"
        digits, _, exponent = f"{x:.8e}".partition("e")
        factor = "" if float(digits) == 1 else rf"{float(digits):g}{{\times}}"
        return rf"$\mathdefault{{{factor}10^{{{int(exponent)}}}}}$"


def plain_log_ticks(axes: Axes) -> None:
    for axis in axes.xaxis, axes.yaxis:
        if axis.get_scale() == "log":
            axis.set(major_locator=_LogTicks(), major_formatter=_LogLabels())
            axis.set_minor_formatter(ticker.NullFormatter())


def move_power_to_label(axes: Axes) -> None:
    """Move a common power of ten from above the axes, where the title is, into the label."""
    for axis in axes.xaxis, axes.yaxis:
        formatter = axis.get_major_formatter()
        if type(formatter) is ticker.ScalarFormatter and axis.get_label_text():
            formatter.set_locs(list(axis.get_majorticklocs()))
            if formatter.get_offset() and not formatter.get_useOffset():
                power = math.floor(math.log10(np.abs(axis.get_view_interval()).max()))
                axis.set_major_formatter(functools.partial(_in_units, 10.0**power))
                axis.set_label_text(rf"{axis.get_label_text()}  ($\times 10^{{{power}}}$)")


def _in_units(unit: float, value: float, place: int) -> str:
    return f"{round(value / unit, 9) + 0:g}".replace("-", "\N{MINUS SIGN}")


def integer_ticks(axis: Axis, values: Array) -> None:
    """Put ticks only at integers, if all the values are integers."""
    if axis.get_scale() == "linear" and values.size and (values % 1 == 0).all():
        axis.set_major_locator(ticker.MaxNLocator("auto", steps=STEPS, integer=True, min_n_ticks=1))


def draw_marks(axes: Axes, marks: Sequence[Mark], on_colour: bool) -> None:
    """Draw a panel's `marks`, extending automatic limits. ``on_colour`` suits a heat map."""
    line: dict[str, Any] = {"color": "0.4", "linewidth": 0.6, "linestyle": (0, (3, 2))}
    text: dict[str, Any] = {"color": "0.2", "size": "small", "textcoords": "offset points"}
    if on_colour:
        line |= {"color": "black", "gapcolor": "white"}
        text["bbox"] = {"boxstyle": "round, pad=0.15", "facecolor": "white", "linewidth": 0}
    for mark in marks:
        where: dict[str, Any]
        if mark.x is not None and mark.y is not None:
            axes.update_datalim([(mark.x, mark.y)])
            where = {"xy": (mark.x, mark.y), "xytext": (0, 0), "ha": "center", "va": "center"}
        elif mark.y is not None:
            axes.axhline(mark.y, **line)
            where = {"xy": (1, mark.y), "xycoords": ("axes fraction", "data"), "xytext": (-5, 2)}
            where |= {"ha": "right", "va": "bottom"}
        elif mark.x is not None:
            axes.axvline(mark.x, **line)
            where = {"xy": (mark.x, 1), "xycoords": ("data", "axes fraction"), "xytext": (-1, -5)}
            where |= {"ha": "right", "va": "top", "rotation": 90}
        if mark.label:
            axes.annotate(literal(mark.label), **where, **text).set_in_layout(False)
    if marks:
        axes.autoscale_view()


def check_marks(axes: Axes, marks: Sequence[Mark], letter: str) -> None:
    for number, mark in enumerate(marks, start=1):
        for at, limits in (mark.x, axes.get_xlim()), (mark.y, axes.get_ylim()):
            if at is not None and not min(limits) <= at <= max(limits):
                warnings.warn(f"panel {letter}: mark {number} lies outside the axes", stacklevel=2)


def _groups(panels: Sequence[Panel], line: Sequence[int], name: str) -> list[list[int]]:
    """Return groups of neighbouring panels in a row or column that can share the axis ``name``."""
    groups: list[list[int]] = []
    for i in line:
        frames = [panels[j].frame for j in (*(groups[-1] if groups else ()), i)]
        ends = zip(*(getattr(frame, f"{name}lim") for frame in frames), strict=True)
        fits = len({getattr(frame, f"{name}scale") for frame in frames}) == 1
        fits &= all(len(set(end) - {None}) < 2 for end in ends)
        if groups and fits and "matrix" not in (panels[i].plot, panels[groups[-1][-1]].plot):
            groups[-1].append(i)
        else:
            groups.append([i])
    return [group for group in groups if len(group) > 1]


def share(
    all_axes: Sequence[Axes], panels: Sequence[Panel], columns: int, which: str
) -> Mapping[Axes, bool]:
    """Give neighbouring subplots the same range on the axis ``which``: "x", "y" or "both".

    Return, for each subplot that now shares y, whether its upper limit is automatic.
    """
    count = len(panels)
    lines = {
        "y": [range(first, min(first + columns, count)) for first in range(0, count, columns)],
        "x": [range(first, count, columns)[::-1] for first in range(columns)],
    }
    free_tops, shared = dict[Axes, bool](), False
    for name in "xy" if which == "both" else which:
        for group in (each for line in lines[name] for each in _groups(panels, line, name)):
            members, shared = [all_axes[i] for i in group], True
            now = [getattr(axes, f"get_{name}lim")() for axes in members]
            stated = [getattr(panels[i].frame, f"{name}lim") for i in group]
            lows, highs = ([lim[end] for lim in stated if lim[end] is not None] for end in (0, 1))
            low = lows[0] if lows else min(each[0] for each in now)
            high = highs[0] if highs else max(each[1] for each in now)
            outer, *inner = members
            getattr(outer, f"set_{name}lim")(low, high)
            for axes in inner:
                getattr(axes, f"share{name}")(outer)
                axes.tick_params(name, labelleft=False, labelbottom=False)  # type: ignore[arg-type]
                label, first = (getattr(each, f"{name}axis").label for each in (axes, outer))
                label.set_visible(label.get_text() != first.get_text())
            if name == "y":
                free_tops |= dict.fromkeys(members, not highs)
    if not shared:
        cause = "no two neighbours have the same scale and limits, so nothing is shared"
        warnings.warn(f"share: {cause}", stacklevel=2)
    return free_tops
