"""A committee's activations and loss, compiled, with their parity and breakpoints."""

import functools
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from learndyn import usercode
from learndyn.exceptions import FunctionError, InputError
from learndyn.models.activations import ACTIVATIONS
from learndyn.models.committee import Committee
from learndyn.models.functions.function import Function
from learndyn.models.layers import Hermite, record_of
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.units import register
from learndyn.numerics.compiling.jit import Pointer
from learndyn.numerics.compiling.pointers import (
    Closure,
    CompiledFunction,
    compile_builtin,
    compile_user_function,
)
from learndyn.numerics.quadrature import breaks
from learndyn.numerics.quadrature.sections import Section

MAX_BREAKS = 16
"""The most breakpoints of an activation at which a quadrature is split."""
MIN_Q = 1e-8
"""Below this Q_ii, finite differences cannot give a small slope of a Python activation."""

_NO_PARAMETERS = np.zeros(1)


@functools.cache
def _activation(name: str, fast: bool) -> Pointer:
    record = (fast and ACTIVATIONS[name].fast) or ACTIVATIONS[name]
    g, slope = record.g, record.slope
    register(g, True)
    register(slope, True)

    def over(x: Any, n: int, values: Any, slopes: Any, wanted: int, _: Any) -> None:
        for i in range(n):
            if wanted:
                values[i], slopes[i] = g(x[i]), slope(x[i])
            else:
                values[i] = g(x[i])

    return compile_builtin(f"{name}_{fast}", over)


def _hermite(x: Any, n: int, values: Any, slopes: Any, wanted: int, powers: Any) -> None:
    """Evaluate a polynomial and its slope at x[:n], into ``values`` and ``slopes``.

    ``powers`` holds the degree, and then the coefficients from the highest power down.
    """
    for i in range(n):
        value, slope = powers[1], 0.0
        for k in range(int(powers[0])):
            value, slope = value * x[i] + powers[2 + k], slope * x[i] + value
        values[i] = value
        if wanted:
            slopes[i] = slope


def _square(x: Any, n: int, values: Any, slopes: Any, wanted: int, _: Any) -> None:
    for i in range(n):
        values[i] = (x[i] - x[n + i]) ** 2 / 2
        if wanted:
            slopes[i] = x[i] - x[n + i]


def _logistic(x: Any, n: int, values: Any, slopes: Any, wanted: int, _: Any) -> None:
    for i in range(n):
        margin = x[i] * x[n + i]
        small = math.exp(-abs(margin))
        values[i] = max(-margin, 0.0) + math.log1p(small)
        if wanted:
            slopes[i] = -x[n + i] * (small if margin > 0 else 1.0) / (1 + small)


def _correlation(x: Any, n: int, values: Any, slopes: Any, wanted: int, _: Any) -> None:
    for i in range(n):
        values[i] = -x[i] * x[n + i]
        if wanted:
            slopes[i] = -x[n + i]


LOSSES = {"square": _square, "logistic": _logistic, "correlation": _correlation}


@functools.cache
def _compiled(function: Any) -> Pointer:
    return compile_builtin(function.__name__, function)


@dataclass(frozen=True, eq=False)
class Unit:
    """A compiled activation and its properties. ``breaks`` holds its kinks and jumps."""

    g: CompiledFunction
    parity: int
    linear: bool
    degree: int | None
    breaks: Array
    jumps: bool = False

    def radius(self, spread: float, shift: float, power: int, depth: float) -> float:
        """Return the |z| past which phi(z) g(shift + spread z)^power has fallen by e^-depth."""
        x = np.outer([spread, -spread], breaks.RADII) + np.array([[shift], [-shift]])
        self.g(x[None, :, breaks.RADII < 8])
        found = breaks.radius(self.g.unchecked(x[None])[0], power, depth)
        if found is None:
            raise too_fast(self.g)
        return found


def too_fast(function: CompiledFunction) -> FunctionError:
    return function.error("grows too fast for the averages over Gaussian fields to exist")


def refuse_poles(section: Section, poles: Array) -> None:
    for pole in poles:
        raise section.function.error(f"has a pole {section.place(pole)}, and so no average")


