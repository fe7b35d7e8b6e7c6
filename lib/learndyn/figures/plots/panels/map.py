"""Drawing a quantity as colour over a plane of two parameters."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from learndyn.figures.layout import MapView, Panel
from learndyn.figures.plots.axes import integer_ticks
from learndyn.figures.plots.derived import curve_runs
from learndyn.figures.plots.lines import LegendEntry
from learndyn.figures.plots.series import Array, Runs, Series, select, stated_error
from learndyn.figures.plots.styles import DASHES
from learndyn.figures.plots.text import axis_label, literal
from learndyn.figures.symbols import symbol


def tabulate(panel: Panel, view: MapView, runs: Runs) -> list[Series]:
    """Return the series of the heat map, then one per boundary line, whose values are its x."""
    series, shown = [], [[view["show"]], *view["boundaries"]]
    for (curve, number, use, run), names in zip(curve_runs(panel, runs), shown, strict=True):
        for name in names:
            values = select(run, name)
            if values is None:
                continue
            if use.source == "guide":
                x, y = values.values.ravel(), run[view["up"]].values
            else:
                x, y = (grid.ravel() for grid in np.meshgrid(run[view["across"]], run[view["up"]]))
            stated = stated_error(run, name)
            error = None if stated is None else stated.values.ravel()
            value = values.values.ravel()
            series.append(Series(curve, number, use, name, x, value, y=y, error=error))
    return series


def _edges(centres: Array, scale: str) -> Array:
    """Return the edges of the cells, halfway between their centres as the axis shows them."""
    if scale == "log":
        return np.exp(_edges(np.log(centres), "linear"))
    half = np.diff(centres) / 2
    return np.concatenate([centres[:1] - half[0], centres[:-1] + half, centres[-1:] + half[-1]])


def draw(axes: Axes, panel: Panel, view: MapView, series: list[Series]) -> list[LegendEntry]:
    colours, *boundaries = series
    x, y = np.unique(colours.x), np.unique(np.asarray(colours.y))
    values = colours.value.reshape(len(y), len(x))
    edges = _edges(x, axes.get_xscale()), _edges(y, axes.get_yscale())
    mesh = axes.pcolormesh(*edges, values, cmap="cividis", rasterized=True)
    axes.figure.colorbar(mesh, ax=axes, label=axis_label(panel, [colours.quantity])[0], pad=0.02)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    axes.set_xlabel(symbol(view["across"].partition(".")[2]))
    axes.set_ylabel(symbol(view["up"].partition(".")[2]))
    integer_ticks(axes.xaxis, x)
    integer_ticks(axes.yaxis, y)

    halo = [withStroke(linewidth=2.4, foreground="white")]
    entries: list[LegendEntry] = []
    for i, each in enumerate(boundaries):
        dashes: Any = DASHES[i % len(DASHES)]
        axes.plot(each.x, np.asarray(each.y), color="black", linestyle=dashes, path_effects=halo)
        label = ", ".join(filter(None, [each.use.label, symbol(each.quantity)]))
        entries.append((Line2D([], [], color="black", linestyle=dashes), label))
    for region in view["regions"]:
        box = {"boxstyle": "round, pad=0.2", "facecolor": "white", "linewidth": 0}
        text = literal(region["label"])
        axes.text(region["x"], region["y"], text, ha="center", va="center", bbox=box, clip_on=True)
    return entries
