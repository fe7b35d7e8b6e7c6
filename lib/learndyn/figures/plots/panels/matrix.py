"""A matrix as a heat map."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from learndyn.figures.layout import MatrixView, Panel
from learndyn.figures.plots.series import LegendEntry, Runs, Series, read
from learndyn.figures.plots.text import literal
from learndyn.figures.symbols import symbol

MOST_NUMBERED = 6
"""Up to this many rows and columns, each cell shows its value, and no colour bar is needed."""


def tabulate(panel: Panel, view: MatrixView, runs: Runs) -> list[Series]:
    """Return a one-point series for each entry of the matrix at the last time, row by row."""
    number, name = view["curve"], view["matrix"]
    curve = panel.curves[number]
    (use,) = (each for each in curve.uses if each.source == view["source"])
    last = runs[use.run].isel(t=[-1])
    indices = np.ndindex(last[name.removesuffix("_std")].shape[-2:])
    entries = (f"{name}[{row + 1},{column + 1}]" for row, column in indices)
    return [s for entry in entries if (s := read(curve, number, use, last, entry, last.t.values))]


def share_scale(series: Sequence[Series]) -> None:
    """Set the same colour limit in the style of all these series: their largest magnitude."""
    limit = float(f"{max((abs(each.value[0]) for each in series), default=0):.2g}") or 1
    for each in series:
        each.style["limit"] = limit


def draw(axes: Axes, panel: Panel, view: MatrixView, series: list[Series]) -> list[LegendEntry]:
    last = series[-1]
    rows, columns = map(int, last.quantity.partition("[")[2].rstrip("]").split(","))
    values = np.reshape([each.value for each in series], (rows, columns))
    limit = last.style["limit"]
    edges = np.arange(columns + 1) + 0.5, np.arange(rows + 1) + 0.5
    mesh = axes.pcolormesh(*edges, values, cmap="RdBu", vmin=-limit, vmax=limit)
    if max(rows, columns) > MOST_NUMBERED:
        axes.figure.colorbar(mesh, ax=axes)
    else:
        for (row, column), value in np.ndenumerate(values):
            text = f"{round(value, 2) + 0:.2f}".replace("-", "\N{MINUS SIGN}")
            label = axes.text(column + 1, row + 1, text, ha="center", va="center", size="small")
            label.set_color("white" if abs(value) > 0.6 * limit else "black")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(MOST_NUMBERED + 1, integer=True, min_n_ticks=1))
    axes.tick_params(length=0)
    axes.set(xlabel="column", ylabel="row", ylim=(rows + 0.5, 0.5))
    source = "simulation" if last.use.source == "simulation" else ""
    words = [f"{symbol(view['matrix'])} at $t = {last.x[0]:g}$", source]
    axes.set_title(", ".join(filter(None, [*words, literal(last.curve.label)])), loc="left")
    return []
