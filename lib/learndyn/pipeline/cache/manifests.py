"""The manifest of a cached result, from which a build tells whether the result is still valid.

It holds the job's warnings, and digests of the result's files, of the results that it was made
from, and of everything else that the job read. Checking it imports no numerical library.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from learndyn import paths
from learndyn.exceptions import InputError
from learndyn.figures.spec.style import any_backend
from learndyn.files import write_together
from learndyn.pipeline.cache import records
from learndyn.pipeline.tracking import reads
from learndyn.sources import digest


class Manifest(TypedDict):
    files: dict[str, str]
    made_from: dict[str, str]
    reads: dict[str, str]
    warnings: list[str]
    block_size: NotRequired[int]
    """For a result that several jobs computed, the number of runs or grid points in each job."""
    seal: str


def store(
    manifest: Path,
    files: Mapping[Path, bytes],
    made_from: Iterable[Path] = (),
    read: Mapping[str, str] | None = None,
    warnings: Sequence[str] = (),
    block_size: int = 0,
) -> None:
    """Write a result's files and manifest. ``made_from`` lists the manifests of its inputs."""
    entries = {
        "files": {path.as_posix(): digest(data) for path, data in files.items()},
        "made_from": {path.as_posix(): require(path)["seal"] for path in made_from},
        "reads": read or {},
        "warnings": warnings,
        **({"block_size": block_size} if block_size else {}),
    }
    write_together({**files, manifest: records.encode(records.with_checksum(entries)).encode()})


def load(manifest: Path) -> Manifest | None:
    """Return a manifest, unless it is missing or damaged."""
    try:
        entries = json.loads(manifest.read_bytes())
        return entries if records.with_checksum(entries) == entries else None
    except (OSError, ValueError, TypeError, RecursionError):
        return None


def require(manifest: Path) -> Manifest:
    if (entries := load(manifest)) is None:
        raise InputError(f"{manifest} was lost or damaged during the build. Build again")
    return entries


def contents(manifest: Path) -> dict[Path, bytes]:
    """Return the bytes of a result's files. Raise `InputError` if any is missing or changed."""
    digests = {Path(name): value for name, value in require(manifest)["files"].items()}
    files = {path: path.read_bytes() if path.is_file() else b"" for path in digests}
    for path, data in files.items():
        if digest(data) != digests[path]:
            raise InputError(f"{path} was lost or damaged during the build. Build again")
    return files


def _state(name: str) -> str:
    if not name.startswith("font "):
        return reads.state(name)
    with any_backend():
        from learndyn.pipeline.tracking import fonts

    return fonts.state(name.removeprefix("font "))


def changes(read: Mapping[str, str]) -> list[str]:
    """Return a message for each file, library, font etc. that has changed since a job read it."""
    states = ((name, old, _state(name)) for name, old in read.items())
    descriptions = (
        reads.describe_change(name, old, new) for name, old, new in states if old != new
    )
    return list(dict.fromkeys(descriptions))


def changes_since(record: records.Record) -> list[str]:
    """Return a message for each changed file, font etc. that a result or its inputs read."""
    found = {change for run in record.get("runs", {}).values() for change in changes_since(run)}
    if record["type"] == "run":
        manifest = load(paths.manifest_path(record["request"]["kind"], record["key"]))
    else:
        manifest = load(paths.plot_manifest(record["name"], record["key"]))
    read = (manifest["reads"] if manifest else {}) | record.get("reads", {})
    return sorted(found.union(changes(read)))


def is_valid(manifest: Path) -> bool:
    """Tell whether a result is undamaged, and all its inputs are valid and unchanged."""
    try:
        entries = require(manifest)
        contents(manifest)
        return not changes(entries["reads"]) and all(
            require(Path(other))["seal"] == checksum and is_valid(Path(other))
            for other, checksum in entries["made_from"].items()
        )
    except (OSError, InputError):
        return False


def invalid_runs(kinds: Mapping[str, str]) -> dict[str, str]:
    """Return the entries of {cache key: kind} whose results are missing, damaged or stale."""
    return {k: kind for k, kind in kinds.items() if not is_valid(paths.manifest_path(kind, k))}
