"""The length of the plateau: the last time at which E_g falls through a level below it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import shape_of
from learndyn.numerics.quadrature.resolution import Rule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.state import State
from learndyn.theory.ode.stepping import FINEST, Precision, steps, unreal
from learndyn.theory.ode.system import Flow
from learndyn.theory.stability import plateau
from learndyn.theory.stability.stationary import about, need_smooth, polish, portrait, spectrum

AGREEMENT = 1e-3
"""The relative doubt in a length that is still accepted."""


class _Escape(NamedTuple):
    outcome: str
    length: float
    last_E_g: float
    y: Array


def run(model: Committee, level: float | None, horizon: float) -> xr.Dataset:
    """Return ``plateau_length`` and its ``outcome``, with the plateau that the start leads to."""
    need_smooth(model, "plateau_length")

    def compute(rule: Rule | None) -> error_estimates.Found:
        height, rate = _plateau(model, level, rule)
        goal = level or height / 2
        if goal >= height:
            cause = f"should lie below the plateau, which is at E_g = {height:.6g}"
            raise InputError(cause, "level")
        flow = Flow.symmetric(model, State.first(model), rule)
        escape = _escape(flow, goal, horizon, FINEST)
        if rule is None:  # else a coarser rule is the control
            _confirm(escape, _escape(flow, goal, horizon, FINEST.coarser()))
        numbers = {"plateau_height": height, "escape_rate": rate, "level": goal}
        data = xr.Dataset({"plateau_length": escape.length, "outcome": escape.outcome, **numbers})
        caution = "" if escape.outcome == "ends" else _explain(escape, height, rate, goal, horizon)
        return about(flow, escape.y, data, caution)

    return error_estimates.best(model, compute, "plateau_length plateau_height escape_rate")


def _plateau(model: Committee, level: float | None, rule: Rule | None) -> tuple[float, float]:
    """Return its height and its escape rate. With a level there need be none, and both are NaN."""
    several = model.K > 1 and not shape_of(model).linear
    if not (several or level):
        raise InputError("is required, since a single or linear unit has no plateau", "level")
    state = plateau.find(model, "auto", rule) if several else None
    found = state and portrait(model, state, rule)
    if found is not None and found.data.E_g > found.floor * found.scales["E_g"]:
        return found.data.E_g.item(), found.data.escape_rate.item()
    if level:
        return math.nan, math.nan
    if found is None:
        raise plateau.missing(model)
    raise SolverError("there is no plateau: E_g reaches 0 without any unit specialising")


def _confirm(escape: _Escape, control: _Escape) -> None:
    doubt = abs(escape.length - control.length) if escape.outcome == "ends" else 0.0
    if escape.outcome != control.outcome or doubt > AGREEMENT * escape.length:
        raise SolverError(
            f"rounding errors decide when this plateau ends: two integrations give "
            f"{escape.length:.6g} and {control.length:.6g}. Use a larger perturbation"
        )


def _rests(flow: Flow, y: Array) -> bool:
    if np.abs(flow(0, y)).max() >= 1e3 * flow.means.tolerance:
        return False
    stable = spectrum(flow, flow.jacobian(y))[0] <= 0
    return stable and (flow.means.exact or polish(flow, y, 1e-4) is not None)


def _escape(flow: Flow, level: float, horizon: float, precision: Precision) -> _Escape:
    def crossing(path: Callable[[float], Array], start: float, stop: float) -> float:
        return optimize.brentq(lambda t: flow.error(path(t)) - level, start, stop)

    transient = 50 / flow.model.timeline.eta.at(0)  # E_g may dip on its way to the plateau
    fell, E_g, at_rest, y = math.nan, flow.error(flow.start), False, flow.start
    for count, (step, _) in enumerate(steps([(0.0, flow)], horizon, precision), 1):
        before, E_g, y = E_g, flow.error(step.y), step.y
        if E_g > level:
            fell = math.nan
        elif before > level:
            if not flow.is_real(y, 1e-4):
                raise unreal(step.t)
            fell = crossing(step.path(), step.start, step.t)
        if step.t > 2 * fell + transient or (fell > 0 and E_g < level / 100):
            break
        if at_rest := count % (200 if flow.means.exact else 20) == 0 and _rests(flow, y):
            break
    if E_g <= level:
        return _Escape("skipped" if math.isnan(fell) else "ends", fell, E_g, y)
    return _Escape("never", math.inf, E_g, y) if at_rest else _Escape("undecided", math.nan, E_g, y)


def _explain(escape: _Escape, height: float, rate: float, level: float, horizon: float) -> str:
    if escape.outcome == "skipped":
        return f"there is no plateau to measure: E_g never rises above the level {level:.4g}"
    if escape.outcome == "undecided":
        return f"the plateau has not ended by t = {horizon:g}; raise the horizon"
    if not math.isclose(escape.last_E_g, height, rel_tol=1e-6):
        cause = f"E_g comes to rest at {escape.last_E_g:.4g}, above the level {level:.4g}"
    else:
        cause = "it is stable" if rate <= 0 else "the start is too symmetric; set a perturbation"
    return f"the plateau never ends: {cause}"
