"""Carrying out a request. Only the one method that it names is imported."""

import importlib
import warnings
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from learndyn import usercode
from learndyn.exceptions import SolverError
from learndyn.requests.request import Request
from learndyn.requests.rounding import roundings


def execute(request: Request, threads: int = 1) -> xr.Dataset:
    """Run a request. The dotted keys of ``over`` become the first dimensions of the result."""
    module, _, name = f"learndyn.{request.run}".rpartition(".")
    function = getattr(importlib.import_module(module), name)

    def run(point: Request) -> xr.Dataset:
        if request.kind == "analysis":
            return function(point.model, **dict(point.options))
        return function(point.model, point.options)

    usercode.forget()
    try:
        if request.kind == "simulation":
            for rounding in roundings(request.model, request.options.describe()):
                warnings.warn(rounding, stacklevel=3)
            result = function(request.model, request.options, threads)
        elif request.over:
            result = _stack(list(map(run, request.points())), request)
        else:
            result = run(request)
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        cause = f"left the range of floating point ({error.args[-1]}). Is a value extreme?"
        raise SolverError(f"the method '{request.method}' {cause}") from None
    result.attrs["method"] = request.method
    return result


def _padded(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """Stack arrays. Where their sizes differ, as along a number of units, NaN fills the gaps."""
    shapes = {each.shape for each in arrays}
    if len(shapes) == 1:
        return np.array(arrays)
    result = np.full((len(arrays), *np.max(list(shapes), axis=0)), np.nan)
    for place, each in zip(result, arrays, strict=True):
        place[tuple(map(slice, each.shape))] = each
    return result


def _stack(results: list[xr.Dataset], request: Request) -> xr.Dataset:
    axes = {key: list(values) for key, values in request.over}
    shape = tuple(map(len, axes.values()))
    stacked = {}
    for name, first in results[0].data_vars.items():
        values = _padded([each.variables[name].values for each in results])
        stacked[name] = (*axes, *first.dims), values.reshape(shape + values.shape[1:])
    result = xr.Dataset(stacked, coords={**axes, **results[0].coords})
    if "options.t" in request.linked and "t" in result.coords:
        times = np.reshape([each.t.values for each in results], (*shape, -1))
        return result.drop_vars("t").assign(time=((*axes, "t"), times))
    return result
