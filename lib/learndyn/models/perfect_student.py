"""The student that copies a committee teacher exactly, if there is one."""

from typing import Any

from learndyn.models.committee import Committee
from learndyn.models.matrices import Rows


def perfect_student(model: Committee, g: Any) -> tuple[Rows, tuple[float, ...]] | str:
    """Return (G, w) of a student with E_g = 0, or a message that says why none exists.

    Its vectors are J = G B, with G of shape (K, M), and w, (K,), holds its output weights. Each
    teacher unit is copied by one student unit, and spare units are 0. Linear units each take a
    share of the teacher. Of the activation ``g``, only ``parity`` and ``linear`` are used.
    """
    v, w = model.teacher_weights, list(model.first_w)
    if g.linear:
        if not (norm := sum(w_i * w_i for w_i in w)):
            return "the output weights are all 0"
        return tuple(tuple(w_i * v_n / norm for v_n in v) for w_i in w), tuple(w)
    G = [[0.0] * model.M for _ in w]
    unused = list(range(model.K))
    for n in (n for n in range(model.M) if v[n]):
        if not unused:
            return f"K = {model.K} units cannot copy M = {model.M}, so E_g never reaches 0"
        allowed_weights = (v[n], -v[n]) if g.parity < 0 else (v[n],)
        candidates = [i for i in unused if model.trains_w or w[i] in allowed_weights]
        if not candidates:
            return f"no fixed output weight is left to equal v = {v[n]:g}, so E_g never reaches 0"
        i = candidates[0]
        unused.remove(i)
        w[i] = v[n] if model.trains_w else w[i]
        G[i][n] = v[n] / w[i]
    return tuple(map(tuple, G)), tuple(w)
