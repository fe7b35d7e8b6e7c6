"""The approach to the perfect student, and the critical learning rate.

There the Jacobian is block triangular. One block holds w and the students' parts within the
teachers' span, and is linear in the rates. The other holds P = Q - R T^-1 R^T, the overlaps of the
parts outside it, and has the form eta A + eta^2 B.
"""

import numpy as np
import xarray as xr

from learndyn.core.arrays import Array
from learndyn.core.committee.overlaps import Overlaps
from learndyn.exceptions import InputError, SolverError
from learndyn.models.committee import Committee
from learndyn.models.committee_solution import perfect_student
from learndyn.models.options import Options
from learndyn.theory.committee.flow import Flow
from learndyn.theory.committee.stationary import NEUTRAL, spectrum


def run(model: Committee, options: Options) -> xr.Dataset:
    """Return ``eta_c`` and the slowest rate of each block."""
    if np.linalg.matrix_rank(model.teacher_overlaps, rtol=1e-6) < model.M:
        raise InputError("'relaxation' needs linearly independent teachers", "T")
    eta = model.rates[0].initial
    inside = spectrum(_blocks(model)[0])
    once, twice = (_blocks(model.model_copy(update={"eta": each}))[1] for each in (1.0, 2.0))
    A, B = 2 * once - twice / 2, twice / 2 - once
    # Modes on which A vanishes lead to other perfect students. B vanishes on them too.
    eta_c = 1 / spectrum(-np.linalg.pinv(A, rcond=NEUTRAL) @ B)[0]
    outside = np.sort(np.linalg.eigvals(eta * A + eta * eta * B).real)
    neutral = np.count_nonzero(spectrum(A) == 0)
    outside = np.delete(outside, np.argsort(np.abs(outside))[:neutral])
    if not (inside.any() and outside.size):
        raise SolverError("nothing relaxes at this perfect student")
    lambda_1, lambda_2 = inside[inside != 0][0], outside[-1]
    return xr.Dataset(
        {
            "eta_c": eta_c,
            "relative_eta": eta / eta_c,
            "lambda_1": lambda_1,
            "lambda_2": lambda_2,
            "overlap_rate": max(lambda_1, lambda_2),
            "E_g_rate": max(2 * lambda_1, lambda_2),
            "neutral_modes": neutral + np.count_nonzero(inside == 0),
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


def _blocks(model: Committee) -> tuple[Array, Array]:
    """Return the Jacobian's diagonal blocks: that of R and w, and that of P."""
    found = solution(model)
    assert found is not None, "the catalogue admits only models with a perfect student"
    G, state = found
    flow = Flow.full(model, state)
    places = np.eye(len(flow.start))
    Q, R, _ = flow.overlaps(places)
    is_P = Q.any(axis=(1, 2))
    # At constant P, a change of R takes dQ = dR G^T + G dR^T with it.
    dragged = np.einsum("pin,kn->pik", R, G)
    shear = np.transpose([flow.point(state._replace(Q=dQ + dQ.T)) * is_P for dQ in dragged])
    jacobian = (places - shear) @ flow.jacobian(flow.start) @ (places + shear)
    return jacobian[np.ix_(~is_P, ~is_P)], jacobian[np.ix_(is_P, is_P)]
