"""Loading and compiling the Python functions that a user gives for a model."""

import contextlib
import functools
import inspect
import math
import re
import tempfile
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from types import CellType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
from numba.core.dispatcher import Dispatcher

from learndyn import usercode
from learndyn.exceptions import FunctionError, errors_under
from learndyn.models.functions.function import MAX_PARAMETERS, Function
from learndyn.numerics.compiling.snapshots import is_user_code, names_in, snapshot

CHECKED_OPTIONS = {"error_model": "numpy", "boundscheck": True}
CONSTANTS = numba.types.UniTuple(numba.float64, MAX_PARAMETERS)
"""The numba type of a function's parameter values, which are padded with zeros."""
MAX_CACHED = 32
"""The most functions to keep compiled in memory."""

_by_snapshot: dict[Hashable, Any] = {}
"""The compiled functions, with the most recently used one last."""


class CompiledCall(NamedTuple):
    """A user's function for kernels: ``call(arguments, constants)`` returns NaN if it raises."""

    call: Any
    constants: tuple[float, ...]


@contextlib.contextmanager
def _private_cache() -> Iterator[None]:
    """Give numba a temporary cache folder, in case the user's code sets ``cache=True``."""
    previous = numba.config.CACHE_DIR
    with tempfile.TemporaryDirectory(prefix="learndyn-") as numba.config.CACHE_DIR:
        try:
            yield
        finally:
            numba.config.CACHE_DIR = previous


def compile_function(given: Function, *key: str | int) -> CompiledCall:
    """Return a user's function compiled, or raise FunctionError that names the model key ``key``.

    numba freezes the globals of whatever it compiles. So a function and its helpers are compiled
    again if their `snapshot` has changed, and never into a cache on disk.
    """
    with _private_cache(), errors_under(*key):
        function = _loaded(given)
        values = tuple(_parameters(given, function).values())
        count = function.__code__.co_argcount + function.__code__.co_kwonlyargcount
        parts = function, given.name, numba.float64(*[numba.float64] * count)
        typed = usercode.cached(parts, lambda: _compiled(*parts))
        return CompiledCall(_guarded(typed, len(values)), values)


def compile_on_arrays(
    given: Function, shapes: Mapping[str, tuple[int, ...]], dimensions: int, *key: str | int
) -> tuple[Any, list[str], dict[str, float]]:
    """Return a Python function of read-only arrays compiled, its arguments, and its parameters.

    It returns an array with this number of ``dimensions``, or a number if that is 0. The arguments
    that are no parameters get the names and the ``shapes`` in that mapping.
    """
    with _private_cache(), errors_under(*key):
        function = _loaded(given)
        parameters, names = (
            _parameters(given, function),
            list(inspect.signature(function).parameters),
        )
        order = [name if name in parameters or name in shapes else min(shapes) for name in names]
        sizes = [len(shapes.get(name, ())) if name not in parameters else 0 for name in order]
        arguments = [
            numba.types.Array(numba.float64, n, "C", readonly=True) if n else numba.float64
            for n in sizes
        ]
        result = (
            numba.types.Array(numba.float64, dimensions, "A", readonly=True)
            if dimensions
            else numba.float64
        )
        parts = function, given.name, result(*arguments)
        return usercode.cached(parts, lambda: _compiled(*parts)), order, parameters


def _loaded(given: Function) -> FunctionType:
    function = given.function
    try:
        if given.file is not None:
            function = usercode.load(Path(given.file))[given.function]
    except (Exception, SystemExit) as error:
        raise FunctionError(usercode.explain_failure(Path(str(given.file)), error)) from None
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise FunctionError(f"{given.name} should be a plain Python function")
    return function


def _parameters(given: Function, function: FunctionType) -> dict[str, float]:
    """Return the value of each parameter, in the order of the function's arguments."""
    declared = inspect.signature(function).parameters
    names = given.parameter_names(dict.fromkeys(declared, False))
    values = {name: given.parameters.get(name, declared[name].default) for name in names}
    if not all(isinstance(value, int | float) for value in values.values()):
        raise FunctionError(f"the parameters of {given.name} should be numbers")
    return values


