"""The lowest E_g on a restricted training set, and the time at which to stop for it."""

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
from learndyn.theory.exact.hebbian_kernel import recall, with_every_span
from learndyn.theory.mean_field.budget import Budget, Clock, searched
from learndyn.theory.mean_field.refinement import Values, converge, estimate
from learndyn.theory.mean_field.sweep import Sweeper

NAMES = "E_g_min", "t_min", "E_g_min_error", "t_min_error"


def run(model: Perceptron, t: tuple[float, ...], tolerance: float, seed: int) -> xr.Dataset:
    """Return ``E_g_min`` and ``t_min``, with their errors."""
    attributes, times = overlap_in_use(model), searched(t[-1])
    found = (
        _exact(model, times)
        if model.rule.name == "hebb"
        else _sampled(model, times, tolerance, seed)
    )
    if found is None:
        warnings.warn(
            f"at alpha = {model.alpha:g}, E_g has no clear minimum between t = "
            f"{times[0]:g} and {t[-1]:g}; it is given as NaN",
            stacklevel=2,
        )
    return xr.Dataset(dict(zip(NAMES, found or [math.nan] * 4, strict=True)), attrs=attributes)


def _exact(model: Perceptron, times: tuple[float, ...]) -> list[float] | None:
    timeline = model.timeline.surveyed(times[-1])
    t = with_every_span(timeline, np.array(times))

    def E_g(t: float) -> float:
        student = recall(model, timeline, t)
        return float(generalisation_error(student.R, student.S))

    curve = np.array([E_g(each) for each in t])
    curve = np.nan_to_num(curve, nan=0.5)  # J = 0 until eta sets in
    i = int(curve.argmin())
    if min(curve[0], curve[-1]) - curve[i] < 1e-12:
        return None
    best = optimize.minimize_scalar(E_g, bounds=(t[i - 1], t[i + 1]), options={"xatol": 0})
    return [*min((best.fun, best.x), (curve[i], t[i])), 0.0, 0.0]  # the latter at a cusp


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

    found = estimate(sweep, at_minimum, curve.effort)
    # Extrapolation can dent a curve that only levels off, so the finest sweep must show it too.
    depth = np.minimum(found.values["depth"], at_minimum(sweep(curve.effort, 0))["depth"])
    if (depth <= found.error("depth") + 1e-12).any():
        return None
    lowest, when = float(found.values["E_g"]), float(found.values["t"])
    return [  # the gap to a fit of higher degree stands for the error of the fit
        lowest,
        when,
        math.hypot(found.error("E_g"), finer.value(E_g) - lowest),
        math.hypot(found.error("t"), finer.t - when),
    ]


def _learning_curve(swept: Values) -> Values:
    return {"E_g": swept["angle"] / math.pi}
