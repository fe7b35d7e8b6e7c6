"""Loading and compiling the functions that a user gives for a model."""

import contextlib
import functools
import inspect
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
from numba.core.dispatcher import Dispatcher

from learndyn import sources, usercode
from learndyn.exceptions import RuleError
from learndyn.models.functions.function import MAX_PARAMETERS, Function

CHECKED = {"error_model": "numpy", "boundscheck": True}
CONSTANTS = numba.types.UniTuple(numba.float64, MAX_PARAMETERS)
"""The values of a function's parameters, padded with zeros."""
KEPT = 8
"""The formulas that stay compiled, for the phases of a model and the points of a scan."""


class Compiled(NamedTuple):
    """A user's function for kernels: ``call(arguments, constants)`` gives NaN if it raises."""

    call: Any
    constants: tuple[float, ...]


@contextlib.contextmanager
def _private_cache() -> Iterator[None]:
    """Give numba an empty folder, in case the user's own code asks it to cache."""
    usual = numba.config.CACHE_DIR
    with tempfile.TemporaryDirectory(prefix="learndyn-") as numba.config.CACHE_DIR:
        try:
            yield
        finally:
            numba.config.CACHE_DIR = usual


def compile_function(given: Function, *key: str | int) -> Compiled:
    """Return one of the user's functions; ``key`` is its place in the model.

    numba freezes the globals of whatever it compiles. So a function and its helpers are compiled
    anew for each request, and never into a cache that lasts.
    """
    try:
        with _private_cache():
            return _with_constants(given)
    except RuleError as error:
        raise error.under(*key) from None


def _with_constants(given: Function) -> Compiled:
    function = given.function if given.formula is None else given.parsed.function
    try:
        if given.file is not None:
            function = usercode.load(Path(given.file))[given.function]
    except (Exception, SystemExit) as error:
        raise RuleError(usercode.explain_failure(Path(str(given.file)), error)) from None
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise RuleError(f"{given.name} should be a plain Python function")
    own = list(inspect.signature(function).parameters.values())[len(given.given) :]
    names = [each.name for each in own] if given.formula is None else sorted(given.parameters)
    values = [given.parameters.get(n, each.default) for n, each in zip(names, own, strict=True)]
    if not all(isinstance(value, int | float) for value in values):
        raise RuleError(f"the parameters of {given.name} should be numbers")
    parts = function, given.name, len(own)
    if given.formula is not None:
        return Compiled(_compile_once(*parts), tuple(values))
    return Compiled(usercode.once_per_request(parts, lambda: _compile(*parts)), tuple(values))


def _compile(function: FunctionType, name: str, own: int) -> Any:
    copy, code = _Copier().function(function), function.__code__
    count = code.co_argcount + code.co_kwonlyargcount
    plain = copy.py_func
    plain.__code__ = code.replace(co_argcount=count, co_kwonlyargcount=0)
    plain.__defaults__ = plain.__kwdefaults__ = None
    try:
        inner = numba.njit(numba.float64(*[numba.float64] * count), **CHECKED)(plain)
    except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
        lines = [line.strip() for line in re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()]
        told = [line for line in lines if line and not line.startswith("Failed in")]
        place = next((line.rstrip(":") for line in told if line.startswith("File ")), "")
        raise RuleError(
            f"numba cannot compile {name}: {told[0]} {place}. It may use arithmetic, if, the "
            "math module and other such functions, and must return a number"
        ) from None

    def unpacked(arguments: Any, constants: Any) -> float:
        return inner(*(arguments + constants[:own]))

    spread = numba.njit(unpacked)  # apart, because numba cannot unpack a tuple inside a try

    def call(arguments: Any, constants: Any) -> float:
        try:
            return spread(arguments, constants)
        except Exception:  # a kernel cannot receive it, and would take 0 for the answer
            return math.nan

    return numba.njit(call)


_compile_once = functools.lru_cache(maxsize=KEPT)(_compile)


def _names(code: CodeType) -> Iterator[str]:
    """Yield the globals and attributes that a function names, also in those nested in it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class _Copier:
    """Copies a user's function, and those of theirs that it calls, for numba to see as new."""

    def __init__(self) -> None:
        self._copies: dict[FunctionType, Any] = {}

    def function(self, original: FunctionType, **options: Any) -> Any:
        if original not in self._copies:
            scope, names = dict(original.__globals__), set(_names(original.__code__))
            cells = tuple(CellType() for _ in original.__closure__ or ())
            copy = FunctionType(original.__code__, scope, None, original.__defaults__, cells)
            copy.__kwdefaults__ = original.__kwdefaults__
            self._copies[original] = numba.jit(**{"nopython": True} | CHECKED | options)(copy)
            scope |= {name: self._value(scope[name], names) for name in names & scope.keys()}
            for cell, old in zip(cells, original.__closure__ or (), strict=True):
                cell.cell_contents = self._value(old.cell_contents, names)
        return self._copies[original]

    def _value(self, value: Any, names: set[str], within: tuple[ModuleType, ...] = ()) -> Any:
        if isinstance(value, Dispatcher) and _is_users(value.py_func):
            fresh = self.function(value.py_func, **value.targetoptions)
            typed = not value._can_compile  # type: ignore[attr-defined]  # given its signatures
            if typed and not fresh.signatures:
                for given in value.nopython_signatures:
                    fresh.compile(given)
                fresh.disable_compile()
            return fresh
        if isinstance(value, FunctionType) and _is_users(value):
            return self.function(value)
        if isinstance(value, ModuleType) and _is_users(value) and value not in within:
            module, inside = ModuleType(value.__name__), vars(value)
            for name in names & inside.keys():
                setattr(module, name, self._value(inside[name], names, (*within, value)))
            return module
        return value


def _is_users(thing: FunctionType | ModuleType) -> bool:
    if isinstance(thing, FunctionType):
        return not sources.is_library(thing.__code__.co_filename)
    places = [vars(thing).get("__file__"), *vars(thing).get("__path__", ())]
    return any(place and not sources.is_library(place) for place in places)
