"""Drawing the distribution of a quantity over the runs."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from learndyn.figures.layout import HistogramView, Panel
from learndyn.figures.plots.results import curve_runs, times, without_value
from learndyn.figures.plots.series import (
    Array,
    LegendEntry,
    Runs,
    Series,
    fractions,
    read,
    select,
    summarise,
)
from learndyn.figures.plots.text import axis_label
from learndyn.figures.symbols import NO_VALUE, summarised

HATCHES = {"diverged": "xxxx", "not_passed": "////"}


def _edges(view: HistogramView, values: Array, log: bool) -> Array:
    shown = values[np.isfinite(values) & ((values > 0) | (not log))]
    low, high = view["range"] or ((shown.min(), shown.max()) if shown.size else (1, 1))
    if low == high:
        low, high = (low / 2, high * 2) if log else (low - 0.5, high + 0.5)
    return (np.geomspace if log else np.linspace)(low, high, view["bins"] + 1)


def tabulate(panel: Panel, view: HistogramView, runs: Runs) -> list[Series]:
    """Return the quantity at the last time, as one value; and a simulation's ``NAME_fraction``."""
    (name,), series, samples = view["show"], [], []
    predicted = []
    for curve, number, use, run in curve_runs(panel, runs):
        t = times(run)
        each = read(curve, number, use, run, name, np.zeros(1) if t is None else t.values.ravel())
        if each is None:
            continue
        flags = without_value(run, name)
        each = replace(each, gaps={reason: fractions([flag]) for reason, flag in flags.items()})
        series.append(replace(each, parts=summarise([run], name, view.get("summary", "mean"), 1)))  # type: ignore[arg-type]
        if each.spread is not None:
            predicted.append((each, select(run, summarised(name, "paths"))))
        if "run" in run.dims and (drawn := select(run, name)) is not None:
            flagged = sum(flag.values for flag in flags.values()) + np.zeros(run.sizes["run"]) > 0
            samples.append((each, np.where(flagged, np.nan, drawn.values.ravel()), flagged))
    log = panel.frame.xscale == "log"
    edges = _edges(view, np.concatenate([[], *(values for _, values, _ in samples)]), log)
    centres = np.sqrt(edges[1:] * edges[:-1]) if log else (edges[1:] + edges[:-1]) / 2
    for each, values, flagged in samples:
        bins = np.where(values == edges[-1], len(centres), np.digitize(values, edges)) - 1
        inside = bins[:, None] == np.arange(len(centres))
        if lost := np.count_nonzero(~inside.any(axis=1) & ~flagged):
            cause = f"{lost} of {len(values)} runs are undefined or outside the range of the bins"
            warnings.warn(f"in the histogram of {name}, {cause}", stacklevel=2)
        value, stderr = fractions([xr.DataArray(inside, dims=["run", "bin"])])
        quantity = summarised(name, "fraction")
        series.append(Series(each.curve, each.number, each.use, quantity, centres, value, stderr))
    for each, paths in predicted:
        value, error = _predicted_fractions(each, paths, edges)
        quantity = summarised(name, "fraction")
        series.append(
            Series(
                each.curve,
                each.number,
                each.use,
                quantity,
                centres,
                value,
                error=error,
                N=np.full(value.shape, each.N),
            )
        )
    return series


def _predicted_fractions(theory: Series, paths: Any, edges: Array) -> tuple[Array, Array]:
    """Return each bin's fraction and its error, from sampled paths or else from a Gaussian."""
    if paths is not None:
        value = np.histogram(paths, edges)[0] / len(paths)
        return value, 3.5 * np.sqrt((value + 1 / len(paths)) / len(paths))
    spread = np.asarray(theory.spread).item() or 1e-300
    value = np.diff(
        [math.erf((edge - theory.value.item()) / spread / 2**0.5) / 2 for edge in edges]
    )
    skewness = 1 / np.sqrt(np.asarray(theory.N).item())  # which the Gaussian neglects
    return value, np.full(len(value), skewness * value.max())


def draw(axes: Axes, panel: Panel, view: HistogramView, series: list[Series]) -> list[LegendEntry]:
    (name,), scale = view["show"], axes.xaxis.get_transform()
    by_source = {(s.use.source, s.number): s for s in series if s.quantity != name}
    binned = {number: each for (source, number), each in by_source.items() if source != "theory"}
    entries: dict[str, LegendEntry] = {}
    for each in (each for each in series if each.quantity == name):
        colour, label = each.style["color"], each.curve.label or each.use.source
        if each.use.source == "theory":
            if line := by_source.get(("theory", each.number)):
                axes.plot(line.x, line.value, color=colour, linewidth=1.4, zorder=3)
                entries["theory"] = Line2D([], [], color="0.3", linewidth=1.4), "theory"
            elif np.isfinite(each.value[0]):
                axes.axvline(each.value[0], color=colour, linewidth=1.4, linestyle=(0, (4, 1.5)))
                entries["theory"] = Line2D([], [], color="0.3", linestyle=(0, (4, 1.5))), "theory"
            for reason in (reason for reason, (fraction, _) in each.gaps.items() if fraction[0]):
                words = f"{each.curve.label or 'the'} theory: {NO_VALUE[reason]}"
                entries[words] = Line2D([], [], linestyle="none"), words
            continue
        bins = binned[each.number]
        centres = scale.transform(bins.x)
        width = centres[1] - centres[0]
        look: dict[str, Any] = {"facecolor": to_rgba(colour, 0.2), "edgecolor": colour, "lw": 0.9}
        edges = scale.inverted().transform(np.append(centres, centres[-1] + width) - width / 2)
        axes.stairs(bins.value, edges, fill=True, **look)
        entries[label] = Patch(**look), label
        for i, (reason, (fraction, _)) in enumerate(each.gaps.items()):
            if fraction[0]:  # to the right of the bins, with the curves side by side
                place = 1.5 + list(binned).index(each.number) + (1 - i) * (len(binned) + 0.5)
                ends = scale.inverted().transform(
                    centres[-1] + width * np.array([place, place + 1])
                )
                axes.stairs(fraction, ends, fill=True, hatch=HATCHES[reason], **look)
                key = Patch(
                    facecolor="white", edgecolor="0.3", hatch=HATCHES[reason], linewidth=0.6
                )
                entries[reason] = key, NO_VALUE[reason]
    axes.set(xlabel=axis_label(panel, [name])[0], ylabel="fraction of runs")
    last = "theory", *NO_VALUE
    return [entries[key] for key in sorted(entries, key=last.__contains__)]
