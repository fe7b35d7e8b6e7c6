"""Executing a `Request`. Only the module of its solver, simulator or analysis is imported."""

import importlib
import warnings
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from learndyn import usercode
from learndyn.exceptions import SolverError
from learndyn.models.network import Model
from learndyn.models.options import RunOptions
from learndyn.models.schedules.best_at import LISTS, entry_count, searched
from learndyn.notices import DIVERGED
from learndyn.runs.concatenation import concatenated
from learndyn.runs.divergence import recorded
from learndyn.runs.request import Request
from learndyn.runs.rounding import roundings
from learndyn.runs.searches import Schedules, with_found_schedule

COUNTED_FROM_ONE = ("student", "other", "teacher", "task", "cluster", "scalar")
"""Dimensions whose coordinates are the numbers by which a figure file names units and tasks."""


def execute(request: Request, threads: int = 1, schedules: Schedules | None = None) -> xr.Dataset:
    """Return a `Request`'s result. On a parameter grid, the varied keys are its first dimensions.

    ``schedules`` holds the results of the searches that ``best_at`` needs.
    """
    return joined(request, parts(request, threads, schedules))


def parts(
    request: Request,
    threads: int = 1,
    schedules: Schedules | None = None,
    block: range | None = None,
) -> list[xr.Dataset]:
    """Compute a `Request`: a dataset for each point of its parameter grid, or one if it has none.

    A ``block`` selects some of the points, or some of a simulation's runs.
    """
    module, _, name = f"learndyn.{request.run}".rpartition(".")
    function = getattr(importlib.import_module(module), name)

    def run(point: Request) -> xr.Dataset:
        model = with_found_schedule(point.model, schedules or {})
        if request.kind == "analysis":
            return function(model, **vars(point.options))
        if request.kind == "simulation":
            for rounding in roundings(model, point.options.describe()):
                warnings.warn(rounding, stacklevel=5)
            result = function(model, point.options, threads)
        else:
            result = function(model, point.options)
        return result if model is point.model else _with_schedules(result, model, point.model)

    def checked(point: Request) -> xr.Dataset:
        try:
            return recorded(run, point) if request.over or request.may_diverge else run(point)
        except (ArithmeticError, np.linalg.LinAlgError) as error:
            cause = f"left the range of floating point ({error.args[-1]}). Is a value extreme?"
            failure = SolverError(f"the method '{request.method}' {cause}")
        except SolverError as error:
            failure = error
        failure.model = point.model.describe() if request.over else None
        raise failure

    usercode.clear_cache()
    if request.over:
        return list(map(checked, request.points(block)))
    if block and isinstance(request.options, RunOptions):
        request = replace(request, options=request.options.for_block(block))
    return [checked(request)]


def joined(request: Request, results: list[xr.Dataset]) -> xr.Dataset:
    """Return a `Request`'s result, given the datasets that `parts` returned, in order."""
    if request.over:
        result = _as_grid(results, request)
    else:
        result = concatenated(request, results) if request.kind == "simulation" else results[0]
    if counted := [name for name in COUNTED_FROM_ONE if name in result.dims]:
        result = result.assign_coords({name: np.arange(result.sizes[name]) + 1 for name in counted})
    result.attrs["method"] = request.method
    return result


def _with_schedules(result: xr.Dataset, model: Any, asked: Model) -> xr.Dataset:
    """Add each schedule that a search found to the result. ``asked`` is the model with best_at."""
    t, (dims, shape) = result.t.values, (result.E_g.dims, result.E_g.shape)
    for key in [key for key in searched(asked) if key not in result.data_vars]:
        extra = (
            {"task" if key == "task" else "cluster": entry_count(model, key)}
            if key in LISTS
            else {}
        )
        values = np.empty((len(t), *extra.values()))
        for since, stage in model.stages:
            later = t[t >= since]
            own = stage.probabilities if key in LISTS else getattr(stage.timeline, key).at
            values[t >= since] = own(later)
        values = np.broadcast_to(values, (*shape, *extra.values())).copy()
        result = result.assign({LISTS.get(key, key): ((*dims, *extra), values)})
    return result


def _stacked(variables: list[xr.Variable | None]) -> tuple[tuple[Hashable, ...], NDArray[Any]]:
    """Stack one variable over the points of a grid, and return its dimensions and values.

    Pad with NaN where a point lacks the variable or has fewer units. Broadcast over any dimension
    that the variable lacks at a point.
    """
    widest = max((each for each in variables if each is not None), key=lambda each: each.ndim)
    if all(each is not None and each.shape == widest.shape for each in variables):
        return widest.dims, np.array([each.values for each in variables if each is not None])
    sizes = {
        name: max(each.sizes.get(name, 1) for each in variables if each is not None)
        for name in widest.dims
    }
    result = np.full((len(variables), *sizes.values()), np.nan)
    for i, each in enumerate(variables):
        if each is not None:
            own = tuple(slice(each.sizes.get(name)) for name in sizes)
            result[i, *own] = each.values.reshape([each.sizes.get(name, 1) for name in sizes])
    return widest.dims, result


def _as_grid(results: list[xr.Dataset], request: Request) -> xr.Dataset:
    axes = {key: list(values) for key, values in request.over}
    shape = tuple(map(len, axes.values()))
    stacked, coords = {}, dict[Hashable, xr.Variable]()
    for name in dict.fromkeys(name for each in results for name in each.data_vars):
        dims, values = _stacked([each.variables.get(name) for each in results])
        stacked[name] = (*axes, *dims), values.reshape(shape + values.shape[1:])
    for name, coordinate in (item for each in results for item in each.coords.variables.items()):
        if name not in coords or coordinate.size > coords[name].size:
            coords[name] = coordinate
    result = xr.Dataset(stacked, coords={**axes, **coords})
    if DIVERGED in result:
        result[DIVERGED] = result[DIVERGED].fillna(0)
    if sizes := [
        each.attrs["N"] for each in results if request.kind == "simulation" and each.attrs
    ]:
        result.attrs["N"] = min(sizes)
    if any(each.attrs.get("inputs") == "rows" for each in results):
        result.attrs["inputs"] = "rows"
    times = [each.variables.get("t") for each in results]
    if "t" in coords and ("options.t" in request.linked or not all(map(coords["t"].equals, times))):
        time = _stacked(times)[1].reshape(*shape, -1)
        return result.drop_vars("t").assign(time=((*axes, "t"), time))
    return result
