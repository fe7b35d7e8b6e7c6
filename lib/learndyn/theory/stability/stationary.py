"""Finding a fixed point, and its stability."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import integrate

from learndyn.exceptions import InputError
from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import divergence
from learndyn.numerics.quadrature.refinement import has_breaks, needs_sobol_points
from learndyn.numerics.quadrature.resolution import Rule
from learndyn.theory.ode.error_estimates import Found
from learndyn.theory.ode.state import State
from learndyn.theory.ode.system import Flow

MOST_STEPS = 5000


def need_smooth(model: Committee, analysis: str) -> None:
    """Refuse what only running the user's functions shows to have no Jacobian worth the name."""
    if model.has_closed_forms:
        return
    if has_breaks(model):
        raise InputError(f"'{analysis}' does not apply: it needs functions without kinks or jumps")
    if needs_sobol_points(model):
        cause = "with a target or such a loss, it needs K + M <= 4, or 3 with label noise"
        raise InputError(f"'{analysis}' does not apply: {cause}")


def neutral(flow: Flow) -> float:
    """Eigenvalues below this fraction of the largest cannot be told from 0."""
    return 1e-8 if flow.means.exact else 1e-6


def polish(flow: Flow, y: Array, reach: float) -> Array | None:
    """Return the fixed point that Newton's method finds within ``reach``, if real vectors have it.

    Least squares lets it work on a line of fixed points too.
    """
    origin, scale, blur = y, np.maximum(np.abs(y), 1), neutral(flow)
    for _ in range(30):
        jacobian, speed = flow.jacobian(y), flow(0, y)
        if not (np.isfinite(jacobian).all() and np.isfinite(speed).all()):
            return None
        step = np.linalg.lstsq(jacobian, speed, rcond=blur / 10)[0]
        y = y - step
        if np.max(np.abs(y - origin) / scale) > reach:
            return None
        if np.max(np.abs(step) / scale) < blur / 10:
            still = np.abs(flow(0, y)).max() <= 1e-4 * blur * np.abs(jacobian).max() * scale.max()
            return y if still and flow.is_real(y, 1e-9) else None
    return None


def settle(model: Committee, state: State, rule: Rule | None) -> State | None:
    """Return where the flow from a state comes to rest, keeping its symmetry; None if it does not.

    The symmetry is what makes a saddle, such as a plateau, attract.
    """
    flow, bound = Flow.symmetric(model, state, rule), 1e5 * divergence.usual_size(model)
    timescale = 1 / model.timeline.eta.at(0)
    tolerance = max(flow.means.tolerance, 1e-8)
    end = 1e12 * timescale
    solver = integrate.LSODA(flow, 0, flow.start, end, rtol=tolerance, atol=tolerance / 100)
    next_try = 0.0
    for _ in range(MOST_STEPS):
        if solver.t >= next_try:
            if (y := polish(flow, solver.y, 1e-4)) is not None:
                return flow.state(y)
            next_try = max(3 * solver.t, 30 * timescale)
        if solver.status != "running" or not flow.size(solver.y) < bound:
            break
        solver.step()
    return None


def growth(flow: Flow, eigenvalues: NDArray[Any]) -> Array:
    """Return the rates at which modes grow. A batch multiplies one by 1 + fraction x eigenvalue."""
    if not (beta := flow.model.fraction):
        return eigenvalues.real
    return np.log(np.maximum(np.abs(1 + beta * eigenvalues), 1e-300)) / beta


def spectrum(flow: Flow, jacobian: Array) -> Array:
    """Return the rates of growth, largest first, with those lost in error as 0."""
    eigenvalues = np.linalg.eigvals(jacobian)
    rates = np.sort(growth(flow, eigenvalues))[::-1]
    return np.where(np.abs(rates) > neutral(flow) * np.abs(eigenvalues.real).max(), rates, 0.0)


def about(flow: Flow, y: Array, data: xr.Dataset, caution: str = "") -> Found:
    """Return a result that concerns the state at y."""
    state = flow.state(y)
    return Found(data, state.covariance(flow.world.bands[0]), state.bias, caution)


def at_rest(flow: Flow, y: Array, accuracy: float, others: Mapping[str, Any] = {}) -> Found:
    """Return E_g of a fixed point whose overlaps have this accuracy, with other variables.

    It is exactly 0 only if it is lost in that, and nothing keeps the student from being perfect.
    """
    terms = flow.losses(y)[2]
    E_g = flow.error(y, accuracy * is_undisturbed(flow.model))
    found = about(flow, y, xr.Dataset({"E_g": E_g, **others}))
    return found._replace(floor=accuracy, scales={"E_g": terms})


def is_undisturbed(model: Committee) -> bool:
    return not (model.label_noise or model.drift or model.timeline.gamma or model.timeline.gamma_w)


def portrait(model: Committee, state: State, rule: Rule | None) -> Found:
    """Describe a fixed point, and its stability against every change of the order parameters."""
    flow = Flow.full(model, state, rule)
    rates = spectrum(flow, flow.jacobian(flow.start))
    stability = {
        "eigenvalues": ("mode", rates),
        "escape_rate": rates[0],
        "unstable_modes": np.count_nonzero(rates > 0),
    }
    return at_rest(
        flow, flow.start, flow.means.accuracy, stability | state.overlaps.variables(model)
    )
