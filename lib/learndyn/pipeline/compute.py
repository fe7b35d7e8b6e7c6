"""The work of a run's job."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from learndyn.execute import execute, restore
from learndyn.models.long_names import long_name
from learndyn.pipeline import records, storage
from learndyn.pipeline.hearing import heard
from learndyn.pipeline.observing import observed
from learndyn.pipeline.records import Record
from learndyn.pipeline.sketch import samples, sketch


def compute(recipe: Mapping[str, Any], threads: int) -> tuple[xr.Dataset, Record]:
    """Carry out a recipe, and return the result and its record."""
    request = restore(recipe["request"])
    with heard() as said:
        dataset, read = observed(lambda: execute(request, threads), recipe)
    for name, variable in dataset.variables.items():
        variable.attrs["long_name"] = long_name(str(name))
    record = records.complete(
        recipe,
        arrays=storage.arrays_digest(dataset),
        attributes=storage.attributes_digest(dataset),
        sketch=sketch(dataset),
        samples=samples(dataset),
        reads=read,
        warnings=said,
    )
    return dataset, records.sealed(record)
