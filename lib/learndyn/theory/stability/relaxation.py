"""The approach to the perfect student, and the critical learning rate.

At that student the Jacobian is block triangular. One block holds the output weights and the
students' parts within the teachers' span, and is linear in the rates. The other holds the overlaps
P = Q - R T^-1 R^T of the parts outside that span, and is eta A + eta^2 B for two matrices A and B.
"""

import math

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.models.perfect_student import perfect_student
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import properties_of, unit_of
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.resolution import QuadratureRule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.system import OdeSystem
from learndyn.theory.stability.stationary import (
    growth_rates,
    real_rates,
    require_smooth,
    result_at,
    zero_threshold,
)


def run(model: Committee) -> xr.Dataset:
    """Return the critical learning rate ``eta_c``, and the rates of approach to E_g = 0."""
    if np.linalg.matrix_rank(model.teacher_overlaps, rtol=1e-6) < model.M:
        raise InputError("'relaxation' needs linearly independent teachers", "T")
    require_smooth(model, "relaxation")
    if isinstance(found := perfect_overlaps(model), str):
        raise InputError(f"'relaxation' does not apply: {found}")
    G, state = found[0], OdeState.of(model, found[1])
    if not (model.has_closed_forms or G[state.w != 0].any(axis=1).all()):
        value, slope = unit_of(model.activation, "activation").g(np.zeros((1, 1)), True)
        if abs(value.item()) > 1e-12 or abs(slope.item()) < 1e-6:
            cause = "spare units vanish exponentially only if g(0) is 0 and g'(0) is not"
            raise InputError(f"'relaxation' does not apply: {cause}")
    names = "eta_c lambda_1 lambda_2 overlap_rate E_g_rate"
    return error_estimates.evaluate(model, lambda rule: _rates(model, G, state, rule), names)


def _rates(
    model: Committee, G: Array, state: OdeState, rule: QuadratureRule | None
) -> error_estimates.Result:
    ode, eta = OdeSystem.full(model, state, rule), model.timeline.eta.at(0)

    def blocks(eta: float, **others: int) -> tuple[Array, Array]:
        return _blocks(
            OdeSystem.full(model.model_copy(update={"eta": eta, **others}), state, rule), G
        )

    at_1, at_2 = blocks(1.0), blocks(2.0)

    def within(eta: float) -> Array:
        return growth_rates(ode, at_1[0] + (eta - 1) * (at_2[0] - at_1[0]))

    inside = growth_rates(ode, _blocks(ode, G)[0])
    A, B = 2 * at_1[1] - at_2[1] / 2, at_2[1] / 2 - at_1[1]
    # Changes of P that leave the output as it is cause no noise, and do not change E_g.
    # Such changes exist among linear units, and among vanished ones, which all act alike.
    noisy = B
    if model.fraction:
        one, two = (blocks(each, batch=1)[1] for each in (1.0, 2.0))
        noisy = two / 2 - one
    rank = 1 if properties_of(model).linear else len(np.unique(G[state.w != 0], axis=0))
    visible, invisible = np.split(np.linalg.svd(noisy)[2], [rank * (rank + 1) // 2])
    if not (inside.any() and visible.size):
        raise SolverError("nothing relaxes at this perfect student")
    invisible_rates = real_rates(
        ode, np.linalg.eigvals(invisible @ (eta * A + eta**2 * (B - noisy)) @ invisible.T)
    )
    neutral = np.abs(invisible_rates) < zero_threshold(ode) * eta * np.abs(A).max()
    A, B = visible @ A @ visible.T, visible @ B @ visible.T
    eta_c = 1 / np.linalg.eigvals(-np.linalg.solve(A, B)).real.max()
    if within(eta_c)[0] > 0:  # a large batch overshoots within the teachers' span first
        eta_c = optimize.bisect(lambda eta: within(eta)[0] or -1, 0, eta_c) * (within(0)[0] <= 0)
    lambda_1 = inside[inside != 0][0]
    lambda_2 = real_rates(ode, np.linalg.eigvals(eta * A + eta**2 * B)).max()
    rates = {
        "eta_c": eta_c,
        "relative_eta": eta / eta_c if eta_c else math.inf,
        "lambda_1": lambda_1,
        "lambda_2": lambda_2,
        "overlap_rate": max(lambda_1, lambda_2, *invisible_rates[~neutral]),
        "E_g_rate": max(2 * lambda_1, lambda_2),
        "neutral_modes": np.count_nonzero(neutral) + np.count_nonzero(inside == 0),
    }
    return result_at(ode, ode.start, xr.Dataset(rates))


def perfect_overlaps(model: Committee) -> tuple[Array, Overlaps] | str:
    """Return (G, overlaps) of a student J = G B with E_g = 0; or the reason that none exists."""
    found = perfect_student(model, properties_of(model))
    if isinstance(found, str):
        return found
    G, w = map(np.array, found)
    R = np.einsum("im,mn->in", G, model.teacher_overlaps)
    Q = np.einsum("in,kn->ik", R, G)
    return G, Overlaps((Q + Q.T) / 2, R, w, np.zeros(model.K))


def _blocks(ode: OdeSystem, G: Array) -> tuple[Array, Array]:
    """Return the Jacobian's diagonal blocks: that of R and w, and that of Q - R T^-1 R^T."""
    identity, state = np.eye(len(ode.start)), ode.state(ode.start)
    Q, R, *_ = ode.state(identity).overlaps
    is_P = Q.any(axis=(1, 2))
    # At constant P, a change of R implies dQ = dR G^T + G dR^T.
    changes_of_Q = np.einsum("pin,kn->pik", R, G)
    moved = (OdeState.of(ode.model, state.overlaps._replace(Q=dQ + dQ.T)) for dQ in changes_of_Q)
    shear = np.transpose([ode.vector(each) * is_P for each in moved])
    jacobian = (identity - shear) @ ode.jacobian(ode.start) @ (identity + shear)
    return jacobian[np.ix_(~is_P, ~is_P)], jacobian[np.ix_(is_P, is_P)]
