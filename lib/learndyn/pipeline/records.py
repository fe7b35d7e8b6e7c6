"""The provenance record: its format, and the key that it determines.

A recipe is what is known before a job runs: all that determines its result. A record is the recipe,
its key, and what the job found.
"""

import json
import os
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from learndyn.sources import digest

FORMAT = 1
FIELD = "learndyn"
"""The name of the attribute or metadata entry that holds a file's record."""

FINDINGS = ("key", "version", "arrays", "sketch", "warnings", "runs", "table", "seal")
"""The entries of a record that are not in its recipe."""

Record = dict[str, Any]


def encode(record: Mapping[str, Any]) -> str:
    """Return canonical JSON, in ASCII."""
    return json.dumps(record, sort_keys=True, separators=(",", ":"), allow_nan=False)


def key_of(recipe: Mapping[str, Any]) -> str:
    return digest(encode(recipe).encode())


def complete(recipe: Mapping[str, Any], **findings: Any) -> Record:
    """Return the record of a finished job."""
    return {**recipe, "key": key_of(recipe), "version": metadata.version("learndyn"), **findings}


def recipe_of(record: Mapping[str, Any]) -> Record:
    return {name: value for name, value in record.items() if name not in FINDINGS}


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that it is either absent or complete, whenever the process is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_if_changed(path: Path, data: bytes) -> None:
    if not path.is_file() or path.read_bytes() != data:
        write_whole(path, data)
