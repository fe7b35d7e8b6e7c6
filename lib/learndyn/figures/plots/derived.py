"""The numbers of a panel that come from formulas and data, and not straight from a run."""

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
from learndyn.figures.plots.series import Array, Runs, Series, error_of, select, times
from learndyn.figures.symbols import summarised
from learndyn.models.functions import formula as formulas

ACROSS = 201
"""The points of a guide that has no grid."""


def evaluate(text: str, values: Mapping[str, Any]) -> Array:
    """Return a formula at each element. It is NaN where it, or any value, is undefined."""
    formula = formulas.parse(text, tuple(values))
    arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in values.values()), 0.0)[:-1]
    rows = zip(*(each.ravel().tolist() for each in arrays), strict=True) if arrays else [()]
    found = [
        math.nan
        if any(map(math.isnan, row))
        else formula.value(dict(zip(values, row, strict=True)))
        for row in rows
    ]
    return np.reshape(found, arrays[0].shape if arrays else ())


def _carried(
    text: str, values: Mapping[str, xr.DataArray], errors: Mapping[str, xr.DataArray]
) -> Array:
    """Return the sum of what each argument's stated error does to a formula."""
    value = evaluate(text, values)
    total = np.zeros(value.shape)
    for name, error in errors.items():
        shifted = (values[name] + sign * error for sign in (1, -1))
        total += np.fmax(*(abs(evaluate(text, {**values, name: x}) - value) for x in shifted))
    return total


def _argument_errors(run: xr.Dataset, names: Sequence[str]) -> dict[str, xr.DataArray] | None:
    """Return the stated errors of a formula's arguments; None if they do not bound its own.

    Times and parameters are exact, and so is what a simulation measures unless it states an error.
    """
    errors = {name: error_of(run, name) for name in names if select(run, name) is not None}
    known = {name: error for name, error in errors.items() if error is not None}
    if "run" in run.dims:
        return known or None
    return known if errors.keys() - {"time"} <= known.keys() else None


def _with_accuracy(run: xr.Dataset, use: CurveRun) -> xr.Dataset:
    """Add the error that an analysis declares to any that its quadrature or sampling found."""
    errors = {
        f"{name}_error": relative * abs(run[name]) + absolute + run.get(f"{name}_error", 0)
        for name, (relative, absolute) in use.accuracy.items()
        if name in run
    }
    return run.assign(errors) if errors else run


def dataset(panel: Panel, use: CurveRun, runs: Runs) -> xr.Dataset:
    """Return a run, with each of the panel's formulas whose quantities it has."""
    run, added = _with_accuracy(runs[use.run], use), {}
    for name, (text, needed) in panel.derived.items():
        found = [each for n in needed if (each := _argument(run, use, n)) is not None]
        if len(found) == len(needed):
            arrays = xr.broadcast(*found)
            value = arrays[0].copy(data=evaluate(text, dict(zip(needed, arrays, strict=True))))
            added[name] = value.transpose("run", *_grid(run), ..., missing_dims="ignore")
            if (errors := _argument_errors(run, needed)) is not None:
                moved = _carried(text, dict(zip(needed, arrays, strict=True)), errors)
                added[summarised(name, "error")] = value.copy(data=moved).transpose(
                    *added[name].dims
                )
            lost = value.isnull() & ~np.isnan(arrays).any(axis=0)
            if "run" in value.dims and (lost.any("run") & ~lost.all("run")).any():
                cause = "is undefined in some runs at some times, and so has no mean there"
                warnings.warn(f"the formula {text} {cause}", stacklevel=2)
    return run.assign(added) if added else run


def each_use(panel: Panel, runs: Runs) -> Iterator[tuple[Curve, int, CurveRun, xr.Dataset]]:
    """Yield each run of a panel, after its curve and that curve's number."""
    for number, curve in enumerate(panel.curves):
        for use in curve.uses:
            yield curve, number, use, dataset(panel, use, runs)


def _grid(run: xr.Dataset) -> list[str]:
    """Return the dimensions of a scan or a map, in the order of its points."""
    first = next(iter(run.data_vars.values()))
    return [str(name) for name in first.dims if "." in str(name)]


def _argument(run: xr.Dataset, use: CurveRun, name: str) -> xr.DataArray | None:
    found = times(run) if name == "t" else select(run, name)
    if found is None and name in use.constants:
        values = np.asarray(use.constants[name], float)
        dims = _grid(run) if values.ndim else []
        return xr.DataArray(values.reshape([run.sizes[each] for each in dims]), dims=dims)
    return None if found is None else found.reset_coords(drop=True).drop_attrs()


def _values(guide: Guide, x: Array) -> Array:
    if guide.of["formula"] is not None:
        return evaluate(str(guide.of["formula"]), {guide.variable: x, **guide.constants})
    file = Path(str(guide.of["file"]))
    given = {name: np.broadcast_to(value, x.shape) for name, value in guide.constants.items()}
    try:
        with usercode.importing_beside(file):
            function = usercode.run(file)[str(guide.of["function"])]
            return np.array(
                [
                    float(function(x[i].item(), **{n: v[i].item() for n, v in given.items()}))
                    for i in range(len(x))
                ]
            )
    except (Exception, SystemExit) as error:
        raise InputError(usercode.explain_failure(file, error)) from None


def _across(series: Sequence[Series], log: bool) -> Array:
    x = np.concatenate([each.x for each in series])
    x = x[np.isfinite(x) & ((x > 0) | (not log))]
    if not x.size:
        return x
    return (np.geomspace if log else np.linspace)(x.min(), x.max(), ACROSS)


def with_given(panel: Panel, quantity: str, computed: Sequence[Series]) -> list[Series]:
    """Add the data and the user's guides. A guide that several curves share comes once."""
    data = []
    for number, curve in enumerate(panel.curves):
        if table := curve.data:
            x, y, use = np.array(table.x), np.array(table.y), CurveRun(run="", source="data")
            errors = None if table.stderr is None else np.array(table.stderr)
            data.append(Series(curve, number, use, quantity, x, y, errors))
    guides: list[tuple[Guide, Series]] = []
    for number, curve in enumerate(panel.curves):
        for guide in curve.guides:
            if twins := [i for i, (other, _) in enumerate(guides) if other == guide]:
                nobody = Curve(label="", name="", line=None, uses=())
                guides[twins[0]] = guide, replace(guides[twins[0]][1], curve=nobody, number=-1)
                continue
            x = (
                np.array(guide.x)
                if guide.x
                else _across([*computed, *data], panel.frame.xscale == "log")
            )
            use = CurveRun(run="", source="guide", label=guide.label)
            guides.append((guide, Series(curve, number, use, quantity, x, _values(guide, x))))
    return sorted([*computed, *data], key=lambda each: each.number) + [
        series for _, series in guides
    ]


def check_experiments(
    panel: Panel, show: Sequence[str], series: Sequence[Series], runs: Runs
) -> None:
    """Refuse what planning could not: a name that no experiment turned out to give."""
    for number, curve in enumerate(panel.curves):
        for run in (runs[use.run] for use in curve.uses):
            if run.attrs.get("method") == "experiment":
                drawn = [s for s in series if (s.number, s.use.source) == (number, "simulation")]
                lacking = [name for name in show if all(s.quantity != name for s in series)]
                if lacking or not drawn:
                    gives = ", ".join(map(str, run.data_vars))
                    cause = (
                        f"asks for {', '.join(lacking or show)}, but the experiment gives {gives}"
                    )
                    raise InputError(cause, "show")
