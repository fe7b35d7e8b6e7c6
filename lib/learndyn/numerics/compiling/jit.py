"""Compiling with numba, through a disk cache that cannot serve stale or damaged code.

numba's own cache checks only a function's own file, so it misses an edit to a helper in another. It
also trusts whatever it finds. This cache keeps each compilation with a checksum, under a digest of
all the code that went in.
"""

import contextlib
import functools
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
import scipy
from numba.core import caching, ccallback, codegen, compiler, compiler_lock, serialize

from learndyn import sources
from learndyn.notices import COMPILING
from learndyn.numerics.compiling import disk_cache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Unoptimised(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The LLVM code of a function that only kernels call. It is optimised as a part of them.

    numba would also optimise it alone, and make machine code for it, at each level of nested calls.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # it has no address to set

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Unoptimised(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


EXACT: dict[str, Any] = {"error_model": "numpy", "fastmath": False}
"""Without an explicit fastmath, a helper would inherit it from its first caller, and keep it."""
HELPER = EXACT | {"forceinline": True, "pipeline_class": _HelperCompiler}
INNERMOST = HELPER | {"_nrt": False, "fastmath": {"contract", "arcp"}}
"""For the innermost loops, which allocate nothing and may fuse their arithmetic."""
VECTORISED = INNERMOST | {"fastmath": {"contract", "reassoc"}}
SETTINGS = (
    "OPT",
    "BOUNDSCHECK",
    "LOOP_VECTORIZE",
    "SLP_VECTORIZE",
    "USING_SVML",
    "DEBUGINFO_DEFAULT",
)
"""The entries of `numba.config` that change the code, and that differ between environments."""

_code_of = functools.cache(sources.as_imported)


@functools.cache
def _announce() -> None:
    print(COMPILING, file=sys.stderr, flush=True)


def _load(name: str, context: Any) -> Any:
    if data := disk_cache.read(name):
        with contextlib.suppress(Exception):  # then it is compiled again
            return compiler.CompileResult._rebuild(context, *pickle.loads(data))
    return None


def _modules_of(types: Any) -> Iterator[str]:
    """Yield the modules that define the NamedTuple classes among these numba types."""
    if isinstance(types, numba.types.BaseNamedTuple):
        yield types.instance_class.__module__
    for part in types if isinstance(types, tuple | numba.types.BaseTuple) else ():
        yield from _modules_of(part)


class _Cache(caching.NullCache):  # type: ignore[misc]
    """Takes the place of numba's cache for one function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__name__
        self._file_locks: list[contextlib.ExitStack] = []

    def around(self, compile_: Function) -> Function:
        """Wrap numba's method that loads or compiles, to release the file lock when it returns."""

        def locked(*arguments: Any) -> Any:
            with compiler_lock.global_compiler_lock, contextlib.ExitStack() as stack:
                self._file_locks.append(stack)
                stack.callback(self._file_locks.pop)
                return compile_(*arguments)

        return cast(Function, locked)

    def _file_name(self, types: Any, codegen: Any) -> str:
        """Return a name that covers one compilation's source, types, CPU and libraries."""
        versions = sys.version, *(each.__version__ for each in (numba, llvmlite, np, scipy))
        settings = [getattr(numba.config, name) for name in SETTINGS]
        modules = [self._module, *sorted(set(_modules_of(types)))]
        code = [(module, _code_of(module)) for module in modules]
        parts = code, str(types), codegen.magic_tuple(), versions, settings
        return f"{self._name}-{sources.digest(repr(parts).encode())}"

    def load_overload(self, types: Any, context: Any) -> Any:
        """Return cached code, or None. Wait first for any other process that is compiling it."""
        context.refresh()
        name = self._file_name(types, context.codegen())
        if found := _load(name, context):
            return found
        _announce()
        self._file_locks[-1].enter_context(disk_cache.lock(name))
        return _load(name, context)

    def save_overload(self, types: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # which are addresses in this process
            data = serialize.dumps(result._reduce())
            disk_cache.write(self._file_name(types, result.codegen), data)


def kernel(**flags: Any) -> Callable[[Function], Function]:
    """Return a decorator that compiles a function at its first call, to run without the GIL."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=True, no_cfunc_wrapper=True, **EXACT | flags)(function)
        dispatcher._cache = cache = _Cache(function)
        dispatcher.compile = cache.around(dispatcher.compile)
        return dispatcher

    return decorate


def callback(signature: Any, function: Callable[..., Any]) -> Any:
    """Compile a function, and return a `Pointer` that kernels can take as an argument."""
    types = signature.args, signature.return_type
    compiled: Any = ccallback.CFunc(function, types, {}, dict(EXACT))
    compiled._cache = cache = _Cache(function)
    cache.around(compiled.compile)()
    return Pointer(compiled, signature)


def _address(pointer: "Pointer") -> int:
    return pointer.compiled.address


class Pointer:
    """Wraps a `numba.cfunc` as a kernel's argument. A bare cfunc adds 0.2 ms to every call."""

    def __init__(self, compiled: Any, signature: Any) -> None:
        self.compiled = compiled
        self._numba_type_ = numba.types.ExternalFunctionPointer(signature, _address)


def helper(function: Function) -> Function:
    """Make a function callable from kernels, into which it is compiled, and from plain Python."""
    return numba.extending.register_jitable(**HELPER)(function)


def subroutine(**flags: Any) -> Callable[[Function], Function]:
    """Return a decorator for a `helper` that LLVM need not inline, with its own numba options."""
    return numba.extending.register_jitable(**HELPER | {"forceinline": False} | flags)


def inlined(function: Function) -> Function:
    """Make a `helper` for an innermost loop: it cannot allocate, and may fuse its arithmetic."""
    return numba.extending.register_jitable(**INNERMOST)(function)


def vectorised(function: Function) -> Function:
    """Like `inlined`, but sums may be reordered, so that they use vector instructions."""
    return numba.extending.register_jitable(**VECTORISED)(function)


def interface(protocol: Function) -> Function:
    """Let kernels call the methods of a Protocol on any NamedTuple that implements them.

    A kernel is compiled for each class that it meets, with that class's methods `inlined`. A class
    needs at least one field, since numba cannot call a method of an empty tuple.
    """

    def expose(name: str) -> None:
        @functools.wraps(getattr(protocol, name))  # numba reads the signature
        def implementation(self: Any, *arguments: Any) -> Any:
            return getattr(self.instance_class, name, None)

        options: dict[str, Any] = {"jit_options": INNERMOST, "strict": False}
        numba.extending.overload_method(numba.types.BaseNamedTuple, name, **options)(implementation)

    for name, member in vars(protocol).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            expose(name)
    return protocol


class CachedType:
    """A mixin that caches a NamedTuple's numba type, which saves 0.1 ms in each kernel call."""

    @functools.cached_property
    def _numba_type_(self) -> Any:
        return numba.typeof(self)
