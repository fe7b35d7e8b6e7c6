"""Loading and compiling the functions that a user gives for a model."""

import contextlib
import functools
import inspect
import math
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
from numba.core.dispatcher import Dispatcher

from learndyn import sources, usercode
from learndyn.exceptions import FunctionError, errors_under
from learndyn.models.functions.function import MAX_PARAMETERS, Function

CHECKED_OPTIONS = {"error_model": "numpy", "boundscheck": True}
CONSTANTS = numba.types.UniTuple(numba.float64, MAX_PARAMETERS)
"""The numba type of a function's parameter values, which are padded with zeros."""
MAX_CACHED = 8
"""The most formulas to keep compiled, for reuse across phases of training and in scans."""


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
    again whenever `usercode`'s cache has been cleared, and never into a cache on disk.
    """
    with _private_cache(), errors_under(*key):
        function = _loaded(given)
        values = tuple(_parameters(given, function).values())
        parts = function, given.name, len(values)
        if given.formula is not None:
            return CompiledCall(_compile_once(*parts), values)
        return CompiledCall(usercode.cached(parts, lambda: _compile(*parts)), values)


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
        return usercode.cached(parts, lambda: _typed(*parts)), order, parameters


def _loaded(given: Function) -> FunctionType:
    function = given.function if given.formula is None else given.parsed.function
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
    if given.formula is not None:
        return dict(sorted(given.parameters.items()))
    declared = inspect.signature(function).parameters
    names = given.parameter_names(dict.fromkeys(declared, False))
    values = {name: given.parameters.get(name, declared[name].default) for name in names}
    if not all(isinstance(value, int | float) for value in values.values()):
        raise FunctionError(f"the parameters of {given.name} should be numbers")
    return values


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


def _compile(function: FunctionType, name: str, parameter_count: int) -> Any:
    count = function.__code__.co_argcount + function.__code__.co_kwonlyargcount
    inner = _typed(function, name, numba.float64(*[numba.float64] * count))

    def unpacked(arguments: Any, constants: Any) -> float:
        return inner(*(arguments + constants[:parameter_count]))

    call_unpacked = numba.njit(unpacked)  # separate: numba cannot unpack a tuple inside a try

    def call(arguments: Any, constants: Any) -> float:
        try:
            return call_unpacked(arguments, constants)
        except Exception:  # a kernel cannot catch it, and would take 0 as the result
            return math.nan

    return numba.njit(call)


_compile_once = functools.lru_cache(maxsize=MAX_CACHED)(_compile)


def _names(code: CodeType) -> Iterator[str]:
    """Yield the globals and attributes that a function and its nested functions refer to."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class _Copier:
    """Copies a user's function and the user's helpers that it calls, so that numba recompiles."""

    def __init__(self) -> None:
        self._copies: dict[FunctionType, Any] = {}

    def function(self, original: FunctionType, **options: Any) -> Any:
        if original not in self._copies:
            scope, names = dict(original.__globals__), set(_names(original.__code__))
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
        if isinstance(value, Dispatcher) and _is_user_code(value.py_func):
            fresh = self.function(value.py_func, **value.targetoptions)
            typed = not value._can_compile  # type: ignore[attr-defined]  # explicitly typed
            if typed and not fresh.signatures:
                for given in value.nopython_signatures:
                    fresh.compile(given)
                fresh.disable_compile()
            return fresh
        if isinstance(value, FunctionType) and _is_user_code(value):
            return self.function(value)
        if isinstance(value, ModuleType) and _is_user_code(value) and value not in within:
            module, inside = ModuleType(value.__name__), vars(value)
            for name in names & inside.keys():
                setattr(module, name, self._value(inside[name], names, (*within, value)))
            return module
        return value


def _is_user_code(item: FunctionType | ModuleType) -> bool:
    if isinstance(item, FunctionType):
        return not sources.is_library(item.__code__.co_filename)
    paths = [vars(item).get("__file__"), *vars(item).get("__path__", ())]
    return any(path and not sources.is_library(path) for path in paths)
