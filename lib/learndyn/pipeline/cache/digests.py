"""The digest of one file of the user's."""

import contextlib
import functools
import os
import time
from pathlib import Path
from typing import NamedTuple

from learndyn import sources
from learndyn.files import as_committed

ABSENT = "absent"
SETTLED_NS = 2 * 10**9
"""A file that changed less long ago could change again and keep its times, which are coarse."""


class Stamp(NamedTuple):
    """What tells that a file was written, without reading it."""

    size: int
    modified: int
    changed: int


def stamp(place: str | os.DirEntry[str]) -> Stamp:
    status = os.stat(place)
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def of_file(place: str) -> str:
    """Digest a file's bytes, with CRLF as LF in text, and Python without its comments."""
    if not (os.path.isfile(place) and os.access(place, os.R_OK)):
        return ABSENT
    path, now = Path(place).absolute(), stamp(place)
    return _remembered(path, now) if time.time_ns() - now.changed > SETTLED_NS else _digest(path)


@functools.cache
def _remembered(path: Path, _: Stamp) -> str:
    return _digest(path)


def _digest(path: Path) -> str:
    data = path.read_bytes()
    with contextlib.suppress(SyntaxError, ValueError):
        if path.suffix == ".py":
            return sources.analyse(path, "", data).digest
    return sources.digest(as_committed(data))
