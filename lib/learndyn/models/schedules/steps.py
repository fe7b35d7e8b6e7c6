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
    """Return the number of updates after which a time is measured."""
    return round(t / model.fraction if model.fraction else t * N / model.batch_size(N))


def stages_until(model: Any, end: float) -> Iterator[tuple[Any, float]]:
    """Yield each stage that begins by a time, with its last moment up to then."""
    stages = [(since, stage) for since, stage in model.stages if since <= end]
    ends = [since for since, _ in stages[1:]]
    yield from zip((stage for _, stage in stages), [*ends, end], strict=True)


def first_step(t: float, N: int, pace: float | None = None) -> int:
    """Return the step at which a jump comes: the nearest, or the first batch that starts after it.

    ``pace`` is the number of batches in a unit of time.
    """
    return round(min(t * N, 2.0**62)) if pace is None else math.ceil(min(t * pace, 2.0**62) - 1e-9)


def _changes(stages: Stages) -> Iterator[tuple[str, Sequence[float]]]:
    """Yield each key with the times at which it changes. A rate does so only to or from `local`."""
    for key in vars(stages[0][1]):
        values = [(t, getattr(stage, key)) for t, stage in stages]
        values = [(t, value == "local" if key in RATES else value) for t, value in values]
        yield key, [t for (_, before), (t, now) in itertools.pairwise(values) if now != before]


def check_durations(
    stages: Stages, flips: Sequence[float], end: float, N: int, pace: float | None
) -> None:
    """Refuse a value that cannot be averaged as a rate is, if whole steps miss its duration.

    ``flips`` are the jumps of the output noise. Under a batch fraction the theory takes the same
    updates as a simulation, so there a value only has to last for one of them.
    """
    fraction = stages[0][1].fraction
    for key, times in [("teacher.flip", flips), *_changes(stages)]:
        for since, until in itertools.pairwise([0.0, *(t for t in times if t <= end)]):
            wanted = (until - since) * (pace or N)
            taken = first_step(until, N, pace) - first_step(since, N, pace)
            if wanted < 1 - 1e-9 if fraction else abs(taken - wanted) > NOTICEABLE * wanted:
                remedy = "a smaller fraction" if fraction else f"N > {N / wanted / NOTICEABLE:.2g}"
                raise InputError(
                    f"{key} keeps its value only from t = {since:.12g} to {until:.12g}, which is "
                    f"{wanted:.3g} {'steps' if pace is None else 'batches'}, and only whole ones "
                    f"can be taken. Take {remedy}",
                    "batch" if fraction else "N",
                )
