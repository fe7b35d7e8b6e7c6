"""How finely the mean-field method cuts time, how many copies it follows, and what that costs."""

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
"""The copies at the default tolerance, before any doubling."""
TICK = 0.33
"""The coarsest step on the clock at the default tolerance, before any halving."""
FEWEST = 6
"""The fewest steps of the coarsest sweep."""
SLIGHT = 0.1
"""A step may pass over jumps, as long as the rates stay within this fraction."""
DOUBLINGS = 3
"""How often the steps or the copies may be doubled in pursuit of the tolerance."""
ROOM = 4e9
"""No doubling takes the memory past this many bytes."""


class _Span(NamedTuple):
    """A time under one rule, with the lowest and the highest eta and gamma in it."""

    since: float
    until: float
    model: Perceptron
    low: tuple[float, ...]
    high: tuple[float, ...]

    def change(self, peaks: list[float]) -> float:
        """Return the fraction by which the rates vary; a rate far below its peak counts less."""
        ranges = zip(self.low, self.high, peaks, strict=True)
        return max((high - low) / (max(high, peak / 10) or 1) for low, high, peak in ranges)


def _smooth_spans(model: Perceptron, timeline: Timeline, end: float) -> Iterator[_Span]:
    stages = model.stages
    for since, until, smooth in timeline.between_jumps(end):
        times = [since + (until - since) * i / 16 for i in range(17)]
        values = [[rate.at(t) for t in times] for rate in (smooth.eta, smooth.gamma)]
        if not smooth.eta.integral(since, until - since):
            values[0] = [0.0]
        stage = stages[round(smooth.stage.at(since))][1]
        yield _Span(since, until, stage, tuple(map(min, values)), tuple(map(max, values)))


def _spans(model: Perceptron, timeline: Timeline, end: float) -> list[tuple[_Span, float]]:
    """Cut time at each jump that is not `SLIGHT`. Return each span with the change in its rates."""
    found, spans = list[_Span](), list(_smooth_spans(model, timeline, end))
    peaks = [max(span.high[i] for span in spans) for i in range(2)] if spans else []
    for span in spans:
        if found and (last := found[-1]).model.rule == span.model.rule:
            low, high = map(min, last.low, span.low), map(max, last.high, span.high)
            both = last._replace(until=span.until, low=tuple(low), high=tuple(high))
            if both.change(peaks) < SLIGHT and bool(last.high[0]) == bool(span.high[0]):
                found[-1] = both
                continue
        found.append(span)
    return [(span, span.change(peaks)) for span in found]


@dataclass(frozen=True)
class Stretch:
    """A time without a large jump, and a measure of it on which learning is about equally fast.

    That runs with the rates at which the student can change, and at first with ln(t + onset).
    """

    model: Perceptron
    timeline: Timeline
    since: float
    until: float
    onset: float
    learns: bool
    singular: bool
    """Whether learning begins here, from the teacher's axis or from J = 0."""
    fewest: int
    """The steps that the change in its rates needs."""

    def _reading(self, t: float) -> float:
        model, eta, gamma = self.model, self.timeline.eta, self.timeline.gamma
        if model.scale_free and self.learns:  # decay has no bearing on the direction
            return eta.integral(0, t)
        bounded = model.rule.name in ("hebb", "perceptron", "optimal")
        pace = t if bounded else max(t, (t + eta.integral(0, t)) / 2)
        return pace * self.learns + gamma.integral(0, t) / 2

    def __call__(self, t: float) -> float:
        pace = self._reading(t) - self._reading(self.since)
        if (length := self.until - self.since) < 1 and not self.singular:  # the shape of a pulse
            pace += 2 * TICK * (self.fewest - 1) * (t - self.since) / length
        return pace + math.log1p((t - self.since) / self.onset) / 2


def _first_onset(model: Perceptron, eta: float, pace: float) -> float:
    """Return the shortest time in which anything happens to the student that training finds."""
    scales = [1, model.alpha, pace]
    push = eta * (math.sqrt(model.Q0) if model.scale_free else 1)
    if push > model.S0:  # the time in which the pushes outgrow the start
        scales.append((model.S0 / push) ** 2)
    if model.rule.name == "optimal":  # it divides by rho
        scales.append(model.Q0 if model.blind or not model.Q0 else model.R0**2 / model.Q0)
    return min(scales)


