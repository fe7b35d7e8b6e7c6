"""The format of provenance records, and the cache key that a recipe determines.

A recipe is known before a job runs, and determines its result. A record is the recipe, its cache
key, and what the job found. A `NotRequired` entry is optional, or was added after format 1.
"""

import json
from collections.abc import Iterator, Mapping
from importlib import metadata
from typing import Annotated, Any, Literal, NotRequired, TypeVar, cast

from pydantic import Field
from typing_extensions import TypedDict

from learndyn.models.functions.function import in_files
from learndyn.runs.request import Described, Kind
from learndyn.sources import digest

FORMAT = 3
FIELD = "learndyn"
"""The name of the attribute or metadata entry that holds a file's record."""

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{20}$")]
AnyRecord = TypeVar("AnyRecord", bound=Mapping[str, object])


class Fingerprint(TypedDict):
    shape: list[int]
    sums: list[float]


class Sample(TypedDict):
    values: list[float | None]
    errors: list[float | None]


class Unchecked(TypedDict):
    verdict: Literal["not checked"]
    reason: str


class Compared(TypedDict):
    """The verdict on a figure's simulation against its theory, with the point that decided it.

    The gap is their difference at a simulated point (a marker). An ``agree`` without a ``bound``
    comes from format 2, and means only that no gap was significant.
    """

    verdict: Literal["agree", "inconclusive", "disagree", "not Gaussian"]
    markers: int
    panel: str
    curve: str
    quantity: str
    x: float
    simulation: float | None
    theory: float
    standard_errors: float
    cause: NotRequired[str]
    bound: NotRequired[float | None]
    """Every gap is shown to be within this fraction of the value; None if there is no bound."""
    margin: NotRequired[float]
    """The largest bound that counts as agreement."""
    near_zero: NotRequired[int]
    """How many markers are so near 0 that their gap is divided by 0.1 of the curve's maximum."""
    runs: NotRequired[int]
    runs_needed: NotRequired[int]
    reason: NotRequired[str]
    """Why more runs would not turn ``inconclusive`` into another verdict."""


class Software(TypedDict):
    """The entries that every recipe has."""

    format: int
    code: dict[str, Digest]
    libraries: dict[str, str]
    inputs: NotRequired[dict[str, str]]


class RunRecipe(Software):
    type: Literal["run"]
    request: Described
    entry: NotRequired[str]
    kinds: NotRequired[dict[Digest, Kind]]
    """The optimal-schedule searches that this result uses, as {cache key: "analysis"}."""
    block: NotRequired[list[int]]
    """[start, stop] of the runs or grid points, if the job computes only some. Not in a record."""


class FigureRecipe(Software):
    type: Literal["figure"]
    name: str
    layout: dict[str, Any]
    style: dict[str, str]
    override: dict[str, Any]
    kinds: dict[Digest, Kind]


class LedgerRecipe(Software):
    """The recipe for checking claims or a figure's agreement, or for listing all verdicts."""

    type: Literal["claims", "agreement", "ledger"]
    name: str
    panels: list[dict[str, Any]]
    kinds: dict[Digest, Kind]
    parts: list[Digest]


class RecordHeader(TypedDict):
    key: Digest
    version: str
    reads: NotRequired[dict[str, str]]


class RunRecord(RunRecipe, RecordHeader):
    arrays: Digest
    sketch: dict[str, Fingerprint]
    warnings: list[str]
    attributes: NotRequired[Digest]
    samples: NotRequired[dict[str, Sample]]
    seal: NotRequired[Digest]
    runs: NotRequired[dict[Digest, "RunRecord"]]
    numbers: NotRequired[dict[str, dict[str, Any]]]
    """For an optimal-schedule search: the learning rates it found, and the E_g they reach."""


class FigureRecord(FigureRecipe, RecordHeader):
    runs: dict[Digest, RunRecord]
    table: Digest
    seal: Digest
    sketch: NotRequired[dict[str, Fingerprint]]
    warnings: NotRequired[list[str]]
    agreement: NotRequired[Unchecked | Compared]
    numbers: NotRequired[dict[str, dict[str, Any]]]


Recipe = RunRecipe | FigureRecipe | LedgerRecipe
Record = RunRecord | FigureRecord
RECORD_ONLY_ENTRIES = {*RunRecord.__annotations__, *FigureRecord.__annotations__} - {
    *RunRecipe.__annotations__,
    *FigureRecipe.__annotations__,
}


def encode(record: Mapping[str, Any]) -> str:
    """Return canonical JSON, in ASCII."""
    return json.dumps(record, sort_keys=True, separators=(",", ":"), allow_nan=False)


def key_of(recipe: Mapping[str, Any]) -> str:
    return digest(encode(recipe).encode())


def header(recipe: Recipe) -> RecordHeader:
    """Return the cache key and learndyn's version, which every record adds to its recipe."""
    return {"key": key_of(recipe), "version": metadata.version("learndyn")}


def recipe_of(record: AnyRecord) -> AnyRecord:
    return cast(AnyRecord, {k: v for k, v in record.items() if k not in RECORD_ONLY_ENTRIES})


def with_checksum(record: AnyRecord) -> AnyRecord:
    """Return a record whose entry ``seal`` is the checksum of all its other entries."""
    entries = {name: value for name, value in dict(record).items() if name != "seal"}
    return cast(AnyRecord, entries | {"seal": digest(encode(entries).encode())})


def runs_in(record: Record) -> Iterator[RunRecord]:
    """Yield the record of each result that this one was made from, dependencies first."""
    for run in record.get("runs", {}).values():
        yield from runs_in(run)
        yield run


def user_functions_of(recipe: RunRecipe | FigureRecipe) -> list[dict[str, Any]]:
    """Return the functions in the user's files that a computation or a plot calls."""
    return in_files(recipe["request"] if recipe["type"] == "run" else recipe["layout"]["panels"])
