"""A snapshot of all that numba reads, and freezes, when it compiles a user's function.

Two snapshots are equal only if the compiled code would be the same. Any value of a kind that is not
listed here equals nothing, so that its function is compiled again.
"""

import builtins
import sys
from collections import ChainMap
from collections.abc import Hashable, Mapping
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

from learndyn import sources

PLAIN = bool, int, float, complex, str, bytes, type(None)
LIBRARY_OBJECTS = FunctionType, BuiltinFunctionType, np.ufunc, type(np.sum), numba.types.Number
MAX_COPIED_BYTES = 100_000
"""numba copies a small contiguous array into the code, and may refer to any other by address."""


def names_in(code: CodeType) -> set[str]:
    """Return the globals and attributes that a function and its nested functions refer to."""
    nested = (names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*nested)


def is_user_code(item: FunctionType | ModuleType) -> bool:
    if isinstance(item, FunctionType):
        return not sources.is_library(item.__code__.co_filename)
    paths = [vars(item).get("__file__"), *vars(item).get("__path__", ())]
    return any(path and not sources.is_library(path) for path in paths)


def snapshot(function: FunctionType) -> Hashable:
    """Return the function's code and the values that it refers to, and the same for its helpers."""
    functions = [function]

    def of_function(function: FunctionType) -> Hashable:
        names = names_in(function.__code__)
        cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
        defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
        scope = ChainMap(function.__globals__, vars(builtins))
        return function.__code__, of_value((cells, defaults), names), of_scope(scope, names)

    def of_scope(scope: Mapping[str, Any], names: set[str], *within: ModuleType) -> Hashable:
        return tuple((n, of_value(scope[n], names, *within)) for n in sorted(names) if n in scope)

    def of_value(value: Any, names: set[str], *within: ModuleType) -> Hashable:
        if isinstance(value, tuple):
            return type(value), *(of_value(each, names, *within) for each in value)
        if isinstance(value, Dispatcher):
            typed = () if value._can_compile else tuple(value.nopython_signatures)  # type: ignore[attr-defined]
            return repr(value.targetoptions), typed, of_value(value.py_func, names)
        if isinstance(value, FunctionType) and is_user_code(value):
            if value not in functions:
                functions.append(value)
            return functions.index(value)
        if type(value) is ModuleType and _is_imported(value):
            if value in within:
                return value.__name__
            return of_scope(vars(value), names, *within, value)
        return _of_constant(value)

    return tuple(map(of_function, functions))  # the list grows as helpers are found


def _is_imported(module: ModuleType) -> bool:
    return bool(vars(module).get("__file__")) or module.__name__ in sys.builtin_module_names


def _of_constant(value: Any) -> Any:
    if type(value) in PLAIN:
        return type(value), repr(value)  # which tells -0.0 from 0.0, and matches a NaN
    if type(value) is np.ndarray or isinstance(value, np.generic):
        array = np.asarray(value)
        is_copied = array.flags.forc and array.nbytes <= MAX_COPIED_BYTES
        address = None if is_copied else (id(value), array.ctypes.data)
        layout = type(value), array.dtype, array.shape, array.strides, address
        return layout, sources.digest(array.tobytes())
    is_scalar_type = isinstance(value, type) and value.__module__ in ("builtins", "numpy")
    if is_scalar_type or isinstance(value, LIBRARY_OBJECTS):
        return (value,)
    return object()
