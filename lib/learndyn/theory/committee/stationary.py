"""Finding a fixed point, and its stability."""

import numpy as np
import xarray as xr
from scipy import integrate

from learndyn.components.arrays import Array
from learndyn.components.committee import divergence
from learndyn.components.committee.overlaps import Overlaps, generalisation_error
from learndyn.models.committee import Committee
from learndyn.theory.committee.flow import ACCURACY, Flow

NEUTRAL = 1e-8
"""Eigenvalues below this fraction of the largest cannot be told from 0."""

MOST_STEPS = 5000


def polish(flow: Flow, y: Array, reach: float) -> Array | None:
    """Return the fixed point that Newton's method finds within ``reach``, if real vectors have it.

    Least squares lets it work on a line of fixed points too.
    """
    origin, scale = y, np.maximum(np.abs(y), 1)
    for _ in range(30):
        jacobian, speed = flow.jacobian(y), flow(0, y)
        if not (np.isfinite(jacobian).all() and np.isfinite(speed).all()):
            return None
        step = np.linalg.lstsq(jacobian, speed, rcond=NEUTRAL / 10)[0]
        y = y - step
        if np.max(np.abs(y - origin) / scale) > reach:
            return None
        if np.max(np.abs(step) / scale) < 1e-9:
            still = np.abs(flow(0, y)).max() <= 1e-12 * np.abs(jacobian).max() * scale.max()
            return y if still and flow.is_real(y, 1e-9) else None
    return None


def settle(model: Committee, state: Overlaps) -> Overlaps | None:
    """Return where the flow from a state comes to rest, keeping its symmetry; None if it does not.

    The symmetry is what makes a saddle, such as a plateau, attract.
    """
    flow, bound = Flow.symmetric(model, state), 1e5 * divergence.usual_size(model)
    timescale = 1 / model.timeline.eta.at(0)
    solver = integrate.LSODA(flow, 0, flow.start, 1e12 * timescale, rtol=1e-8, atol=1e-10)
    next_try = 0.0
    for _ in range(MOST_STEPS):
        if solver.t >= next_try:
            if (y := polish(flow, solver.y, 1e-4)) is not None:
                return flow.overlaps(y)
            next_try = max(3 * solver.t, 30 * timescale)
        if solver.status != "running" or not flow.size(solver.y) < bound:
            break
        solver.step()
    return None


def spectrum(matrix: Array) -> Array:
    """Return the real parts of the eigenvalues, largest first, with those lost in error as 0."""
    rates = np.sort(np.linalg.eigvals(matrix).real)[::-1]
    return np.where(np.abs(rates) > NEUTRAL * np.abs(rates).max(), rates, 0.0)


def portrait(model: Committee, state: Overlaps) -> xr.Dataset:
    """Describe a fixed point, and its stability against every change of the order parameters."""
    flow = Flow.full(model, state)
    rates = spectrum(flow.jacobian(flow.start))
    stability = {
        "E_g": generalisation_error(model, state, ACCURACY),
        "eigenvalues": ("mode", rates),
        "escape_rate": rates[0],
        "unstable_modes": np.count_nonzero(rates > 0),
    }
    return xr.Dataset(stability | state.variables())
