"""A rescaled time in which learning is about equally fast throughout, and steps can be equal."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from learndyn.models.dotted import RATES
from learndyn.models.matrices import entries
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import Timeline

TICK = 0.33
"""The coarsest step at the default tolerance, in the rescaled time of `ClockSegment`."""
MIN_STEPS = 6
"""The minimum number of steps in the coarsest sweep."""
SMALL_JUMP = 0.1
"""A time step may span jumps of the rates if they change by less than this fraction."""
MOST_EPOCHS = 5000
"""More epochs than this are past any limit of memory, so their ends are not listed."""


class _RateRange(NamedTuple):
    """An interval of time with one learning rule, and its lowest and highest `RATES`."""

    since: float
    until: float
    model: Any
    low: tuple[float, ...]
    high: tuple[float, ...]

    def change(self, peaks: list[float]) -> float:
        """Return the fraction by which the rates vary; a rate far below its peak counts less."""
        ranges = zip(self.low, self.high, peaks, strict=True)
        return max((high - low) / (max(high, peak / 10) or 1) for low, high, peak in ranges)


def _smooth_intervals(model: Any, timeline: Timeline, end: float) -> Iterator[_RateRange]:
    stages = model.stages
    for since, until, smooth in timeline.between_jumps(end):
        times = [since + (until - since) * i / 16 for i in range(17)]
        values = [[rate.at(t) for t in times] for rate in smooth[: len(RATES)]]
        if not smooth.eta.integral(since, until - since):
            values[0] = [0.0]
        stage = stages[round(smooth.stage.at(since))][1]
        yield _RateRange(since, until, stage, tuple(map(min, values)), tuple(map(max, values)))


def _rule(model: Any) -> list[Any]:
    return [getattr(model, key, None) for key in ("rule", "loss", "gradient")]


def _by_epoch(model: Any, interval: _RateRange) -> Iterator[_RateRange]:
    """Split an interval where an epoch ends, since the curves have kinks there."""
    since, until, alpha = interval.since, interval.until, model.alpha
    count = math.ceil(until / alpha) if model.in_epochs and until < MOST_EPOCHS * alpha else 0
    ends = (n * alpha for n in range(math.floor(since / alpha), count))
    inner = [t for t in ends if since * (1 + 1e-9) < t < until * (1 - 1e-9)]
    for a, b in itertools.pairwise([since, *inner, until]):
        yield interval._replace(since=a, until=b)


def _intervals(model: Any, timeline: Timeline, end: float) -> list[tuple[_RateRange, float]]:
    """Return the intervals between large jumps, each with the relative change of its rates."""
    merged, intervals = list[_RateRange](), list(_smooth_intervals(model, timeline, end))
    peaks = [max(highs) for highs in zip(*(each.high for each in intervals), strict=True)]
    for interval in intervals:
        if merged and _rule((last := merged[-1]).model) == _rule(interval.model):
            low, high = map(min, last.low, interval.low), map(max, last.high, interval.high)
            both = last._replace(until=interval.until, low=tuple(low), high=tuple(high))
            if both.change(peaks) < SMALL_JUMP and bool(last.high[0]) == bool(interval.high[0]):
                merged[-1] = both
                continue
        merged.append(interval)
    return [(part, each.change(peaks)) for each in merged for part in _by_epoch(model, each)]


def _curvature(model: Any) -> float:
    """Return roughly how fast a committee or a `Learner` relaxes, in units of eta."""
    components, weights = model.components, getattr(model, "activation", None) and model.first_w
    means = (sum(x * x for x in row) for each in components for row in each.means)
    variance = max(model.bands.values) * max(each.scale for each in components) ** 2
    variance /= 1 - min(model.timeline.dropout.fitted(1, planning=True).peak(1), 0.9)
    variance += max(means, default=0) / 2 + max(entries(model.spikes, 1))
    return variance * model.token_count * max(math.hypot(*weights or ()) / 1.5, 1)


@dataclass(frozen=True)
class ClockSegment:
    """An interval without large jumps of a rate. Calling it converts t to a rescaled clock time.

    Learning is about equally fast throughout clock time. It advances with the rates at which the
    student can change, and at first with ln(t - since + onset).
    """

    model: Any
    timeline: Timeline
    since: float
    until: float
    onset: float
    learns: bool
    singular: bool
    """Whether learning begins here with Q = R^2: parallel to the teacher, or from J = 0."""
    min_steps: int
    """The number of steps that the change in the rates requires."""

    @functools.cached_property
    def curvature(self) -> float:
        return _curvature(self.model)

    def _elapsed(self, t: float) -> float:
        model, eta, gamma = self.model, self.timeline.eta, self.timeline.gamma
        if not isinstance(model, Perceptron):
            others = sum(rate.integral(0, t) for rate in self.timeline[1 : len(RATES)])
            return self.curvature * eta.integral(0, t) + others / 2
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


def _first_onset(model: Any, eta: float, time_scale: float) -> float:
    """Return the shortest time scale of the student's change when learning begins."""
    scales = [1, model.alpha, time_scale]
    if not isinstance(model, Perceptron):
        shortest = min(row[i] for i, row in enumerate(model.first_Q))
        return min(*scales, shortest / eta**2 if shortest and eta else 1)
    update = eta * (math.sqrt(model.Q0) if model.scale_free else 1)
    if update > model.S0:  # the time for the updates to outweigh the initial student
        scales.append((model.S0 / update) ** 2)
    if model.rule.name == "optimal":  # it divides by rho
        scales.append(model.Q0 if model.rho_from_Q or not model.Q0 else model.R0**2 / model.Q0)
    return min(scales)


@dataclass(frozen=True)
class Clock:
    """The training time, split into segments, whose steps are equal in a rescaled time."""

    model: Any
    segments: tuple[ClockSegment, ...]
    end: float

    @classmethod
    def of(cls, model: Any, t: tuple[float, ...], *, planning: bool = False) -> Self:
        """Return the `Clock` whose steps resolve the times t. Large batches need no segments."""
        timeline, segments = (
            model.whole_timeline.fitted(t[-1], planning=planning),
            list[ClockSegment](),
        )
        intervals = [] if model.fraction else _intervals(model, timeline, t[-1])
        for (since, until, stage, _, (fastest, *_)), change in intervals:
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
            singular = begins and fastest > 0 and not getattr(model, "S0", 1)
            min_steps = MIN_STEPS if singular else 1 + round(3 * change)
            onset = max(onset, first / 50, 1e-300)
            settings = since, until, onset, fastest > 0, singular, min_steps
            segments.append(ClockSegment(stage, timeline, *settings))
        return cls(model, tuple(segments), t[-1])
