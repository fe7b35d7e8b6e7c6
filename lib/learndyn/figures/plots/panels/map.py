"""Drawing a quantity as colour over a plane of two parameters."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from learndyn.figures.layout import CurveRun, MapView, Panel
from learndyn.figures.plots.axes import integer_ticks, plain_log_ticks
from learndyn.figures.plots.data_and_guides import guide_values
from learndyn.figures.plots.results import curve_runs, without_value
from learndyn.figures.plots.series import (
    Array,
    LegendEntry,
    Runs,
    Series,
    estimate,
    fractions,
    stated_error,
)
from learndyn.figures.plots.styles import DASHES
from learndyn.figures.plots.text import axis_label, literal
from learndyn.figures.symbols import NO_VALUE, symbol

PHASE_COLOURS = {"diverged": "#d98880", "not_passed": "#d9d9d9"}
HALO = [withStroke(linewidth=2.4, foreground="white")]


def _flat(values: xr.DataArray | None, view: MapView) -> Any:
    """Return one value for each point of the map, row by row."""
    return (
        None if values is None else values.transpose(view["up"], view["across"], ...).values.ravel()
    )


def tabulate(panel: Panel, view: MapView, runs: Runs) -> list[Series]:
    """Return the series of the theory and the simulation, and one for each boundary line.

    The values of a boundary are those of the key that it gives.
    """
    series, boundaries = [], iter(view["boundaries"])
    for curve, number, use, run in curve_runs(panel, runs):
        if use.source == "guide":
            for name in (each for each in next(boundaries) if each in run):
                x, error = run[name].values.ravel(), stated_error(run, name)
                errors = None if error is None else error.values.ravel()
                y = run[view["up"]].values
                series.append(Series(curve, number, use, name, x, x, y=y, error=errors))
        elif found := estimate(run, name := view["show"]):
            x, y = (grid.ravel() for grid in np.meshgrid(run[view["across"]], run[view["up"]]))
            value, stderr, error = (_flat(e, view) for e in (*found, stated_error(run, name)))
            flags = without_value(run, name).items()
            gaps = {
                k: fractions([each.transpose(view["up"], view["across"], ...)]) for k, each in flags
            }
            series.append(Series(curve, number, use, name, x, value, stderr, y, error, gaps=gaps))
    across, up = (
        view[side].partition(".")[2].removeprefix("parameters.") for side in ("across", "up")
    )
    for guide in panel.curves[0].guides:
        use, given = CurveRun(run="", source="guide", label=guide.label), np.array(guide.x)
        line = Series(
            panel.curves[0], 0, use, up, given, value := guide_values(guide, given), y=value
        )
        series.append(
            line if guide.variable != up else replace(line, quantity=across, x=value, y=given)
        )
    return series


def _edges(centres: Array, scale: str) -> Array:
    """Return the edges of the cells, halfway between their centres as the axis shows them."""
    if scale == "log":
        return np.exp(_edges(np.log(centres), "linear"))
    half = np.diff(centres) / 2
    return np.concatenate([centres[:1] - half[0], centres[:-1] + half, centres[-1:] + half[-1]])


def _coloured(each: Series) -> Array:
    """Return the values, with NaN where any run diverged or did not pass its level."""
    flagged = sum((fraction for fraction, _ in each.gaps.values()), np.zeros(len(each.x)))
    return np.where((flagged == 0) & np.isfinite(each.value), each.value, np.nan)


def _colour_scale(axes: Axes, view: MapView, values: Array, label: str) -> ScalarMappable:
    """Draw the colour bar. Its ends are pointed where values lie beyond them."""
    values, log = values[~np.isnan(values)], view.get("cscale") == "log"
    shown = values[values > 0] if log else values
    shown = shown if shown.size else np.array([0.1, 1])
    low, high = view.get("clim", (None, None))
    low = min(shown.min(), np.inf if high is None else high) if low is None else low
    high = max(shown.max(), low) if high is None else high
    scale = ScalarMappable((LogNorm if log else Normalize)(low, high), "cividis")
    extend = ("neither", "min", "max", "both")[(values < low).any() + 2 * (values > high).any()]
    plain_log_ticks(axes.figure.colorbar(scale, ax=axes, label=label, pad=0.02, extend=extend).ax)
    return scale


def _fill(axes: Axes, each: Series, scale: ScalarMappable, levels: list[float]) -> None:
    x, y = np.unique(each.x), np.unique(np.asarray(each.y))
    edges = _edges(x, axes.get_xscale()), _edges(y, axes.get_yscale())
    values = _coloured(each).reshape(len(y), len(x))
    clipped = (
        np.maximum(values, scale.norm.vmin or 0) if isinstance(scale.norm, LogNorm) else values
    )
    axes.pcolormesh(*edges, clipped, cmap=scale.cmap, rasterized=True).set_norm(scale.norm)
    for reason, (fraction, _) in reversed(list(each.gaps.items())):
        if fraction.any():
            cells = np.where(fraction > 0, 1, np.nan).reshape(values.shape)
            axes.pcolormesh(
                *edges, cells, cmap=ListedColormap([PHASE_COLOURS[reason]]), rasterized=True
            )
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
    integer_ticks(axes.xaxis, x)
    integer_ticks(axes.yaxis, y)
    known = values[np.isfinite(values)]
    drawn = [
        each for each in levels if known.min(initial=np.inf) < each < known.max(initial=-np.inf)
    ]
    for level in (each for each in levels if each not in drawn):
        warnings.warn(f"the map never crosses its contour at {level:g}", stacklevel=2)
    if drawn:
        lines = axes.contour(
            x, y, values, drawn, colors="black", linewidths=0.5, linestyles="solid"
        )
        lines.set_path_effects([withStroke(linewidth=1.1, foreground="white")])
        longest = (max(pieces, key=len, default=()) for pieces in lines.allsegs)
        middles: Any = [piece[len(piece) // 2] for piece in longest if len(piece)]
        for text in axes.clabel(lines, fmt="%g", fontsize="x-small", manual=middles):
            text.set_path_effects([withStroke(linewidth=1.5, foreground="white")])


def _discs(axes: Axes, each: Series, scale: ScalarMappable) -> LegendEntry:
    """Draw a simulation over the theory. Where the two agree, only a disc's outline shows."""
    colours = scale.to_rgba(np.maximum(_coloured(each), scale.norm.vmin or 0))
    for reason, (fraction, _) in reversed(list(each.gaps.items())):
        colours[fraction > 0] = to_rgba(PHASE_COLOURS[reason])
    size = min(70 / max(len(np.unique(each.x)), len(np.unique(np.asarray(each.y)))), 6)
    edge: dict[str, Any] = {"edgecolors": "white", "linewidths": 0.6, "zorder": 3}
    axes.scatter(each.x, np.asarray(each.y), size**2, colours, **edge)
    return Line2D([], [], ls="none", marker="o", ms=5, mfc="white", mec="0.3"), "simulation"


