"""Converting times to whole updates, as a simulation at finite N must."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from learndyn.exceptions import InputError
from learndyn.models.dotted import RATES

NOTICEABLE = 0.05
"""Rounding a time or a size by more than this fraction is reported."""

Stages = Sequence[tuple[float, Any]]


def updates_by(model: Any, t: float, N: int) -> int:
    """Return the whole number of updates that a simulation has made by the time t."""
    return round(t / model.fraction if model.fraction else t * N / model.batch_size(N))


def stages_until(model: Any, end: float) -> Iterator[tuple[Any, float]]:
    """Yield the model and end time of each phase that begins by ``end``, cut off at ``end``."""
    stages = [(since, stage) for since, stage in model.stages if since <= end]
    ends = [since for since, _ in stages[1:]]
    yield from zip((stage for _, stage in stages), [*ends, end], strict=True)


def first_step(t: float, N: int, batches_per_time: float | None = None) -> int:
    """Return the index of the step nearest to time t, or of the first batch from t on.

    ``batches_per_time`` is the number of batches in a unit of time, or None without batches.
    """
    return (
        round(min(t * N, 2.0**62))
        if batches_per_time is None
        else math.ceil(min(t * batches_per_time, 2.0**62) - 1e-9)
    )


def _changes(stages: Stages) -> Iterator[tuple[str, Sequence[float]]]:
    """Yield each model key and the times when it changes; for a rate, to or from `local` only."""
    for key in vars(stages[0][1]):
        values = [(t, getattr(stage, key)) for t, stage in stages]
        values = [(t, value == "local" if key in RATES else value) for t, value in values]
        yield key, [t for (_, before), (t, now) in itertools.pairwise(values) if now != before]


def check_durations(
    stages: Stages, flips: Sequence[float], end: float, N: int, batches_per_time: float | None
) -> None:
    """Raise InputError if rounding to steps noticeably alters how long a model key has a value.

    Rates are exempt, because they are averaged over a step. ``flips`` are the times at which the
    output noise jumps. Under a batch fraction the theory takes the same updates as a simulation, so
    a value need only last for one update.
    """
    fraction = stages[0][1].fraction
    for key, times in [("teacher.flip", flips), *_changes(stages)]:
        for since, until in itertools.pairwise([0.0, *(t for t in times if t <= end)]):
            unit = "steps" if batches_per_time is None else "batches"
            wanted = (until - since) * (batches_per_time or N)
            taken = first_step(until, N, batches_per_time) - first_step(since, N, batches_per_time)
            if wanted < 1 - 1e-9 if fraction else abs(taken - wanted) > NOTICEABLE * wanted:
                remedy = "a smaller fraction" if fraction else f"N > {N / wanted / NOTICEABLE:.2g}"
                raise InputError(
                    f"{key} keeps its value only from t = {since:.12g} to {until:.12g}, which is "
                    f"{wanted:.3g} {unit}, and only whole ones "
                    f"can be taken. Take {remedy}",
                    "batch" if fraction else "N",
                )
