"""Passing an activation that has closed-form averages to kernels (functions that numba compiles).

Kernels take it as an argument ``g`` that has a type but no data. So each kernel is compiled for
each activation that it meets, with that one's functions inlined and no test of a name.
"""

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba import extending, types

from learndyn.models.activations import ACTIVATIONS
from learndyn.numerics.compiling.jit import HELPER, INNERMOST, helper, inlined


class _Type(types.Dummy):  # type: ignore[misc]
    """The numba type of an `ActivationType`, named after the activation, plus any ``.fast``."""


extending.register_model(_Type)(extending.models.OpaqueModel)
extending.unbox(_Type)(lambda _, __, c: extending.NativeValue(c.context.get_dummy_value()))


class ActivationType:
    """An argument that tells a kernel, through its numba type, which activation to compile in."""

    def __init__(self, activation: Any, *, fast: bool = False) -> None:
        self._numba_type_ = _Type(
            activation + ".fast" * (fast and bool(ACTIVATIONS[activation].fast))
        )


@functools.cache
def register(function: FunctionType, innermost: bool) -> None:
    """Make a plain function, and those that it calls, callable from numba's compiled code."""
    (inlined if innermost else helper)(function)
    for name in function.__code__.co_names:
        if isinstance(called := function.__globals__.get(name), FunctionType):
            register(called, innermost)


def _part(field: str, innermost: bool) -> Callable[..., Any]:
    """Return f(g, ...), which in compiled code calls the function ``field`` of the activation g."""

    def call(g: ActivationType, *arguments: Any) -> Any:
        raise TypeError(f"{field} is for compiled code only")

    @extending.overload(call, jit_options=INNERMOST if innermost else HELPER, strict=False)  # type: ignore[untyped-decorator]
    def choose(g: Any, *arguments: Any) -> Callable[..., Any]:
        name, fast, _ = g.name.partition(".")
        chosen = getattr(ACTIVATIONS[name].fast if fast else ACTIVATIONS[name], field)
        register(chosen, innermost)

        def forward(g: Any, *arguments: Any) -> Any:
            return chosen(*arguments)

        forward.__qualname__ = field  # compiled code is told apart by its name and its types
        return forward

    return call


output, slope = _part("g", True), _part("slope", True)
pair, squared_error = _part("pair", False), _part("squared_error", False)
