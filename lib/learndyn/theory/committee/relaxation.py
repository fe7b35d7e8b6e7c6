"""The approach to the perfect student, and the critical learning rate.

There the Jacobian is block triangular. One block holds w and the students' parts within the
teachers' span, and is linear in the rates. The other holds P = Q - R T^-1 R^T, the overlaps of the
parts outside it, and has the form eta A + eta^2 B.
"""

import numpy as np
import xarray as xr

from learndyn.components.arrays import Array
from learndyn.components.committee.overlaps import Overlaps
from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.models.perfect_student import perfect_student
from learndyn.theory.committee.flow import Flow
from learndyn.theory.committee.stationary import NEUTRAL, spectrum


def run(model: Committee) -> xr.Dataset:
    """Return ``eta_c`` and the slowest rate of each block."""
    if np.linalg.matrix_rank(model.teacher_overlaps, rtol=1e-6) < model.M:
        raise InputError("'relaxation' needs linearly independent teachers", "T")
    found = solution(model)
    assert found is not None, "the catalogue admits only models with a perfect student"
    G, state = found
    eta = model.timeline.eta.at(0)
    inside = spectrum(_blocks(model, G, state)[0])
    once, twice = (
        _blocks(model.model_copy(update={"eta": each}), G, state)[1] for each in (1.0, 2.0)
    )
    A, B = 2 * once - twice / 2, twice / 2 - once
    # Changes of P that leave the output as it is cause no noise, and E_g does not see them.
    # Such changes exist among linear units, and among vanished ones, which all act alike.
    rank = 1 if model.g.linear else len(np.unique(G[state.w != 0], axis=0))
    seen, unseen = np.split(np.linalg.svd(B)[2], [rank * (rank + 1) // 2])
    if not (inside.any() and seen.size):
        raise SolverError("nothing relaxes at this perfect student")
    hidden = eta * np.linalg.eigvals(unseen @ A @ unseen.T).real
    neutral = np.abs(hidden) < NEUTRAL * eta * np.abs(A).max()
    A, B = seen @ A @ seen.T, seen @ B @ seen.T
    eta_c = 1 / spectrum(-np.linalg.solve(A, B))[0]
    lambda_1, lambda_2 = inside[inside != 0][0], np.linalg.eigvals(eta * A + eta**2 * B).real.max()
    return xr.Dataset(
        {
            "eta_c": eta_c,
            "relative_eta": eta / eta_c,
            "lambda_1": lambda_1,
            "lambda_2": lambda_2,
            "overlap_rate": max(lambda_1, lambda_2, *hidden[~neutral]),
            "E_g_rate": max(2 * lambda_1, lambda_2),
            "neutral_modes": np.count_nonzero(neutral) + np.count_nonzero(inside == 0),
        }
    )


def solution(model: Committee) -> tuple[Array, Overlaps] | None:
    """Return G of the perfect student J = G B, and its overlaps, if there is one."""
    found = perfect_student(model)
    if isinstance(found, str):
        return None
    G, w = map(np.array, found)
    R = np.einsum("im,mn->in", G, model.teacher_overlaps)
    Q = np.einsum("in,kn->ik", R, G)
    return G, Overlaps((Q + Q.T) / 2, R, w)


def _blocks(model: Committee, G: Array, state: Overlaps) -> tuple[Array, Array]:
    """Return the Jacobian's diagonal blocks: that of R and w, and that of P."""
    flow = Flow.full(model, state)
    places = np.eye(len(flow.start))
    Q, R, _ = flow.overlaps(places)
    is_P = Q.any(axis=(1, 2))
    # At constant P, a change of R takes dQ = dR G^T + G dR^T with it.
    dragged = np.einsum("pin,kn->pik", R, G)
    shear = np.transpose([flow.point(state._replace(Q=dQ + dQ.T)) * is_P for dQ in dragged])
    jacobian = (places - shear) @ flow.jacobian(flow.start) @ (places + shear)
    return jacobian[np.ix_(~is_P, ~is_P)], jacobian[np.ix_(is_P, is_P)]
