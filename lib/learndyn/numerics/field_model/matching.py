"""Ordering a student's units to match the teacher's, so that runs can be averaged."""

import numpy as np
from scipy import optimize

from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.committee.layers import properties_of
from learndyn.numerics.field_model.overlaps import Overlaps


def matched(model: FieldModel, history: Overlaps, like: Overlaps | None = None) -> Overlaps:
    """Return the overlaps with the student units reordered to match the teacher's.

    Units are paired one to one by their cosines at the last time. Paired units come first, in their
    teachers' order. If g is even, J and -J are the same unit; if it is odd, so are (J, w) and (-J,
    -w), provided that w is trained. Such a unit is given the sign that makes R_in positive. A
    `Learner`'s vectors keep their signs, and its scalars their order. With ``like``, the units
    get the order and the signs that those overlaps would get.
    """
    Q, R, w, _ = like or history
    lengths = np.sqrt(np.outer(np.diag(Q[-1]), np.diag(model.teacher_overlaps)))
    cosines = R[-1] / np.where(lengths > 0, lengths, 1)
    parity = properties_of(model).parity if isinstance(model, Committee) else 0
    useful = np.abs(cosines) if parity else cosines
    if parity < 0 and isinstance(model, Committee) and not (model.target or model.cluster_labels):
        last = model.stages[-1][1]
        heads = np.repeat(w[-1].T, model.M, axis=1) if model.separate_heads else w[-1][:, None]
        useful = cosines * np.sign(heads * last.teacher_weights)
    teachers, students = optimize.linear_sum_assignment(useful.T, maximize=True)
    sign = np.ones(model.K)
    if parity > 0 or (parity < 0 and any(stage.trains_w for _, stage in model.stages)):
        sign[students] = np.where(cosines[students, teachers] < 0, -1, 1)
    order = [*students, *(i for i in range(model.K) if i not in students)]
    Q, R, w, bias = history
    Q, R, w = Q * np.outer(sign, sign), R * sign[:, None], w * sign if parity < 0 else w
    w = w[..., order] if isinstance(model, Committee) else w
    return Overlaps(Q[:, order][:, :, order], R[:, order], w, (bias * sign)[:, order])
