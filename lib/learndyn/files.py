"""Reading and writing files. Writes are atomic, so a killed process leaves no partial file."""

import errno
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

RESERVE = 2**20
"""Bytes that are left free for Snakemake, which stops with a traceback if it cannot write."""


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write files atomically: if the process is killed, each is either unchanged or complete.

    No file is replaced until all of them are on the disk.
    """
    partials = {p: p.with_name(f".{p.name}.{os.urandom(4).hex()}.partial") for p in files}
    try:
        for path, partial in partials.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
            disk = shutil.disk_usage(path.parent)  # Snakemake also backs up what it replaces
            if disk.total and disk.free < RESERVE + sum(map(len, files.values())):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        for path, partial in partials.items():
            partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        for partial in filter(os.path.exists, partials.values()):
            partial.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    write_together({path: data})


def write_if_changed(path: Path, data: bytes) -> None:
    if not (os.access(path, os.R_OK) and path.read_bytes() == data):
        write_atomically(path, data)


def check_free_space(folder: Path, size: int = RESERVE) -> None:
    """Raise `OSError` unless a file of this size fits. Only a trial write reveals a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(size))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder.absolute())) from None


def with_unix_line_ends(data: bytes) -> bytes:
    """Turn CRLF into LF, to undo a checkout on Windows. Binary data (with a NUL) is unchanged."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")


def read_or_empty(path: Path) -> bytes:
    """Return a file's bytes with Unix line ends, or no bytes if there is no such file."""
    return with_unix_line_ends(path.read_bytes()) if path.is_file() else b""
