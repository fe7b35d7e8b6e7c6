"""A result as a panel reads it: with the panel's formulas, at its times, and what it lacks."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from learndyn.figures import time_functions
from learndyn.figures.layout import Curve, CurveRun, Panel
from learndyn.figures.plots.formulas import Evaluator, Value
from learndyn.figures.plots.series import Runs, error_of, select
from learndyn.figures.symbols import summarised
from learndyn.notices import DIVERGED


def times(run: xr.Dataset) -> xr.DataArray | None:
    """Return a result's times, or None. A scan may have its own for each parameter value."""
    return run.t if "t" in run.coords else run.get("time")


def _grid(run: xr.Dataset) -> list[str]:
    """Return the dimensions of the parameters that a scan or a map varies, slowest first."""
    first = next(iter(run.data_vars.values()))
    return [str(name) for name in first.dims if "." in str(name)]


def _argument(run: xr.Dataset, use: CurveRun, name: str) -> Value | None:
    found = times(run) if name == "t" else select(run, name)
    if found is None and name in use.constants:
        values = np.asarray(use.constants[name], float)
        dims = _grid(run) if values.ndim else []
        return Value(xr.DataArray(values.reshape([run.sizes[each] for each in dims]), dims=dims))
    if found is None:
        return None
    error = error_of(run, name)
    return Value(found.reset_coords(drop=True).drop_attrs(), 0.0 if error is None else error)


def _states_errors(run: xr.Dataset, names: Sequence[str]) -> bool:
    """Tell whether a formula of these names has a numerical error.

    Times and parameters are exact, and so is a simulation's measurement unless it states an error.
    """
    known = [error_of(run, n) is not None for n in names if select(run, n) is not None]
    return any(known) if "run" in run.dims else all(known)


def _with_accuracy(run: xr.Dataset, use: CurveRun) -> xr.Dataset:
    """Return the dataset with an analysis's declared accuracy added to each ``NAME_error``."""
    errors = {
        f"{name}_error": relative * abs(run[name]) + absolute + run.get(f"{name}_error", 0)
        for name, (relative, absolute) in use.accuracy.items()
        if name in run
    }
    return run.assign(errors) if errors else run


def _last(run: xr.Dataset) -> int | xr.DataArray:
    """Return the index of the last time. On a grid, points with fewer times are padded with NaN."""
    return -1 if "t" in run.coords else run["time"].count("t") - 1


def _drawn_times(panel: Panel, use: CurveRun, run: xr.Dataset) -> Any:
    """Return the indices along ``t`` that a panel draws, or None for all of them."""
    if not use.times or (t := times(run)) is None or "t" not in t.dims:
        return None
    if panel.draws_last_time and not panel.options.get("at_minimum"):
        return [-1] if "t" in run.coords else _last(run)
    return np.flatnonzero(np.isin(t, use.times))


def _with_divergence(panel: Panel, use: CurveRun, run: xr.Dataset) -> xr.Dataset:
    """Set ``diverged`` also where a quantity that the panel uses has overflowed.

    If every run stopped, the result has no quantities, so those of the panel are added as NaN.
    """
    if not panel.draws_last_time or use.source == "guide":
        return run
    if run.keys() <= {DIVERGED, "time"}:
        return run.assign(dict.fromkeys([*panel.shown, "E_g"], run[DIVERGED] * math.nan))
    dims = [*_grid(run), *["run"] * ("run" in run.dims)]
    diverged = run.get(DIVERGED, xr.DataArray(np.zeros([run.sizes[d] for d in dims]), dims=dims))
    is_experiment = run.attrs.get("method") == "experiment"
    for name in {*panel.shown}.union(*(needed for _, needed in panel.derived.values())):
        if (values := select(run, name)) is not None and "t" in values.dims:
            last = values.isel(t=_last(run), drop=True)  # an experiment may overflow to NaN
            diverged = diverged.where(
                ~((abs(last) == math.inf) | (last.isnull() & is_experiment)), 1
            )
    return run.assign({DIVERGED: diverged})


def _is_finite(values: xr.DataArray) -> xr.DataArray:
    return abs(values) < math.inf


