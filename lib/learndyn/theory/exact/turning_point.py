"""The first turning point of E_g in Hebbian learning."""

import math

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import Timeline
from learndyn.numerics.perceptron.teacher_averages import generalisation_error, hebbian_drive
from learndyn.theory.exact.hebbian_kernel import student_at, with_all_intervals


def run(model: Perceptron, horizon: float) -> xr.Dataset:
    """Return the first time ``t_star`` at which E_g turns, that E_g, and the turn's ``kind``."""
    timeline = model.timeline.fitted(horizon)
    eta, gamma = timeline.eta, timeline.gamma
    if not eta:
        turn = None
    elif model.timeline.eta.constant and model.timeline.gamma.constant:
        turn = _closed_form(model, eta.at(0), gamma.at(0))
    else:
        turn = _search(model, timeline, horizon)
    if turn is None:
        return xr.Dataset({"t_star": math.nan, "E_g": math.nan, "kind": "none"})
    t_star, minimum = turn
    student = student_at(model, timeline, t_star)
    E_g = generalisation_error(student.R, student.S)
    return xr.Dataset({"t_star": t_star, "E_g": E_g, "kind": "min" if minimum else "max"})


def _closed_form(model: Perceptron, eta: float, gamma: float) -> tuple[float, bool] | None:
    """Return (time, whether it is a minimum) of the turning point at constant rates, or None."""
    drive = hebbian_drive(model.teacher)
    A = 2 * drive * model.S0**2 - eta * model.R0
    Z = eta * ((gamma + 2 / model.alpha) * model.R0 - eta * drive)
    if A * Z <= 0:
        return None
    return math.log1p(gamma * A / Z) / gamma if gamma else A / Z, A > 0


def _search(model: Perceptron, timeline: Timeline, horizon: float) -> tuple[float, bool] | None:
    """Return the first time at which dE_g/dt changes sign and whether it is a minimum, or None.

    dE_g/dt has the sign of R (eta + 2a/alpha) - 2 <y T> (Q - R^2). Here a is the integral of eta(s)
    over the past, each part reduced by the weight decay since the time s.
    """
    drive, eta = hebbian_drive(model.teacher), timeline.eta

    def slope(t: float) -> float:
        if eta.log_at(t) == -math.inf:
            return 0.0
        student = student_at(model, timeline, t)
        rate = math.exp(min(eta.log_at(t) - student.log_unit, 0))
        rise = student.R * (rate + 2 * student.a / model.alpha)
        fall = 2 * drive * student.S**2
        return (rise - fall) / (abs(rise) + abs(fall) or 1)

    first = 1e-8 * min(eta.time_scale, timeline.gamma.time_scale, horizon, 1)
    last: tuple[float, float] | None = None
    times = np.geomspace(first, horizon, round(20 * math.log10(horizon / first)))
    for t in with_all_intervals(timeline, times):
        value = slope(t)
        if abs(value) < 1e-12:  # zero to within rounding, so its sign means nothing
            continue
        if last and last[1] * value < 0:
            return optimize.brentq(slope, last[0], t, xtol=1e-14 * t), value > 0
        last = t, value
    return None
