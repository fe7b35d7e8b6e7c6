"""Drawing a panel of quantities against time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from learndyn.figures.layout import CurvesView, Panel
from learndyn.figures.plots.derived import curve_runs, dataset, with_data_and_guides
from learndyn.figures.plots.lines import LegendEntry, draw_lines
from learndyn.figures.plots.series import Array, Runs, Series, read, stated_error, summarise
from learndyn.figures.plots.text import axis_label


def _total_error(terms: Sequence[xr.Dataset], quantity: str, t: Array) -> Array | None:
    """Return the summed numerical errors of one dataset or a difference of two, or None."""
    errors = [stated_error(term, quantity) for term in terms]
    known = [each for each in errors if each is not None]
    if not known or (len(known) < len(terms) and "run" not in terms[0].dims):
        return None
    return np.full(t.shape, sum(known[1:], known[0]), float)


def tabulate(panel: Panel, view: CurvesView, runs: Runs) -> list[Series]:
    """Return a series against time for each quantity. A turning point's series has one value."""
    uses = list(curve_runs(panel, runs))
    times = [run.t.values for *_, run in uses if "t" in run.coords]
    times = times or [np.array(curve.data.x) for curve in panel.curves if curve.data]
    span = np.unique(np.concatenate(times or [[0.0, 1.0]]))
    series = []
    for curve, number, use, run in uses:
        terms = [run]
        if view["difference"]:
            if number == 0:
                continue
            terms.append(dataset(panel, panel.curves[0].uses[curve.uses.index(use)], runs))
            # Run by run, which gives the right error also when two curves share their seed.
            run = run - terms[1]
        t = run.t.values if "t" in run.coords else span
        t = run.t_star.values.reshape(1) if "t_star" in run and "run" not in run.dims else t
        for quantity in view["show"]:
            if each := read(curve, number, use, run, quantity, t):
                parts = summarise([run], quantity, view.get("summary", "mean"))
                each = replace(each, error=_total_error(terms, quantity, t), parts=parts)
                series.append(each.on_scale(panel.frame.yscale == "log"))
    return with_data_and_guides(panel, view["show"][0], series)


def draw(axes: Axes, panel: Panel, view: CurvesView, series: list[Series]) -> list[LegendEntry]:
    entries, names = draw_lines(axes, panel, series), axis_label(panel, view["show"])
    if view["difference"]:
        axes.axhline(0, color="0.6", linewidth=0.5, zorder=0, gid="background")
        for i, name in enumerate(names):
            is_symbol = name[0] == "$" and name.count("$") == 2 and not view.get("derived")
            names[i] = rf"$\Delta {name[1:]}" if is_symbol else f"change in {name}"
        first = panel.curves[0].label
        entries = [(handle, f"{text} \N{MINUS SIGN} {first}") for handle, text in entries]
    axes.set(xlabel=axis_label(panel, [view.get("abscissa", "t")])[0], ylabel=",  ".join(names))
    return entries
