"""Warnings about symmetric starts, which the theory preserves but a finite network does not."""

import itertools

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.committee.layers import properties_of
from learndyn.numerics.field_model.errors import History
from learndyn.theory.ode.system import OdeSystem

OF_THE_LIMIT = ".*(so symmetric that|at any finite N)"
"""Matches the warnings of this module, which do not concern a theory at a finite N."""
ALIKE = (
    "units {} and {} start alike, and so stay exactly alike in the theory, while at any finite N "
    "noise can separate them. To separate them here, give them different rows of R0, or different "
    "lengths in Q0"
)


def symmetry_warning(odes: list[OdeSystem]) -> str:
    """Return a warning if the start's symmetry keeps units alike throughout training; else ""."""
    training = [ode for ode in odes if ode.model.timeline.eta]
    model = odes[0].model
    if not (training and isinstance(model, Committee)) or properties_of(model).linear:
        return ""
    if all(map(_cannot_specialise, training)):
        return (
            "the start is so symmetric that the units can never specialise, and the theory stays "
            "on the plateau. Set a perturbation, such as 1e-6"
        )
    pair = _interchangeable_pair(model, odes[0], any(ode.model.trains_w for ode in odes))
    return ALIKE.format(pair[0] + 1, pair[1] + 1) if pair else ""


def trapped_warning(model: FieldModel, history: History) -> str:
    """Return a warning if R stayed at 0, or two of a `Learner`'s vectors stayed alike; else ""."""
    Q, R, w, _ = history.overlaps
    is_committee = isinstance(model, Committee)
    if not (history.t[-1] and model.timeline.eta and model.M) or (is_committee and not w.any()):
        return ""
    if np.abs(R).max() < 1e-14:
        return (
            "the overlaps with the teacher stay at 0 in the theory, while at any finite N they "
            "fluctuate. Set R0 or a perturbation, such as 1/sqrt(N)"
        )
    for i, k in () if is_committee else itertools.combinations(range(model.K), 2):
        own = np.column_stack([Q[:, [i, k], [i, k]].T, R[:, [i, k]].swapaxes(0, 1).reshape(2, -1)])
        if (
            np.allclose(own[0], own[1], rtol=1e-9, atol=1e-14)
            and Q[-1, i, k] < 0.999 * Q[-1, i, i]
            and np.ptp(R[:, i], axis=0).any()
        ):
            return ALIKE.format(i + 1, k + 1)
    return ""


def _cannot_specialise(ode: OdeSystem) -> bool:
    """Tell whether the symmetry keeps the rank of R below what specialised units need."""
    model = ode.model
    if model.target or model.cluster_labels or not isinstance(model, Committee):
        return False
    weights = np.repeat(np.sign(model.task_probabilities), model.M) * model.teacher_weights
    units = (np.multiply(model.teacher_overlaps, weights)).reshape(model.teachers, -1, model.M)
    needed = max(np.linalg.matrix_rank(units[:, task]) for task in range(units.shape[1]))
    generic = ode.state(np.random.default_rng(0).uniform(1, 2, len(ode.start))).overlaps
    active = np.count_nonzero(np.atleast_2d(generic.w).any(axis=0))
    return bool(np.linalg.matrix_rank(generic.R) < min(active, needed))


def _interchangeable_pair(
    model: Committee, ode: OdeSystem, trains_w: bool
) -> tuple[int, int] | None:
    """Return two units whose exchange, with a change of sign if g has a parity, is a symmetry.

    Two equal vectors do not count, since they stay equal in a simulation too.
    """
    Q, R, heads, bias = ode.state(ode.start).overlaps
    w, parity = np.atleast_2d(heads)[0], properties_of(model).parity
    signs = ((1, 1), (-1, parity)) if parity else ((1, 1),)
    for (i, k), (sign, of_w) in itertools.product(itertools.combinations(range(len(w)), 2), signs):
        alike = w[i] == of_w * w[k] and bias[i] == sign * bias[k]
        alike = alike and Q[i, i] == Q[k, k] > sign * Q[i, k]
        if alike and (w[i] or trains_w) and np.array_equal(R[i], sign * R[k]):
            others = np.delete(Q[[i, k]], [i, k], axis=1)
            if np.array_equal(others[0], sign * others[1]):
                return i, k
    return None
