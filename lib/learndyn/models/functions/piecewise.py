"""Fitting a user's function of one variable with a Chebyshev series on each of many intervals.

An integrator that restarts on each interval cannot miss a narrow peak or step. An interval is
divided until its series matches the function both at its Chebyshev points, which include its ends,
and at all the `Samples` that lie in it.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre

from learndyn.models.functions.evaluation import numbers_in
from learndyn.models.functions.features import features
from learndyn.models.functions.formula import on_arrays
from learndyn.models.functions.function import Function
from learndyn.models.functions.intervals import ROUNDING, Array, Interval, enclose

ArrayFunction = Callable[[Array], Array]

DEGREE = 15
TOLERANCE = 1e-12
MIN_WIDTH = 2.0**-44
"""No interval is divided below this fraction of its distance from 0."""
INSET = 2.0**-50
"""An interval's ends move inwards by this fraction, so that rounding cannot cross a jump."""
MAX_FITS = 30_000
MAX_ERROR = 1e-3
"""`Unresolved` is raised if the relative error of a function's whole integral exceeds this."""

_PROBES = np.cos(np.pi * np.arange(DEGREE + 3) / (DEGREE + 2))[::-1]
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_PROBES, DEGREE + 2))
_NODES, _WEIGHTS = legendre.leggauss(DEGREE // 2 + 1)


class Unresolved(Exception):
    """A function cannot be fitted. The message is a clause that follows the function's name."""


TOO_ROUGH = "has too many jumps, or is too rough, to be integrated"


class Fit(NamedTuple):
    """An interval, and a function's Chebyshev series on it. A constant has one term."""

    low: float
    high: float
    series: tuple[float, ...]
    error: float
    """A bound on the integral of the series' absolute error."""


class Samples(NamedTuple):
    """Increasing positions x, a function's values there, and their tolerated errors; all (n,)."""

    x: Array
    values: Array
    noise: Array
    breaks: Array
    """The positions of the known jumps and kinks. Their number need not be n."""


def sample(
    given: Function,
    f: ArrayFunction,
    low: float,
    high: float,
    grid: Callable[[], Array],
    floor: float,
) -> Samples:
    """Sample ``f``, the user's function ``given`` on arrays; a formula densely at sharp changes.

    A Python function is sampled on ``grid`` and at the numbers in its code. Values below ``floor``
    times min(the largest value, 1) need not be resolved.
    """
    if given.formula is None:
        numbers = np.array(numbers_in(given))
        x = np.concatenate([grid(), numbers, *(np.nextafter(numbers, to) for to in (low, high))])
        x = np.union1d(x[(x > low) & (x < high)], [low, high])
        values = f(x)
        noise = max(floor, 4e-15) * min(np.abs(values).max(), 1)  # as in 1 - tanh(t)
        return Samples(x, values, np.broadcast_to(noise, x.shape), np.empty(0))
    parameters = given.parameter_values
    located = features(given.parsed, low, high, parameters)
    if located is None:
        raise Unresolved(TOO_ROUGH)
    x = np.union1d(np.append(located.points, located.breaks), np.linspace(low, high, 257))
    # Drop isolated points without a value, such as 0 for y/abs(y): no integral depends on them.
    formula, step = on_arrays(given.parsed), INSET * np.abs(x) + 1e-100
    below, at, above = (np.isnan(formula(x + k * step, *parameters) + 0 * x) for k in (-1, 0, 1))
    x = x[~at | below | above | (x == low) | (x == high)]
    values = f(x)
    rounding = enclose(given.parsed, [Interval(x, x), *parameters]).noise
    noise = 8 * np.nan_to_num(rounding, posinf=0) + floor * min(np.abs(values).max(), 1)
    return Samples(x, values, noise, located.breaks)


def inset_ends(low: float, high: float) -> tuple[float, float]:
    """Return an interval's ends moved slightly inwards, so that neither lies across a jump."""
    return low + max(INSET * abs(low), 1e-300), high - max(INSET * abs(high), 1e-300)


def _fit(f: ArrayFunction, samples: Samples, low: float, high: float) -> Fit | tuple[Array, Array]:
    """Return the `Fit` on an interval or, if it is inaccurate, the positions and values there."""
    half, (first, last) = (high - low) / 2, inset_ends(low, high)
    probes = np.clip(low + half * (1 + _PROBES), first, last)
    values, (i, j) = f(probes), np.searchsorted(samples.x, [first, last])
    if not np.ptp(values) and (samples.values[i:j] == values[0]).all():
        return Fit(low, high, (float(values[0]),), 0.0)
    series, size = _TO_SERIES @ values, np.abs(values).max()
    near = samples.noise[max(i - 1, 0) : j + 1 : 1 + (j - i) // 32]
    slope = np.median(np.abs(np.diff(values) / np.diff(_PROBES))) / half
    noise, rounding = np.median(near), ROUNDING * max(abs(low), abs(high)) * slope
    allowed, error = TOLERANCE * size + noise + 8 * rounding, np.abs(series[-2:]).sum()
    if error <= allowed:
        fitted = chebyshev.chebval((samples.x[i:j] - low) / half - 1, series)
        missed = np.abs(fitted - samples.values[i:j]).max(initial=0)
        if missed <= 10 * allowed:
            significant = size > noise
            error = 2 * (error + missed + rounding + ROUNDING * size) + (0 if significant else size)
            coefficients = tuple((series[:-2] * significant).tolist())
            return Fit(low, high, coefficients, float(2 * half * error))
    x, order = np.unique(np.append(probes, samples.x[i:j]), return_index=True)
    return x, np.append(values, samples.values[i:j])[order]


def _find_jump(f: ArrayFunction, x: Array, values: Array) -> float | None:
    """Return the position of the largest change between samples if it is a jump, else None."""
    size = np.abs(np.diff(values)).max(initial=0)
    while size:
        i = np.abs(np.diff(values)).argmax()
        if abs(values[i + 1] - values[i]) < size / 2:
            break
        if x[i + 1] - x[i] <= max(np.spacing(abs(x[i + 1])), np.spacing(abs(x[i])), 1e-300):
            return min(x[i : i + 2].tolist(), key=lambda position: len(repr(position)))
        x = np.linspace(x[i], x[i + 1], 17)
        values = f(x)
    return None


def fit_piecewise(f: ArrayFunction, samples: Samples) -> list[Fit]:
    """Return Chebyshev fits that cover the samples, in order, or raise `Unresolved`.

    An interval too narrow to fit is left out, and adds to the error bound of a neighbouring fit.
    """
    start, end = float(samples.x[0]), float(samples.x[-1])
    edges = np.union1d(samples.breaks, [start, end]).tolist()
    pending, fits = list(itertools.pairwise(edges))[::-1], list[Fit]()
    for _ in range(MAX_FITS):
        if not pending:
            return _with_gap_errors(fits, samples)
        low, high = pending.pop()
        if high - low <= max(MIN_WIDTH * max(abs(low), abs(high)), 1e-200):
            continue
        fit = _fit(f, samples, low, high)
        if isinstance(fit, Fit):
            # Merge with earlier intervals, which bisection may have made needlessly short.
            while fits and fits[-1].high == fit.low:
                if not isinstance(joined := _fit(f, samples, fits[-1].low, high), Fit):
                    break
                fit = joined
                fits.pop()
            fits.append(fit)
        elif (middle := _find_jump(f, *fit)) is not None:
            pending += [(middle, high), (low, middle)]
        elif high - low > MIN_WIDTH * min(end - start, 1) or not _is_monotonic(fit[1]):  # sqrt at 0
            pending += [((low + high) / 2, high), (low, (low + high) / 2)]
    raise Unresolved(TOO_ROUGH)


def _is_monotonic(values: Array) -> bool:
    return bool((np.diff(values) >= 0).all() or (np.diff(values) <= 0).all())


def _with_gap_errors(fits: list[Fit], samples: Samples) -> list[Fit]:
    """Return the fits, adding the error of each unfitted gap to its neighbour of larger value."""
    if not fits:
        return [Fit(float(samples.x[0]), float(samples.x[-1]), (float(samples.values[-1]),), 0.0)]
    ends = [chebyshev.chebval([-1, 1], fit.series) for fit in fits]
    errors = [fit.error for fit in fits]
    for n in range(len(fits) + 1):
        low = inset_ends(*fits[n - 1][:2])[1] if n else samples.x[0]
        high = inset_ends(*fits[n][:2])[0] if n < len(fits) else samples.x[-1]
        i, j = np.searchsorted(samples.x, low), np.searchsorted(samples.x, high, "right")
        adjacent = [*(end[1] for end in ends[max(n - 1, 0) : n]), *(e[0] for e in ends[n : n + 1])]
        before = n == len(fits) or (n > 0 and abs(adjacent[0]) > abs(adjacent[-1]))
        errors[n - before] += (high - low) * np.ptp([*adjacent, *samples.values[i:j]])
    area = sum((fit.high - fit.low) * sum(map(abs, fit.series)) for fit in fits)
    if sum(errors) > MAX_ERROR * area + 1e-290:
        position = fits[int(np.argmax(errors))].low
        raise Unresolved(f"changes faster near {position:g} than floating point can resolve there")
    return [fit._replace(error=float(error)) for fit, error in zip(fits, errors, strict=True)]


def integral(fit: Fit, start: Any, span: Any) -> Any:
    """Integrate a fit from ``start`` over the length ``span``; a negative result becomes 0.

    Outside its interval, the fit keeps its value at the nearer end.
    """
    low, high, series, _ = fit
    offset = np.asarray(start - low)[..., None] + np.asarray(span)[..., None] * (1 + _NODES) / 2
    values = chebyshev.chebval(np.clip(2 * offset / (high - low) - 1, -1, 1), series)
    return span * np.maximum(np.sum(values * _WEIGHTS, axis=-1), 0) / 2
