"""Compiling with numba, through a disk cache that cannot serve stale code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba

from learndyn import sources

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(signature: Any, **flags: Any) -> Callable[[Function], Function]:
    """Compile a function for one signature, to run without the interpreter's lock.

    numba checks only the function's own file, and so misses an edit to a helper in another. Here
    the cache folder is named after the module and all that it imports. There is one signature
    because jobs that add different ones to the same cache can corrupt it.
    """

    def compile_(function: Function) -> Function:
        digests = (source.digest for source in sources.closure([function.__module__]).values())
        usual = numba.config.CACHE_DIR
        base = Path(usual or Path(__file__).parent / "__pycache__" / "numba")
        numba.config.CACHE_DIR = str(base / sources.digest(" ".join(digests).encode()))
        try:
            options = {"nogil": True, "cache": True, "error_model": "numpy"} | flags
            return numba.njit(signature, **options)(function)
        finally:
            numba.config.CACHE_DIR = usual

    return compile_


def helper(function: Function) -> Function:
    """Make a function callable from kernels, into which it is compiled, and from plain Python."""
    return numba.extending.register_jitable(error_model="numpy")(function)
