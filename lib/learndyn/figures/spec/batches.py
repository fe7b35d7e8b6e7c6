"""Converting an integer batch to a fraction of N, where the theory cannot neglect its size."""

from typing import Any

from learndyn.exceptions import Conflict, InputError
from learndyn.models.schedules.best_at import HIGHEST, LISTS, searched, without_schedules

NEGLIGIBLE = 0.002
"""Up to this `relative_size`, the theory treats a batch as single examples, one after another."""


def relative_size(model: Any, N: float, end: float) -> float:
    """Return (batch/N) max(1, L/m, L r), roughly the relative effect of batching on learning.

    L and m are the largest and mean eigenvalue of the input covariance; the largest stable eta is
    about 1/m. r is the peak of any schedule (eta, gamma, ...) up to ``end``. The worst phase
    counts.
    """
    if wanted := searched(model):
        largest = {k: each.highest or HIGHEST[k] for k, each in wanted.items() if k not in LISTS}
        model = without_schedules(model, wanted).replace(**largest)
    factor = 1.0
    for _, stage in model.stages:
        values, fractions, _ = stage.bands
        mean = sum(value * part for value, part in zip(values, fractions, strict=True))
        rates = (rate.peak(end) for rate in stage.timeline)
        factor = max(factor, max(values) * max(1 / mean, *rates))
    return model.batch / N * factor


def as_fraction(model: Any, N: float, end: float) -> Any:
    """Return the model with ``batch: {fraction: batch/N}``, or unchanged if that is negligible."""
    if relative_size(model, N, end) <= NEGLIGIBLE:
        return model
    try:
        return model.replace(batch={"fraction": model.batch / N})
    except InputError as error:
        raise Conflict(f"{explanation(model.batch, N)}, but {error}", "batch") from None


def explanation(batch: int, N: float) -> str:
    return f"a batch of {batch} is not small at N = {N:g}, so the theory needs it as a fraction"