def _warn_if_undefined(text: str, undefined: xr.DataArray) -> None:
    if "run" in undefined.dims and (undefined.any("run") & ~undefined.all("run")).any():
        cause = "is undefined in some runs at some times, and so has no mean there"
        warnings.warn(f"the formula {text} {cause}", stacklevel=2)


def _formula(
    text: str, arguments: Mapping[str, Value], run: xr.Dataset, drawn: Callable[[Any], Any]
) -> tuple[Value, xr.DataArray]:
    """Return a formula at the times that ``drawn`` selects, and where it is undetermined.

    It is undetermined where a level has not been passed, unless the formula has the same value for
    a passage at the last time as for none at all.
    """
    formula, smooth = time_functions.parse(text, tuple(arguments)), "run" not in run.dims
    evaluator = Evaluator(arguments, times(run), smooth, censored=False)
    value, error = evaluator(formula, drawn)
    not_passed = xr.zeros_like(value, bool)
    if evaluator.never_passed:
        soonest = Evaluator(arguments, times(run), smooth, censored=True)(formula, drawn).value
        not_passed = (soonest != value) & (soonest.notnull() | value.notnull())
        value = value.where(~(not_passed & _is_finite(value)))
    if "plateau_length" in arguments:
        not_passed = not_passed | ~_is_finite(arguments["plateau_length"].value)
    undefined = value.isnull() & ~not_passed
    for name, (each, _) in arguments.items():  # an undefined argument has a message of its own
        known = each.notnull()
        whole = name not in formula.outside_calls and "t" in known.dims
        undefined = undefined & (known.any("t") if whole else drawn(known))
    _warn_if_undefined(text, undefined)
    return Value(value, error), not_passed


def dataset(panel: Panel, use: CurveRun, runs: Runs) -> xr.Dataset:
    """Return a result's dataset, with a new variable for each of the panel's formulas.

    A formula is skipped if it uses a quantity that this result lacks. Where its value depends on a
    passage that has not happened, ``NAME_not_passed`` is true, and it has no finite value.
    """
    run = _with_divergence(panel, use, _with_accuracy(runs[use.run], use))
    indices, added = _drawn_times(panel, use, run), dict[str, xr.DataArray]()

    def drawn(values: Any) -> Any:
        return values.isel(t=indices) if indices is not None and "t" in values.dims else values

    for name, (text, needed) in panel.derived.items():
        found = {n: each for n in needed if (each := _argument(run, use, n)) is not None}
        timeless = time_functions.parse(text, tuple(needed)).calls and times(run) is None
        if len(found) < len(needed) or timeless:
            continue
        (added[name], error), not_passed = _formula(text, found, run, drawn)
        if _states_errors(run, needed):
            added[summarised(name, "error")] = xr.DataArray(error)
        if not_passed.any() and panel.draws_last_time:
            added[summarised(name, "not_passed")] = not_passed
        elif not_passed.any():
            cause = "has no value, since its level is not passed in the whole time"
            warnings.warn(f"the formula {text} {cause}", stacklevel=2)
    order = *_grid(run), "run", ...
    return drawn(run).assign(
        {k: v.transpose(*order, missing_dims="ignore") for k, v in added.items()}
    )


def curve_runs(panel: Panel, runs: Runs) -> Iterator[tuple[Curve, int, CurveRun, xr.Dataset]]:
    """Yield (curve, the curve's index, `CurveRun`, dataset) for each result in a panel."""
    for number, curve in enumerate(panel.curves):
        for use in curve.uses:
            yield curve, number, use, dataset(panel, use, runs)


def without_value(run: xr.Dataset, quantity: str) -> dict[str, xr.DataArray]:
    """Return, for each reason in `NO_VALUE`, which runs or points lack the quantity for it."""
    if DIVERGED not in run or quantity == DIVERGED:
        return {}
    diverged = run[DIVERGED] > 0
    diverged = diverged.isel(t=-1, drop=True) if "t" in diverged.dims else diverged
    not_passed = run.get(summarised(quantity, "not_passed"), False)
    if quantity.removesuffix("_std") == "plateau_length" and "plateau_length" in run:
        not_passed = ~_is_finite(run.plateau_length)
    not_passed = ~diverged & not_passed
    return {
        DIVERGED: diverged,
        "not_passed": not_passed.any("t") if "t" in not_passed.dims else not_passed,
    }
