"""A committee's E_g at the stable fixed point that it reaches from its start."""

import math

import numpy as np
import xarray as xr
from scipy import integrate

from learndyn.models.committee import Committee
from learndyn.notices import SEEMS_TO_DIVERGE
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model import divergence
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.system import OdeSystem
from learndyn.theory.stability import stationary
from learndyn.theory.stability.stationary import MAX_STEPS, growth_rates, is_noiseless, newton

MAX_TIME = 1e10
"""The longest time to integrate, in units of 1/eta."""


def run(model: Committee) -> xr.Dataset:
    """Return the late-time ``E_g``; or NaN, with a warning, if no stable fixed point is reached."""

    def compute(rule: QuadratureRule | None) -> error_estimates.Result:
        ode = OdeSystem.stages(model, OdeState.initial(model), rule)[0]
        with np.errstate(all="ignore"):
            y = _final_state(ode)
        cause = y if isinstance(y, str) else _instability(ode, y)
        if isinstance(y, str) or cause:
            warning = f"there is no residual error at eta = {model.timeline.eta.at(0):g}: {cause}"
            found = stationary.result_at(ode, ode.start, xr.Dataset({"E_g": math.nan}), warning)
            return found._replace(scales={"E_g": np.array(math.nan)})
        return stationary.fixed_point_result(ode, y, _floor(ode))

    return error_estimates.evaluate(model, compute, "E_g")


def _floor(ode: OdeSystem) -> float:
    return 1e-11 if ode.averager.exact else 1e-9


def _fastest_growth(ode: OdeSystem, y: Array) -> float:
    """Return the largest growth rate of a perturbation of y; 0 if the Jacobian is not finite."""
    jacobian = ode.jacobian(y)
    return growth_rates(ode, jacobian)[0] if np.isfinite(jacobian).all() else 0.0


def _is_perfect(ode: OdeSystem, y: Array) -> bool:
    model = ode.model
    return is_noiseless(model) and model.loss == "square" and not ode.error(y, _floor(ode))


def _instability(ode: OdeSystem, y: Array) -> str:
    """Return why a finite network would leave the fixed point y, or else an empty string."""
    if _fastest_growth(ode, y) > 0 and ode.model.fraction:
        return "the batches overshoot the fixed point, and never come to rest"
    full = OdeSystem.full(ode.model, ode.state(y), ode.rule)
    started_there = _is_perfect(ode, ode.start)
    if (started_there or not _is_perfect(ode, y)) and _fastest_growth(full, full.start) > 0:
        return (
            f"the start's symmetry holds the student at an unstable state, with E_g = "
            f"{ode.error(y):.4g}. Set a perturbation, or start the units less alike"
        )
    return ""


def _not_converged(ode: OdeSystem, t: float, y: Array) -> str:
    return (
        f"the student still moves at t = {t:.2g}, with E_g = {ode.error(y):.4g}, as spare units "
        "that cancel one another do for ever. Solve up to the time that matters to you"
    )


def _final_state(ode: OdeSystem) -> Array | str:
    """Return the vector y to which the equations converge or, if they do not, the reason.

    The solver is implicit, so its step is kept short enough for any growing mode not to be damped.
    """
    model, y = ode.model, ode.start
    bound, timescale = 1e5 * divergence.usual_size(model), 1 / model.timeline.eta.at(0)
    for _ in range(MAX_STEPS if model.fraction else 0):  # until the map is as good as an ODE
        step = model.fraction * ode(0, y)
        y = y + step
        if not (ode.size(y) < bound and np.abs(step).max() > 1e-4):
            break
    tolerance = max(ode.averager.tolerance, 1e-9)
    t, count, before, stuck = 0.0, 0, y, False
    while ode.size(y) < bound:
        if _is_perfect(ode, y):
            return y
        rate = _fastest_growth(ode, y)
        fixed = newton(ode, y, 1e-4)
        if fixed is not None and (_fastest_growth(ode, fixed) <= 0 or not ode(0, y).any()):
            return fixed
        if t > MAX_TIME * timescale and np.allclose(y, before, 1e3 * tolerance, 1e3 * tolerance):
            return y
        if stuck or t > MAX_TIME * timescale:
            return y if stuck and fixed is not None else _not_converged(ode, t, y)
        max_step = 0.3 / rate if rate > 0 else math.inf
        end = t + min(max(t, 10 * timescale), 30 * max_step)
        solver = integrate.LSODA(ode, t, y, end, rtol=tolerance, atol=tolerance, max_step=max_step)
        while solver.status == "running" and ode.size(solver.y) < bound and count < MAX_STEPS:
            solver.step()
            count += 1
        t, y, before, stuck = solver.t, solver.y, y, solver.status != "finished"
    return f"the student {SEEMS_TO_DIVERGE}"
