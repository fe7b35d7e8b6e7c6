"""The work of a run's job."""

import xarray as xr

from learndyn.cache import records, storage
from learndyn.cache.hearing import heard
from learndyn.cache.observing import observed
from learndyn.cache.records import RunRecipe, RunRecord
from learndyn.cache.sketch import samples, sketch
from learndyn.execute import execute
from learndyn.requests.request import Request
from learndyn.text.long_names import long_name


def compute(request: Request, recipe: RunRecipe, threads: int) -> tuple[xr.Dataset, RunRecord]:
    """Carry out a request, and return the result and its record."""
    with heard() as said:
        dataset, read = observed(lambda: execute(request, threads), recipe)
    for name, variable in dataset.variables.items():
        variable.attrs["long_name"] = long_name(str(name))
    record: RunRecord = {
        **recipe,
        **records.identity(recipe),
        "arrays": storage.arrays_digest(dataset),
        "attributes": storage.attributes_digest(dataset),
        "sketch": sketch(dataset),
        "samples": samples(dataset),
        "reads": read,
        "warnings": said,
        "seal": "",
    }
    return dataset, records.sealed(record)
