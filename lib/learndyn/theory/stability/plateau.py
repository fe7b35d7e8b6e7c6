"""The plateau: the fixed point at which no unit has specialised."""

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.numerics.committee.layers import properties_of
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.system import OdeSystem
from learndyn.theory.stability.stationary import converge, newton, require_smooth, stability

CONTINUATION_STEPS = 20


def run(model: Committee, students: str) -> xr.Dataset:
    """Return the plateau's overlaps, ``E_g`` and stability, for identical or distinct students."""
    require_smooth(model, "plateau")
    if properties_of(model).linear:
        raise InputError("'plateau' does not apply: only non-linear units have a plateau")

    def compute(rule: QuadratureRule | None) -> error_estimates.Result:
        if (state := find(model, students, rule)) is None:
            raise not_found(model)
        return stability(model, state, rule)

    return error_estimates.evaluate(model, compute, "E_g Q R w bias eigenvalues escape_rate")


def not_found(model: Committee) -> SolverError:
    return SolverError(
        f"found no plateau at eta = {model.timeline.eta.at(0):g}: unspecialised units diverge, "
        "or do not converge"
    )


def find(model: Committee, students: str, rule: QuadratureRule | None) -> OdeState | None:
    """Return the plateau's fixed point, by integrating from a start with all units alike; or None.

    Fixed output weights, biases or lengths of unequal size allow no such symmetry. They are first
    set to their mean, and the fixed point is then continued in small steps to their true values.
    """
    Q, R, w, bias = Overlaps.initial(model)
    K, odd = model.K, properties_of(model).parity < 0
    sign = np.where(odd & np.less(model.first_w, 0), -1.0, 1.0)  # (J, w, b) acts as (-J, -w, -b)
    signs = np.outer(sign, sign)
    pairs = (Q * signs)[np.triu_indices(K, 1)]
    diagonal = np.trace(Q) / K
    identical = np.allclose(pairs, diagonal, rtol=1e-9, atol=0) and diagonal > 0
    if students == "identical" or (students == "auto" and identical):
        off_diagonal = diagonal
    else:
        diagonal = diagonal or 0.5
        off_diagonal = 0.0 if identical else pairs.mean()
    mean_w, mean_bias = (np.zeros_like(a) + sign * (sign * a).mean() for a in (w, bias))
    along = np.outer(sign, (R * sign[:, None]).mean(axis=0))
    symmetric = Overlaps(
        signs * np.where(np.eye(K), diagonal, off_diagonal), along, mean_w, mean_bias
    )
    state = converge(model, OdeState.of(model, symmetric), rule)
    shifts = [
        (w - mean_w) * (not model.trains_w),
        (bias - mean_bias) * (not model.timeline.eta_bias),
    ]
    stretch = np.ones(K + model.teachers)
    if model.normalise:
        stretch[:K] = np.sqrt(np.diag(Q) / diagonal)
    if all(np.abs(each).max() < 1e-15 for each in (*shifts, stretch - 1)):
        return state
    for _ in range(CONTINUATION_STEPS):
        if state is not None:
            c = state.c * np.outer(stretch, stretch) ** (1 / CONTINUATION_STEPS)
            moved = OdeState(
                c,
                state.w + shifts[0] / CONTINUATION_STEPS,
                state.bias + shifts[1] / CONTINUATION_STEPS,
            )
            ode = OdeSystem.full(model, moved, rule)
            y = newton(ode, ode.start, 0.5)
            state = None if y is None else ode.state(y)
    return state and state._replace(
        w=state.w if model.trains_w else w, bias=state.bias if model.timeline.eta_bias else bias
    )
