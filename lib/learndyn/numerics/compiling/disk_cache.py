"""The folder of compiled code, which all projects and Python sessions of one user share.

Loading a file from it runs that file's code, so the folder is used only if nobody else can write
to it. Where it cannot be used, nothing is kept, and each process compiles for itself.
"""

import contextlib
import functools
import gzip
import os
import zlib
from collections.abc import Iterator

from learndyn import paths
from learndyn.files import write_atomically
from learndyn.notices import warn

SUFFIX = ".numba.gz"
MAX_BYTES = 250_000_000
"""Beyond this size, the files that have gone unused for longest are deleted."""

_warn_once = functools.cache(warn)


def _is_mine(status: os.stat_result) -> bool:
    return os.name != "posix" or status.st_uid == os.geteuid()


def _is_usable() -> bool:
    """Create the folder if need be, and tell whether it exists and is private."""
    try:
        paths.COMPILED.mkdir(0o700, parents=True, exist_ok=True)
        status = paths.COMPILED.stat()
    except OSError:
        return False
    if os.name != "posix" or (_is_mine(status) and not status.st_mode & 0o022):
        return True
    _warn_once(
        f"compiled code is not kept, because another user owns or can write to {paths.COMPILED}. "
        "Delete that folder, or set NUMBA_CACHE_DIR to one of your own"
    )
    return False


def read(name: str) -> bytes | None:
    """Return what `write` stored under a name, unless it is absent, damaged or another user's."""
    path = paths.COMPILED / (name + SUFFIX)
    if _is_usable():
        with contextlib.suppress(OSError, EOFError, zlib.error), path.open("rb") as file:
            if _is_mine(os.fstat(file.fileno())):  # the folder may have been replaced meanwhile
                with contextlib.suppress(OSError):
                    os.utime(path)
                return gzip.decompress(file.read())
    return None


def write(name: str, data: bytes) -> None:
    if _is_usable():
        with contextlib.suppress(OSError):
            write_atomically(paths.COMPILED / (name + SUFFIX), gzip.compress(data, 1))
            _prune()


def _prune() -> None:
    total, files = 0, {path: path.stat() for path in paths.COMPILED.glob(f"*{SUFFIX}*")}
    for path in sorted(files, key=lambda path: files[path].st_mtime, reverse=True):
        total += files[path].st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def lock(name: str) -> Iterator[None]:
    """Wait until no other process holds the lock of this name, if the file system has locks."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            if _is_usable():
                path = paths.COMPILED / f"{name}{SUFFIX}.lock"
                fcntl.flock(stack.enter_context(path.open("a")), fcntl.LOCK_EX)
                stack.callback(path.unlink, missing_ok=True)
        yield
