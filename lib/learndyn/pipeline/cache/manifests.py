"""The manifest of a cached result, by which a build tells whether it is still sound.

It holds the digests of the result's files and of those that it was made from, the state of all else
that the job read, and the warnings to pass on. Checking it takes no numerical library.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from learndyn import paths
from learndyn.exceptions import InputError
from learndyn.figures.spec.style import any_backend
from learndyn.files import write_together
from learndyn.pipeline.cache import reads, records
from learndyn.sources import digest


class Manifest(TypedDict):
    files: dict[str, str]
    made_from: dict[str, str]
    reads: dict[str, str]
    warnings: list[str]
    block_size: NotRequired[int]
    """Of a run that was joined from blocks, the runs or points in each."""
    seal: str


def store(
    manifest: Path,
    files: Mapping[Path, bytes],
    made_from: Iterable[Path] = (),
    read: Mapping[str, str] | None = None,
    warnings: Sequence[str] = (),
    block_size: int = 0,
) -> None:
    """Put a result in the cache. ``made_from`` are the manifests of other results."""
    entries = {
        "files": {path.as_posix(): digest(data) for path, data in files.items()},
        "made_from": {path.as_posix(): whole(path)["seal"] for path in made_from},
        "reads": read or {},
        "warnings": warnings,
        **({"block_size": block_size} if block_size else {}),
    }
    write_together({**files, manifest: records.encode(records.sealed(entries)).encode()})


def load(manifest: Path) -> Manifest | None:
    """Return a manifest, unless it is missing or damaged."""
    try:
        entries = json.loads(manifest.read_bytes())
        return entries if records.sealed(entries) == entries else None
    except (OSError, ValueError, TypeError, RecursionError):
        return None


def whole(manifest: Path) -> Manifest:
    if (entries := load(manifest)) is None:
        raise InputError(f"{manifest} was lost or damaged during the build. Build again")
    return entries


def contents(manifest: Path) -> dict[Path, bytes]:
    """Return the files of a result, provided that they are those that were stored."""
    digests = {Path(name): value for name, value in whole(manifest)["files"].items()}
    files = {path: path.read_bytes() if path.is_file() else b"" for path in digests}
    for path in (path for path, data in files.items() if digest(data) != digests[path]):
        raise InputError(f"{path} was lost or damaged during the build. Build again")
    return files


def _state(name: str) -> str:
    if not name.startswith("font "):
        return reads.state(name)
    with any_backend():
        from learndyn.pipeline.cache import fonts

    return fonts.state(name.removeprefix("font "))


def changes(read: Mapping[str, str]) -> list[str]:
    """Say which of the things that a job read are no longer as they were."""
    states = ((name, before, _state(name)) for name, before in read.items())
    found = (reads.describe_change(*each) for each in states if each[1] != each[2])
    return list(dict.fromkeys(found))


def changes_since(record: records.Record) -> list[str]:
    """Say which reads of a record have changed, with those that only its manifest holds."""
    if record["type"] == "run":
        manifest = load(paths.manifest_path(record["request"]["kind"], record["key"]))
    else:
        manifest = load(paths.plot_manifest(record["name"], record["key"]))
    return changes((manifest["reads"] if manifest else {}) | record.get("reads", {}))


def is_sound(manifest: Path) -> bool:
    """Tell whether a result is whole, and all that it was made from is sound and the same."""
    try:
        entries = whole(manifest)
        contents(manifest)
        return not changes(entries["reads"]) and all(
            whole(Path(other))["seal"] == seal and is_sound(Path(other))
            for other, seal in entries["made_from"].items()
        )
    except (OSError, InputError):
        return False
