"""The lowest E_g on a fixed training set, and the time at which it is reached."""

import functools
import math
import warnings

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.minimum import DEGREE, locate
from learndyn.numerics.perceptron.rules import overlap_in_use
from learndyn.numerics.perceptron.teacher_averages import generalisation_error
from learndyn.theory.exact.hebbian_kernel import student_at, with_all_intervals
from learndyn.theory.mean_field.budget import Budget, Clock, search_times
from learndyn.theory.mean_field.refinement import Values, converge, estimate
from learndyn.theory.mean_field.sweep import Sweeper

NAMES = "E_g_min", "t_min", "E_g_min_error", "t_min_error"


def run(model: Perceptron, t: tuple[float, ...], tolerance: float, seed: int) -> xr.Dataset:
    """Return ``E_g_min`` and ``t_min``, with their numerical errors; NaN if there is no minimum."""
    attributes, times = overlap_in_use(model), search_times(t[-1])
    exact = model.rule.name == "hebb"
    result = _exact(model, times) if exact else _sampled(model, times, tolerance, seed)
    if result is None:
        warnings.warn(
            f"at alpha = {model.alpha:g}, E_g has no clear minimum between t = "
            f"{times[0]:g} and {t[-1]:g}; it is given as NaN",
            stacklevel=2,
        )
    return xr.Dataset(dict(zip(NAMES, result or [math.nan] * 4, strict=True)), attrs=attributes)


def _exact(model: Perceptron, times: tuple[float, ...]) -> list[float] | None:
    timeline = model.timeline.fitted(times[-1])
    t = with_all_intervals(timeline, np.array(times))

    def E_g(t: float) -> float:
        student = student_at(model, timeline, t)
        return float(generalisation_error(student.R, student.S))

    curve = np.array([E_g(time) for time in t])
    curve = np.nan_to_num(curve, nan=0.5)  # J = 0 until eta sets in
    i = int(curve.argmin())
    if min(curve[0], curve[-1]) - curve[i] < 1e-12:
        return None
    best = optimize.minimize_scalar(E_g, bounds=(t[i - 1], t[i + 1]), options={"xatol": 0})
    return [*min((best.fun, best.x), (curve[i], t[i])), 0.0, 0.0]  # the grid point wins at a cusp


def _sampled(
    model: Perceptron, times: tuple[float, ...], tolerance: float, seed: int
) -> list[float] | None:
    t, clock = np.array(times), Clock.of(model, times)
    budget = Budget.of(clock, tolerance)
    sweep = functools.cache(Sweeper(clock, budget.shares, t, np.zeros(0), seed).sweep)
    curve = converge(sweep, _learning_curve, budget, tolerance)
    E_g = curve.values["E_g"]
    minimum, finer = locate(t, E_g), locate(t, E_g, DEGREE + 1)
    if minimum is None or finer is None:
        return None

    def at_minimum(swept: Values) -> Values:
        E_g = _learning_curve(swept)["E_g"]
        return {"E_g": minimum.value(E_g), "t": minimum.time(E_g), "depth": minimum.depth(E_g)}

    result = estimate(sweep, at_minimum, curve.size)
    # Extrapolation can add a dip to a curve that only levels off, so check the finest sweep too.
    depth = np.minimum(result.values["depth"], at_minimum(sweep(curve.size, 0))["depth"])
    if (depth <= result.error("depth") + 1e-12).any():
        return None
    lowest, when = float(result.values["E_g"]), float(result.values["t"])
    return [  # the difference from a fit of higher degree estimates the error of the fit
        lowest,
        when,
        math.hypot(result.error("E_g"), finer.value(E_g) - lowest),
        math.hypot(result.error("t"), finer.t - when),
    ]


def _learning_curve(swept: Values) -> Values:
    return {"E_g": swept["angle"] / math.pi}
