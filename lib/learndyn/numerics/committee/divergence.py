"""Detecting that a student diverges, and the messages that report it.

The student's size is the largest w_i^2 max(Q_ii, 1). Linear units blow up exponentially, but erf
units only as a power of t, so a warning comes at far less growth than an exception does.
"""

import numpy as np
from numpy.typing import ArrayLike

from learndyn.exceptions import DivergenceError, SolverError
from learndyn.models.committee import Committee
from learndyn.models.functions.function import Function
from learndyn.notices import SEEMS_TO_DIVERGE
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.quadrature import label_shape

WARNING_GROWTH, DIVERGED_GROWTH = 1e2, 1e8


def size(Q: ArrayLike, w: ArrayLike) -> float:
    """Return the largest w_i^2 max(Q_ii, 1), over all units and all sets of output weights."""
    return float((np.square(w) * np.maximum(np.asarray(Q).diagonal(), 1)).max())


def usual_size(model: Committee) -> float:
    """Return the largest of 1, the initial student's `size`, the teacher's, and <label^2>.

    The last counts only for a user's target or teacher activation, and is then `label_size` times
    the teacher's largest squared output weight.
    """
    Q, _, w, _ = Overlaps.initial(model)
    v = [stage.teacher_weights for _, stage in model.stages]
    custom = model.target or isinstance(model.teacher_activation, Function)
    label = label_shape.label_size(model) * np.square(v).max() if custom else 0.0
    return max(size(Q, w), size(model.teacher_overlaps, v), label, 1)


def _stage(model: Committee, t: float) -> Committee:
    """Return the model of the phase of training that is in force just before t."""
    return [stage for since, stage in model.stages if since < t or not since][-1]


def _description(model: Committee, factor: float, t: float) -> str:
    model = _stage(model, t)
    eta, eta_w = model.timeline.eta.at(t), model.timeline.eta_w.at(t)
    rates = f"eta = {eta:.4g}" + (f" and eta_w = {eta_w:.4g}" if eta_w else "")
    rates = "the locally optimal rate" if model.local else rates
    return f"the student's squared size had grown {factor:g}-fold at t = {t:.4g}, with {rates}"


def warning(model: Committee, t: float, source: str) -> str:
    return f"{source} {SEEMS_TO_DIVERGE}: {_description(model, WARNING_GROWTH, t)}"


def failure(model: Committee, t: float, source: str) -> SolverError:
    advice = "Give eta a number" if _stage(model, t).local else "Lower the rate"
    if model.natural:
        advice += ", or start the units further apart: equal ones make the Fisher matrix singular"
    cause = _description(model, DIVERGED_GROWTH, t)
    return DivergenceError(f"{source} diverged: {cause}. {advice}")


def no_local_rate(t: float, source: str) -> SolverError:
    return SolverError(
        f"{source} has no locally optimal rate at t = {t:.4g}: E_g is not convex in the rate "
        "there, so any larger one seems better. Use another start, or give eta a number"
    )