def _compiled(function: FunctionType, name: str, signature: Any) -> Any:
    """Return `_typed`, or its earlier result if nothing that the function reads has changed."""
    key = snapshot(function), signature
    compiled = _by_snapshot.pop(key, None) or _typed(function, name, signature)
    _by_snapshot[key] = compiled
    for oldest in list(_by_snapshot)[:-MAX_CACHED]:
        _by_snapshot.pop(oldest, None)
    return compiled


def _typed(function: FunctionType, name: str, signature: Any) -> Any:
    """Return a copy of the function, with positional arguments, compiled for one signature."""
    copy, code = _Copier().function(function), function.__code__
    count = code.co_argcount + code.co_kwonlyargcount
    plain = copy.py_func
    plain.__code__ = code.replace(co_argcount=count, co_kwonlyargcount=0)
    plain.__defaults__ = plain.__kwdefaults__ = None
    try:
        return numba.njit(signature, **CHECKED_OPTIONS)(plain)
    except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
        lines = [line.strip() for line in re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()]
        messages = [line for line in lines if line and not line.startswith("Failed in")]
        location = next((line.rstrip(":") for line in messages if line.startswith("File ")), "")
        result = (
            "a number" if signature.return_type == numba.float64 else "an array of floats like x"
        )
        raise FunctionError(
            f"numba cannot compile {name}: {messages[0]} {location}. It may use arithmetic, if, "
            f"the math module and other such functions, and must return {result}"
        ) from None


@functools.lru_cache(maxsize=MAX_CACHED)
def _guarded(inner: Any, parameter_count: int) -> Any:
    """Return the ``call`` of a `CompiledCall`."""

    def unpacked(arguments: Any, constants: Any) -> float:
        return inner(*(arguments + constants[:parameter_count]))

    call_unpacked = numba.njit(unpacked)  # separate: numba cannot unpack a tuple inside a try

    def call(arguments: Any, constants: Any) -> float:
        try:
            return call_unpacked(arguments, constants)
        except Exception:  # a kernel cannot catch it, and would take 0 as the result
            return math.nan

    return numba.njit(call)


class _Copier:
    """Copies a user's function and the user's helpers that it calls, so that numba recompiles."""

    def __init__(self) -> None:
        self._copies: dict[FunctionType, Any] = {}

    def function(self, original: FunctionType, **options: Any) -> Any:
        if original not in self._copies:
            scope, names = dict(original.__globals__), names_in(original.__code__)
            cells = tuple(CellType() for _ in original.__closure__ or ())
            copy = FunctionType(original.__code__, scope, None, original.__defaults__, cells)
            copy.__kwdefaults__ = original.__kwdefaults__
            options = {"nopython": True} | CHECKED_OPTIONS | options
            self._copies[original] = numba.jit(**options)(copy)
            scope |= {name: self._value(scope[name], names) for name in names & scope.keys()}
            for cell, old in zip(cells, original.__closure__ or (), strict=True):
                cell.cell_contents = self._value(old.cell_contents, names)
        return self._copies[original]

    def _value(self, value: Any, names: set[str], within: tuple[ModuleType, ...] = ()) -> Any:
        if isinstance(value, Dispatcher) and is_user_code(value.py_func):
            fresh = self.function(value.py_func, **value.targetoptions)
            typed = not value._can_compile  # type: ignore[attr-defined]  # explicitly typed
            if typed and not fresh.signatures:
                for given in value.nopython_signatures:
                    fresh.compile(given)
                fresh.disable_compile()
            return fresh
        if isinstance(value, FunctionType) and is_user_code(value):
            return self.function(value)
        if isinstance(value, ModuleType) and is_user_code(value) and value not in within:
            module, inside = ModuleType(value.__name__), vars(value)
            for name in names & inside.keys():
                setattr(module, name, self._value(inside[name], names, (*within, value)))
            return module
        return value
