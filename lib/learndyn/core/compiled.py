"""Compiling with numba, through a disk cache that cannot serve stale code."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba

from learndyn import sources

Function = TypeVar("Function", bound=Callable[..., Any])


@contextmanager
def cache_for(digests: Iterable[str]) -> Iterator[None]:
    """Cache what is compiled meanwhile in a folder named after these sources.

    numba checks only a function's own file, and so misses an edit to a helper in another.
    """
    usual = numba.config.CACHE_DIR
    base = Path(usual or Path(__file__).parent / "__pycache__" / "numba")
    numba.config.CACHE_DIR = str(base / sources.digest(" ".join(digests).encode()))
    try:
        yield
    finally:
        numba.config.CACHE_DIR = usual


def _own_cache(function: Callable[..., Any]) -> AbstractContextManager[None]:
    return cache_for(source.digest for source in sources.closure([function.__module__]).values())


def kernel(signature: Any, **flags: Any) -> Callable[[Function], Function]:
    """Compile a function to run without the interpreter's lock.

    There is one signature, because jobs that add different ones to a cache can corrupt it.
    """

    def compile_(function: Function) -> Function:
        with _own_cache(function):
            options = {"nogil": True, "cache": True, "error_model": "numpy"} | flags
            return numba.njit(signature, **options)(function)

    return compile_


def callback(signature: Any, function: Callable[..., Any]) -> Any:
    """Compile a function that kernels take as an argument."""
    with _own_cache(function):
        return numba.cfunc(signature, cache=True, error_model="numpy")(function)


def helper(function: Function) -> Function:
    """Make a function callable from kernels, into which it is compiled, and from plain Python."""
    return numba.extending.register_jitable(error_model="numpy", forceinline=True)(function)
