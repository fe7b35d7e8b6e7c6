"""The numbers that a user's Python function names, at which it is likely to jump or to peak."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from learndyn import sources, usercode
from learndyn.models.functions.function import Function

MOST_NUMBERS = 200


def python_of(given: Function) -> Callable[..., Any]:
    """Return a function that is not a formula, without any compilation by numba."""
    own = usercode.load(Path(given.file))[given.function] if given.file else given.function
    return getattr(own, "py_func", own)


def numbers_in(given: Function) -> list[float]:
    """Return its parameters, constants and numeric globals, and its helpers', with both signs."""
    try:
        own = python_of(given)
    except (Exception, SystemExit):  # the first call of the function reports this
        return []
    found = list(dict.fromkeys(_numbers([*given.parameters.values(), own], {}, set())))
    return sorted({sign * number + 0.0 for number in found[:MOST_NUMBERS] for sign in (1, -1)})


def _numbers(value: Any, scope: dict[str, Any], visited: set[FunctionType]) -> Iterator[float]:
    value = getattr(value, "py_func", value)
    if isinstance(value, int | float) and abs(value) <= sys.float_info.max:
        yield float(abs(value))
    elif isinstance(value, list | tuple):
        for item in value[:MOST_NUMBERS]:
            yield from _numbers(item, scope, visited)
    elif isinstance(value, CodeType):
        yield from _numbers([value.co_consts, [*map(scope.get, value.co_names)]], scope, visited)
    elif isinstance(value, FunctionType) and value not in visited:
        visited.add(value)
        if not sources.is_library(value.__code__.co_filename):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = [value.__defaults__, *(value.__kwdefaults__ or {}).values()]
            yield from _numbers([value.__code__, defaults, cells], value.__globals__, visited)
