"""A panel that the user's own function draws."""

from dataclasses import dataclass
from pathlib import Path

import xarray as xr
from matplotlib.axes import Axes

from learndyn import usercode
from learndyn.exceptions import InputError
from learndyn.figures.layout import OwnView, Panel, Table
from learndyn.figures.plots.panels import curves
from learndyn.figures.plots.results import dataset
from learndyn.figures.plots.series import LegendEntry, Runs, Series
from learndyn.figures.plots.text import literal


@dataclass(frozen=True)
class OwnCurve:
    """One curve's label and datasets, as they are passed to the user's drawing function."""

    label: str
    theory: xr.Dataset | None
    simulation: xr.Dataset | None
    guides: list[xr.Dataset]
    data: xr.Dataset | None = None


class _WithRuns(list[Series]):
    """A list of series for the CSV, which also carries the datasets for the user's function."""

    runs: Runs


def _data(table: Table) -> xr.Dataset:
    columns = {name: getattr(table, name) for name in ("x", "y", "stderr")}
    return xr.Dataset({name: ("row", list(each)) for name, each in columns.items() if each})


def tabulate(panel: Panel, view: OwnView, runs: Runs) -> list[Series]:
    series = _WithRuns(curves.tabulate(panel, view, runs))
    series.runs = runs
    return series


def draw(axes: Axes, panel: Panel, view: OwnView, series: list[Series]) -> list[LegendEntry]:
    """Call the user's function on copies of the datasets. Return legend entries if it made none."""
    runs, given = getattr(series, "runs", {}), []
    for curve in panel.curves:
        copies = [(use.source, dataset(panel, use, runs).copy(deep=True)) for use in curve.uses]
        theory, simulation = dict(copies).get("theory"), dict(copies).get("simulation")
        guides = [run for source, run in copies if source == "guide"]
        data = _data(curve.data) if curve.data else None
        given.append(OwnCurve(literal(curve.label), theory, simulation, guides, data))
    file = Path(view["file"])
    try:
        with usercode.importing_beside(file):
            usercode.run(file)[view["function"]](axes, given, **view["parameters"])
    except (Exception, SystemExit) as error:
        raise InputError(usercode.explain_failure(file, error)) from None
    return [] if axes.get_legend() else list(zip(*axes.get_legend_handles_labels(), strict=True))
