"""The length of the plateau: the last time at which E_g falls below a threshold, ``level``."""

import json
import math
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn import usercode
from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.models.options import PATHS
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import properties_of
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.finite_size.plateau_length import sampled
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.stepping import Step, steps, unphysical
from learndyn.theory.ode.system import OdeSystem
from learndyn.theory.stability import plateau
from learndyn.theory.stability.stationary import (
    growth_rates,
    newton,
    require_smooth,
    result_at,
    stability,
)

AGREEMENT = 1e-3
"""The largest relative difference between the lengths from two integrations."""
REFERENCE_PERTURBATION = 1e-9
"""The perturbation at which `law` solves the equations, to find the constant in its formula."""


class _Escape(NamedTuple):
    outcome: str
    length: float
    last_E_g: float
    y: Array


def run(
    model: Committee,
    level: float | None,
    horizon: float,
    N: int | None = None,
    paths: int = PATHS,
    seed: int = 0,
) -> xr.Dataset:
    """Return ``plateau_length``, its ``outcome``, and the plateau's height and escape rate."""
    require_smooth(model, "plateau_length")

    def compute(rule: QuadratureRule | None) -> error_estimates.Result:
        height, rate = _plateau(model, level, rule)
        goal = level or height / 2
        if goal >= height:
            cause = f"should lie below the plateau, which is at E_g = {height:.6g}"
            raise InputError(cause, "level")
        ode = OdeSystem.stages(model, OdeState.initial(model), rule)[0]
        numbers = {"plateau_height": height, "escape_rate": rate, "level": goal}
        if N:
            return result_at(ode, ode.start, xr.Dataset(numbers))
        escape = _escape(ode, goal, horizon)
        if rule is None:  # with a quadrature, a coarser one gives the error estimate
            _check_against_control(escape, _escape(ode, goal, horizon, control=True))
        data = xr.Dataset({"plateau_length": escape.length, "outcome": escape.outcome, **numbers})
        warning = "" if escape.outcome == "ends" else _explain(escape, height, rate, goal, horizon)
        return result_at(ode, escape.y, data, warning)

    found = error_estimates.evaluate(model, compute, "plateau_length plateau_height escape_rate")
    return sampled(model, found.level.item(), horizon, N, paths, seed).merge(found) if N else found


def law(model: Committee, level: float | None, horizon: float, N: int | None) -> xr.Dataset:
    """Return ``plateau_length`` = constant - ln|X|/escape rate, for a small perturbation X.

    For a random start, X is exp<ln|R_in|> over the Gaussian initial overlaps at this N.
    """
    X = model.perturbation
    if model.start == "random" and N is not None:
        squares = np.diag(model.first_Q).mean() * np.diag(model.teacher_overlaps).mean()
        X = math.exp(-np.euler_gamma / 2) / math.sqrt(2) * math.sqrt(squares / N)
    changes = {"start": "exact", "perturbation": math.copysign(REFERENCE_PERTURBATION, X)}
    reference = Committee.parse(model.describe() | changes)
    key = json.dumps(reference.describe(), default=id), level, horizon
    result = usercode.cached(key, lambda: run(reference, level, horizon))
    length, rate = result.plateau_length.item(), result.escape_rate.item()
    if not (X and rate > 0 and math.isfinite(length)):
        raise SolverError("the law needs a perturbation, and an unstable plateau that ends")
    return xr.Dataset({"plateau_length": length + math.log(REFERENCE_PERTURBATION / abs(X)) / rate})


def _plateau(
    model: Committee, level: float | None, rule: QuadratureRule | None
) -> tuple[float, float]:
    """Return the plateau's height and escape rate; NaN if there is none but ``level`` is given."""
    several = model.K > 1 and not properties_of(model).linear
    if not (several or level):
        raise InputError("is required, since a single or linear unit has no plateau", "level")
    state = plateau.find(model, "auto", rule) if several else None
    found = state and stability(model, state, rule)
    if found is not None and found.data.E_g > found.floor * found.scales["E_g"]:
        return found.data.E_g.item(), found.data.escape_rate.item()
    if level:
        return math.nan, math.nan
    if found is None:
        raise plateau.not_found(model)
    raise SolverError("there is no plateau: E_g reaches 0 without any unit specialising")


def _check_against_control(escape: _Escape, control: _Escape) -> None:
    difference = abs(escape.length - control.length) if escape.outcome == "ends" else 0.0
    if escape.outcome != control.outcome or difference > AGREEMENT * escape.length:
        raise SolverError(
            f"rounding errors decide when this plateau ends: two integrations give "
            f"{escape.length:.6g} and {control.length:.6g}. Use a larger perturbation"
        )


def _has_converged(ode: OdeSystem, y: Array) -> bool:
    if np.abs(ode(0, y)).max() >= 1e3 * ode.averager.tolerance:
        return False
    stable = growth_rates(ode, ode.jacobian(y))[0] <= 0
    return stable and (ode.averager.exact or newton(ode, y, 1e-4) is not None)


def _escape(ode: OdeSystem, level: float, horizon: float, control: bool = False) -> _Escape:
    """Return whether and when E_g last falls below ``level``, integrating up to the horizon."""

    def excess(t: float, step: Step) -> float:
        return ode.error(step.interpolate(t)) - level

    transient = 50 / ode.model.timeline.eta.at(0)  # E_g may dip on its way to the plateau
    fell, E_g, converged, y = math.nan, ode.error(ode.start), False, ode.start
    for count, (step, _) in enumerate(steps([ode], horizon, control=control), 1):
        before, E_g, y = E_g, ode.error(step.y), step.y
        if E_g > level:
            fell = math.nan
        elif before > level:
            if not ode.is_physical(y, 1e-4):
                raise unphysical(step.t)
            fell = optimize.brentq(excess, step.start, step.t, args=(step,))
        if step.t > 2 * fell + transient or (fell > 0 and E_g < level / 100):
            break
        if converged := count % (200 if ode.averager.exact else 20) == 0 and _has_converged(ode, y):
            break
    if E_g <= level:
        return _Escape("skipped" if math.isnan(fell) else "ends", fell, E_g, y)
    return (
        _Escape("never", math.inf, E_g, y) if converged else _Escape("undecided", math.nan, E_g, y)
    )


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
