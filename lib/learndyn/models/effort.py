"""How finely the mean-field method cuts time, how many copies it follows, and what that costs."""

import math
from dataclasses import dataclass
from typing import Self

from learndyn.models.limits import Cost
from learndyn.models.options import TOLERANCE, TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedule import Schedule

COPIES = 2**17
"""The copies at the default tolerance, before any doubling."""
TICK = 0.36
"""The coarsest step on the clock at the default tolerance, before any halving."""
DOUBLINGS = 3
"""How often the steps or the copies may be doubled in pursuit of the tolerance."""


def integral(schedule: Schedule, t: float) -> float:
    """Return the integral of a rate from 0 to t."""
    if schedule.constant:
        return schedule.initial * t
    log, rest = math.log1p(t / schedule.timescale), 1 - schedule.power
    shape = math.expm1(min(rest * log, 700)) / rest if rest else log
    return schedule.initial * schedule.timescale * shape


@dataclass(frozen=True)
class Clock:
    """A measure of time on which learning is about equally fast throughout. Steps are equal on it.

    It runs with the rates at which the student can change, and near the start with ln(t + onset).
    """

    model: Perceptron
    eta: Schedule
    gamma: Schedule
    onset: float
    end: float

    @classmethod
    def of(cls, model: Perceptron, t: tuple[float, ...]) -> Self:
        """Return the clock that resolves these times."""
        eta, gamma = Schedule.of(model.eta), Schedule.of(model.gamma)
        scales = [1, model.alpha]
        for rate in eta, gamma:
            scales += [] if rate.constant else [rate.timescale / max(abs(rate.power), 1)]
        push = eta.initial * (math.sqrt(model.Q0) if model.scale_free else 1)
        if push > model.S0:  # the time in which the pushes outgrow the start
            scales.append((model.S0 / push) ** 2)
        if model.rule.name == "optimal":  # it divides by rho
            scales.append(model.Q0 if model.blind else model.R0**2 / model.Q0)
        first = min([1, *filter(None, t)])
        return cls(model, eta, gamma, max(min(scales), first / 50, 1e-100), t[-1])

    def __call__(self, t: float) -> float:
        model = self.model
        if model.scale_free:  # decay has no bearing on the direction
            pace = integral(self.eta, t)
        else:
            bounded = model.rule.name in ("hebb", "perceptron", "optimal")
            pace = t if bounded else max(t, (t + integral(self.eta, t)) / 2)
            pace += integral(self.gamma, t) / 2
        return pace + math.log1p(t / self.onset) / 2


@dataclass(frozen=True)
class Effort:
    """The size of one sweep through time."""

    steps: int
    copies: int

    @classmethod
    def first(cls, clock: Clock, tolerance: float) -> Self:
        """Return the finest sweep of the first attempt. Its steps can be halved twice."""
        ratio = TOLERANCE / tolerance
        coarse = min(clock(clock.end) / TICK * math.sqrt(max(ratio, 0.5)), 1e30)
        return cls(4 * max(math.ceil(coarse), 6), math.ceil(COPIES * max(ratio**2, 0.125)))


def cost(model: Perceptron, options: TheoryOptions) -> Cost:
    """Return the most that a solution can take, with every doubling spent."""
    first = Effort.first(Clock.of(model, options.t), options.tolerance)
    steps, copies = 2**DOUBLINGS * first.steps, first.copies
    visits = options.t[-1] / model.alpha
    pushes = 2**DOUBLINGS * min(first.steps, visits)
    history = copies * (2 * steps + 12 * pushes + 100 * 2**DOUBLINGS)
    values = len(options.t) * (8 + len(options.x or ()))
    return Cost(
        operations=2 * copies * (steps * (steps + pushes) + 20 * 2**DOUBLINGS * visits),
        memory=history + 8 * steps**2 + 400 * values,
        output=2 * values,
    )
