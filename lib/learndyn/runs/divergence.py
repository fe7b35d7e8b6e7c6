"""Recording a divergence in the result, for scans and maps, where it must stop nothing."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import xarray as xr

from learndyn.exceptions import DivergenceError
from learndyn.models.options import RunOptions
from learndyn.notices import DIVERGED, EARLIEST, SEEMS_TO_DIVERGE
from learndyn.runs.concatenation import along_runs
from learndyn.runs.request import Request

Compute = Callable[[Request], xr.Dataset]


def recorded(compute: Compute, point: Request) -> xr.Dataset:
    """Return one point's result. If it diverges, that has ``diverged`` = 1, for each such run.

    A student that only grew enough for a warning keeps its values. One that stopped has none.
    """
    result, options = _attempt(compute, point), point.options
    if DIVERGED not in result or not isinstance(options, RunOptions):
        return result
    if point.method == "experiment":  # the user's own quantity
        return result
    if point.size > 1:  # find out which runs it was
        single = (options.for_block(range(n, n + 1)) for n in options.run_numbers)
        return along_runs([recorded(compute, replace(point, options=each)) for each in single])
    result.attrs.setdefault("N", vars(options)["N"])
    return result.assign({DIVERGED: ("run", [1.0])}).assign_coords(run=[0])


def _attempt(compute: Compute, point: Request) -> xr.Dataset:
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            result = compute(point)
        except DivergenceError:
            times = {} if point.kind == "analysis" else {"t": list(vars(point.options)["t"])}
            return xr.Dataset({DIVERGED: 1.0}, times)
    others = [each for each in caught if SEEMS_TO_DIVERGE not in str(each.message)]
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    if result.attrs.pop(EARLIEST, None) or len(others) < len(caught):
        return result.assign({DIVERGED: 1.0})
    return result
