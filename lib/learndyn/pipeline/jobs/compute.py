"""Computing a run, whole or in blocks, and its record."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import xarray as xr

from learndyn.exceptions import InputError
from learndyn.pipeline.cache import ragged, records, storage
from learndyn.pipeline.cache.hearing import heard
from learndyn.pipeline.cache.long_names import long_name
from learndyn.pipeline.cache.observing import observed
from learndyn.pipeline.cache.records import RunRecipe, RunRecord
from learndyn.pipeline.cache.sketch import samples, sketch
from learndyn.runs import execute
from learndyn.runs.request import Request
from learndyn.runs.searches import SEARCH, Schedules, SearchOptions, question


def _schedules(request: Request, searches: Iterable[RunRecord]) -> Schedules:
    found = {}
    for search in searches:
        model, options = search["request"]["model"], search["request"]["options"]
        asked = question(request.model.parse(model), SearchOptions.parse(options))
        found[asked] = search["numbers"]["eta"]["values"]
    return found


class Block(NamedTuple):
    """The datasets of some runs or points, with what was read and warned of in computing them."""

    parts: list[xr.Dataset]
    reads: dict[str, str]
    warnings: list[str]

    def size(self, request: Request) -> int:
        """Return how many of a request's points or runs it holds."""
        return len(self.parts) if request.over else self.parts[0].sizes["run"]

    def to_bytes(self) -> bytes:
        return storage.to_bytes(ragged.packed(self.parts), self._asdict() | {"parts": []})

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        stored = storage.from_bytes(data)
        notes = json.loads(stored.attrs[records.FIELD])
        return cls(ragged.unpacked(stored), notes["reads"], notes["warnings"])


def observed_block(work: Callable[[], list[xr.Dataset]], recipe: RunRecipe) -> Block:
    with heard() as said:
        datasets, read = observed(work, recipe)
    return Block(datasets, read, said)


def compute_block(
    request: Request, recipe: RunRecipe, threads: int, searches: Sequence[RunRecord] = ()
) -> Block:
    """Compute the block that a recipe names, or else all of the request."""
    schedules = _schedules(request, searches)
    block = range(*recipe["block"]) if "block" in recipe else None
    return observed_block(lambda: execute.parts(request, threads, schedules, block), recipe)


def compute(
    request: Request, recipe: RunRecipe, threads: int, searches: Sequence[RunRecord] = ()
) -> tuple[xr.Dataset, RunRecord]:
    """Carry out a request, given the searches that it reads. Return the result and its record."""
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
    """Return a request's result and its record, from all its blocks."""
    with heard() as said:
        dataset = execute.joined(request, [part for block in blocks for part in block.parts])
    said += [warning for block in blocks for warning in block.warnings]
    for name, variable in dataset.variables.items():
        variable.attrs["long_name"] = long_name(str(name))
    record: RunRecord = {
        **recipe,
        **records.identity(recipe),  # type: ignore[typeddict-item]
        "arrays": storage.arrays_digest(dataset),
        "attributes": storage.attributes_digest(dataset),
        "sketch": sketch(dataset),
        "samples": samples(dataset),
        "reads": merged_reads(block.reads for block in blocks),
        "warnings": sorted(set(said).union(*(search["warnings"] for search in searches))),
        "seal": "",
    }
    if searches:
        record["runs"] = {search["key"]: search for search in searches}
    if request.method == SEARCH and not request.over:
        rates, error = dataset.eta.values.tolist(), dataset.E_g.item()
        record["numbers"] = {"eta": {"values": rates}, "E_g": {"value": error}}
    return dataset, records.sealed(record)
