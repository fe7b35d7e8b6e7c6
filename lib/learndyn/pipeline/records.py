"""The provenance record: its format, and the key that it determines.

A recipe is what is known before a job runs: all that determines its result. A record is the recipe,
its key, and what the job found.
"""

import json
from collections.abc import Mapping
from importlib import metadata
from typing import Any

from learndyn.sources import digest

FORMAT = 2
FIELD = "learndyn"
"""The name of the attribute or metadata entry that holds a file's record."""

FINDINGS = (
    *("key", "version", "sketch", "reads", "warnings", "seal"),
    *("arrays", "attributes", "samples"),
    *("runs", "table", "agreement"),
)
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


def sealed(record: Mapping[str, Any]) -> Record:
    """Return a record with the digest of all its other entries as its ``seal``."""
    entries = {name: value for name, value in dict(record).items() if name != "seal"}
    return entries | {"seal": digest(encode(entries).encode())}
