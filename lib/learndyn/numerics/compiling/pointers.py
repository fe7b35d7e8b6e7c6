"""A network's activations, target function and loss, as function pointers of one signature.

A kernel receives a pointer, so it is compiled once for all functions. Each function also gives its
slope in its first argument: exactly for a formula, and by central differences for Python code.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np

from learndyn import usercode
from learndyn.exceptions import FunctionError, Key
from learndyn.models.functions.formula import Formula
from learndyn.models.functions.function import MAX_PARAMETERS, Function
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling import derivative
from learndyn.numerics.compiling.jit import EXACT, Pointer, callback, inlined, kernel
from learndyn.numerics.compiling.user_functions import compile_function

_NUMBERS = numba.types.CPointer(numba.float64)
SIGNATURE = numba.void(_NUMBERS, numba.int64, _NUMBERS, _NUMBERS, numba.int64, _NUMBERS)
"""(x, n, values, slopes, whether to set slopes, constants). x is (arguments, n), flattened."""

MODEST = 100.0
"""A NaN at arguments beyond this size is taken for overflow, not for a faulty function."""

_TEMPLATE = """
def at({names}, c):
    {value}

def both({names}, c):
    {exact}
    if slope != slope:
        h = 6e-6*max(1.0, abs(x0))
        slope = (at(x0 + h, {others} c) - at(x0 - h, {others} c))/((x0 + h) - (x0 - h))
    return value, slope

def over(x, n, values, slopes, wanted, c):
    for i in range(n):
        if wanted:
            values[i], slopes[i] = both({read}, c)
        else:
            values[i] = at({read}, c)
"""


class Closure(NamedTuple):
    """A function pointer and the values of its parameters, for use in kernels."""

    call: Any
    constants: Array


@inlined
def evaluate(
    closure: Closure, x: Array, n: int, values: Array, slopes: Array, wanted: bool
) -> None:
    closure.call(x.ctypes, n, values.ctypes, slopes.ctypes, int(wanted), closure.constants.ctypes)


@kernel()
def _fill(call: Any, constants: Array, x: Array, values: Array, slopes: Array) -> None:
    evaluate(Closure(call, constants), x, len(values), values, slopes, len(slopes) > 0)


@dataclass(frozen=True, eq=False)
class CompiledFunction:
    """A compiled function that Python can call, with its name and model key for error messages.

    For x of shape (arguments, ...), the values and the slopes have the shape (...).
    """

    closure: Closure
    name: str
    arguments: tuple[str, ...]
    key: Key
    given: Function | None = None
    """The user's description of the function; None for a built-in one."""

    def unchecked(self, x: Array, slopes: bool = False) -> tuple[Array, Array]:
        x = np.ascontiguousarray(x, dtype=float)
        values, derivatives = np.empty(x.shape[1:]), np.empty(x.shape[1:] if slopes else 0)
        _fill(*self.closure, x.ravel(), values.ravel(), derivatives.ravel())
        return values, derivatives

    def __call__(self, x: Array, slopes: bool = False) -> tuple[Array, Array]:
        """Return the values and any slopes. A NaN at arguments below `MODEST` is an error."""
        results = self.unchecked(x, slopes)
        for part in results:
            if np.isnan(part).any():
                points = np.moveaxis(x, 0, -1)[np.isnan(part)]
                if (sizes := np.abs(points).max(axis=1)).min() < MODEST:
                    raise self.error(f"gives NaN, or fails, {self.place(points[sizes.argmin()])}")
        return results

    def place(self, point: Any) -> str:
        pairs = zip(self.arguments, point, strict=False)
        return "at " + ", ".join(f"{name} = {value:.4g}" for name, value in pairs)

    def error(self, cause: str) -> FunctionError:
        return FunctionError(f"{self.name} {cause}", *self.key)


def compile_builtin(name: str, loop: Callable[..., None]) -> Pointer:
    """Return a `Pointer` to a built-in function. ``name`` must be unique in the disk cache."""
    loop.__name__ = loop.__qualname__ = name
    return callback(SIGNATURE, loop)


def _pointer(count: int, value: list[str], exact: list[str], **scope: Any) -> Pointer:
    names = [f"x{k}" for k in range(count)]
    source = _TEMPLATE.format(
        names=", ".join(names),
        others="".join(f"{name}, " for name in names[1:]),
        read=", ".join(f"x[{k}*n + i]" for k in range(count)),
        value="\n    ".join(value),
        exact="\n    ".join(exact),
    )
    scope |= {"math": math, "numpy": np, "__name__": __name__}
    exec(source, scope)
    for name in "at", "both":
        scope[name] = numba.extending.register_jitable(**EXACT)(scope[name])
    return Pointer(numba.cfunc(SIGNATURE, **EXACT)(scope["over"]), SIGNATURE)


@functools.lru_cache(maxsize=64)
def _formula_pointer(formula: Formula, count: int) -> Pointer:
    constants = [f"x{count + k} = c[{k}]" for k in range(len(formula.names) - count)]
    value = [*constants, f"return {formula.python}"]
    return _pointer(count, value, [*constants, *derivative.value_and_slope_source(formula)])


def _python_pointer(call: Any, count: int) -> Pointer:
    names = "".join(f"x{k}, " for k in range(count))
    constants = "".join(f"c[{k}], " for k in range(MAX_PARAMETERS))
    exact = [f"value, slope = at({names}c), math.nan"]
    return _pointer(count, [f"return call(({names}), ({constants}))"], exact, call=call)


def compile_user_function(given: Function, *key: str | int) -> CompiledFunction:
    """Return a user's function compiled, reusing the code for other values of its parameters."""
    count = len(given.given)
    if given.formula is not None:
        pointer = _formula_pointer(given.parsed, count)
        values = given.parameter_values
    else:
        call, values = compile_function(given, *key)
        pointer = usercode.cached((call, count), lambda: _python_pointer(call, count))
    constants = np.zeros(MAX_PARAMETERS)
    constants[: len(values)] = values
    return CompiledFunction(Closure(pointer, constants), given.name, given.given, key, given)
