"""The rate in a simulation's step: its value at the start, or its mean if it changes fast."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from learndyn.models.schedules.base import Schedule, Spliced

SLOW_STEPS = 100
"""A smooth part that takes at least this many steps to change is evaluated at each step's start."""
MEAN_TOLERANCE = 0.01
"""In other parts, the value at the start is used if it is within this fraction of the mean."""
MAX_LOST_FRACTION = 0.05


@dataclass(frozen=True, eq=False)
class StepMeans(Schedule):
    """The mean of ``rate`` over each step, or its value at the step's start if that is close."""

    rate: Schedule
    per_time: float
    """The number of steps per unit of time."""

    def at(self, t: Any) -> Any:
        step = np.round(t * self.per_time)
        start, stop = step / self.per_time, (step + 1) / self.per_time
        mean, first = self.rate.integral(start, stop - start) / (stop - start), self.rate.at(start)
        return np.where(np.abs(first - mean) <= MEAN_TOLERANCE * mean, first, mean)[()]

    @property
    def time_scale(self) -> float:
        return 1 / self.per_time


def _intervals(rate: Schedule, end: float) -> Iterator[tuple[float, float, Schedule]]:
    for since, until in itertools.pairwise([0.0, *rate.jumps_between(0, end), end]):
        yield since, until, rate.from_jump(since)


def with_step_means(rate: Schedule, end: float, per_time: float) -> Schedule:
    """Return ``rate``, averaged over each step of 1/per_time in which it jumps or changes fast."""
    end, ranges = end + 1 / per_time, list[list[float]]()
    for since, until, part in _intervals(rate, end):
        fast = part.time_scale * per_time < SLOW_STEPS
        first = math.floor(since * per_time)
        first -= first / per_time > since
        stop = math.ceil(until * per_time) if fast else first + (first / per_time < since)
        if ranges and first <= ranges[-1][1]:
            ranges[-1][1] = max(ranges[-1][1], stop)
        elif first < stop:
            ranges.append([first, stop])
    means, parts, since = StepMeans(rate, per_time), list[tuple[float, Schedule]](), 0.0
    for low, high in [*ranges, [math.inf, math.inf]]:
        if since < (until := low / per_time):
            parts += [(t, rate.from_jump(t)) for t in (since, *rate.jumps_between(since, until))]
        parts.append((until, means))
        since = high / per_time
    return Spliced.of(parts[:-1])


def spread_pulse(rate: Schedule, end: float, per_time: float) -> float | None:
    """Return the time of a pulse that is too short for the simulation's steps, or None.

    Averaging over a step lowers the integral of rate^2. If more than `MAX_LOST_FRACTION` of that
    integral is lost, the pulse that loses most is chosen.
    """
    since, until = np.array([part[:2] for part in _intervals(rate, end)]).T
    if len(since) < 2:
        return None
    area, start = rate.integral(since, until - since), np.floor(since * per_time) / per_time
    mean = rate.integral(start, 1 / per_time) * per_time
    height = area / (until - since)
    lost = np.where((until - since) * per_time < 1, area * np.maximum(height - mean, 0), 0)
    noticeable = lost.sum() > MAX_LOST_FRACTION * np.sum(area * height)
    return float(since[lost.argmax()]) if noticeable else None
