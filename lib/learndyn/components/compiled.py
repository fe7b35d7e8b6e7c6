"""Compiling with numba, through a disk cache that cannot serve stale or damaged code.

numba's own cache checks only a function's own file, so it misses an edit to a helper in another. It
also trusts whatever it finds. Ours keeps each compilation with a checksum, under a digest of all
the code that went in.
"""

import contextlib
import functools
import gzip
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import llvmlite
import numba
import numpy as np
from numba.core import caching, ccallback, compiler, serialize

from learndyn import sources
from learndyn.files import write_whole

Function = TypeVar("Function", bound=Callable[..., Any])

EXACT: dict[str, Any] = {"error_model": "numpy", "fastmath": False}
"""Unless told, a helper would take fastmath from its first caller, and keep it for later ones."""
HELPER = EXACT | {"forceinline": True}
INNERMOST = HELPER | {"_nrt": False, "fastmath": {"contract", "arcp"}}
"""For the innermost loops, which allocate nothing and may fuse their arithmetic."""

_code_of = functools.cache(sources.as_imported)


class _Cache(caching.NullCache):  # type: ignore[misc]
    """Takes the place of numba's cache for one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__name__

    def _places(self, types: Any, codegen: Any) -> list[Path]:
        """Return the files for one compilation, in order of preference."""
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        parts = self._module, _code_of(self._module), str(types), codegen.magic_tuple(), versions
        name = f"{self._name}-{sources.digest(repr(parts).encode())}.gz"
        if chosen := os.environ.get("NUMBA_CACHE_DIR"):
            return [Path(chosen, name)]
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        return [Path(__file__).parent / "__pycache__/numba" / name, Path(home, "learndyn", name)]

    def load_overload(self, types: Any, context: Any) -> Any:
        context.refresh()
        for path in self._places(types, context.codegen()):
            with contextlib.suppress(Exception):  # absent or damaged
                parts = pickle.loads(gzip.decompress(path.read_bytes()))
                return compiler.CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, types: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # it holds addresses of this process
            return
        data = gzip.compress(serialize.dumps(result._reduce()), 1)
        for path in self._places(types, result.codegen):
            with contextlib.suppress(OSError):  # where nothing can be written, we compile each time
                return write_whole(path, data)


def kernel(**flags: Any) -> Callable[[Function], Function]:
    """Compile a function when it is first called, to run without the interpreter's lock."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **EXACT | flags)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher

    return decorate


def callback(signature: Any, function: Callable[..., Any]) -> Any:
    """Compile a function that kernels take as an argument."""
    types = signature.args, signature.return_type
    compiled: Any = ccallback.CFunc(function, types, {}, dict(EXACT))
    compiled._cache = _Cache(function)
    compiled.compile()
    return compiled


def helper(function: Function) -> Function:
    """Make a function callable from kernels, into which it is compiled, and from plain Python."""
    return numba.extending.register_jitable(**HELPER)(function)


def inlined(function: Function) -> Function:
    """Make a `helper` for an innermost loop: it cannot allocate, and may fuse its arithmetic."""
    return numba.extending.register_jitable(**INNERMOST)(function)
