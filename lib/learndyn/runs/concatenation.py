"""Joining a simulation's runs from separate jobs, and warning of divergence or missing values."""

import warnings
from typing import Any

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError
from learndyn.notices import EARLIEST
from learndyn.runs.request import Request


def concatenated(request: Request, blocks: list[xr.Dataset]) -> xr.Dataset:
    """Join datasets along ``run``. The result and warnings are the same for any split into jobs."""
    first = blocks[0]
    for block in (block for block in blocks[1:] if set(block) != set(first)):
        names = (", ".join(map(str, each)) for each in (first, block))
        raise InputError("{} returned {} in run 0, but {} later".format(_source(request), *names))

    def concatenate(name: Any) -> xr.Variable:
        dims = first.variables[name].dims
        if "run" not in dims or len(blocks) == 1:
            return first.variables[name]
        values = [block.variables[name].values for block in blocks]
        return xr.Variable(dims, np.concatenate(values, dims.index("run")))

    coordinates = {name: first.coords.variables[name] for name in sorted(first.coords, key=str)}
    coordinates["run"] = xr.Variable("run", np.arange(request.size))
    result = xr.Dataset({name: concatenate(name) for name in first}, coordinates, first.attrs)
    result.attrs.pop(EARLIEST, None)
    if found := [block.attrs[EARLIEST] for block in blocks if EARLIEST in block.attrs]:
        warnings.warn(min(found)[-1], stacklevel=2)
    _warn_of_missing_values(request, result)
    return result


def _source(request: Request) -> str:
    return "{file}: {function}()".format(**dict(request.model))


def _warn_of_missing_values(request: Request, result: xr.Dataset) -> None:
    options = dict(request.options)
    if request.method == "experiment":
        for name, values in result.items():
            if count := np.count_nonzero(~np.isfinite(values.values).all(axis=1)):
                cause = f"{name} is not finite at some times in {count} of {request.size} runs"
                warnings.warn(f"{_source(request)}: {cause}, so it has no mean there", stacklevel=3)
    elif options.get("level") and (missing := np.isnan(result.plateau_length.values).sum()):
        warnings.warn(
            f"in {missing} of {request.size} runs at N = {options['N']}, E_g has not fallen "
            f"through {options['level']:g} by t = {options['t'][-1]:g}: they have no "
            "plateau_length",
            stacklevel=3,
        )
