"""Evaluating a panel's formulas on results, with their time functions and numerical errors."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from learndyn.figures.plots.series import Array
from learndyn.figures.time_functions import Call, TimeFormula
from learndyn.models.functions.formula import Formula


class Value(NamedTuple):
    """An array, and a bound on its numerical error."""

    value: xr.DataArray
    error: xr.DataArray | float = 0.0


def evaluate(formula: Formula, values: Mapping[str, Any]) -> Array:
    """Evaluate a formula elementwise. The result is NaN where it or any argument is undefined."""
    arrays = np.broadcast_arrays(*(np.asarray(each, float) for each in values.values()), 0.0)
    if formula.text in values:
        return arrays[list(values).index(formula.text)].copy()
    defined = ~np.isnan(arrays).any(axis=0)
    rows = zip(*(each[defined].tolist() for each in arrays), strict=True)
    found = np.full(defined.shape, math.nan)
    found[defined] = [formula.value(dict(zip(values, row, strict=False))) for row in rows]
    return found


def _trapezoid_weights(x: Array) -> Array:
    """Return the weights of the mean over the interval that the increasing points x span."""
    half = np.diff(x) / (2 * (x[-1] - x[0]))
    return np.append(half, 0) + np.append(0, half)


def _window(t: Array, start: float, stop: float) -> Array:
    return np.concatenate([[start], t[(t > start) & (t < stop)], [stop]])


# Each function takes one curve q(t) with its errors, and returns a value and its error.


def _at(t: Array, q: Array, errors: Array, time: float) -> tuple[float, float]:
    return np.interp(time, t, q).item(), np.interp(time, t, errors).item()


def _mean(t: Array, q: Array, errors: Array, start: float, stop: float) -> tuple[float, float]:
    weights = _trapezoid_weights(times := _window(t, start, stop))
    return float(weights @ np.interp(times, t, q)), float(weights @ np.interp(times, t, errors))


def _exponent(t: Array, q: Array, errors: Array, start: float, stop: float) -> tuple[float, float]:
    """Fit ln q to a line in ln t, by least squares that weigh equal intervals of ln t equally."""
    x = np.log(times := _window(t, start, stop))
    weights, q = _trapezoid_weights(x), np.interp(times, t, q)
    x = x - weights @ x
    weights = weights * x / (weights @ x**2)
    return weights @ np.log(q), np.abs(weights) @ (np.interp(times, t, errors) / q)


def _crossing(t: Array, gap: Array, smooth: bool) -> float:
    """Return when ``gap`` first reaches 0, from either side; inf if it never does."""
    first = int(np.argmax(~np.isnan(gap)))  # E_g is undefined while J = 0
    t, gap = t[first:], gap[first:] * np.sign(gap[first])
    if (gap > 0).all():
        return math.inf
    i = int(np.argmax(~(gap > 0)))
    if not i or not np.isfinite(gap[i - 1 : i + 1]).all():
        return t[i] if gap[i] <= 0 else math.nan
    near = range(i - 2, i + 2)
    if not (smooth and 2 <= i < len(t) - 1 and (np.diff(gap[near]) < 0).all()):
        near = range(i - 1, i + 1)
    # Lagrange's polynomial for t as a function of the gap, at gap = 0.
    time = sum(t[a] * math.prod(gap[b] / (gap[b] - gap[a]) for b in near if b != a) for a in near)
    return min(max(time, t[i - 1]), t[i])


class Evaluator:
    """Evaluates formulas on one result.

    Args:
        names: The value of each name. Those that change in time have the dimension ``t``.
        times: The result's times. On a grid of parameters each point may have its own.
        smooth: Whether the curves are a theory's. If so, the error of interpolating and
            integrating between the times is estimated, by leaving out every second one.
        censored: Whether a level that is never passed counts as passed at the last time. If not,
            its time is infinite.
    """

    def __init__(
        self, names: Mapping[str, Value], times: xr.DataArray | None, smooth: bool, censored: bool
    ) -> None:
        self._names, self._times, self._smooth, self._censored = names, times, smooth, censored
        self._calls: dict[Call, Value] = {}
        self.never_passed = False

    def __call__(
        self, formula: TimeFormula, select: Callable[[Any], Any] = lambda each: each
    ) -> Value:
        """Return a formula's value. ``select`` picks the wanted times from each argument."""
        given = {name: self._names[name] for name in sorted(formula.outside_calls)}
        given |= {text: self._call(call) for text, call in formula.calls.items()}
        arrays = xr.broadcast(*(select(each.value) for each in given.values()), xr.DataArray(0.0))
        values = dict(zip(given, arrays, strict=False))
        value = evaluate(formula, values)
        total = np.zeros(value.shape)
        for name, (_, error) in given.items():
            if np.any(error):
                shifted = (values[name] + sign * select(xr.DataArray(error)) for sign in (1, -1))
                with np.errstate(invalid="ignore"):
                    moved = [abs(evaluate(formula, values | {name: x}) - value) for x in shifted]
                total += np.fmax(*moved)
        return Value(arrays[-1].copy(data=value), arrays[-1].copy(data=total))

    def _call(self, call: Call) -> Value:
        if call not in self._calls:
            quantity, *others = map(self, call.arguments)
            if call.function == "passage":
                level, others = others[0], []
                quantity = Value(quantity.value - level.value, quantity.error + level.error)
            curves = xr.broadcast(
                xr.DataArray(self._times), quantity.value, xr.DataArray(quantity.error)
            )
            found = xr.apply_ufunc(
                lambda *row: self._of_curve(call.function, *row),
                *curves,
                *(part for each in others for part in each),
                input_core_dims=[["t"]] * 3 + [[]] * (2 * len(others)),
                output_core_dims=[[], []],
                vectorize=True,
            )
            self._calls[call] = Value(*found)
        return self._calls[call]

    def _of_curve(
        self, function: str, t: Array, q: Array, errors: Array, *bounds: float
    ) -> tuple[float, float]:
        """Apply a time function to one curve. ``bounds`` alternates its times and their errors."""
        t, q, errors = (each[~np.isnan(t)] for each in (t, q, errors))
        if np.isnan(q).all() or not np.isfinite(bounds[::2]).all():
            return math.nan, math.nan
        times = np.clip(bounds[::2], t[0], t[-1])  # a simulation rounds its last time

        def apply(kept: Any, times: Array) -> tuple[float, float]:
            if function != "passage":
                reduce: Any = {"at": _at, "mean": _mean, "exponent": _exponent}[function]
                return reduce(t[kept], q[kept], errors[kept], *times)
            shifts = (0, 1, -1) if errors.any() else (0,)
            time, *moved = (
                _crossing(t[kept], (q + s * errors)[kept], self._smooth) for s in shifts
            )
            return time, max((abs(each - time) for each in moved), default=0)

        with np.errstate(all="ignore"):
            value, error = apply(slice(None), times)
            for shift in np.diag(bounds[1::2]) if any(bounds[1::2]) else ():
                error += abs(apply(slice(None), times + shift)[0] - value)
            if self._smooth:
                coarse = (np.arange(len(t)) % 2 == 0) | np.isin(t, [t[-1], *times])
                error += abs(apply(coarse, times)[0] - value)
        if function == "passage" and value == math.inf:
            self.never_passed = True
            return t[-1] if self._censored else value, 0.0
        return value, error
