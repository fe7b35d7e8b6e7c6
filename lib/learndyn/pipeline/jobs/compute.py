"""Computing a result and its record, in one job or in several blocks of runs or grid points."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError
from learndyn.models.schedules.search import SearchOptions
from learndyn.pipeline.cache import records, storage
from learndyn.pipeline.cache.fingerprints import fingerprints, samples
from learndyn.pipeline.cache.records import RunRecipe, RunRecord
from learndyn.pipeline.jobs.captured_warnings import captured_warnings
from learndyn.pipeline.jobs.long_names import long_name
from learndyn.pipeline.tracking.dependencies import track
from learndyn.runs import execute
from learndyn.runs.request import Request
from learndyn.runs.searches import SEARCH, Schedules, found_in, found_in_record, search_key


def _schedules(request: Request, searches: Iterable[RunRecord]) -> Schedules:
    schedules = {}
    for search in searches:
        model, options = search["request"]["model"], search["request"]["options"]
        asked = search_key(request.model.parse(model), SearchOptions.parse(options))
        schedules[asked] = found_in_record(search)
    return schedules


def _pack(datasets: Sequence[xr.Dataset]) -> xr.Dataset:
    """Pack datasets of any shapes into one: flattened values, with the shapes in an attribute."""
    values, layouts = defaultdict(list), []
    for dataset in datasets:
        variables = []
        for name, variable in dataset.variables.items():
            values[str(name)].append(variable.values.ravel())
            variables.append([name, variable.dims, variable.shape, name in dataset.coords])
        layouts.append([variables, dataset.attrs])
    flat = {f"all_{name}": (f"index_{name}", np.concatenate(v)) for name, v in values.items()}
    layout = json.dumps(layouts, default=lambda array: array.tolist())
    return xr.Dataset(flat, attrs={"layout": layout})


def _unpack(stored: xr.Dataset) -> list[xr.Dataset]:
    datasets, used = [], Counter[str]()
    for variables, attributes in json.loads(stored.attrs["layout"]):
        data: dict[str, Any] = {}
        coordinates: dict[str, Any] = {}
        for name, dims, shape, is_coordinate in variables:
            start = used[name]
            used[name] += math.prod(shape)
            values = stored.variables[f"all_{name}"].values[start : used[name]].reshape(shape)
            (coordinates if is_coordinate else data)[name] = dims, values
        datasets.append(xr.Dataset(data, coordinates, attributes))
    return datasets


class Block(NamedTuple):
    """The datasets of some runs or grid points, with what their job read and its warnings."""

    parts: list[xr.Dataset]
    reads: dict[str, str]
    warnings: list[str]

    def size(self, request: Request) -> int:
        """Return the number of grid points in this block, or of runs if there is no grid."""
        return len(self.parts) if request.over else self.parts[0].sizes["run"]

    def to_bytes(self) -> bytes:
        return storage.to_bytes(_pack(self.parts), self._asdict() | {"parts": []})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stored = storage.from_bytes(data)
        notes = json.loads(stored.attrs[records.FIELD])
        return cls(_unpack(stored), notes["reads"], notes["warnings"])


def track_block(work: Callable[[], list[xr.Dataset]], recipe: RunRecipe) -> Block:
    with captured_warnings() as messages:
        datasets, read = track(work, recipe)
    return Block(datasets, read, messages)


def compute_block(
    request: Request, recipe: RunRecipe, threads: int, searches: Sequence[RunRecord] = ()
) -> Block:
    """Compute the runs or grid points in the recipe's ``block``, or all of them if it has none."""
    schedules = _schedules(request, searches)
    block = range(*recipe["block"]) if "block" in recipe else None
    return track_block(lambda: execute.parts(request, threads, schedules, block), recipe)


def compute(
    request: Request, recipe: RunRecipe, threads: int, searches: Sequence[RunRecord] = ()
) -> tuple[xr.Dataset, RunRecord]:
    """Return a result's dataset and record. ``searches`` hold the optimal schedules it uses."""
    return join(request, recipe, [compute_block(request, recipe, threads, searches)], searches)


def merged_reads(all_reads: Iterable[Mapping[str, str]]) -> dict[str, str]:
    merged: dict[str, str] = {}
    for name, state in (item for reads in all_reads for item in reads.items()):
        if merged.setdefault(name, state) != state:
            raise InputError(f"the {name} changed during the build. Build again")
    return dict(sorted(merged.items()))


def join(
    request: Request, recipe: RunRecipe, blocks: Sequence[Block], searches: Sequence[RunRecord] = ()
) -> tuple[xr.Dataset, RunRecord]:
    """Concatenate the blocks of a split computation, and return the dataset and its record."""
    with captured_warnings() as messages:
        dataset = execute.joined(request, [part for block in blocks for part in block.parts])
    messages += [warning for block in blocks for warning in block.warnings]
    for name, variable in dataset.variables.items():
        variable.attrs["long_name"] = long_name(str(name))
    record: RunRecord = {
        **recipe,
        **records.header(recipe),  # type: ignore[typeddict-item]
        "arrays": storage.arrays_digest(dataset),
        "attributes": storage.attributes_digest(dataset),
        "sketch": fingerprints(dataset),
        "samples": samples(dataset),
        "reads": merged_reads(block.reads for block in blocks),
        "warnings": sorted(set(messages).union(*(search["warnings"] for search in searches))),
        "seal": "",
    }
    if searches:
        record["runs"] = {search["key"]: search for search in searches}
    if request.method == SEARCH and not request.over:
        record["numbers"] = {key: {"values": each} for key, each in found_in(dataset).items()}
        for name in filter(dataset.__contains__, ("E_g", "objective")):
            record["numbers"][name] = {"value": dataset[name].item()}
    return dataset, records.with_checksum(record)
