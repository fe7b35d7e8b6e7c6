"""Drawing a panel of quantities against time, or against another quantity."""

from dataclasses import replace

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from learndyn.figures.layout import CurvesView, Panel
from learndyn.figures.plots.comparison import compared
from learndyn.figures.plots.data_and_guides import with_data_and_guides
from learndyn.figures.plots.lines import draw_lines
from learndyn.figures.plots.results import curve_runs
from learndyn.figures.plots.series import LegendEntry, Runs, Series, abscissa, read, summarise
from learndyn.figures.plots.text import axis_label, literal


def _against(each: Series, run: xr.Dataset, view: CurvesView) -> Series | None:
    """Return a series of time with the quantity ``abscissa`` as its x; None if that is absent."""
    if (x := abscissa(run, view["abscissa"])) is None:
        return None
    own = summarise([run], view["abscissa"], view["summary"], len(each.x))
    own = dict.fromkeys(own, own["median"]) if "median" in own else own
    return replace(each, x=np.full(each.x.shape, x, float), t=each.x, part_x=own)


def tabulate(panel: Panel, view: CurvesView, runs: Runs) -> list[Series]:
    """Return a series for each quantity. A turning point's series has one value."""
    uses, summary = list(curve_runs(panel, runs)), view.get("summary", "mean")
    times = [run.t.values for *_, run in uses if "t" in run.coords]
    times = times or [np.array(curve.data.x) for curve in panel.curves if curve.data]
    span = np.unique(np.concatenate(times or [[0.0, 1.0]]))
    first = {use.source: run for _, number, use, run in uses if number == 0}
    series = []
    for curve, number, use, run in uses:
        shown = run
        if view["difference"] or view.get("ratio"):
            if number == 0:
                continue
            base = first[use.source if use.source in first else "theory"]
            shown = compared(run, base, view["show"], view.get("ratio", False), summary == "mean")
            run = run.sel(t=shown.t) if "t" in run.coords else run
        t = shown.t.values if "t" in shown.coords else span
        t = shown.t_star.values.reshape(1) if "t_star" in shown and "run" not in shown.dims else t
        for quantity in view["show"]:
            if each := read(curve, number, use, shown, quantity, t):
                each = replace(each, parts=summarise([shown], quantity, summary, len(t)))
                each = _against(each, run, view) if view.get("parametric") else each
                series += [each.on_scale(panel.frame.yscale == "log")] if each else []
    return with_data_and_guides(panel, view["show"][0], series)


def draw(axes: Axes, panel: Panel, view: CurvesView, series: list[Series]) -> list[LegendEntry]:
    entries, names = draw_lines(axes, panel, series), axis_label(panel, view["show"])
    first = panel.curves[0].label
    if view["difference"]:
        axes.axhline(0, color="0.6", linewidth=0.5, zorder=0, gid="background")
        for i, name in enumerate(names):
            is_symbol = name[0] == "$" and name.count("$") == 2 and not view.get("derived")
            names[i] = rf"$\Delta {name[1:]}" if is_symbol else f"change in {name}"
        entries = [(handle, f"{text} \N{MINUS SIGN} {first}") for handle, text in entries]
    elif view.get("ratio"):
        axes.axhline(1, color="0.6", linewidth=0.5, zorder=0, gid="background")
        names[-1] += f" relative to {literal(first)}"
    axes.set(xlabel=axis_label(panel, [view.get("abscissa", "t")])[0], ylabel=",  ".join(names))
    return entries
