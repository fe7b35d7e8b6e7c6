"""Interval arithmetic on a formula: bounds on its values in many boxes at once.

A box is an interval for each variable. The bounds also say how much of the variation in a box comes
from a step, a kink, a pole or a narrow peak, which a few samples of the box could miss. Rounding is
not directed outwards.
"""

import ast
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from learndyn.models.functions.formula import Formula

Array = NDArray[np.float64]

MAX_CHANGE = 3.0
"""exp, sin, cos, tanh and erf count as smooth if their argument changes by no more than this
between adjacent samples. So do log and powers, if the logarithm of the result does."""
MAX_DEGREE = 12
"""A power with an integer exponent up to this one counts as smooth everywhere."""
ROUNDING = 2.0**-51


@dataclass(frozen=True)
class Interval:
    """Lower and upper bounds, as arrays of one shape."""

    low: Any
    high: Any

    @classmethod
    def around(cls, *values: Any) -> "Interval":
        """Return the smallest interval that contains these values, ignoring NaN."""
        return cls(functools.reduce(np.fmin, values), functools.reduce(np.fmax, values))

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def __mul__(self, other: "Interval") -> "Interval":
        ends = itertools.product((self.low, self.high), (other.low, other.high))
        return Interval.around(*(a * b for a, b in ends))

    def times(self, factor: float) -> "Interval":
        return Interval.around(factor * self.low, factor * self.high)

    @property
    def width(self) -> Any:
        return np.where(self.high > self.low, self.high - self.low, 0.0)

    @property
    def size(self) -> Any:
        """The largest absolute value in the interval."""
        return np.fmax(np.abs(self.low), np.abs(self.high))

    @property
    def contains_zero(self) -> Any:
        return (self.low <= 0) & (self.high >= 0)

    def power(self, p: float) -> "Interval":
        low = self.low if p == round(p) else np.maximum(self.low, np.minimum(self.high, 0))
        ends = np.power(low, p), np.power(self.high, p)
        zeros = (np.where(self.contains_zero, np.power(zero, p), np.nan) for zero in (0.0, -0.0))
        return Interval.around(*ends, *zeros)

    def sine(self, phase: float) -> "Interval":
        """Return the bounds on sin(x + phase)."""
        low, high = self.low + phase, self.high + phase
        peaks = (
            np.where(np.floor(high / math.tau - at) >= low / math.tau - at, value, np.nan)
            for at, value in ((0.25, 1.0), (0.75, -1.0))
        )
        return Interval.around(np.sin(low), np.sin(high), *peaks)

    def image(self, monotonic: Callable[[Any], Any]) -> "Interval":
        return Interval.around(monotonic(self.low), monotonic(self.high))


@dataclass(frozen=True)
class Bounds:
    """Bounds on an expression in each of n boxes of d variables. Arrays have shape (n,)."""

    centre: Any
    """The expression's value at the centre of the box."""
    value: Interval
    change: Interval
    """Bounds on each partial derivative times half the box's side, (d, n); invalid if `broken`."""
    rough: Any = 0.0
    """A bound on the variation due to steps, kinks, poles or peaks that samples could miss."""
    broken: Any = False
    """Whether the box may contain a jump, a kink or a singularity."""
    noise: Any = 0.0
    """A bound on the rounding error of the values."""
    local: Any = 0.0
    """A bound on the change between two adjacent samples."""


def _constant(value: Any) -> Bounds:
    return Bounds(value, Interval(value, value), Interval(np.zeros((1, 1)), np.zeros((1, 1))))


def _propagated(error: Any, slope: Interval) -> Any:
    """Return an error bound times the steepest slope, taking 0 times infinity as 0."""
    return np.where((error > 0) & (slope.size != 0), slope.size * error, 0.0)


def _chained(centre: Any, value: Interval, *parts: tuple[Interval, Bounds]) -> Bounds:
    """Return the `Bounds` of f(a, b, ...), given the pairs (df/da, bounds of a) in ``parts``.

    The chain rule and the mean value theorem narrow ``value``, which is loose if a variable
    repeats.
    """
    change = functools.reduce(Interval.__add__, (slope * a.change for slope, a in parts))
    carried = [_propagated(a.rough, slope) for slope, a in parts]
    broken = functools.reduce(
        np.logical_or,
        (a.broken & (roughness != 0) for roughness, (_, a) in zip(carried, parts, strict=True)),
    )
    noise = sum((_propagated(a.noise, slope) for slope, a in parts), ROUNDING * value.size)
    reach = change.size.sum(axis=0)
    reach = np.where(broken, np.inf, np.where(reach == 0, 0.0, reach + noise))
    value = Interval(np.fmax(value.low, centre - reach), np.fmin(value.high, centre + reach))
    local = sum(_propagated(a.local, slope) for slope, a in parts)
    return Bounds(centre, value, change, np.fmin(sum(carried), value.width), broken, noise, local)


