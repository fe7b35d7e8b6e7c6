"""A registry of the files that the user's code wrote, such as logs and checkpoints.

They change whenever a job runs, so a build would never finish if they counted as inputs. An entry
applies only while its file is as a job left it. Once the user edits the file, it is an input again.
"""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from learndyn import paths, sources
from learndyn.files import write_atomically, write_together
from learndyn.pipeline.tracking import digests

FOLDER = paths.RESULTS / "written"
RUNNING = FOLDER / "running"
LARGE_BYTES = 2**20
"""Bytes above which an output is recognised by its size and time, and is not read."""


class Entry(NamedTuple):
    path: str
    origin: str
    """The file's digest before any job wrote it; `ABSENT` if no job has read that content."""
    state: str
    """The file's digest, or if large its size and time, as the last job left it."""
    code: Sequence[str]
    """The user's Python files that the job which last wrote the file was running."""

    def is_unchanged(self) -> bool:
        return self.state == _state(self.path)


def _entry_file(path: str) -> Path:
    return FOLDER / f"{sources.digest(os.fsencode(path))}.json"


def _load(entry_file: Path) -> Any:
    try:
        return json.loads(entry_file.read_bytes())
    except (OSError, ValueError):  # without the entry, its file just counts as the user's
        return None


def _state(path: str) -> str:
    if os.path.isfile(path) and (now := digests.stamp(path)).size > LARGE_BYTES:
        return f"{now.size} {now.modified}"
    return "folder" if os.path.isdir(path) else digests.file_digest(path)


def _encoded(entry: Entry) -> tuple[Path, bytes]:
    return _entry_file(entry.path), json.dumps(entry).encode()


def _entry(entry_file: Path) -> Entry | None:
    fields = _load(entry_file)
    return Entry(*fields) if fields else None


def register(origins: Mapping[str, str], code: Sequence[str]) -> None:
    """Record these files as job outputs. ``origins`` has their digests before any job wrote."""
    entries = (Entry(path, origin, _state(path), code) for path, origin in origins.items())
    write_together(dict(map(_encoded, entries)))


def register_folder(path: str) -> None:
    """Register a folder before it is made, since a parallel job may find it at once."""
    write_atomically(*_encoded(Entry(path, digests.ABSENT, "folder", ())))


def origin(path: str) -> str | None:
    """Return a file's digest before any job wrote it; None unless it is as a job left it."""
    entry = _entry(_entry_file(path))
    return entry.origin if entry and entry.is_unchanged() else None


def last_entry(path: str) -> Entry:
    """Return a file's registry entry, even if the file has changed since; else a blank entry."""
    return _entry(_entry_file(path)) or Entry(path, digests.ABSENT, digests.ABSENT, ())


def outputs() -> dict[str, str]:
    """Return `origin` for each file that a job wrote and that nobody has changed since."""
    entries = filter(None, map(_entry, FOLDER.glob("*.json")))
    return {entry.path: entry.origin for entry in entries if entry.is_unchanged()}


def _marker(pid: int) -> Path:
    return RUNNING / f"{pid}-{psutil.Process(pid).create_time():.0f}"


@contextlib.contextmanager
def running(users_files: Iterable[str]) -> Iterator[int]:
    """List this job as running, with the files that no job had written when it began to write.

    Parallel jobs read that list. Yield the present time in ns, by the clock of the file system.
    """
    marker = _marker(os.getpid()).absolute()
    write_atomically(marker, json.dumps(sorted(users_files)).encode())
    try:
        yield marker.stat().st_ctime_ns
    finally:
        marker.unlink(missing_ok=True)


def possibly_being_written(files: Iterable[str]) -> set[str]:
    """Return the files among these that a running job may have written but not yet registered."""
    untouched = present = set(files)
    for marker in RUNNING.glob("[0-9]*"):
        with contextlib.suppress(psutil.Error):  # its job was killed, or is on another machine
            alive = marker == _marker(int(marker.name.partition("-")[0]))
            if alive and (listed := _load(marker)) is not None:
                untouched = untouched.intersection(listed)
    return present - untouched
