"""The digest of a user's file."""

import contextlib
import functools
import os
import time
from pathlib import Path
from typing import NamedTuple

from learndyn import sources
from learndyn.files import with_unix_line_ends

ABSENT = "absent"
RECENT_NS = 2 * 10**9
"""File times are coarse, so a file modified this recently could change and keep its times."""


class FileStamp(NamedTuple):
    """A file's size, mtime and ctime, which reveal a write without the file being read."""

    size: int
    modified: int
    changed: int


def stamp(file: str | os.DirEntry[str]) -> FileStamp:
    status = os.stat(file)
    return FileStamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def file_digest(file: str) -> str:
    """Digest a file's bytes, with CRLF as LF in text, and Python without its comments."""
    if not (os.path.isfile(file) and os.access(file, os.R_OK)):
        return ABSENT
    now = stamp(file)
    is_recent = time.time_ns() - now.changed <= RECENT_NS
    return (_digest.__wrapped__ if is_recent else _digest)(Path(file).absolute(), now)


@functools.cache
def _digest(path: Path, _: FileStamp) -> str:
    data = path.read_bytes()
    with contextlib.suppress(SyntaxError, ValueError):
        if path.suffix == ".py":
            return sources.analyse(path, "", data).digest
    return sources.digest(with_unix_line_ends(data))
