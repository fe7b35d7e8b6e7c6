"""Writing files so that none is ever half there."""

import errno
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

RESERVE = 2**20
"""Bytes that are left free for Snakemake, which stops with a traceback if it cannot write."""


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write files so that each is either as before or complete, whenever the process is killed.

    None is replaced until all are on the disk.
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


def write_whole(path: Path, data: bytes) -> None:
    write_together({path: data})


def write_if_changed(path: Path, data: bytes) -> None:
    if not (os.access(path, os.R_OK) and path.read_bytes() == data):
        write_whole(path, data)


def check_room(folder: Path, size: int = RESERVE) -> None:
    """Raise an `OSError` unless a file of this size fits. Only writing one shows a quota."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(size))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder.absolute())) from None


def as_committed(data: bytes) -> bytes:
    """Undo the line ends of a checkout on Windows. As for git, text is whatever holds no NUL."""
    return data if b"\0" in data else data.replace(b"\r\n", b"\n")