@dataclass(frozen=True)
class Clock:
    """The stretches of a model's time. Within each, steps are equal on its own measure."""

    model: Perceptron
    stretches: tuple[Stretch, ...]
    end: float

    @classmethod
    def of(cls, model: Perceptron, t: tuple[float, ...], *, planning: bool = False) -> Self:
        """Return the clock that resolves these times."""
        timeline, stretches = model.timeline.surveyed(t[-1], planning=planning), list[Stretch]()
        for (since, until, stage, _, (fastest, _)), change in _spans(model, timeline, t[-1]):
            eta, gamma = (rate.from_jump(since) for rate in (timeline.eta, timeline.gamma))
            begins = not any(stretch.learns for stretch in stretches)
            if begins:
                onset = _first_onset(stage, eta.at(since) or fastest, min(eta.pace, gamma.pace))
            else:  # the time in which the new pushes outgrow the old
                onset = (
                    since * min(timeline.eta.integral(0, since) / since / (fastest or 1), 1) ** 2
                )
            first = min([1, until - since, *(each - since for each in t if each > since)])
            singular = begins and fastest > 0 and not model.S0
            fewest = FEWEST if singular else 1 + round(3 * change)
            own = since, until, max(onset, first / 50, 1e-300), fastest > 0, singular, fewest
            stretches.append(Stretch(stage, timeline, *own))
        return cls(model, tuple(stretches), t[-1])


@dataclass(frozen=True)
class Effort:
    """The size of one sweep through time."""

    steps: int
    copies: int


@dataclass(frozen=True)
class Budget:
    """The finest sweep of the first attempt, and how often its steps or copies may be doubled."""

    first: Effort
    visits: float
    """To each example, by the end."""
    shares: tuple[int, ...]
    """The steps of each stretch of the clock, in the coarsest sweep."""

    @classmethod
    def of(cls, clock: Clock, tolerance: float) -> Self:
        """Return the budget for a tolerance. Its steps can be halved twice."""
        ratio = TOLERANCE / tolerance
        fineness, shares = math.sqrt(max(ratio, 0.5)), []
        for stretch in clock.stretches:
            coarse = min(stretch(stretch.until) / TICK * fineness, 1e30)
            fewest = max(stretch.fewest, math.ceil(FEWEST / len(clock.stretches)))
            shares.append(max(math.ceil(coarse), fewest))
        steps = 4 * max(sum(shares), FEWEST)
        copies = max(math.ceil(COPIES * max(ratio**1.5, 0.125)), 64 * steps)
        return cls(Effort(steps, copies), clock.end / clock.model.alpha, tuple(shares))

    @property
    def doublings(self) -> int:
        return sum(self.cost(n + 1).memory <= ROOM for n in range(DOUBLINGS))

    def cost(self, doublings: int) -> Cost:
        """Return a bound on the cost after so many doublings, of either kind."""
        factor, steps, copies = 2**doublings, self.first.steps, self.first.copies
        pushes = min(steps, self.visits)
        return Cost(
            operations=2 * copies * factor * (factor * steps * (steps + pushes) + 20 * self.visits),
            memory=factor * copies * (2 * steps + 12 * pushes + 144) + 8 * (factor * steps) ** 2,
        )


def searched(end: float) -> tuple[float, ...]:
    """Return the times at which to look for the lowest E_g: the three decades up to the end."""
    return Grid(start=end / 1000, stop=end, points=301, spacing="log").spread()


def cost(model: Perceptron, t: tuple[float, ...], tolerance: float, fields: int = 0) -> Cost:
    """Return the most that a solution at these times can take, with a density at so many fields."""
    budget = Budget.of(Clock.of(model, t, planning=True), tolerance)
    most, values = budget.cost(budget.doublings), len(t) * (8 + fields)
    return replace(most, memory=most.memory + 1000 * values + 2000 * fields, output=2 * values)