def _mark_rough(result: Bounds, fast: Any, broken: Any = False) -> Bounds:
    """Return ``result`` with `rough` set to its whole range in the boxes of either mask."""
    rough = np.where(fast | broken, result.value.width, result.rough)
    return replace(result, rough=rough, broken=result.broken | (broken & (rough > 0)))


def _sum(a: Bounds, b: Bounds, sign: float = 1.0) -> Bounds:
    parts = (Interval(1.0, 1.0), a), (Interval(sign, sign), b)
    return _chained(a.centre + sign * b.centre, a.value + b.value.times(sign), *parts)


def _product(a: Bounds, b: Bounds) -> Bounds:
    return _chained(a.centre * b.centre, a.value * b.value, (b.value, a), (a.value, b))


def _sample_change(a: Bounds) -> Any:
    """Bound the change of an argument between adjacent samples."""
    return np.fmin(a.value.width, a.local)


def _log_sample_change(a: Bounds) -> Any:
    """Bound the change of an argument's logarithm between adjacent samples."""
    least = np.minimum(np.abs(a.value.low), np.abs(a.value.high))
    return np.where(a.value.contains_zero, np.inf, np.log1p(_sample_change(a) / least))


def _power(a: Bounds, b: Bounds) -> Bounds:
    if np.ndim(b.centre):
        return _smooth("exp", _product(b, _logarithm(a)))
    p, x = float(b.centre), a.value
    if p == 0 or not math.isfinite(p):
        return _constant(np.power(a.centre, p))
    result = _chained(np.power(a.centre, p), x.power(p), (x.power(p - 1).times(p), a))
    integer = p > 0 and p == round(p)
    if integer and p <= MAX_DEGREE:
        return result
    fast = max(abs(p), 2) * _log_sample_change(a) > MAX_CHANGE
    return _mark_rough(result, fast, x.contains_zero & (not integer))


def _logarithm(a: Bounds) -> Bounds:
    x = a.value
    value = Interval(np.log(np.where(x.contains_zero, 0, x.low)), np.log(x.high))
    result = _chained(np.log(a.centre), value, (x.power(-1), a))
    return _mark_rough(result, 2 * _log_sample_change(a) > MAX_CHANGE, x.contains_zero)


def _smooth(name: str, a: Bounds) -> Bounds:
    x, f = a.value, np.vectorize(math.erf, "d") if name == "erf" else getattr(np, name)
    if name in ("sin", "cos"):
        phase = math.pi / 2 * (name == "cos")
        value, slope = x.sine(phase), x.sine(phase + math.pi / 2)
    else:
        slope = value = x.image(f)
    if name == "tanh":
        slope = x.image(np.sinh).power(2).image(lambda square: 1 / (1 + square))
    if name == "erf":
        slope = x.power(2).image(lambda square: 2 / math.sqrt(math.pi) * np.exp(-square))
    return _mark_rough(_chained(f(a.centre), value, (slope, a)), _sample_change(a) > MAX_CHANGE)


def _choice(condition: Bounds, then: Bounds, otherwise: Bounds) -> Bounds:
    first = ~condition.value.contains_zero
    undecided = ~first & (condition.value.width > 0)

    def chosen(a: Any, b: Any) -> Any:
        return np.where(first, a, b)

    def merged(a: Interval, b: Interval) -> Interval:
        both = Interval.around(a.low, a.high, b.low, b.high)
        low, high = chosen(a.low, b.low), chosen(a.high, b.high)
        return Interval(np.where(undecided, both.low, low), np.where(undecided, both.high, high))

    result = Bounds(
        np.where(condition.centre != 0, then.centre, otherwise.centre),
        merged(then.value, otherwise.value),
        merged(then.change, otherwise.change),
        chosen(then.rough, otherwise.rough),
        chosen(then.broken, otherwise.broken),
        chosen(then.noise, otherwise.noise),
        np.where(undecided, then.local + otherwise.local, chosen(then.local, otherwise.local)),
    )
    return _mark_rough(result, False, undecided)


def _comparison(a: Bounds, sign: ast.cmpop, b: Bounds) -> Bounds:
    """Bound a truth value, which is 1 or 0."""
    test = COMPARISONS[type(sign)]
    gap = _sum(a, b, -1).value
    undecided = gap.contains_zero & (gap.width > 0)
    centre = test(a.centre, b.centre) * 1.0
    value = Interval(np.where(undecided, 0.0, centre), np.where(undecided, 1.0, centre))
    return Bounds(centre, value, _constant(0.0).change, undecided * 1.0, undecided)


