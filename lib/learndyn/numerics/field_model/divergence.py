"""Detecting that a student diverges, and the messages that report it.

The student's size is the largest w_i^2 max(Q_ii, 1). Linear units blow up exponentially, but erf
units only as a power of t, so a warning comes at far less growth than an exception does. A
`Learner`'s size is the largest Q_ii or w_i^2.
"""

import numpy as np
from numpy.typing import ArrayLike

from learndyn.exceptions import DivergenceError, SolverError
from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.models.functions.function import Function
from learndyn.notices import SEEMS_TO_DIVERGE
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.quadrature import label_shape

WARNING_GROWTH, DIVERGED_GROWTH = 1e2, 1e8


def size(model: FieldModel, Q: ArrayLike, w: ArrayLike) -> float:
    """Return the student's size. For a committee, it is the largest over all sets of weights w."""
    lengths = np.maximum(np.asarray(Q).diagonal(), 1)
    if isinstance(model, Committee):
        return float((np.square(w) * lengths).max())
    return float(np.append(lengths, np.square(w)).max())


def usual_size(model: FieldModel) -> float:
    """Return the largest of 1, the initial student's `size`, the teacher's, and <label^2>.

    The last counts only for a user's target or teacher activation, and is then `label_size` times
    the teacher's largest squared output weight. A classifier grows for ever, and a `Learner`'s loss
    may ask for any length. So with clusters, or for a `Learner`, the result is 100 times larger.
    """
    Q, _, w, _ = Overlaps.initial(model)
    if model.clustered or not isinstance(model, Committee):
        means = [row for each in model.components for row in each.means]
        T = np.reshape(model.teacher_overlaps, (model.M, model.M))
        squares = [*T.diagonal(), *(np.dot(row, T) @ row for row in means)]
        return WARNING_GROWTH * max(size(model, Q, w), label_shape.label_size(model), *squares, 1)
    v = [stage.teacher_weights for _, stage in model.stages]
    custom = model.target or isinstance(model.teacher_activation, Function)
    label = label_shape.label_size(model) * np.square(v).max() if custom else 0.0
    return max(size(model, Q, w), size(model, model.teacher_overlaps, v), label, 1)


def _stage(model: FieldModel, t: float) -> FieldModel:
    """Return the model of the phase of training that is in force just before t."""
    return [stage for since, stage in model.stages if since < t or not since][-1]


def _description(model: FieldModel, factor: float, t: float) -> str:
    model = _stage(model, t)
    eta, eta_w = model.timeline.eta.at(t), model.timeline.eta_w.at(t)
    rates = f"eta = {eta:.4g}" + (f" and eta_w = {eta_w:.4g}" if eta_w else "")
    rates = "the locally optimal rate" if model.local else rates
    return f"the student's squared size had grown {factor:.3g}-fold at t = {t:.4g}, with {rates}"


def warning(model: FieldModel, t: float, source: str) -> str:
    return f"{source} {SEEMS_TO_DIVERGE}: {_description(model, WARNING_GROWTH, t)}"


def failure(
    model: FieldModel, t: float, source: str, growth: float = DIVERGED_GROWTH
) -> SolverError:
    advice = "Give eta a number" if _stage(model, t).local else "Lower the rate"
    if isinstance(model, Committee) and model.natural:
        advice += ", or start the units further apart: equal ones make the Fisher matrix singular"
    cause = _description(model, growth, t)
    return DivergenceError(f"{source} diverged: {cause}. {advice}")


def no_local_rate(t: float, source: str) -> SolverError:
    return SolverError(
        f"{source} has no locally optimal rate at t = {t:.4g}: E_g is not convex in the rate "
        "there, so any larger one seems better. Use another start, or give eta a number"
    )
