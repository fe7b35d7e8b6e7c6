"""Cutting a user's function of one variable into intervals on each of which a series fits it.

An integrator that starts again on each interval can step over nothing. An interval is divided
until a Chebyshev series fits both its own probes, which reach its ends, and the `Samples` that were
read beforehand.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre
from numpy.typing import NDArray

from learndyn.models.functions import literals
from learndyn.models.functions.features import features
from learndyn.models.functions.formula import on_arrays
from learndyn.models.functions.function import Function
from learndyn.models.functions.intervals import ROUNDING, Interval, enclose

Array = NDArray[np.float64]
Read = Callable[[Array], Array]

DEGREE = 15
TOLERANCE = 1e-12
SLIVER = 2.0**-44
"""No interval is divided below this fraction of its distance from 0."""
INSET = 2.0**-50
"""By this fraction an interval's ends are moved in, as rounding decides which side they are on."""
MOST_FITS = 30_000
WORST = 1e-3
"""The error of the whole integral, as a fraction of it, beyond which a function is refused."""

_PROBES = np.cos(np.pi * np.arange(DEGREE + 3) / (DEGREE + 2))[::-1]
_FIT = np.linalg.inv(chebyshev.chebvander(_PROBES, DEGREE + 2))
_NODES, _WEIGHTS = legendre.leggauss(DEGREE // 2 + 1)


class Unresolved(Exception):
    """A function cannot be fitted. The message says why, with the function as its subject."""


TOO_ROUGH = "has too many jumps, or is too rough, to be integrated"


class Fit(NamedTuple):
    """An interval, and the function's Chebyshev series on it, which has one term if it is flat."""

    low: float
    high: float
    series: tuple[float, ...]
    error: float
    """A bound on the integral of the series' absolute error."""


class Samples(NamedTuple):
    """Places in rising order, the function's values there, and the errors that do not count."""

    x: Array
    values: Array
    noise: Array
    breaks: Array
    """The known jumps and kinks."""


def sample(
    given: Function, read: Read, low: float, high: float, grid: Callable[[], Array], floor: float
) -> Samples:
    """Read a formula wherever it changes; read Python on a grid and at the numbers in its code.

    Values below ``floor`` times the largest, or times 1 if that is less, need not be resolved.
    """
    if given.formula is None:
        numbers = np.array(literals.numbers_in(given))
        x = np.concatenate([grid(), numbers, *(np.nextafter(numbers, to) for to in (low, high))])
        x = np.union1d(x[(x > low) & (x < high)], [low, high])
        values = read(x)
        noise = max(floor, 4e-15) * min(np.abs(values).max(), 1)  # as in 1 - tanh(t)
        return Samples(x, values, np.broadcast_to(noise, x.shape), np.empty(0))
    parameters = tuple(value for _, value in sorted(given.parameters.items()))
    found = features(given.parsed, low, high, parameters)
    if found is None:
        raise Unresolved(TOO_ROUGH)
    x = np.union1d(np.append(found.points, found.breaks), np.linspace(low, high, 257))
    # A single point without a value, such as 0 for y/abs(y), has no weight in any integral.
    formula, step = on_arrays(given.parsed), INSET * np.abs(x) + 1e-100
    below, at, above = (np.isnan(formula(x + k * step, *parameters) + 0 * x) for k in (-1, 0, 1))
    x = x[~at | below | above | (x == low) | (x == high)]
    values = read(x)
    rounding = enclose(given.parsed, [Interval(x, x), *parameters]).noise
    noise = 8 * np.nan_to_num(rounding, posinf=0) + floor * min(np.abs(values).max(), 1)
    return Samples(x, values, noise, found.breaks)


def inner(low: float, high: float) -> tuple[float, float]:
    """Return the first and the last place at which an interval's function is read."""
    return low + max(INSET * abs(low), 1e-300), high - max(INSET * abs(high), 1e-300)


def _fit(read: Read, seen: Samples, low: float, high: float) -> Fit | tuple[Array, Array]:
    """Return the fit on an interval or, if none is good enough, all the places and values."""
    half, (first, last) = (high - low) / 2, inner(low, high)
    probes = np.clip(low + half * (1 + _PROBES), first, last)
    values, (i, j) = read(probes), np.searchsorted(seen.x, [first, last])
    if not np.ptp(values) and (seen.values[i:j] == values[0]).all():
        return Fit(low, high, (float(values[0]),), 0.0)
    series, size = _FIT @ values, np.abs(values).max()
    near = seen.noise[max(i - 1, 0) : j + 1 : 1 + (j - i) // 32]
    slope = np.median(np.abs(np.diff(values) / np.diff(_PROBES))) / half
    noise, placing = np.median(near), ROUNDING * max(abs(low), abs(high)) * slope
    allowed, error = TOLERANCE * size + noise + 8 * placing, np.abs(series[-2:]).sum()
    if error <= allowed:
        fitted = chebyshev.chebval((seen.x[i:j] - low) / half - 1, series)
        missed = np.abs(fitted - seen.values[i:j]).max(initial=0)
        if missed <= 10 * allowed:
            kept = size > noise
            error = 2 * (error + missed + placing + ROUNDING * size) + (0 if kept else size)
            return Fit(low, high, tuple((series[:-2] * kept).tolist()), float(2 * half * error))
    x, order = np.unique(np.append(probes, seen.x[i:j]), return_index=True)
    return x, np.append(values, seen.values[i:j])[order]


def _jump(read: Read, x: Array, values: Array) -> float | None:
    """Follow the largest change between neighbours. Return its place if it is a jump."""
    size = np.abs(np.diff(values)).max(initial=0)
    while size:
        i = np.abs(np.diff(values)).argmax()
        if abs(values[i + 1] - values[i]) < size / 2:
            break
        if x[i + 1] - x[i] <= max(np.spacing(abs(x[i + 1])), np.spacing(abs(x[i])), 1e-300):
            return min(x[i : i + 2].tolist(), key=lambda each: len(repr(each)))
        x = np.linspace(x[i], x[i + 1], 17)
        values = read(x)
    return None


def cut(read: Read, seen: Samples) -> list[Fit]:
    """Return the fits in order. The slivers between them count towards their errors."""
    start, end = float(seen.x[0]), float(seen.x[-1])
    edges = np.union1d(seen.breaks, [start, end]).tolist()
    pending, found = list(itertools.pairwise(edges))[::-1], list[Fit]()
    for _ in range(MOST_FITS):
        if not pending:
            return _with_slivers(found, seen)
        low, high = pending.pop()
        if high - low <= max(SLIVER * max(abs(low), abs(high)), 1e-200):
            continue
        fit = _fit(read, seen, low, high)
        if isinstance(fit, Fit):
            # The halvings that lead up to a kink or a peak, and away from it, join up again.
            while found and found[-1].high == fit.low:
                if not isinstance(joined := _fit(read, seen, found[-1].low, high), Fit):
                    break
                fit = joined
                found.pop()
            found.append(fit)
        elif (middle := _jump(read, *fit)) is not None:
            pending += [(middle, high), (low, middle)]
        elif high - low > SLIVER * min(end - start, 1) or not _is_monotonic(fit[1]):  # sqrt at 0
            pending += [((low + high) / 2, high), (low, (low + high) / 2)]
    raise Unresolved(TOO_ROUGH)


def _is_monotonic(values: Array) -> bool:
    return bool((np.diff(values) >= 0).all() or (np.diff(values) <= 0).all())


def _with_slivers(fits: list[Fit], seen: Samples) -> list[Fit]:
    """Add what may lie between two fits, or around their common end, to the larger one's error."""
    if not fits:
        return [Fit(float(seen.x[0]), float(seen.x[-1]), (float(seen.values[-1]),), 0.0)]
    ends = [chebyshev.chebval([-1, 1], fit.series) for fit in fits]
    errors = [fit.error for fit in fits]
    for n in range(len(fits) + 1):
        low = inner(*fits[n - 1][:2])[1] if n else seen.x[0]
        high = inner(*fits[n][:2])[0] if n < len(fits) else seen.x[-1]
        i, j = np.searchsorted(seen.x, low), np.searchsorted(seen.x, high, "right")
        beside = [*(end[1] for end in ends[max(n - 1, 0) : n]), *(e[0] for e in ends[n : n + 1])]
        before = n == len(fits) or (n > 0 and abs(beside[0]) > abs(beside[-1]))
        errors[n - before] += (high - low) * np.ptp([*beside, *seen.values[i:j]])
    area = sum((fit.high - fit.low) * sum(map(abs, fit.series)) for fit in fits)
    if sum(errors) > WORST * area + 1e-290:
        place = fits[int(np.argmax(errors))].low
        raise Unresolved(f"changes faster near {place:g} than floating point can resolve there")
    return [fit._replace(error=float(error)) for fit, error in zip(fits, errors, strict=True)]


def integral(fit: Fit, start: Any, span: Any) -> Any:
    """Return the integral of a series, which is constant beyond the ends of its interval."""
    low, high, series, _ = fit
    offset = np.asarray(start - low)[..., None] + np.asarray(span)[..., None] * (1 + _NODES) / 2
    values = chebyshev.chebval(np.clip(2 * offset / (high - low) - 1, -1, 1), series)
    return span * np.maximum(np.sum(values * _WEIGHTS, axis=-1), 0) / 2
