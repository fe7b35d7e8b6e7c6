"""Quantities against time."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from matplotlib.axes import Axes

from learndyn.plots.layout import Panel
from learndyn.plots.lines import Entry, draw_lines
from learndyn.plots.series import Runs, Series, along, each_use, estimate
from learndyn.text.symbols import symbol


class View(TypedDict):
    show: list[str]
    difference: bool


def tabulate(panel: Panel, view: View, runs: Runs) -> list[Series]:
    """Return each quantity in time. A guide with a ``t_star`` is a single point."""
    times = [run.t.values for *_, run in each_use(panel, runs) if "t" in run.coords]
    span = np.unique(np.concatenate(times or [[0.0, 1.0]]))
    series = []
    for curve, number, use, run in each_use(panel, runs):
        if view["difference"]:
            if number == 0:
                continue
            # Run by run, which gives the right error also when two curves share their seed.
            run = run - runs[panel.curves[0].uses[curve.uses.index(use)].run]
        t = run.t.values if "t" in run.coords else span
        t = run.t_star.values.reshape(1) if "t_star" in run else t
        for quantity in view["show"]:
            if (found := estimate(run, quantity)) is None:
                continue
            mean, error = found
            value = np.broadcast_to(mean.values, t.shape)
            series.append(Series(curve, number, use, quantity, t, value, along(error, t)))
    return series


def draw(axes: Axes, panel: Panel, view: View, series: Sequence[Series]) -> list[Entry]:
    names = [symbol(quantity) for quantity in view["show"]]
    entries = draw_lines(axes, series)
    if view["difference"]:
        axes.axhline(0, color="0.6", linewidth=0.5, zorder=0, gid="background")
        names = [
            rf"$\Delta {name[1:]}" if name[0] == "$" else f"change in {name}" for name in names
        ]
        entries = [
            (handle, f"{text} \N{MINUS SIGN} {panel.curves[0].label}") for handle, text in entries
        ]
    axes.set(xlabel="$t$", ylabel=",  ".join(names))
    return entries
