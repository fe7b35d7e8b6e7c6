"""A network's activations, target function and loss, as function pointers of one signature.

A kernel receives a pointer, so it is compiled once for all functions. Each function also gives its
slopes in its first arguments: exactly for a formula, and by central differences for Python code.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np

from learndyn import sources
from learndyn.exceptions import FunctionError, Key
from learndyn.models.functions.formula import Formula
from learndyn.models.functions.function import MAX_PARAMETERS, Function
from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.compiling import derivative
from learndyn.numerics.compiling.jit import EXACT, Pointer, callback, inlined, kernel
from learndyn.numerics.compiling.user_functions import MAX_CACHED, compile_function

_NUMBERS = numba.types.CPointer(numba.float64)
SIGNATURE = numba.void(_NUMBERS, numba.int64, _NUMBERS, _NUMBERS, numba.int64, _NUMBERS)
"""(x, n, values, slopes, whether to set slopes, constants). x and the slopes are flattened from
(arguments, n)."""
STEP = 6e-6
"""The relative step of a central difference."""

MODEST = 100.0
"""A NaN at arguments beyond this size is taken for overflow, not for a faulty function."""

_LOOP = """
def over(x, n, values, slopes, wanted, c):
    for i in range(n):
        {body}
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

    For x of shape (arguments, ...), the values and the slopes have the shape (...). Two functions
    with the same compiled code and parameters are equal, so what is known of their shape is reused.
    """

    closure: Closure
    name: str
    arguments: tuple[str, ...]
    key: Key
    given: Function | None = None
    """The user's description of the function; None for a built-in one."""
    varied: int = 1
    """The number of slopes that it gives."""

    @functools.cached_property
    def _identity(self) -> tuple[Any, ...]:
        call, constants = self.closure
        return call, constants.tobytes(), self.name, self.arguments, self.key, type(self.given)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CompiledFunction) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def _all_slopes(self, x: Array, wanted: bool) -> tuple[Array, Array]:
        x = np.ascontiguousarray(x, dtype=float)
        values, slopes = np.empty(x.shape[1:]), np.empty((self.varied * wanted, *x.shape[1:]))
        _fill(*self.closure, x.ravel(), values.ravel(), slopes.ravel())
        return values, slopes

    def unchecked(self, x: Array, slopes: bool = False) -> tuple[Array, Array]:
        """Return the values and, if ``slopes`` are wanted, those in the first argument."""
        values, found = self._all_slopes(x, slopes)
        return values, found[0] if slopes else found.ravel()

    def fails(self, x: Array, slopes: bool) -> Mask:
        """Return where the value, or one of the ``slopes`` if they count, is NaN."""
        values, found = self._all_slopes(x, slopes)
        return np.isnan(values) | np.isnan(found).any(axis=0)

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
        pairs = zip(self.arguments[:12], point, strict=False)
        return "at " + ", ".join(f"{name} = {value:.4g}" for name, value in pairs)

    def error(self, cause: str) -> FunctionError:
        return FunctionError(f"{self.name} {cause}", *self.key)


def compile_builtin(name: str, loop: Callable[..., None]) -> Pointer:
    """Return a `Pointer` to a built-in function. ``name`` must be unique in the disk cache."""
    loop.__name__ = loop.__qualname__ = name
    return callback(SIGNATURE, loop)


def from_source(
    source: str, helpers: Mapping[str, Any], signature: Any = SIGNATURE, **user_code: Any
) -> Pointer:
    """Compile the function ``over`` of generated code. ``helpers`` decorates the others.

    Code that calls no ``user_code`` follows from its source alone, so it is cached on disk.
    """
    scope = {"math": math, "numpy": np, "__name__": __name__, **user_code}
    exec(source, scope)
    # The name is part of the key on disk. It also keeps the symbols of two cached formulas apart.
    for name in "over", *helpers:
        unique = f"{name}_{sources.digest(source.encode())}"
        scope[name].__name__ = scope[name].__qualname__ = unique
    scope |= {name: decorator(scope[name]) for name, decorator in helpers.items()}
    if user_code:
        return Pointer(numba.cfunc(signature, **EXACT)(scope["over"]), signature)
    return callback(signature, scope["over"])


