"""Finding a fixed point, and its stability."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import integrate

from learndyn.exceptions import InputError
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model import divergence
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.refinement import has_breaks, needs_sobol_points
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.ode.error_estimates import Result
from learndyn.theory.ode.system import OdeSystem

MAX_STEPS = 5000


def require_smooth(model: Committee, analysis: str) -> None:
    """Raise InputError if the model has kinks or needs Sobol points, which spoil its Jacobian."""
    if model.has_closed_forms:
        return
    if has_breaks(model):
        raise InputError(f"'{analysis}' does not apply: it needs functions without kinks or jumps")
    if needs_sobol_points(model):
        cause = "with a target or such a loss, it needs K + M <= 4, or 3 with label noise"
        raise InputError(f"'{analysis}' does not apply: {cause}")


def zero_threshold(ode: OdeSystem) -> float:
    """Return the fraction of the largest eigenvalue below which another counts as 0."""
    return 1e-8 if ode.averager.exact else 1e-6


def newton(ode: OdeSystem, y: Array, distance: float) -> Array | None:
    """Return the fixed point that Newton's method finds within ``distance``, if it is physical.

    Least squares lets it work on a line of fixed points too.
    """
    origin, scale, threshold = y, np.maximum(np.abs(y), 1), zero_threshold(ode)
    for _ in range(30):
        jacobian, velocity = ode.jacobian(y), ode(0, y)
        if not (np.isfinite(jacobian).all() and np.isfinite(velocity).all()):
            return None
        step = np.linalg.lstsq(jacobian, velocity, rcond=threshold / 10)[0]
        y = y - step
        if np.max(np.abs(y - origin) / scale) > distance:
            return None
        if np.max(np.abs(step) / scale) < threshold / 10:
            allowed = 1e-4 * threshold * np.abs(jacobian).max() * scale.max()
            return y if np.abs(ode(0, y)).max() <= allowed and ode.is_physical(y, 1e-9) else None
    return None


def converge(model: Committee, state: OdeState, rule: QuadratureRule | None) -> OdeState | None:
    """Return the fixed point reached from ``state`` while keeping its symmetry, or None.

    Within the symmetric subspace, a saddle such as a plateau is attracting.
    """
    ode, bound = OdeSystem.stages(model, state, rule)[0], 1e5 * divergence.usual_size(model)
    timescale = 1 / model.timeline.eta.at(0)
    tolerance = max(ode.averager.tolerance, 1e-8)
    end = 1e12 * timescale
    solver = integrate.LSODA(ode, 0, ode.start, end, rtol=tolerance, atol=tolerance / 100)
    next_try = 0.0
    for _ in range(MAX_STEPS):
        if solver.t >= next_try:
            if (y := newton(ode, solver.y, 1e-4)) is not None:
                return ode.state(y)
            next_try = max(3 * solver.t, 30 * timescale)
        if solver.status != "running" or not ode.size(solver.y) < bound:
            break
        solver.step()
    return None


def real_rates(ode: OdeSystem, eigenvalues: NDArray[Any]) -> Array:
    """Return each mode's growth rate: Re(eigenvalue), or ln|1 + b eigenvalue|/b at batch b N."""
    if not (beta := ode.model.fraction):
        return eigenvalues.real
    return np.log(np.maximum(np.abs(1 + beta * eigenvalues), 1e-300)) / beta


def growth_rates(ode: OdeSystem, jacobian: Array) -> Array:
    """Return the growth rates, largest first. Those within the Jacobian's error of 0 are 0."""
    eigenvalues = np.linalg.eigvals(jacobian)
    rates = np.sort(real_rates(ode, eigenvalues))[::-1]
    smallest = zero_threshold(ode) * np.abs(eigenvalues.real).max()
    return np.where(np.abs(rates) > smallest, rates, 0.0)


def result_at(ode: OdeSystem, y: Array, data: xr.Dataset, warning: str = "") -> Result:
    """Return ``data`` as a `Result`, with the covariance and biases of the order parameters y."""
    state = ode.state(y)
    return Result(data, state.covariance(ode.eigenvalues), state.bias, warning)


def fixed_point_result(
    ode: OdeSystem, y: Array, accuracy: float, others: Mapping[str, Any] = {}
) -> Result:
    """Return E_g of a fixed point whose overlaps have this accuracy, with other variables.

    Without noise, drift or decay, E_g is set to 0 if that relative accuracy cannot tell it from 0.
    """
    terms = ode.losses(y)[2]
    E_g = ode.error(y, accuracy * is_noiseless(ode.model))
    found = result_at(ode, y, xr.Dataset({"E_g": E_g, **others}))
    return found._replace(floor=accuracy, scales={"E_g": terms})


def is_noiseless(model: FieldModel) -> bool:
    """Tell whether the model has no label noise, drift or weight decay."""
    return not (model.label_noise or model.drift or model.timeline.gamma or model.timeline.gamma_w)


def stability(model: Committee, state: OdeState, rule: QuadratureRule | None) -> Result:
    """Return the overlaps and E_g of a fixed point, and its growth rates in all directions."""
    ode = OdeSystem.full(model, state, rule)
    rates = growth_rates(ode, ode.jacobian(ode.start))
    variables = {
        "eigenvalues": ("mode", rates),
        "escape_rate": rates[0],
        "unstable_modes": np.count_nonzero(rates > 0),
        **state.overlaps.variables(model),
    }
    return fixed_point_result(ode, ode.start, ode.averager.accuracy, variables)
