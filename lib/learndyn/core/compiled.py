"""Compiling with numba, through a disk cache that cannot serve stale or damaged code.

numba's own cache checks only a function's own file, so it misses an edit to a helper in another. It
also trusts whatever it finds, and moves to another folder if it cannot write. So numba only ever
sees a private folder. Between processes that folder is kept as a zip file, which has checksums,
under a digest of all the code that went in.
"""

import contextlib
import io
import os
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import llvmlite
import numba
import numpy as np

from learndyn import sources
from learndyn.files import write_whole

Function = TypeVar("Function", bound=Callable[..., Any])


@contextlib.contextmanager
def private_cache() -> Iterator[Path]:
    """Give numba an empty folder for what it caches meanwhile."""
    usual = numba.config.CACHE_DIR
    with tempfile.TemporaryDirectory(prefix="learndyn-") as numba.config.CACHE_DIR:
        try:
            yield Path(numba.config.CACHE_DIR)
        finally:
            numba.config.CACHE_DIR = usual


def _archives(function: Callable[..., Any]) -> list[Path]:
    """Return the places for a function's compiled code, in order of preference."""
    versions = numba.__version__, llvmlite.__version__, np.__version__
    parts = *sources.as_imported(function.__module__), *versions, __file__, function.__module__
    name = f"{function.__name__}-{sources.digest(' '.join(parts).encode())}.zip"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, name)]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [Path(__file__).parent / "__pycache__" / "numba" / name, Path(home, "learndyn", name)]


def _unpack(archives: list[Path]) -> dict[str, bytes]:
    for path in archives:
        with contextlib.suppress(Exception), zipfile.ZipFile(path) as archive:  # absent or damaged
            return {name: archive.read(name) for name in archive.namelist()}
    return {}


def _pack(archives: list[Path], files: dict[str, bytes]) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    for path in archives:
        with contextlib.suppress(OSError):  # where nothing can be written, we compile each time
            return write_whole(path, buffer.getvalue())


def _cached(decorator: Callable[[Any], Any], function: Callable[..., Any]) -> Any:
    archives = _archives(function)
    before = _unpack(archives)
    with private_cache() as folder:
        for name, data in before.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(data)
        compiled = decorator(function)
        after = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.glob("*/*")}
    if after != before:
        _pack(archives, after)
    return compiled


def kernel(signature: Any, **flags: Any) -> Callable[[Function], Function]:
    """Compile a function, at once and for one signature, to run without the interpreter's lock."""
    options = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": False} | flags
    return lambda function: _cached(numba.njit(signature, **options), function)


def callback(signature: Any, function: Callable[..., Any]) -> Any:
    """Compile a function that kernels take as an argument."""
    return _cached(numba.cfunc(signature, cache=True, error_model="numpy"), function)


def helper(function: Function) -> Function:
    """Make a function callable from kernels, into which it is compiled, and from plain Python.

    Unless told, it would take fastmath from its first caller, and keep it for all later ones.
    """
    options = {"error_model": "numpy", "forceinline": True, "fastmath": False}
    return numba.extending.register_jitable(**options)(function)


def inlined(function: Function) -> Function:
    """As `helper`, for the innermost loops: it allocates nothing, and may fuse its arithmetic."""
    options = {"forceinline": True, "_nrt": False, "fastmath": {"contract", "arcp"}}
    return numba.extending.register_jitable(error_model="numpy", **options)(function)
