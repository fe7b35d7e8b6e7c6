"""The plateau: the fixed point at which no unit has specialised."""

import numpy as np
import xarray as xr

from learndyn.components.committee.overlaps import Overlaps
from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.theory.committee.flow import Flow
from learndyn.theory.committee.stationary import polish, portrait, settle


def run(model: Committee, students: str) -> xr.Dataset:
    """Return the plateau's overlaps, height ``E_g`` and stability."""
    state = find(model, students)
    if state is None:
        raise SolverError(
            f"found no plateau at eta = {model.timeline.eta.at(0):g}: unspecialised units diverge, "
            "or do not come to rest"
        )
    return portrait(model, state)


def find(model: Committee, students: str) -> Overlaps | None:
    """Make the start symmetric in the students, and follow it to rest.

    Fixed output weights of unequal size allow no such symmetry. They are first set to their mean,
    and the fixed point is then carried back to their true values.
    """
    Q, R, w = Overlaps.first(model)
    K, sign = model.K, np.where(w < 0, -1.0, 1.0)  # g is odd: (J, w) acts as (-J, -w)
    signs = np.outer(sign, sign)
    pairs = (Q * signs)[np.triu_indices(K, 1)]
    own = np.trace(Q) / K
    identical = np.allclose(pairs, own, rtol=1e-9, atol=0) and own > 0
    if students == "identical" or (students == "auto" and identical):
        shared = own
    else:
        own = own or 0.5
        shared = 0.0 if identical else pairs.mean()
    mean_w = sign * np.abs(w).mean()
    along = np.outer(sign, (R * sign[:, None]).mean(axis=0))
    state = settle(model, Overlaps(signs * np.where(np.eye(K), own, shared), along, mean_w))
    if model.trains_w or len(set(np.abs(w))) == 1:
        return state
    for part in np.linspace(0, 1, 21)[1:]:
        if state is not None:
            flow = Flow.full(model, state._replace(w=(1 - part) * mean_w + part * w))
            y = polish(flow, flow.start, 0.5)
            state = None if y is None else flow.overlaps(y)
    return state
