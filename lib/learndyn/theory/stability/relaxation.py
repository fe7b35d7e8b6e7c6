"""The approach to the perfect student, and the critical learning rate.

There the Jacobian is block triangular. One block holds w and the students' parts within the
teachers' span, and is linear in the rates. The other holds P = Q - R T^-1 R^T, the overlaps of the
parts outside it, and has the form eta A + eta^2 B.
"""

import math

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.models.perfect_student import perfect_student
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import shape_of, unit_of
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.quadrature.resolution import Rule
from learndyn.theory.ode import error_estimates
from learndyn.theory.ode.state import State
from learndyn.theory.ode.system import Flow
from learndyn.theory.stability.stationary import about, growth, need_smooth, neutral, spectrum


def run(model: Committee) -> xr.Dataset:
    """Return ``eta_c`` and the slowest rate of each block."""
    if np.linalg.matrix_rank(model.teacher_overlaps, rtol=1e-6) < model.M:
        raise InputError("'relaxation' needs linearly independent teachers", "T")
    need_smooth(model, "relaxation")
    if isinstance(found := solution(model), str):
        raise InputError(f"'relaxation' does not apply: {found}")
    G, state = found[0], State.of(model, found[1])
    if not (model.has_closed_forms or G[state.w != 0].any(axis=1).all()):
        value, slope = unit_of(model.activation, "activation").g(np.zeros((1, 1)), True)
        if abs(value.item()) > 1e-12 or abs(slope.item()) < 1e-6:
            cause = "spare units vanish exponentially only if g(0) is 0 and g'(0) is not"
            raise InputError(f"'relaxation' does not apply: {cause}")
    names = "eta_c lambda_1 lambda_2 overlap_rate E_g_rate"
    return error_estimates.best(model, lambda rule: _rates(model, G, state, rule), names)


def _rates(model: Committee, G: Array, state: State, rule: Rule | None) -> error_estimates.Found:
    flow, eta = Flow.full(model, state, rule), model.timeline.eta.at(0)

    def blocks(eta: float, **others: int) -> tuple[Array, Array]:
        return _blocks(Flow.full(model.model_copy(update={"eta": eta, **others}), state, rule), G)

    once, twice = blocks(1.0), blocks(2.0)

    def within(eta: float) -> Array:
        return spectrum(flow, once[0] + (eta - 1) * (twice[0] - once[0]))

    inside = spectrum(flow, _blocks(flow, G)[0])
    A, B = 2 * once[1] - twice[1] / 2, twice[1] / 2 - once[1]
    # Changes of P that leave the output as it is cause no noise, and E_g does not see them.
    # Such changes exist among linear units, and among vanished ones, which all act alike.
    noisy = B
    if model.fraction:
        one, two = (blocks(each, batch=1)[1] for each in (1.0, 2.0))
        noisy = two / 2 - one
    rank = 1 if shape_of(model).linear else len(np.unique(G[state.w != 0], axis=0))
    seen, unseen = np.split(np.linalg.svd(noisy)[2], [rank * (rank + 1) // 2])
    if not (inside.any() and seen.size):
        raise SolverError("nothing relaxes at this perfect student")
    hidden = growth(flow, np.linalg.eigvals(unseen @ (eta * A + eta**2 * (B - noisy)) @ unseen.T))
    still = np.abs(hidden) < neutral(flow) * eta * np.abs(A).max()
    A, B = seen @ A @ seen.T, seen @ B @ seen.T
    eta_c = 1 / np.linalg.eigvals(-np.linalg.solve(A, B)).real.max()
    if within(eta_c)[0] > 0:  # a large batch overshoots within the teachers' span first
        eta_c = optimize.bisect(lambda eta: within(eta)[0] or -1, 0, eta_c) * (within(0)[0] <= 0)
    lambda_1 = inside[inside != 0][0]
    lambda_2 = growth(flow, np.linalg.eigvals(eta * A + eta**2 * B)).max()
    rates = {
        "eta_c": eta_c,
        "relative_eta": eta / eta_c if eta_c else math.inf,
        "lambda_1": lambda_1,
        "lambda_2": lambda_2,
        "overlap_rate": max(lambda_1, lambda_2, *hidden[~still]),
        "E_g_rate": max(2 * lambda_1, lambda_2),
        "neutral_modes": np.count_nonzero(still) + np.count_nonzero(inside == 0),
    }
    return about(flow, flow.start, xr.Dataset(rates))


def solution(model: Committee) -> tuple[Array, Overlaps] | str:
    """Return G of the perfect student J = G B, and its overlaps; or why there is none."""
    found = perfect_student(model, shape_of(model))
    if isinstance(found, str):
        return found
    G, w = map(np.array, found)
    R = np.einsum("im,mn->in", G, model.teacher_overlaps)
    Q = np.einsum("in,kn->ik", R, G)
    return G, Overlaps((Q + Q.T) / 2, R, w, np.zeros(model.K))


def _blocks(flow: Flow, G: Array) -> tuple[Array, Array]:
    """Return the Jacobian's diagonal blocks: that of R and w, and that of P."""
    places, state = np.eye(len(flow.start)), flow.state(flow.start)
    Q, R, *_ = flow.state(places).overlaps
    is_P = Q.any(axis=(1, 2))
    # At constant P, a change of R takes dQ = dR G^T + G dR^T with it.
    dragged = np.einsum("pin,kn->pik", R, G)
    moved = (State.of(flow.model, state.overlaps._replace(Q=dQ + dQ.T)) for dQ in dragged)
    shear = np.transpose([flow.point(each) * is_P for each in moved])
    jacobian = (places - shear) @ flow.jacobian(flow.start) @ (places + shear)
    return jacobian[np.ix_(~is_P, ~is_P)], jacobian[np.ix_(is_P, is_P)]
