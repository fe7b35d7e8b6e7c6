"""Calling a user's function without numba, and listing the numbers in its code."""

import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from learndyn import sources, usercode
from learndyn.exceptions import FunctionError
from learndyn.models.functions.formula import on_arrays
from learndyn.models.functions.function import Function

MAX_NUMBERS = 200


def python_of(given: Function) -> Callable[..., Any]:
    """Return the plain Python function, without any compilation by numba."""
    function = usercode.load(Path(given.file))[given.function] if given.file else given.function
    return getattr(function, "py_func", function)


def evaluate_at(given: Function, x: Any, *key: str) -> Any:
    """Return a user's function of one variable at each x, or raise FunctionError at ``key``."""
    import numpy as np

    if given.formula is not None:
        return on_arrays(given.parsed)(x, *given.parameter_values) + 0 * x
    values = list[float]()
    try:
        call = functools.partial(python_of(given), **given.parameters)
        values.extend(map(float, map(call, x.ravel().tolist())))
    except (Exception, SystemExit) as error:
        cause = usercode.explain_failure(Path(given.file or given.name), error)
        raise FunctionError(
            f"{cause}, at {given.takes[0]} = {x.flat[len(values)]:.6g}", *key
        ) from None
    return np.reshape(values, x.shape)


def numbers_in(given: Function) -> list[float]:
    """Return, with both signs, the numbers in a Python function and the functions that it calls.

    These are its parameters, constants and numeric globals. The function is likely to jump or peak
    there, so they are good places to sample it.
    """
    try:
        function = python_of(given)
    except (Exception, SystemExit):  # the first call of the function reports this
        return []
    numbers = list(dict.fromkeys(_numbers([*given.parameters.values(), function], {}, set())))
    return sorted({sign * number + 0.0 for number in numbers[:MAX_NUMBERS] for sign in (1, -1)})


def _numbers(value: Any, scope: dict[str, Any], visited: set[FunctionType]) -> Iterator[float]:
    value = getattr(value, "py_func", value)
    if isinstance(value, int | float) and abs(value) <= sys.float_info.max:
        yield float(abs(value))
    elif isinstance(value, list | tuple):
        for item in value[:MAX_NUMBERS]:
            yield from _numbers(item, scope, visited)
    elif isinstance(value, CodeType):
        yield from _numbers([value.co_consts, [*map(scope.get, value.co_names)]], scope, visited)
    elif isinstance(value, FunctionType) and value not in visited:
        visited.add(value)
        if not sources.is_library(value.__code__.co_filename):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = [value.__defaults__, *(value.__kwdefaults__ or {}).values()]
            yield from _numbers([value.__code__, defaults, cells], value.__globals__, visited)
