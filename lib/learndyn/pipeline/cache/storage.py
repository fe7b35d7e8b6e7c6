"""Storing the result of a theory, simulation or analysis as NetCDF, with its record inside."""

import io
import json
import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError
from learndyn.files import check_free_space
from learndyn.pipeline.cache import records
from learndyn.pipeline.cache.records import RunRecord
from learndyn.sources import digest


class NetcdfLibraryError(OSError):
    """The installed libraries cannot open any stored result, even an undamaged one."""


def arrays_digest(dataset: xr.Dataset) -> str:
    """Digest every variable's name, dimensions and values, however they are stored."""
    parts = []
    for name, variable in sorted(dataset.variables.items(), key=lambda item: str(item[0])):
        if variable.dtype.kind in "OSU":
            data = json.dumps(variable.values.tolist()).encode()
        else:
            numbers = variable.values.astype("<f8")
            data = np.where(np.isnan(numbers), np.nan, numbers).tobytes()  # one kind of NaN
        parts.append([name, variable.dims, variable.shape, digest(data)])
    return digest(json.dumps(parts).encode())


def attributes_digest(dataset: xr.Dataset) -> str:
    """Digest the attributes of a dataset and of its variables, except the record."""
    top_level = {name: value for name, value in dataset.attrs.items() if name != records.FIELD}
    owners = {"": top_level} | {str(name): v.attrs for name, v in dataset.variables.items()}
    plain = {
        owner: {name: np.asarray(value).tolist() for name, value in attributes.items()}
        for owner, attributes in owners.items()
    }
    return digest(json.dumps(plain, sort_keys=True).encode())


def to_bytes(dataset: xr.Dataset, record: Mapping[str, Any]) -> bytes:
    """Return the bytes of a NetCDF-4 file with this dataset and record."""
    with_record = dataset.assign_attrs({records.FIELD: records.encode(record)})
    numeric = [name for name, v in dataset.variables.items() if v.dtype.kind not in "OSU"]
    compression = {"zlib": True, "complevel": 1, "shuffle": True}
    # HDF5 locks its file, which cluster disks often refuse, and it pads a file made in memory.
    with tempfile.TemporaryDirectory(prefix="learndyn-") as folder:
        path = Path(folder, "run.nc")
        try:
            with_record.to_netcdf(
                path, engine="netcdf4", encoding=dict.fromkeys(numeric, compression)
            )
        except (RuntimeError, OSError):  # HDF5 does not say that the disk is full
            check_free_space(path.parent.parent)
            raise
        return path.read_bytes()


def _decode(data: bytes) -> xr.Dataset:
    """Read a result. Record format 1 used NetCDF 3, which netCDF4 cannot read from memory."""
    if data.startswith(b"CDF"):
        return xr.load_dataset(io.BytesIO(data), engine="scipy", decode_times=False)
    return xr.load_dataset(data, engine="netcdf4", decode_times=False)


def from_bytes(data: bytes) -> xr.Dataset:
    """Read a result. If that fails even for a sound test file, raise `NetcdfLibraryError`."""
    try:
        return _decode(data)
    except Exception:  # the libraries have many ways to fail
        undamaged = to_bytes(xr.Dataset({"x": ("t", [0.0])}), {})
        try:
            _decode(undamaged)
        except Exception as error:
            libraries = " and ".join(f"{name} {version(name)}" for name in ("xarray", "netCDF4"))
            cause = f"{libraries} cannot open any run ({_one_line(error)})"
            raise NetcdfLibraryError(f"{cause}. Install versions that learndyn requires") from None
        raise


def _one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())


def damage(dataset: xr.Dataset, record: RunRecord) -> str | None:
    """Return a message on how a dataset fails to match its record, or None if it matches."""
    if records.key_of(records.recipe_of(record)) != record["key"]:
        return "its record no longer matches its key"
    if arrays_digest(dataset) != record["arrays"]:
        return "its arrays no longer match their digest"
    if record["format"] == 1:  # no digest of the attributes, but some follow from the request
        requested = record["request"]["options"] | {"method": record["request"]["method"]}
        names = ("method", "N", "inputs")[: 3 if record["request"]["kind"] == "simulation" else 1]
        intact = all(np.array_equal(dataset.attrs.get(name, ""), requested[name]) for name in names)
    elif records.with_checksum(record) != record:
        return "its record no longer matches its checksum"
    else:
        intact = attributes_digest(dataset) == record.get("attributes")
    return None if intact else "its attributes are no longer those that were recorded"


def load(path: Path) -> tuple[xr.Dataset, RunRecord]:
    """Return a cached result and its record. Raise `InputError` if it is damaged or misnamed."""
    try:
        dataset = from_bytes(path.read_bytes())
        record = json.loads(dataset.attrs[records.FIELD])
        problem = damage(dataset, record) if record["key"] == path.stem else "it holds another run"
    except NetcdfLibraryError:
        raise
    except Exception as error:  # the libraries have many ways to fail on a broken file
        problem = f"it is cut off or unreadable ({_one_line(error)})"
    if problem:
        raise InputError(f"{path} is damaged: {problem}. The next build makes it again")
    return dataset, record
