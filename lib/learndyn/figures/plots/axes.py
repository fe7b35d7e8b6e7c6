"""The ticks of a subplot, and the axis limits and labels that it shares with its neighbours."""

import functools
import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from learndyn.figures.layout import Frame, Panel
from learndyn.figures.plots.series import Array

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
        ticks = np.outer(10.0 ** (math.floor(math.log10(low)) + np.arange(4)), (1, 2, 5)).ravel()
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


def set_limits(axes: Axes, frame: Frame, keep_automatic: bool = False) -> None:
    """Apply `xlim` and `ylim`. With ``keep_automatic``, what is drawn later may change them."""
    for bounds, setter in (frame.xlim, axes.set_xlim), (frame.ylim, axes.set_ylim):
        if bounds != (None, None):
            setter(*bounds, auto=None if keep_automatic else False)


def _are_alike(first: Axis, second: Axis) -> bool:
    """Tell whether two axes have the same label, scale and, within a twentieth, range."""
    a, b = (each.get_transform().transform(each.get_view_interval()) for each in (first, second))
    same = (first.get_label_text(), first.get_scale()) == (
        second.get_label_text(),
        second.get_scale(),
    )
    return same and bool(np.abs(a - b).max() <= 0.05 * np.ptp(a))


def hide_repeated_labels(all_axes: Sequence[Axes], panels: Sequence[Panel], columns: int) -> None:
    """Hide a row's x labels if the next row repeats them, and a y label that repeats the last."""
    for first in range(0, len(all_axes) - 2 * columns + 1, columns):
        row, below = (all_axes[start : start + columns] for start in (first, first + columns))
        if all(_are_alike(a.xaxis, b.xaxis) for a, b in zip(row, below, strict=True)):
            for axes in row:
                axes.xaxis.label.set_visible(False)
    for i, axes in enumerate(all_axes):
        # A map has the label of its colour bar on its right.
        if (
            i % columns
            and panels[i - 1].plot != "map"
            and _are_alike(axes.yaxis, all_axes[i - 1].yaxis)
        ):
            axes.yaxis.label.set_visible(False)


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
