"""The work of a run's job."""

import warnings
from collections.abc import Mapping
from typing import Any

import xarray as xr

from learndyn.execute import execute, restore
from learndyn.pipeline import records, storage
from learndyn.pipeline.records import Record
from learndyn.pipeline.sketch import sketch


def compute(recipe: Mapping[str, Any], threads: int) -> tuple[xr.Dataset, Record]:
    """Carry out a recipe. The solver's warnings go into the record, so caching cannot hide them."""
    request = restore(recipe["request"])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        dataset = execute(request, threads)
    said = sorted({str(each.message) for each in caught if each.category is UserWarning})
    return dataset, records.complete(
        recipe, arrays=storage.arrays_digest(dataset), sketch=sketch(dataset), warnings=said
    )
