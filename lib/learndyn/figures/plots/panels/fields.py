"""Drawing the probability density of the student's field, its weighted sum of the inputs."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from learndyn.figures.layout import FieldsView, Panel
from learndyn.figures.plots.results import curve_runs
from learndyn.figures.plots.series import LegendEntry, Runs, Series, read
from learndyn.figures.symbols import symbol

LOG_RANGE = 1e-5
"""On a log scale, a density is drawn down to this fraction of its peak."""


def tabulate(panel: Panel, view: FieldsView, runs: Runs) -> list[Series]:
    """Return each density at the panel's time."""
    series = []
    for curve, number, use, run in curve_runs(panel, runs):
        name, where = "aligned_density" if view.get("aligned") else "density", {"t": view["t"]}
        if use.constants:
            name, where = "conditional_density", where | {k: use.constants[k] for k in "yT"}
        chosen = run.sel(where)
        if each := read(curve, number, use, chosen, name, run.x.values):
            series.append(replace(each, samples=chosen[name].values) if "run" in run.dims else each)
    return series


def draw(axes: Axes, panel: Panel, view: FieldsView, series: list[Series]) -> list[LegendEntry]:
    entries: dict[str, LegendEntry] = {}
    for each in sorted(series, key=lambda each: each.use.source):
        style, label = each.style, each.curve.label or each.use.source
        if each.use.source == "simulation":
            width = each.x[1] - each.x[0]
            alone = sum(other.use.source == "simulation" for other in series) == 1
            look: dict[str, Any] = {
                "ec": to_rgba(style["color"], 0.7),
                "linewidth": 0.5,
                "fill": alone,
            }
            edges = np.append(each.x, each.x[-1] + width) - width / 2
            face = to_rgba(style["color"], 0.2)  # several filled histograms would mix their colours
            entries[label] = axes.stairs(each.value, edges, fc=face, **look), label
            mass = np.sum(each.value) * width
        else:
            (line,) = axes.plot(each.x, each.value, color=style["color"], ls=style["linestyle"])
            entries[label] = line, label
            mass = np.trapezoid(each.value, each.x)
        if mass < 0.9:
            cause = f"at t = {view['t']:g}, over a tenth of the fields lie outside 'range'"
            warnings.warn(cause, stacklevel=2)
    names = dict.fromkeys(symbol(each.quantity) for each in series)
    axes.set(xlabel="$xT$" if view.get("aligned") else "$x$", ylabel=",  ".join(names))
    highest = max(np.nanmax(each.value, initial=0) for each in series)
    if axes.get_yscale() == "linear":
        axes.set_ylim(0, None)
    elif axes.get_ylim()[0] < highest * LOG_RANGE:
        axes.set_ylim(highest * LOG_RANGE, 2 * highest)
    axes.set_title(f"$t = {view['t']:g}$", loc="left")
    return list(entries.values())
