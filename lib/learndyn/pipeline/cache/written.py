"""A register of the files that the user's code wrote, such as logs and checkpoints.

They change whenever a job runs, so a build would never be finished if they counted as inputs. An
entry holds only while its file is as a job left it: once the user edits the file, it counts again.
"""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from learndyn import paths, sources
from learndyn.files import write_together, write_whole
from learndyn.pipeline.cache import digests

FOLDER = paths.RESULTS / "written"
RUNNING = FOLDER / "running"
LARGE = 2**20
"""Bytes above which an output is recognised by its size and time, and is not read."""


class Entry(NamedTuple):
    place: str
    origin: str
    """Its digest before any job wrote it; `ABSENT` if no job has read that earlier content."""
    fingerprint: str
    """Of the file as the last job left it."""
    code: Sequence[str]
    """The user's Python files in that job."""

    def holds(self) -> bool:
        return self.fingerprint == _fingerprint(self.place)


def _path(place: str) -> Path:
    return FOLDER / f"{sources.digest(os.fsencode(place))}.json"


def _load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):  # without the entry, its file just counts as the user's
        return None


def _fingerprint(place: str) -> str:
    if os.path.isfile(place) and (now := digests.stamp(place)).size > LARGE:
        return f"{now.size} {now.modified}"
    return "folder" if os.path.isdir(place) else digests.of_file(place)


def _encoded(entry: Entry) -> tuple[Path, bytes]:
    return _path(entry.place), json.dumps(entry).encode()


def _entry(path: Path) -> Entry | None:
    fields = _load(path)
    return Entry(*fields) if fields else None


def register(origins: Mapping[str, str], code: Sequence[str]) -> None:
    """Enter files as they are now, given their origins and the Python files that wrote them."""
    entries = (Entry(place, was, _fingerprint(place), code) for place, was in origins.items())
    write_together(dict(map(_encoded, entries)))


def register_folder(place: str) -> None:
    """Enter a folder that is about to be made, since a parallel job may find it there at once."""
    write_whole(*_encoded(Entry(place, digests.ABSENT, "folder", ())))


def origin(place: str) -> str | None:
    """Return the origin of a file, provided that it is as a job left it."""
    entry = _entry(_path(place))
    return entry.origin if entry and entry.holds() else None


def last_entry(place: str) -> Entry:
    """Return the entry of a file even if it has changed since, or else a blank one."""
    return _entry(_path(place)) or Entry(place, digests.ABSENT, digests.ABSENT, ())


def outputs() -> dict[str, str]:
    """Return the origin of each file that is as a job left it."""
    entries = filter(None, map(_entry, FOLDER.glob("*.json")))
    return {entry.place: entry.origin for entry in entries if entry.holds()}


def _marker(pid: int) -> Path:
    return RUNNING / f"{pid}-{psutil.Process(pid).create_time():.0f}"


@contextlib.contextmanager
def running(users_files: Iterable[str]) -> Iterator[int]:
    """Tell parallel jobs which files were the user's when this one began to write.

    Yield the time of that moment, by the clock of the file system.
    """
    marker = _marker(os.getpid()).absolute()
    write_whole(marker, json.dumps(sorted(users_files)).encode())
    try:
        yield marker.stat().st_ctime_ns
    finally:
        marker.unlink(missing_ok=True)


def in_progress(places: Iterable[str]) -> set[str]:
    """Return those of these files that a running job may have written, and not yet entered."""
    users = present = set(places)
    for marker in RUNNING.glob("[0-9]*"):
        with contextlib.suppress(psutil.Error):  # its job was killed, or is on another machine
            alive = marker == _marker(int(marker.name.partition("-")[0]))
            if alive and (listed := _load(marker)) is not None:
                users = users.intersection(listed)
    return present - users