def draw(axes: Axes, panel: Panel, view: MapView, series: list[Series]) -> list[LegendEntry]:
    layers = [each for each in series if each.use.source != "guide"]
    label = axis_label(panel, [view["show"]])[0]
    scale = _colour_scale(axes, view, np.concatenate([*map(_coloured, layers)]), label)
    _fill(axes, layers[0], scale, view.get("contours", []))
    axes.set_xlabel(symbol(view["across"].partition(".")[2]))
    axes.set_ylabel(symbol(view["up"].partition(".")[2]))
    entries = [_discs(axes, each, scale) for each in layers[1:]]
    for reason, text in NO_VALUE.items():
        if any(reason in each.gaps and each.gaps[reason][0].any() for each in layers):
            entries.append((Patch(color=PHASE_COLOURS[reason]), text))
    for i, each in enumerate(each for each in series if each.use.source == "guide"):
        dashes: Any = DASHES[i % len(DASHES)]
        axes.plot(each.x, np.asarray(each.y), color="black", linestyle=dashes, path_effects=HALO)
        label = ", ".join(
            filter(None, [each.use.label, symbol(each.quantity) * bool(each.use.run)])
        )
        entries.append((Line2D([], [], color="black", linestyle=dashes), label))
    for region in view["regions"]:
        box = {"boxstyle": "round, pad=0.2", "facecolor": "white", "linewidth": 0}
        text = literal(region["label"])
        axes.text(region["x"], region["y"], text, ha="center", va="center", bbox=box, clip_on=True)
    return entries
