"""Columns from the binary files of NumPy and NetCDF."""

import io
import math
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from learndyn.exceptions import InputError
from learndyn.models.datafile.spec import CheckLimit, Wanted


def read_arrays(file: str, data: bytes, wanted: Wanted, check: CheckLimit) -> pd.DataFrame:
    """Return the wanted columns, with the rows numbered from 1."""
    reader = _from_netcdf if file.lower().endswith(".nc") else _from_numpy
    try:
        columns = reader(file, data, wanted, check)
    except InputError:
        raise
    except Exception as error:  # the libraries have many ways to fail on a broken file
        reason = str(error).partition(". ")[0] or type(error).__name__
        raise InputError(f"{file} cannot be read as arrays of numbers: {reason}") from None
    for name, values in columns.items():
        if values.dtype.kind not in "biuf":
            raise InputError(f"{file}: {name!r} holds {values.dtype}, and not real numbers")
    if len({values.size for values in columns.values()}) > 1:
        sizes = ", ".join(f"{name!r} has {values.size}" for name, values in columns.items())
        raise InputError(f"{file}: the columns differ in length: {sizes}")
    table = pd.DataFrame({name: values.astype(float).ravel() for name, values in columns.items()})
    return table.set_axis(table.index + 1)


def _select(file: str, arrays: Mapping[Any, Any], wanted: Wanted, check: CheckLimit) -> Any:
    """Return the wanted arrays by name. Raise InputError unless each is one short enough column."""
    names = list(arrays)
    selected = {column: arrays[names[i]] for column, i in wanted.locate(names, file).items()}
    for column, array in selected.items():
        if sum(size > 1 for size in array.shape) > 1:
            raise InputError(f"{file}: {column!r} has the shape {array.shape}, not one column")
        check("data_rows", math.prod(array.shape))
    return selected


def _from_numpy(file: str, data: bytes, wanted: Wanted, check: CheckLimit) -> dict[str, Any]:
    loaded = np.load(io.BytesIO(data), allow_pickle=False)
    if not isinstance(loaded, np.ndarray):
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        check("data_mb", sum(member.file_size for member in members) / 1e6)
        if len(loaded) != 1 or set(wanted.names) & set(loaded):
            return _select(file, loaded, wanted, check)
        loaded = loaded[loaded.files[0]]
    if loaded.dtype.names:
        return _select(file, {name: loaded[name] for name in loaded.dtype.names}, wanted, check)
    if loaded.ndim not in (1, 2):
        raise InputError(f"{file} has the shape {loaded.shape}, not rows and columns")
    check("data_rows", len(loaded))
    table = loaded[:, None] if loaded.ndim == 1 else loaded
    indices = wanted.locate([""] * table.shape[1], file)
    return {column: table[:, i] for column, i in indices.items()}


def _from_netcdf(file: str, data: bytes, wanted: Wanted, check: CheckLimit) -> dict[str, Any]:
    import xarray as xr

    if len(wanted.names) < len(wanted.required):
        raise InputError(f"{file}: the variables of a NetCDF file have no order. Give their names")
    # netCDF4 cannot read the classic format from memory.
    engine, source = ("scipy", io.BytesIO(data)) if data.startswith(b"CDF") else ("netcdf4", data)
    with xr.open_dataset(
        source,
        engine=engine,
        decode_times=False,
        decode_timedelta=False,
        create_default_indexes=False,  # which would load every coordinate, whatever its size
    ) as dataset:
        selected = _select(file, dataset.variables, wanted, check)
        dimensions = {
            d for variable in selected.values() for d, size in variable.sizes.items() if size > 1
        }
        if len(dimensions) > 1:
            listed = ", ".join(sorted(dimensions))
            raise InputError(f"{file}: the variables lie along different dimensions: {listed}")
        return {column: variable.values for column, variable in selected.items()}
