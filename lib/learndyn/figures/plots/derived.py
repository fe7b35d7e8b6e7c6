"""The plotted values that come from formulas and data files, not directly from results."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from learndyn import usercode
from learndyn.exceptions import InputError
from learndyn.figures.layout import Curve, CurveRun, Guide, Panel
from learndyn.figures.plots.series import Array, Runs, Series, error_of, select
from learndyn.figures.symbols import summarised
from learndyn.models.functions import formula as formulas

Arguments = dict[str, xr.DataArray]

GUIDE_POINTS = 201
"""The number of points at which a guide's function is evaluated, unless it has a grid."""


def evaluate(text: str, values: Mapping[str, Any]) -> Array:
    """Evaluate a formula elementwise. The result is NaN where it or any argument is undefined."""
    formula = formulas.parse(text, tuple(values))
    arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in values.values()), 0.0)[:-1]
    found = np.full(arrays[0].shape if arrays else (), math.nan)
    for index in np.ndindex(found.shape):
        row = {name: each[index].item() for name, each in zip(values, arrays, strict=True)}
        if not any(map(math.isnan, row.values())):
            found[index] = formula.value(row)
    return found


def _propagated_error(text: str, values: Arguments, errors: Arguments) -> Array:
    """Return a formula's numerical error: its summed changes as each argument moves by its own."""
    value = evaluate(text, values)
    total = np.zeros(value.shape)
    for name, error in errors.items():
        shifted = (values[name] + sign * error for sign in (1, -1))
        total += np.fmax(*(abs(evaluate(text, {**values, name: x}) - value) for x in shifted))
    return total


def _argument_errors(run: xr.Dataset, names: Sequence[str]) -> Arguments | None:
    """Return the error estimates of a formula's arguments; None if one that is needed is missing.

    Times and parameters are exact, and so is a simulation's measurement unless it states an error.
    """
    errors = {name: error_of(run, name) for name in names if select(run, name) is not None}
    known = {name: error for name, error in errors.items() if error is not None}
    if "run" in run.dims:
        return known or None
    return known if errors.keys() - {"time"} <= known.keys() else None


def _with_accuracy(run: xr.Dataset, use: CurveRun) -> xr.Dataset:
    """Return the dataset with an analysis's declared accuracy added to each ``NAME_error``."""
    errors = {
        f"{name}_error": relative * abs(run[name]) + absolute + run.get(f"{name}_error", 0)
        for name, (relative, absolute) in use.accuracy.items()
        if name in run
    }
    return run.assign(errors) if errors else run


def dataset(panel: Panel, use: CurveRun, runs: Runs) -> xr.Dataset:
    """Return a result's dataset, with a new variable for each formula in the panel's `show`.

    A formula is skipped if it uses a quantity that this result lacks.
    """
    run, added = _with_accuracy(runs[use.run], use), {}
    for name, (text, needed) in panel.derived.items():
        found = [each for n in needed if (each := _argument(run, use, n)) is not None]
        if len(found) == len(needed):
            arrays = xr.broadcast(*found)
            arguments = dict(zip(needed, arrays, strict=True))
            value = arrays[0].copy(data=evaluate(text, arguments))
            added[name] = value.transpose("run", *_grid(run), ..., missing_dims="ignore")
            if (errors := _argument_errors(run, needed)) is not None:
                error = value.copy(data=_propagated_error(text, arguments, errors))
                added[summarised(name, "error")] = error.transpose(*added[name].dims)
            undefined = value.isnull() & ~np.isnan(arrays).any(axis=0)
            if "run" in value.dims and (undefined.any("run") & ~undefined.all("run")).any():
                cause = "is undefined in some runs at some times, and so has no mean there"
                warnings.warn(f"the formula {text} {cause}", stacklevel=2)
    return run.assign(added) if added else run


def curve_runs(panel: Panel, runs: Runs) -> Iterator[tuple[Curve, int, CurveRun, xr.Dataset]]:
    """Yield (curve, the curve's index, `CurveRun`, dataset) for each result in a panel."""
    for number, curve in enumerate(panel.curves):
        for use in curve.uses:
            yield curve, number, use, dataset(panel, use, runs)


def times(run: xr.Dataset) -> xr.DataArray | None:
    """Return a result's times, or None. A scan may have one time for each parameter value."""
    return run.t if "t" in run.coords else run.get("time")


def _grid(run: xr.Dataset) -> list[str]:
    """Return the dimensions of the parameters that a scan or a map varies, slowest first."""
    first = next(iter(run.data_vars.values()))
    return [str(name) for name in first.dims if "." in str(name)]


def _argument(run: xr.Dataset, use: CurveRun, name: str) -> xr.DataArray | None:
    found = times(run) if name == "t" else select(run, name)
    if found is None and name in use.constants:
        values = np.asarray(use.constants[name], float)
        dims = _grid(run) if values.ndim else []
        return xr.DataArray(values.reshape([run.sizes[each] for each in dims]), dims=dims)
    return None if found is None else found.reset_coords(drop=True).drop_attrs()


def _guide_values(guide: Guide, x: Array) -> Array:
    if guide.of["formula"] is not None:
        return evaluate(str(guide.of["formula"]), {guide.variable: x, **guide.constants})
    file = Path(str(guide.of["file"]))
    given = {name: np.broadcast_to(value, x.shape) for name, value in guide.constants.items()}
    rows = [{name: values[i].item() for name, values in given.items()} for i in range(len(x))]
    try:
        with usercode.importing_beside(file):
            function = usercode.run(file)[str(guide.of["function"])]
            return np.array([float(function(x[i].item(), **row)) for i, row in enumerate(rows)])
    except (Exception, SystemExit) as error:
        raise InputError(usercode.explain_failure(file, error)) from None


def _x_range(series: Sequence[Series], log: bool) -> Array:
    x = np.concatenate([each.x for each in series])
    x = x[np.isfinite(x) & ((x > 0) | (not log))]
    spaced = np.geomspace if log else np.linspace
    return spaced(x.min(), x.max(), GUIDE_POINTS) if x.size else x


def with_data_and_guides(panel: Panel, quantity: str, computed: Sequence[Series]) -> list[Series]:
    """Return ``computed``, plus a series for each data file and each distinct guide function."""
    data = []
    for number, curve in enumerate(panel.curves):
        if table := curve.data:
            x, y, use = np.array(table.x), np.array(table.y), CurveRun(run="", source="data")
            errors = None if table.stderr is None else np.array(table.stderr)
            data.append(Series(curve, number, use, quantity, x, y, errors))
    plotted = sorted([*computed, *data], key=lambda each: each.number)
    guides: list[tuple[Guide, Series]] = []
    for number, curve in enumerate(panel.curves):
        for guide in curve.guides:
            if equal := [i for i, (other, _) in enumerate(guides) if other == guide]:
                no_curve = Curve(label="", name="", line=None, uses=())
                guides[equal[0]] = guide, replace(guides[equal[0]][1], curve=no_curve, number=-1)
                continue
            x = np.array(guide.x) if guide.x else _x_range(plotted, panel.frame.xscale == "log")
            use = CurveRun(run="", source="guide", label=guide.label)
            guides.append((guide, Series(curve, number, use, quantity, x, _guide_values(guide, x))))
    return plotted + [series for _, series in guides]
