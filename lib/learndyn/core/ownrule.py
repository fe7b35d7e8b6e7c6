"""Loading and compiling a user's learning rule."""

import functools
import inspect
import math
import re
import sys
import sysconfig
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numba

from learndyn import sources
from learndyn.core.compiled import cache_for
from learndyn.exceptions import RuleError
from learndyn.models.rule import OwnRule

LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def compile_own(rule: OwnRule, signature: Any) -> tuple[Any, tuple[float, ...]]:
    """Return the rule with the arguments of a built-in one, and the values of its parameters.

    A function passed from Python is compiled anew each time, since numba freezes its globals.
    """
    if rule.file is None:
        function, compiled = _compile(rule.function, rule.name, signature)
    else:
        digests = tuple(source.digest for source in sources.local_closure(Path(rule.file)).values())
        function, compiled = _from_file(rule.file, rule.function, rule.name, signature, digests)
    own = list(inspect.signature(function).parameters.values())[3:]
    values = tuple(rule.parameters.get(each.name, each.default) for each in own)
    if not all(isinstance(value, int | float) for value in values):
        raise RuleError(f"the parameters of {rule.name} should be numbers", "rule")
    return compiled, values


@functools.cache
def _from_file(
    file: str, function: str, name: str, signature: Any, digests: tuple[str, ...]
) -> tuple[Callable[..., float], Any]:
    try:
        with cache_for(digests):
            namespace = sources.run_local(Path(file))
    except Exception as error:
        raise RuleError(sources.explain_failure(Path(file), error), "rule") from None
    return _compile(namespace[function], name, signature)


def _compile(function: Any, name: str, signature: Any) -> tuple[Callable[..., float], Any]:
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise RuleError(f"{name} should be a plain Python function", "rule")
    count = function.__code__.co_argcount
    _admit_helpers(function, {function})
    try:
        arguments = [numba.float64] * count
        inner = numba.njit(numba.float64(*arguments), error_model="numpy", boundscheck=True)(
            function
        )
        own = count - 3

        def call(h: float, Q: float, rho: float, values: Any) -> float:
            return inner(h, Q, rho, *values[:own])

        spread = numba.njit(call)  # apart, because numba cannot unpack a tuple inside a try

        def rule(h: float, Q: float, rho: float, s: float, Lambda: float, values: Any) -> float:
            try:
                return spread(h, Q, rho, values)
            except Exception:  # a kernel cannot receive it, and would take 0 for the answer
                return math.nan

        return function, numba.cfunc(signature)(rule)
    except (numba.core.errors.NumbaError, numba.core.errors.UnsupportedBytecodeError) as error:
        lines = [line.strip() for line in re.sub(r"\x1b\[[0-9;]*m", "", str(error)).splitlines()]
        told = [line for line in lines if line and not line.startswith("Failed in")]
        place = next((line.rstrip(":") for line in told if line.startswith("File ")), "")
        raise RuleError(
            f"numba cannot compile {name}: {told[0]} {place}. A rule may use arithmetic, if, the "
            "math module and other such functions, and must return a number",
            "rule",
        ) from None


def _admit_helpers(function: FunctionType, seen: set[FunctionType]) -> None:
    """Let numba compile the user's other plain functions that this one calls."""
    names = function.__code__.co_names
    found = [function.__globals__.get(name) for name in names]
    found += inspect.getclosurevars(function).nonlocals.values()
    for each in found:  # grows as modules are opened
        if (
            isinstance(each, ModuleType)
            and each.__name__.partition(".")[0] not in sys.stdlib_module_names
        ):
            found += [
                v for name in names if not any((v := vars(each).get(name)) is f for f in found)
            ]
        elif isinstance(each, FunctionType) and each not in seen:
            seen.add(each)
            if not each.__code__.co_filename.startswith(LIBRARY_FOLDERS):
                numba.extending.register_jitable(error_model="numpy", boundscheck=True)(each)
                _admit_helpers(each, seen)
