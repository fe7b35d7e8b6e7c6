"""The error at the stable state that the equations reach from the model's start."""

import math

import numpy as np
import xarray as xr
from scipy import integrate

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import divergence
from learndyn.numerics.quadrature.resolution import Rule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.state import State
from learndyn.theory.ode.system import Flow
from learndyn.theory.stability.stationary import (
    MOST_STEPS,
    about,
    at_rest,
    is_undisturbed,
    polish,
    spectrum,
)

LONGEST = 1e10
"""The time for which to wait, in units of 1/eta."""


def run(model: Committee) -> xr.Dataset:
    """Return ``E_g``; or NaN, with a warning."""

    def compute(rule: Rule | None) -> error_estimates.Found:
        flow = Flow.symmetric(model, State.first(model), rule)
        with np.errstate(all="ignore"):
            y = _rest(flow)
        cause = y if isinstance(y, str) else _instability(flow, y)
        if isinstance(y, str) or cause:
            caution = f"there is no residual error at eta = {model.timeline.eta.at(0):g}: {cause}"
            found = about(flow, flow.start, xr.Dataset({"E_g": math.nan}), caution)
            return found._replace(scales={"E_g": np.array(math.nan)})
        return at_rest(flow, y, _floor(flow))

    return error_estimates.best(model, compute, "E_g")


def _floor(flow: Flow) -> float:
    return 1e-11 if flow.means.exact else 1e-9


def _fastest_growth(flow: Flow, y: Array) -> float:
    """Return 0 where a kink leaves no Jacobian, as at the edge of what is real."""
    jacobian = flow.jacobian(y)
    return spectrum(flow, jacobian)[0] if np.isfinite(jacobian).all() else 0.0


def _is_perfect(flow: Flow, y: Array) -> bool:
    model = flow.model
    return is_undisturbed(model) and model.loss == "square" and not flow.error(y, _floor(flow))


def _instability(flow: Flow, y: Array) -> str:
    if _fastest_growth(flow, y) > 0 and flow.model.fraction:
        return "the batches overshoot the fixed point, and never come to rest"
    full = Flow.full(flow.model, flow.state(y), flow.rule)
    started_there = _is_perfect(flow, flow.start)
    if (started_there or not _is_perfect(flow, y)) and _fastest_growth(full, full.start) > 0:
        return (
            f"the start's symmetry holds the student at an unstable state, with E_g = "
            f"{flow.error(y):.4g}. Set a perturbation, or start the units less alike"
        )
    return ""


def _creeping(flow: Flow, t: float, y: Array) -> str:
    return (
        f"the student still moves at t = {t:.2g}, with E_g = {flow.error(y):.4g}, as spare units "
        "that cancel one another do for ever. Solve up to the time that matters to you"
    )


def _rest(flow: Flow) -> Array | str:
    """Return the point of rest, or say why there is none.

    The solver is implicit, so its step is kept short enough for any growing mode not to be damped.
    """
    model, y = flow.model, flow.start
    bound, timescale = 1e5 * divergence.usual_size(model), 1 / model.timeline.eta.at(0)
    for _ in range(MOST_STEPS if model.fraction else 0):  # until the map is as good as a flow
        step = model.fraction * flow(0, y)
        y = y + step
        if not (flow.size(y) < bound and np.abs(step).max() > 1e-4):
            break
    tolerance = max(flow.means.tolerance, 1e-9)
    t, count, before, stuck = 0.0, 0, y, False
    while flow.size(y) < bound:
        if _is_perfect(flow, y):
            return y
        rate = _fastest_growth(flow, y)
        fixed = polish(flow, y, 1e-4)
        if fixed is not None and (_fastest_growth(flow, fixed) <= 0 or not flow(0, y).any()):
            return fixed
        if t > LONGEST * timescale and np.allclose(y, before, 1e3 * tolerance, 1e3 * tolerance):
            return y
        if stuck or t > LONGEST * timescale:
            return y if stuck and fixed is not None else _creeping(flow, t, y)
        longest = 0.3 / rate if rate > 0 else math.inf
        end = t + min(max(t, 10 * timescale), 30 * longest)
        solver = integrate.LSODA(flow, t, y, end, rtol=tolerance, atol=tolerance, max_step=longest)
        while solver.status == "running" and flow.size(solver.y) < bound and count < MOST_STEPS:
            solver.step()
            count += 1
        t, y, before, stuck = solver.t, solver.y, y, solver.status != "finished"
    return "the student diverges"