def _extreme(sign: ast.cmpop, pick: Any, a: Bounds, b: Bounds) -> Bounds:
    """Return the `Bounds` of min(a, b) or max(a, b), which can have a kink but adds no jump."""
    result, gap = _choice(_comparison(a, sign, b), a, b), _sum(a, b, -1).value
    value = Interval(pick(a.value.low, b.value.low), pick(a.value.high, b.value.high))
    rough = np.fmin(np.fmin(result.rough, value.width), a.rough + b.rough + gap.size)
    return replace(result, value=value, rough=rough)


def _magnitude(a: Bounds) -> Bounds:
    result = _extreme(ast.Gt(), np.maximum, a, _sum(_ZERO, a, -1))
    return replace(result, value=Interval(np.maximum(result.value.low, 0), result.value.high))


def _sign(a: Bounds) -> Bounds:
    return _sum(_comparison(a, ast.Gt(), _ZERO), _comparison(a, ast.Lt(), _ZERO), -1)


_ZERO = _constant(np.float64(0))
COMPARISONS: dict[type, Any] = {ast.Lt: np.less, ast.LtE: np.less_equal, ast.Eq: np.equal}
COMPARISONS |= {ast.Gt: np.greater, ast.GtE: np.greater_equal, ast.NotEq: np.not_equal}
OPERATIONS: dict[type | str, Callable[..., Bounds]] = {
    ast.Add: _sum,
    ast.Sub: lambda a, b: _sum(a, b, -1),
    ast.Mult: _product,
    ast.Div: lambda a, b: _product(a, _power(b, _constant(np.float64(-1)))),
    "pow": _power,
    "sqrt": lambda a: _power(a, _constant(np.float64(0.5))),
    "log": _logarithm,
    "abs": _magnitude,
    "sign": _sign,
    "min": lambda *xs: functools.reduce(functools.partial(_extreme, ast.Lt(), np.minimum), xs),
    "max": lambda *xs: functools.reduce(functools.partial(_extreme, ast.Gt(), np.maximum), xs),
    **{name: functools.partial(_smooth, name) for name in ("exp", "sin", "cos", "tanh", "erf")},
}


def _bounds(node: ast.expr, variables: Sequence[Bounds]) -> Bounds:
    def bound_all(*parts: ast.expr) -> list[Bounds]:
        return [_bounds(part, variables) for part in parts]

    match node:
        case ast.Name(name):
            return variables[int(name[1:])]
        case ast.UnaryOp(_, operand):
            return _sum(_ZERO, _bounds(operand, variables), -1)
        case ast.BinOp(left, operator, right):
            return OPERATIONS[type(operator)](*bound_all(left, right))
        case ast.IfExp(condition, then, otherwise):
            return _choice(*bound_all(condition, then, otherwise))
        case ast.Compare(first, signs, rest):
            sides = bound_all(first, *rest)
            return functools.reduce(_product, map(_comparison, sides, signs, sides[1:]))
        case ast.Call(function, arguments):
            return OPERATIONS[ast.unparse(function).rpartition(".")[2]](*bound_all(*arguments))
    return _constant(np.float64(ast.literal_eval(node)))


def enclose(
    formula: Formula, sides: Sequence[Interval | float], spacing: Sequence[float] | None = None
) -> Bounds:
    """Return `Bounds` on a formula's value, slope and rounding error in each of n boxes.

    ``sides`` has a number or an `Interval` of shape (n,) for each of ``formula.names``. The
    result's ``rough`` bounds the variation that samples ``spacing`` apart could miss; by default
    they are a box's side apart. Its ``broken`` marks the boxes that may hold a jump, kink or pole.
    """
    varying = [k for k, side in enumerate(sides) if isinstance(side, Interval)]
    variables = []
    for k, side in enumerate(sides):
        if isinstance(side, Interval):
            centre, count = (side.low + side.high) / 2, len(side.low)
            reach = np.maximum(side.high - centre, centre - side.low)
            change = np.outer(np.equal(varying, k), reach)
            local = side.width if spacing is None else spacing[k]
            variables.append(Bounds(centre, side, Interval(change, change), local=local))
        else:
            variables.append(_constant(np.float64(side)))
    with np.errstate(all="ignore"):
        bounds = _bounds(formula.tree, variables)
    value = bounds.value
    parts = bounds.centre, value.low, value.high, bounds.rough, bounds.broken, bounds.noise
    centre, low, high, *rest = (np.broadcast_to(part, count) for part in parts)
    return Bounds(centre, Interval(low, high), bounds.change, *rest)
