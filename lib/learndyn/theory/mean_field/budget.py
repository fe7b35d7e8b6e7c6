"""The time steps and sample sizes of the mean-field method, and their cost.

A copy is one sample of a training example. A sweep is one solution from t = 0 to the end.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from learndyn.models.grid import Grid
from learndyn.models.limits import Cost
from learndyn.models.options import TOLERANCE
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import Timeline

COPIES = 160_000
"""The number of samples (copies) of an example at the default tolerance, before doubling."""
TICK = 0.33
"""The coarsest step at the default tolerance, in the rescaled time of `ClockSegment`."""
MIN_STEPS = 6
"""The minimum number of steps in the coarsest sweep."""
SMALL_JUMP = 0.1
"""A time step may span jumps of eta and gamma if they change by less than this fraction."""
DOUBLINGS = 3
"""How often the number of time steps or of samples may be doubled to reach the tolerance."""
MAX_MEMORY = 4e9
"""The memory in bytes that no doubling may exceed."""


class _RateRange(NamedTuple):
    """An interval of time with one learning rule, and its lowest and highest (eta, gamma)."""

    since: float
    until: float
    model: Perceptron
    low: tuple[float, ...]
    high: tuple[float, ...]

    def change(self, peaks: list[float]) -> float:
        """Return the fraction by which the rates vary; a rate far below its peak counts less."""
        ranges = zip(self.low, self.high, peaks, strict=True)
        return max((high - low) / (max(high, peak / 10) or 1) for low, high, peak in ranges)


def _smooth_intervals(model: Perceptron, timeline: Timeline, end: float) -> Iterator[_RateRange]:
    stages = model.stages
    for since, until, smooth in timeline.between_jumps(end):
        times = [since + (until - since) * i / 16 for i in range(17)]
        values = [[rate.at(t) for t in times] for rate in (smooth.eta, smooth.gamma)]
        if not smooth.eta.integral(since, until - since):
            values[0] = [0.0]
        stage = stages[round(smooth.stage.at(since))][1]
        yield _RateRange(since, until, stage, tuple(map(min, values)), tuple(map(max, values)))


def _intervals(model: Perceptron, timeline: Timeline, end: float) -> list[tuple[_RateRange, float]]:
    """Return the intervals between large jumps, each with the relative change of its rates."""
    merged, intervals = list[_RateRange](), list(_smooth_intervals(model, timeline, end))
    peaks = [max(interval.high[i] for interval in intervals) for i in range(2)] if intervals else []
    for interval in intervals:
        if merged and (last := merged[-1]).model.rule == interval.model.rule:
            low, high = map(min, last.low, interval.low), map(max, last.high, interval.high)
            both = last._replace(until=interval.until, low=tuple(low), high=tuple(high))
            if both.change(peaks) < SMALL_JUMP and bool(last.high[0]) == bool(interval.high[0]):
                merged[-1] = both
                continue
        merged.append(interval)
    return [(interval, interval.change(peaks)) for interval in merged]


@dataclass(frozen=True)
class ClockSegment:
    """An interval without large jumps of a rate. Calling it converts t to a rescaled clock time.

    Learning is about equally fast throughout clock time. It advances with the rates at which the
    student can change, and at first with ln(t - since + onset).
    """

    model: Perceptron
    timeline: Timeline
    since: float
    until: float
    onset: float
    learns: bool
    singular: bool
    """Whether learning begins here with Q = R^2: parallel to the teacher, or from J = 0."""
    min_steps: int
    """The number of steps that the change in the rates requires."""

    def _elapsed(self, t: float) -> float:
        model, eta, gamma = self.model, self.timeline.eta, self.timeline.gamma
        if model.scale_free and self.learns:  # decay does not affect the direction
            return eta.integral(0, t)
        bounded = model.rule.name in ("hebb", "perceptron", "optimal")
        progress = t if bounded else max(t, (t + eta.integral(0, t)) / 2)
        return progress * self.learns + gamma.integral(0, t) / 2

    def __call__(self, t: float) -> float:
        progress = self._elapsed(t) - self._elapsed(self.since)
        if (length := self.until - self.since) < 1 and not self.singular:  # resolve a pulse
            progress += 2 * TICK * (self.min_steps - 1) * (t - self.since) / length
        return progress + math.log1p((t - self.since) / self.onset) / 2


def _first_onset(model: Perceptron, eta: float, time_scale: float) -> float:
    """Return the shortest time scale of the student's change when learning begins."""
    scales = [1, model.alpha, time_scale]
    update = eta * (math.sqrt(model.Q0) if model.scale_free else 1)
    if update > model.S0:  # the time for the updates to outweigh the initial student
        scales.append((model.S0 / update) ** 2)
    if model.rule.name == "optimal":  # it divides by rho
        scales.append(model.Q0 if model.rho_from_Q or not model.Q0 else model.R0**2 / model.Q0)
    return min(scales)


