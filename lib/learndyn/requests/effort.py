"""How finely the mean-field method cuts time, how many copies it follows, and what that costs."""

import math
from dataclasses import dataclass, replace
from typing import Self

from learndyn.models.perceptron import Perceptron
from learndyn.models.schedule import Schedule
from learndyn.requests.grid import Grid
from learndyn.requests.limits import Cost
from learndyn.requests.options import TOLERANCE

COPIES = 160_000
"""The copies at the default tolerance, before any doubling."""
TICK = 0.33
"""The coarsest step on the clock at the default tolerance, before any halving."""
DOUBLINGS = 3
"""How often the steps or the copies may be doubled in pursuit of the tolerance."""
ROOM = 4e9
"""No doubling takes the memory past this many bytes."""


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
        eta, gamma = model.timeline.eta, model.timeline.gamma
        scales = [1, model.alpha, eta.pace, gamma.pace]
        push = eta.at(0) * (math.sqrt(model.Q0) if model.scale_free else 1)
        if push > model.S0:  # the time in which the pushes outgrow the start
            scales.append((model.S0 / push) ** 2)
        if model.rule.name == "optimal":  # it divides by rho
            scales.append(model.Q0 if model.blind else model.R0**2 / model.Q0)
        first = min([1, *filter(None, t)])
        return cls(model, eta, gamma, max(min(scales), first / 50, 1e-300), t[-1])

    def __call__(self, t: float) -> float:
        model = self.model
        if model.scale_free:  # decay has no bearing on the direction
            pace = self.eta.integral(0, t)
        else:
            bounded = model.rule.name in ("hebb", "perceptron", "optimal")
            pace = t if bounded else max(t, (t + self.eta.integral(0, t)) / 2)
            pace += self.gamma.integral(0, t) / 2
        return pace + math.log1p(t / self.onset) / 2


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

    @classmethod
    def of(cls, clock: Clock, tolerance: float) -> Self:
        """Return the budget for a tolerance. Its steps can be halved twice."""
        ratio = TOLERANCE / tolerance
        coarse = min(clock(clock.end) / TICK * math.sqrt(max(ratio, 0.5)), 1e30)
        steps = 4 * max(math.ceil(coarse), 6)
        copies = max(math.ceil(COPIES * max(ratio**1.5, 0.125)), 64 * steps)
        return cls(Effort(steps, copies), clock.end / clock.model.alpha)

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
    budget = Budget.of(Clock.of(model, t), tolerance)
    most, values = budget.cost(budget.doublings), len(t) * (8 + fields)
    return replace(most, memory=most.memory + 1000 * values + 2000 * fields, output=2 * values)
