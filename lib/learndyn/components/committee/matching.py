"""Numbering a student's units after the teacher's, so that runs can be averaged."""

import numpy as np
from scipy import optimize

from learndyn.components.committee.overlaps import Overlaps
from learndyn.models.committee import Committee


def matched(model: Committee, history: Overlaps) -> Overlaps:
    """Renumber the units at all times, by the pairing with the largest cosines at the last.

    Paired units come first, in their teachers' order. If g is odd, (J, w) and (-J, -w) are the same
    unit; where w is trained, the one that points along its teacher is chosen.
    """
    Q, R, w = history
    lengths = np.sqrt(np.outer(np.diag(Q[-1]), np.diag(model.teacher_overlaps)))
    cosines = R[-1] / np.where(lengths > 0, lengths, 1)
    odd = model.g.odd
    useful = cosines * np.sign(np.outer(w[-1], model.teacher_weights)) if odd else cosines
    teachers, students = optimize.linear_sum_assignment(useful.T, maximize=True)
    sign = np.ones(model.K)
    if model.trains_w and odd:
        sign[students] = np.where(cosines[students, teachers] < 0, -1, 1)
    order = [*students, *(i for i in range(model.K) if i not in students)]
    Q, R, w = Q * np.outer(sign, sign), R * sign[:, None], w * sign
    return Overlaps(Q[:, order][:, :, order], R[:, order], w[:, order])
