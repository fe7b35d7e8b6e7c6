"""Drawing the streamlines of two order parameters, their fixed points, and trajectories."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from learndyn.figures.layout import FlowView, Panel
from learndyn.figures.plots.lines import draw_lines
from learndyn.figures.plots.panels import curves
from learndyn.figures.plots.results import dataset
from learndyn.figures.plots.series import LegendEntry, Runs, Series
from learndyn.figures.symbols import FIXED_POINTS, summarised, symbol

POINT_STYLES: dict[str, dict[str, Any]] = {
    "stable": {"marker": "o", "markerfacecolor": "black"},
    "saddle": {"marker": "X", "markerfacecolor": "white", "markersize": 7.5},
    "unstable": {"marker": "o", "markerfacecolor": "white"},
}


def tabulate(panel: Panel, view: FlowView, runs: Runs) -> list[Series]:
    """Return the trajectories, each axis's ``NAME_velocity``, and ``NAME_saddle`` and the like.

    The x of a fixed point is its number, counted from 1 among those of its kind.
    """
    first, *others = panel.curves
    *uses, use = first.uses
    in_time = panel.replace(curves=[first.replace(uses=uses), *others])
    series, field = curves.tabulate(in_time, view, runs), dataset(panel, use, runs)
    x, y = (grid.ravel() for grid in np.meshgrid(field.x, field.y))
    is_stable, is_unstable = field.escape_rate.values <= 0, field.lowest_rate.values > 0
    kinds = is_stable, (field.escape_rate.values > 0) & ~is_unstable, is_unstable
    at_points = {"escape_rate": (field.escape_rate.values, field.escape_rate_error.values)}
    for i, name in enumerate([view["abscissa"], *panel.shown]):
        value, error = (field[key].values[..., i].ravel() for key in ("velocity", "velocity_error"))
        series.append(
            Series(first, 0, use, summarised(name, "velocity"), x, value, y=y, error=error)
        )
        at_points[name] = field.position.values[:, i], field.position_error.values[:, i]
    for kind, chosen in zip(FIXED_POINTS, kinds, strict=True):
        for name, (value, error) in at_points.items() if chosen.any() else ():
            count = np.arange(chosen.sum()) + 1.0
            quantity = summarised(name, kind)
            series.append(
                Series(first, 0, use, quantity, count, value[chosen], error=error[chosen])
            )
    return series


def draw(axes: Axes, panel: Panel, view: FlowView, series: list[Series]) -> list[LegendEntry]:
    names, (x, y) = (view["abscissa"], view["show"][0]), map(np.array, view["grids"])
    field = {each.quantity: each.value for each in series if each.t is None}
    u, v = (field[summarised(name, "velocity")].reshape(len(y), len(x)) for name in names)
    # matplotlib needs steps that are equal to rounding, and the grids keep only 12 digits.
    x, y = (np.linspace(each[0], each[-1], len(each)) for each in (x, y))
    if np.isfinite(u).any():
        axes.streamplot(
            x, y, u, v, density=0.9, color="0.65", linewidth=0.5, arrowsize=0.6, zorder=1
        )
    axes.set(
        xlim=(x[0], x[-1]), ylim=(y[0], y[-1]), xlabel=symbol(names[0]), ylabel=symbol(names[1])
    )
    entries = draw_lines(axes, panel, [each for each in series if each.t is not None])
    for kind, look in POINT_STYLES.items():
        if summarised(names[0], kind) in field:
            where = (field[summarised(name, kind)] for name in names)
            style: dict[str, Any] = {"linestyle": "none", "color": "black", "markersize": 6} | look
            entries.append(
                (
                    axes.plot(*where, **style, zorder=5)[0],
                    f"{kind} point" if kind != "saddle" else kind,
                )
            )
    return entries
