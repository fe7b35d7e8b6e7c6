"""Quantities against a parameter."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from learndyn.models.layout import Curve, Panel, Use
from learndyn.models.symbols import symbol
from learndyn.plots.lines import Entry, draw_lines
from learndyn.plots.series import Array, Runs, Series, average, select


def tabulate(panel: Panel, runs: Runs) -> list[Series]:
    """Return each quantity along the parameter; a simulation has one run for each point."""
    series = []
    for number, curve in enumerate(panel.curves):
        points = [use for use in curve.uses if use.at is not None]
        groups = [[use] for use in curve.uses if use.at is None] + ([points] if points else [])
        for uses in groups:
            for quantity in panel.options["show"]:
                if select(runs[uses[0].run], quantity) is not None:
                    series.append(_series(panel, curve, number, uses, runs, quantity))
    return series


def _series(
    panel: Panel, curve: Curve, number: int, uses: Sequence[Use], runs: Runs, quantity: str
) -> Series:
    datasets = [runs[use.run] for use in uses]
    value, stderr = _gather(datasets, quantity)
    if panel.options["parametric"]:
        x, _ = _gather(datasets, panel.options["abscissa"])
    elif uses[0].at is None:
        (axis,) = (name for name in datasets[0].coords if str(name).startswith("over_"))
        x = datasets[0][axis].values
    else:
        x = np.array([use.at for use in uses], dtype=float)
    return Series(curve, number, uses[0], quantity, x, value, stderr)


def _gather(datasets: Sequence[xr.Dataset], quantity: str) -> tuple[Array, Array | None]:
    found = (select(dataset, quantity) for dataset in datasets)
    means, errors = zip(*(average(each) for each in found if each is not None), strict=True)
    value = np.concatenate([mean.values.ravel() for mean in means])
    if errors[0] is None:
        return value, None
    return value, np.concatenate([error.values.ravel() for error in errors])


def draw(axes: Axes, panel: Panel, series: Sequence[Series]) -> list[Entry]:
    names = ",  ".join(symbol(quantity) for quantity in panel.options["show"])
    axes.set(xlabel=symbol(panel.options["abscissa"]), ylabel=names)
    return draw_lines(axes, series)
