"""Runs as NetCDF files that carry their own record."""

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


def load(path: Path) -> tuple[xr.Dataset, Record]:
    """Return a cached run and its record, provided that they match each other and the name."""
    try:
        dataset = xr.load_dataset(path, engine="scipy", mmap=False)
        record = json.loads(dataset.attrs[records.FIELD])
        intact = record["key"] == path.stem and record["arrays"] == arrays_digest(dataset)
    except (OSError, ValueError, TypeError, LookupError):
        intact = False
    if not intact:
        raise InputError(f"{path} is damaged. Delete it and build again, which recomputes it")
    return dataset, record
