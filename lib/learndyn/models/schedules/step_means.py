"""The rates of steps, where a schedule changes too fast for its value at a step's start."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from learndyn.models.schedules.base import Schedule, Spliced

RESOLVED = 100
"""A smooth part that changes over this many steps is read at each step's start."""
NEAR = 0.01
"""Elsewhere the value at the start is kept if it is within this fraction of the step's mean."""
NOTICEABLE = 0.05


@dataclass(frozen=True, eq=False)
class StepMeans(Schedule):
    """At the start of a step, the mean of a surveyed rate over that step."""

    rate: Schedule
    per_time: float
    """The steps in a unit of time."""

    def at(self, t: Any) -> Any:
        step = np.round(t * self.per_time)
        start, stop = step / self.per_time, (step + 1) / self.per_time
        mean, first = self.rate.integral(start, stop - start) / (stop - start), self.rate.at(start)
        return np.where(np.abs(first - mean) <= NEAR * mean, first, mean)[()]

    @property
    def pace(self) -> float:
        return 1 / self.per_time


def _parts(rate: Schedule, end: float) -> Iterator[tuple[float, float, Schedule]]:
    for since, until in itertools.pairwise([0.0, *rate.jumps_between(0, end), end]):
        yield since, until, rate.from_jump(since)


def with_step_means(rate: Schedule, end: float, per_time: float) -> Schedule:
    """Return a surveyed rate with `StepMeans` in each step that holds a jump or a fast part."""
    end, runs = end + 1 / per_time, list[list[float]]()
    for since, until, part in _parts(rate, end):
        fast = part.pace * per_time < RESOLVED
        first = math.floor(since * per_time)
        first -= first / per_time > since
        stop = math.ceil(until * per_time) if fast else first + (first / per_time < since)
        if runs and first <= runs[-1][1]:
            runs[-1][1] = max(runs[-1][1], stop)
        elif first < stop:
            runs.append([first, stop])
    means, parts, since = StepMeans(rate, per_time), list[tuple[float, Schedule]](), 0.0
    for low, high in [*runs, [math.inf, math.inf]]:
        if since < (until := low / per_time):
            parts += [(t, rate.from_jump(t)) for t in (since, *rate.jumps_between(since, until))]
        parts.append((until, means))
        since = high / per_time
    return Spliced.of(parts[:-1])


def spread_pulse(rate: Schedule, end: float, per_time: float) -> float | None:
    """Return the time of the worst pulse, if steps lose a noticeable part of the squared rate."""
    since, until = np.array([part[:2] for part in _parts(rate, end)]).T
    if len(since) < 2:
        return None
    area, start = rate.integral(since, until - since), np.floor(since * per_time) / per_time
    mean = rate.integral(start, 1 / per_time) * per_time
    height = area / (until - since)
    lost = np.where((until - since) * per_time < 1, area * np.maximum(height - mean, 0), 0)
    return float(since[lost.argmax()]) if lost.sum() > NOTICEABLE * np.sum(area * height) else None