def _loop(body: list[str]) -> str:
    return _LOOP.format(body="\n        ".join(body))


def _pointer(count: int, varied: int, value: list[str], exact: list[str], **scope: Any) -> Pointer:
    """Return a pointer, given statements in x0, x1, ... that return the ``value``.

    The statements ``exact`` set value, d0, d1, .... A central difference replaces a NaN slope.
    """

    def at(moved: int = -1, by: str = "") -> str:
        return f"at({''.join(f'x{k}{by * (k == moved)}, ' for k in range(count))}c)"

    for k in range(varied):
        difference = f"({at(k, ' + h')} - {at(k, ' - h')})/((x{k} + h) - (x{k} - h))"
        step = f"h = {STEP}*max(1.0, abs(x{k}))"
        exact = [*exact, f"if d{k} != d{k}:", f"    {step}", f"    d{k} = {difference}"]
        exact.append(f"slopes[{k}*n + i] = d{k}")
    body = [*(f"x{k} = x[{k}*n + i]" for k in range(count)), "if wanted:"]
    body += [f"    {line}" for line in (*exact, "values[i] = value")]
    source = "\n    ".join([f"def {at()}:", *value]) + _loop(
        [*body, "else:", f"    values[i] = {at()}"]
    )
    return from_source(source, {"at": numba.extending.register_jitable(**EXACT)}, **scope)


@functools.lru_cache(maxsize=256)
def _formula_pointer(formula: Formula, count: int, varied: int) -> Pointer:
    constants = [f"x{count + k} = c[{k}]" for k in range(len(formula.names) - count)]
    exact = [*constants, *derivative.value_and_slopes_source(formula, varied)]
    return _pointer(count, varied, [*constants, f"return {formula.python}"], exact)


@functools.lru_cache(maxsize=MAX_CACHED)
def _python_pointer(call: Any, count: int) -> Pointer:
    names = "".join(f"x{k}, " for k in range(count))
    constants = "".join(f"c[{k}], " for k in range(MAX_PARAMETERS))
    exact = [f"value, d0 = at({names}c), math.nan"]
    return _pointer(count, 1, [f"return call(({names}), ({constants}))"], exact, call=call)


def compile_user_function(given: Function, *key: str | int, varied: int = 1) -> CompiledFunction:
    """Return a user's function compiled, reusing the code for other values of its parameters.

    A formula gives its slopes in the first ``varied`` arguments, and Python code in the first.
    """
    if given.formula is not None:
        pointer = _formula_pointer(given.parsed, len(given.given), varied)
        closure = Closure(pointer, np.array([*given.parameter_values, 0.0]))
        return CompiledFunction(closure, given.name, given.given, key, given, varied)
    call, values = compile_function(given, *key)
    pointer = _python_pointer(call, len(given.given))
    constants = np.zeros(MAX_PARAMETERS)
    constants[: len(values)] = values
    return CompiledFunction(Closure(pointer, constants), given.name, given.given, key, given)


@functools.lru_cache(maxsize=64)
def _from_statements(*body: str) -> Pointer:
    return from_source(_loop(list(body)), {})


def compile_formulas(formulas: Sequence[Function], *key: str | int) -> CompiledFunction:
    """Return one function whose slopes are the formulas' values, and whose value is their sum."""
    names = tuple(dict.fromkeys(name for each in formulas for name in each.given))
    body, constants = ["total = 0.0"], list[float]()
    for k, each in enumerate(formulas):
        texts = [f"x[{names.index(name)}*n + i]" for name in each.given]
        texts += [f"c[{len(constants) + p}]" for p in range(len(each.parameters))]
        constants += each.parameter_values
        body += [*(f"x{a} = {text}" for a, text in enumerate(texts)), f"d = {each.parsed.python}"]
        body += ["total += d", "if wanted:", f"    slopes[{k}*n + i] = d"]
    closure = Closure(_from_statements(*body, "values[i] = total"), np.array([*constants, 0.0]))
    return CompiledFunction(closure, "the formulas", names, key, None, len(formulas))