@functools.lru_cache(maxsize=64)
def _inspected(g: CompiledFunction) -> Unit:
    """Return the `Unit` of a user's activation, finding its parity and breakpoints numerically."""
    section = Section(g)
    g(np.linspace(-8, 8, 8000)[None])
    breaks, x = section.features(0.0, 1.0)
    jumps, poles = section.kinds(breaks, 1.0)
    refuse_poles(section, poles)
    x = x[(np.abs(x) > 1e-9) & (np.abs(x[:, None] - jumps[:4]) > 1e-9).all(axis=1)]
    right, left = section.finite(x), section.finite(-x)
    alike = functools.partial(np.allclose, rtol=1e-13, atol=1e-15 * np.abs(right[abs(x) < 1]).max())
    parity = -1 if alike(right, -left) else 1 if alike(right, left) else 0
    linear = parity < 0 and alike(right, x * (right[-1] / x[-1]))
    nearest = np.sort(breaks[np.argsort(np.abs(breaks), kind="stable")[:MAX_BREAKS]])
    return Unit(g, parity, linear, 1 if linear else None, nearest, bool(len(jumps)))


def _once(given: Function, key: str, make: Callable[[CompiledFunction], Any] | None = None) -> Any:
    """Return a user's function compiled, or ``make`` applied to that. The result is cached."""

    def compiled() -> Any:
        return (
            make(compile_user_function(given, key)) if make else compile_user_function(given, key)
        )

    return usercode.cached((key, json.dumps(given.describe(), default=id)), compiled)


def unit_of(activation: Any, key: str, fast: bool = False) -> Unit:
    if isinstance(activation, Function):
        return _once(activation, key, _inspected)
    return _built_in_unit(activation, key, fast)


@functools.lru_cache(maxsize=64)
def _built_in_unit(activation: Any, key: str, fast: bool) -> Unit:
    record = record_of(activation)
    if isinstance(activation, Hermite):
        scaled = [c / math.sqrt(math.factorial(k)) for k, c in enumerate(activation.hermite)]
        powers = np.polynomial.hermite_e.herme2poly(scaled)
        closure = Closure(_compiled(_hermite), np.array([len(powers) - 1, *powers[::-1]]))
    else:
        closure = Closure(_activation(activation, fast and bool(record.fast)), _NO_PARAMETERS)
    g = CompiledFunction(
        closure, activation if isinstance(activation, str) else "hermite", ("x",), (key,)
    )
    return Unit(g, record.parity, record.linear, record.degree, np.zeros(int(record.kinked)))


class Layers(NamedTuple):
    """A committee's compiled activations and loss."""

    student: Unit
    teacher: Unit
    loss: CompiledFunction


def _check_student(model: Committee, student: Unit) -> None:
    """Raise InputError if the student's gradient is undefined or unreliable at the start."""
    if student.jumps:
        raise student.g.error("jumps, so a student cannot follow its gradient; a teacher's may")
    if student.g.given is None:
        return
    biases = np.zeros(model.K) + model.bias0
    for Q, bias in zip(np.diag(model.first_Q), biases, strict=True):
        kinked = np.any(np.abs(student.breaks - bias) <= 1e-9 * abs(bias))
        if Q <= 0 and kinked:
            cause = f"{student.g.name} has a kink at x = {bias:g}, and no gradient there"
            raise InputError(f"must give each unit a length: {cause}", "Q0")
        if 0 < Q < MIN_Q and student.g.given.formula is None:
            slope = student.g(np.array([[bias]]), True)[1].item()
            if kinked or abs(slope) < 1e-6:
                cause = f"differences cannot give the slope of {student.g.name} for so short a unit"
                raise InputError(f"should be {MIN_Q:g} or more: {cause}. Use a formula", "Q0")


def layers_of(model: Committee, fast: bool = False) -> Layers:
    student = teacher = unit_of(model.activation, "activation", fast)
    _check_student(model, student)
    if model.teacher_activation not in (None, model.activation):
        teacher = unit_of(model.teacher_activation, "teacher_activation", fast)
    if isinstance(model.loss, str):
        closure = Closure(_compiled(LOSSES[model.loss]), _NO_PARAMETERS)
        loss = CompiledFunction(closure, f"the {model.loss} loss", ("output", "label"), ("loss",))
    else:
        loss = _once(model.loss, "loss")
    return Layers(student, teacher, loss)


def properties_of(model: Committee) -> Any:
    """Return an object with the student activation's attributes ``parity`` and ``linear``."""
    own = isinstance(model.activation, Function)
    return unit_of(model.activation, "activation") if own else model.g
