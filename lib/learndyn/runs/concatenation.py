"""Joining a simulation's runs from separate jobs, and warning of divergence or missing values."""

import warnings
from typing import Any

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError
from learndyn.notices import DIVERGED, EARLIEST
from learndyn.runs.request import Request


def concatenated(request: Request, blocks: list[xr.Dataset]) -> xr.Dataset:
    """Join datasets along ``run``. The result and warnings are the same for any split into jobs."""
    for block in blocks[1:] if request.method == "experiment" else ():
        if set(block) != set(blocks[0]):
            names = (", ".join(map(str, each)) for each in (blocks[0], block))
            cause = "{} returned {} in run 0, but {} later"
            raise InputError(cause.format(_source(request), *names))
    result = along_runs(blocks)
    result.attrs.pop(EARLIEST, None)
    if found := [block.attrs[EARLIEST] for block in blocks if EARLIEST in block.attrs]:
        warnings.warn(min(found)[-1], stacklevel=2)
    _warn_of_missing_values(request, result)
    return result


def along_runs(blocks: list[xr.Dataset]) -> xr.Dataset:
    """Join datasets along ``run``. Runs that stopped by diverging get NaN in the variables."""
    first = max(blocks, key=lambda block: len(block.keys() - {DIVERGED}))
    names = {name: first.variables[name] for name in first if name != DIVERGED}
    if any(DIVERGED in block for block in blocks):
        names.setdefault(DIVERGED, next(b.variables[DIVERGED] for b in blocks if DIVERGED in b))

    def concatenate(name: Any, like: xr.Variable) -> xr.Variable:
        if "run" not in like.dims or len(blocks) == 1:
            return like
        missing = 0.0 if name == DIVERGED else np.nan
        values = [
            block.variables[name].values
            if name in block
            else np.full([*(dict(like.sizes) | {"run": block.sizes["run"]}).values()], missing)
            for block in blocks
        ]
        return xr.Variable(like.dims, np.concatenate(values, like.dims.index("run")))

    coordinates = {name: first.coords.variables[name] for name in sorted(first.coords, key=str)}
    coordinates["run"] = xr.Variable("run", np.arange(sum(b.sizes["run"] for b in blocks)))
    variables = {name: concatenate(name, like) for name, like in names.items()}
    return xr.Dataset(variables, coordinates, first.attrs)


def _source(request: Request) -> str:
    return "{file}: {function}()".format(**dict(request.model))


def _warn_of_missing_values(request: Request, result: xr.Dataset) -> None:
    options = vars(request.options)
    if request.method == "experiment":
        for name, values in () if request.may_diverge else result.items():  # else they are drawn
            if count := np.count_nonzero(~np.isfinite(values.values).all(axis=1)):
                cause = f"{name} is not finite at some times in {count} of {request.size} runs"
                warnings.warn(f"{_source(request)}: {cause}, so it has no mean there", stacklevel=3)
    elif missing := np.isnan(result.get("plateau_length", 0)).sum().item():
        warnings.warn(
            f"in {missing} of {request.size} runs at N = {options['N']}, E_g has not fallen "
            f"through {options['level']:g} by t = {options['t'][-1]:g}: they have no "
            "plateau_length",
            stacklevel=3,
        )
