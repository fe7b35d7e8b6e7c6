"""Runs as NetCDF files that carry their own record."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError
from learndyn.pipeline import records
from learndyn.pipeline.records import Record
from learndyn.sources import digest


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


def save(path: Path, dataset: xr.Dataset, record: Mapping[str, Any]) -> None:
    labelled = dataset.assign_attrs({records.FIELD: records.encode(record)})
    records.write_whole(path, bytes(labelled.to_netcdf(engine="scipy")))


def open_run(path: Path) -> xr.Dataset:
    return xr.load_dataset(io.BytesIO(path.read_bytes()), engine="scipy", decode_times=False)


def damage(dataset: xr.Dataset, record: Mapping[str, Any]) -> str | None:
    """Say how a run fails to match its record, if it does."""
    if records.key_of(records.recipe_of(record)) != record["key"]:
        return "its record no longer matches its key"
    if arrays_digest(dataset) != record["arrays"]:
        return "its arrays no longer match their digest"
    return None


def load(path: Path) -> tuple[xr.Dataset, Record]:
    """Return a cached run and its record, provided that they match each other and the name."""
    try:
        dataset = open_run(path)
        record = json.loads(dataset.attrs[records.FIELD])
        flaw = damage(dataset, record) if record["key"] == path.stem else "it holds another run"
    except Exception:  # SciPy has many ways to fail on a broken file
        flaw = "it is cut off or unreadable"
    if flaw:
        raise InputError(f"{path} is damaged: {flaw}. Delete it and build again")
    return dataset, record
