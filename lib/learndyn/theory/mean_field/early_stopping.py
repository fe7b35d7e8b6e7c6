"""The lowest E_g on a fixed training set, and the time at which it is reached."""

import functools
import math
import warnings
from typing import Any

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array
from learndyn.numerics.minimum import DEGREE, locate
from learndyn.numerics.perceptron.rules import overlap_in_use
from learndyn.numerics.perceptron.teacher_averages import generalisation_error
from learndyn.theory.exact.hebbian_kernel import student_at, with_all_intervals
from learndyn.theory.mean_field import field_model, perceptron
from learndyn.theory.mean_field.aligned import AlignedCopies
from learndyn.theory.mean_field.budget import search_times
from learndyn.theory.mean_field.refinement import Values, converge, estimate
from learndyn.theory.mean_field.sweep import Network, Sweeper

NAMES = "E_g_min", "t_min", "E_g_min_error", "t_min_error"


def run(model: Any, t: tuple[float, ...], tolerance: float, seed: int) -> xr.Dataset:
    """Return ``E_g_min`` and ``t_min``, with their numerical errors; NaN if there is no minimum."""
    attributes = overlap_in_use(model) if isinstance(model, Perceptron) else {}
    times = search_times(t[-1])
    if getattr(model, "is_hebbian", False):
        result = _exact(model, times)
    else:
        result = _sampled(model, times, tolerance, seed)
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
    model: Any, times: tuple[float, ...], tolerance: float, seed: int
) -> list[float] | None:
    t, module = np.array(times), perceptron if isinstance(model, Perceptron) else field_model
    if model.fraction:
        t = model.fraction * np.union1d(np.round(t / model.fraction), [0])
    network: Network
    if isinstance(model, Perceptron):
        network, t = AlignedCopies(model, np.zeros(0)), t[(t > 0) | (model.Q0 > 0)]
    else:
        network = field_model.FieldCopies(model)
        field_model.warn_of_symmetry(model)

    def learning_curve(swept: Values) -> Values:
        return {"E_g": module.observables(model, t, swept)["E_g"]}

    sweeper = Sweeper(network, model, t, tolerance, seed)
    sweep = functools.cache(sweeper.sweep)
    curve = converge(sweep, learning_curve, sweeper.budget, tolerance)
    E_g, error = curve.values["E_g"], curve.error("E_g")
    if not isinstance(model, Perceptron):  # correct the coarse quadrature of `observables`
        exact = field_model.fresh_errors(
            model, field_model.history_of(t, curve.solution), tolerance
        )
        offset, quadrature = exact.E_g.values - E_g, exact.E_g_error.values[E_g.argmin()]
    else:
        offset, quadrature = 0 * E_g, 0.0
    E_g = E_g + offset
    if model.fraction:
        return _lowest_update(t, E_g, error + quadrature)
    minimum, finer = locate(t, E_g), locate(t, E_g, DEGREE + 1)
    if minimum is None or finer is None:
        return None

    def at_minimum(swept: Values) -> Values:
        E_g = learning_curve(swept)["E_g"] + offset
        return {"E_g": minimum.value(E_g), "t": minimum.time(E_g), "depth": minimum.depth(E_g)}

    result = estimate(sweep, at_minimum, curve.size, stepped=True)
    # Extrapolation can add a dip to a curve that only levels off, so check the finest sweep too.
    depth = np.minimum(result.values["depth"], at_minimum(sweep(curve.size, 0))["depth"])
    if (depth <= result.error("depth") + 1e-12).any():
        return None
    lowest, when = float(result.values["E_g"]), float(result.values["t"])
    return [  # the difference from a fit of higher degree estimates the error of the fit
        lowest,
        when,
        math.hypot(result.error("E_g"), finer.value(E_g) - lowest) + quadrature,
        math.hypot(result.error("t"), finer.t - when),
    ]


def _lowest_update(t: Array, E_g: Array, error: Array) -> list[float] | None:
    """Return the lowest of the updates. Its time's error covers all that may be lower in truth."""
    i = int(E_g.argmin())
    rivals = np.flatnonzero(E_g - error <= E_g[i] + error[i])
    if rivals[0] == 0 or rivals[-1] == len(t) - 1:
        return None
    return [E_g[i], t[i], error[rivals].max(), np.abs(t[rivals] - t[i]).max()]
