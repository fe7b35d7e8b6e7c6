"""Starts from which the theory stays where a network of finite size would not."""

import itertools

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.committee.errors import History
from learndyn.numerics.committee.layers import shape_of
from learndyn.theory.ode.system import Flow


def foreseen(course: list[tuple[float, Flow]]) -> str:
    """Return a warning if the start's symmetry outlasts every phase."""
    flows = [flow for _, flow in course if flow.model.timeline.eta]
    if not flows or shape_of(flows[0].model).linear:
        return ""
    if all(map(_cannot_specialise, flows)):
        return (
            "the start is so symmetric that the units can never specialise, and the theory stays "
            "on the plateau. Set a perturbation, such as 1e-6"
        )
    if twins := _twins(course[0][1], any(flow.model.trains_w for _, flow in course)):
        return (
            f"units {twins[0] + 1} and {twins[1] + 1} start alike, and so stay exactly alike in "
            "the theory, while at any finite N chance can part them. To part them here too, give "
            "them different rows of R0, or different lengths in Q0"
        )
    return ""


def seen(model: Committee, history: History) -> str:
    """Return a warning if the student never found the teacher, as under an even g from R = 0."""
    _, R, w, _ = history.overlaps
    if history.t[-1] and model.timeline.eta and w.any() and np.abs(R).max() < 1e-14:
        return (
            "the overlaps with the teacher stay at 0 in the theory, while at any finite N chance "
            "seeds them. Set R0 or a perturbation, such as 1/sqrt(N)"
        )
    return ""


def _cannot_specialise(flow: Flow) -> bool:
    """Tell whether the symmetry keeps the rank of R below what specialised units need."""
    model = flow.model
    if model.target:
        return False
    weights = np.repeat(np.sign(model.task_probabilities), model.M) * model.teacher_weights
    units = (np.multiply(model.teacher_overlaps, weights)).reshape(model.teachers, -1, model.M)
    needed = max(np.linalg.matrix_rank(units[:, task]) for task in range(units.shape[1]))
    generic = flow.state(np.random.default_rng(0).uniform(1, 2, len(flow.start))).overlaps
    active = np.count_nonzero(np.atleast_2d(generic.w).any(axis=0))
    return bool(np.linalg.matrix_rank(generic.R) < min(active, needed))


def _twins(flow: Flow, trains_w: bool) -> tuple[int, int] | None:
    """Return two different units that can change places, or if g has a parity, places and signs.

    Units that are one vector stay so in a simulation too.
    """
    Q, R, heads, bias = flow.state(flow.start).overlaps
    w, parity = np.atleast_2d(heads)[0], shape_of(flow.model).parity
    signs = ((1, 1), (-1, parity)) if parity else ((1, 1),)
    for (i, k), (sign, of_w) in itertools.product(itertools.combinations(range(len(w)), 2), signs):
        alike = w[i] == of_w * w[k] and bias[i] == sign * bias[k]
        alike = alike and Q[i, i] == Q[k, k] > sign * Q[i, k]
        if alike and (w[i] or trains_w) and np.array_equal(R[i], sign * R[k]):
            others = np.delete(Q[[i, k]], [i, k], axis=1)
            if np.array_equal(others[0], sign * others[1]):
                return i, k
    return None
