"""When a student counts as diverging, and what to say then.

Its size is the largest w_i^2 max(Q_ii, 1). Linear units blow up exponentially, but erf units only
as a power of t, so there is a bound for a warning long before the one that ends a run.
"""

import numpy as np
from numpy.typing import ArrayLike

from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.models.functions.function import Function
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.quadrature import label_shape

WARNING_GROWTH, DIVERGED_GROWTH = 1e2, 1e8


def size(Q: ArrayLike, w: ArrayLike) -> float:
    """``w`` may have a row for each head."""
    return float(np.max(np.square(w) * np.maximum(np.diag(Q), 1)))


def usual_size(model: Committee) -> float:
    """Return the size of which the bounds are multiples."""
    Q, _, w, _ = Overlaps.initial(model)
    v = [stage.teacher_weights for _, stage in model.stages]
    own = model.target or isinstance(model.teacher_activation, Function)
    label = label_shape.label_size(model) * np.square(v).max() if own else 0.0
    return max(size(Q, w), size(model.teacher_overlaps, v), label, 1)


def _stage(model: Committee, t: float) -> Committee:
    """Return the stage that led up to a time."""
    return [stage for since, stage in model.stages if since < t or not since][-1]


def _circumstances(model: Committee, factor: float, t: float) -> str:
    model = _stage(model, t)
    eta, eta_w = model.timeline.eta.at(t), model.timeline.eta_w.at(t)
    rates = f"eta = {eta:.4g}" + (f" and eta_w = {eta_w:.4g}" if eta_w else "")
    rates = "the locally optimal rate" if model.local else rates
    return f"the student's squared size had grown {factor:g}-fold at t = {t:.4g}, with {rates}"


def warning(model: Committee, t: float, who: str) -> str:
    return f"{who} seems to diverge: {_circumstances(model, WARNING_GROWTH, t)}"


def failure(model: Committee, t: float, who: str) -> SolverError:
    advice = "Give eta a number" if _stage(model, t).local else "Lower the rate"
    if model.natural:
        advice += ", or start the units further apart: equal ones make the Fisher matrix singular"
    return SolverError(f"{who} diverged: {_circumstances(model, DIVERGED_GROWTH, t)}. {advice}")


def no_local_rate(t: float, who: str) -> SolverError:
    return SolverError(
        f"{who} has no locally optimal rate at t = {t:.4g}: E_g is not convex in the rate there, "
        "so any larger one seems better. Use another start, or give eta a number"
    )
