"""The length of the plateau: the last time at which E_g falls through a level below it."""

import math
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.components.arrays import Array
from learndyn.components.committee.overlaps import Overlaps, generalisation_error
from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.theory.committee import plateau
from learndyn.theory.committee.flow import Flow
from learndyn.theory.committee.stationary import spectrum
from learndyn.theory.committee.stepping import steps, unreal

AGREEMENT = 1e-3
"""The relative doubt in a length that is still accepted."""


class _Escape(NamedTuple):
    outcome: str
    length: float
    last_E_g: float


def run(model: Committee, level: float | None, horizon: float) -> xr.Dataset:
    """Return ``plateau_length`` and its ``outcome``, with the plateau that the start leads to."""
    found = plateau.run(model, "auto")
    height, rate = found.E_g.item(), found.escape_rate.item()
    if height == 0:
        raise SolverError("there is no plateau: E_g reaches 0 without any unit specialising")
    level = level or height / 2
    if level >= height:
        raise InputError(f"should lie below the plateau, which is at E_g = {height:.6g}", "level")
    flow = Flow.symmetric(model, Overlaps.first(model))
    escape, control = (_escape(flow, level, horizon, each) for each in (False, True))
    doubt = abs(escape.length - control.length) if escape.outcome == "ends" else 0.0
    if escape.outcome != control.outcome or doubt > AGREEMENT * escape.length:
        raise SolverError(
            f"rounding errors decide when this plateau ends: two integrations give "
            f"{escape.length:.6g} and {control.length:.6g}. Use a larger perturbation"
        )
    if escape.outcome != "ends":
        warnings.warn(_explain(escape, height, rate, level, horizon), stacklevel=2)
    numbers = {"plateau_height": height, "escape_rate": rate, "level": level}
    return xr.Dataset({"plateau_length": escape.length, "outcome": escape.outcome, **numbers})


def _escape(flow: Flow, level: float, horizon: float, control: bool) -> _Escape:
    def error(y: Array) -> float:
        return float(generalisation_error(flow.model, flow.overlaps(y)))

    def crossing(path: Callable[[float], Array], start: float, stop: float) -> float:
        return optimize.brentq(lambda t: error(path(t)) - level, start, stop)

    transient = 50 / flow.model.timeline.eta.at(0)  # E_g may dip on its way to the plateau
    fell, E_g, at_rest = math.nan, error(flow.start), False
    for count, (step, _) in enumerate(steps(flow, horizon, control=control), 1):
        before, E_g = E_g, error(step.y)
        if E_g > level:
            fell = math.nan
        elif before > level:
            if not flow.is_real(step.y, 1e-4):
                raise unreal(step.t)
            fell = crossing(step.path(), step.start, step.t)
        if step.t > 2 * fell + transient or (fell > 0 and E_g < level / 100):
            break
        if count % 200 == 0 and np.abs(flow(0, step.y)).max() < 1e-10:
            at_rest = spectrum(flow.jacobian(step.y))[0] <= 0
            if at_rest:
                break
    if E_g <= level:
        return _Escape("skipped" if math.isnan(fell) else "ends", fell, E_g)
    return _Escape("never", math.inf, E_g) if at_rest else _Escape("undecided", math.nan, E_g)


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
