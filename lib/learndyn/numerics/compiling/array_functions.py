"""A user's Python function of arrays, as a function pointer that takes their entries in one row."""

import functools
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numba
import numpy as np

from learndyn.exceptions import FunctionError
from learndyn.models.functions.function import Function
from learndyn.numerics.compiling.jit import EXACT, Pointer
from learndyn.numerics.compiling.pointers import STEP, Closure, CompiledFunction, from_source
from learndyn.numerics.compiling.user_functions import MAX_CACHED, compile_on_arrays

Shape = tuple[int, ...]

_TEMPLATE = """
def unpacked(a, c):
    return function({arguments})

def at(a, c):
    try:
        return unpacked(a, c)
    except Exception:  # a kernel cannot catch it
        return {failed}

def over(x, n, values, slopes, wanted, c):
    a = numpy.empty({count})
    for i in range(n):
        for k in range({count}):
            a[k] = x[k*n + i]
        {body}
"""
_NUMBER = """values[i] = at(a, c)
        for k in range({varied} if wanted else 0):
            middle, h = a[k], {step}*max(1.0, abs(a[k]))
            a[k] = middle + h
            above, a[k] = at(a, c), middle - h
            slopes[k*n + i], a[k] = (above - at(a, c))/((middle + h) - (middle - h)), middle"""
_ARRAY = """result = at(a, c)
        fits, values[i] = result.shape == {shape}, 0.0
        for k in range({varied}):
            entry = result.flat[k] if fits else math.nan
            values[i] += entry
            if wanted:
                slopes[k*n + i] = entry"""


def _entries(name: str, shape: Shape) -> list[str]:
    indices = itertools.product(*(range(1, size + 1) for size in shape))
    form = "{}[{},{}]" if len(shape) == 2 else "{}" + "{}" * len(shape)
    return [form.format(name, *index) for index in indices]


def compile_array_function(
    given: Function, shapes: Mapping[str, Shape], varied: int, returns: Shape, *key: str | int
) -> CompiledFunction:
    """Return a function of the named arrays, whose entries in order are the pointer's arguments.

    If it ``returns`` a number, the slopes are those in the first ``varied`` entries, by central
    differences. If it returns an array, the slopes are that array, and the value is its sum.
    """
    function, order, constants = compile_on_arrays(given, shapes, len(returns), *key)
    texts, count = {name: f"c[{k}]" for k, name in enumerate(constants)}, 0
    for name, shape in shapes.items():
        stop = count + math.prod(shape)
        texts[name] = f"a[{count}:{stop}].reshape({shape})" if shape else f"a[{count}]"
        count = stop
    if returns:
        varied = math.prod(returns)
        _check_shape(
            function,
            [np.ones(shapes[n]) if n in shapes else constants[n] for n in order],
            given,
            returns,
            *key,
        )
    source = _TEMPLATE.format(
        arguments=", ".join(texts[name] for name in order),
        failed=f"numpy.full({returns}, math.nan)" if returns else "math.nan",
        count=count,
        body=(_ARRAY if returns else _NUMBER).format(varied=varied, step=STEP, shape=returns),
    )
    names = tuple(entry for name, shape in shapes.items() for entry in _entries(name, shape))
    closure = Closure(_pointer(function, source), np.array([*constants.values(), 0.0]))
    return CompiledFunction(closure, given.name, names, key, given, varied)


@functools.lru_cache(maxsize=MAX_CACHED)
def _pointer(function: Any, source: str) -> Pointer:
    helpers = {name: numba.njit(**EXACT) for name in ("unpacked", "at")}
    return from_source(source, helpers, function=function)


def _check_shape(
    function: Any, arguments: list[Any], given: Function, wanted: Shape, *key: str | int
) -> None:
    try:
        found = function(*(a if np.ndim(a) else float(a) for a in arguments)).shape
    except Exception:  # reported with its arguments, if it also fails during learning
        return
    if found != wanted:
        cause = f"should return an array of the shape of x, {wanted}, not {found}"
        raise FunctionError(f"{given.name} {cause}", *key)