@dataclass(frozen=True)
class Clock:
    """The training time, split into segments, whose steps are equal in a rescaled time."""

    model: Perceptron
    segments: tuple[ClockSegment, ...]
    end: float

    @classmethod
    def of(cls, model: Perceptron, t: tuple[float, ...], *, planning: bool = False) -> Self:
        """Return the `Clock` whose steps resolve the requested times t."""
        timeline, segments = model.timeline.fitted(t[-1], planning=planning), list[ClockSegment]()
        for (since, until, stage, _, (fastest, _)), change in _intervals(model, timeline, t[-1]):
            eta, gamma = (rate.from_jump(since) for rate in (timeline.eta, timeline.gamma))
            begins = not any(segment.learns for segment in segments)
            if begins:
                onset = _first_onset(
                    stage, eta.at(since) or fastest, min(eta.time_scale, gamma.time_scale)
                )
            else:  # the time for the new updates to outweigh the earlier ones
                ratio = timeline.eta.integral(0, since) / since / (fastest or 1)
                onset = since * min(ratio, 1) ** 2
            first = min([1, until - since, *(time - since for time in t if time > since)])
            singular = begins and fastest > 0 and not model.S0
            min_steps = MIN_STEPS if singular else 1 + round(3 * change)
            onset = max(onset, first / 50, 1e-300)
            settings = since, until, onset, fastest > 0, singular, min_steps
            segments.append(ClockSegment(stage, timeline, *settings))
        return cls(model, tuple(segments), t[-1])


@dataclass(frozen=True)
class SweepSize:
    """The numbers of time steps and samples (copies) in one solution of the equations."""

    steps: int
    copies: int


@dataclass(frozen=True)
class Budget:
    """The time steps and samples of the first attempt, and how often they may be doubled."""

    first: SweepSize
    visits: float
    """The mean number of times that each example has been drawn for training by the end."""
    shares: tuple[int, ...]
    """The number of steps in each segment of the clock, in the coarsest sweep."""

    @classmethod
    def of(cls, clock: Clock, tolerance: float) -> Self:
        """Return the `Budget` for a tolerance. Its number of steps is a multiple of 4."""
        ratio = TOLERANCE / tolerance
        fineness, shares = math.sqrt(max(ratio, 0.5)), []
        for segment in clock.segments:
            coarse = min(segment(segment.until) / TICK * fineness, 1e30)
            min_steps = max(segment.min_steps, math.ceil(MIN_STEPS / len(clock.segments)))
            shares.append(max(math.ceil(coarse), min_steps))
        steps = 4 * max(sum(shares), MIN_STEPS)
        copies = max(math.ceil(COPIES * max(ratio**1.5, 0.125)), 64 * steps)
        return cls(SweepSize(steps, copies), clock.end / clock.model.alpha, tuple(shares))

    @property
    def doublings(self) -> int:
        return sum(self.cost(n + 1).memory <= MAX_MEMORY for n in range(DOUBLINGS))

    def cost(self, doublings: int) -> Cost:
        """Return a bound on the cost after this many doublings of the time steps or samples."""
        factor, steps, copies = 2**doublings, self.first.steps, self.first.copies
        updates = min(steps, self.visits)
        return Cost(
            operations=2
            * copies
            * factor
            * (factor * steps * (steps + updates) + 20 * self.visits),
            memory=factor * copies * (2 * steps + 12 * updates + 144) + 8 * (factor * steps) ** 2,
        )


def search_times(end: float) -> tuple[float, ...]:
    """Return the times at which to look for the lowest E_g: the three decades up to the end."""
    return Grid(start=end / 1000, stop=end, points=301, spacing="log").spread()


def cost(model: Perceptron, t: tuple[float, ...], tolerance: float, fields: int = 0) -> Cost:
    """Return a bound on the cost of a solution, with densities at ``fields`` values of x."""
    budget = Budget.of(Clock.of(model, t, planning=True), tolerance)
    bound, values = budget.cost(budget.doublings), len(t) * (8 + fields)
    return replace(bound, memory=bound.memory + 1000 * values + 2000 * fields, output=2 * values)
