"""The time steps and sample sizes of the mean-field method, and their cost.

A copy is one sample of a training example. A sweep is one solution from t = 0 to the end.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

from learndyn.models.grid import Grid
from learndyn.models.limits import Cost
from learndyn.models.options import TOLERANCE
from learndyn.theory.mean_field.clock import MIN_STEPS, MOST_EPOCHS, TICK, Clock

COPIES = 160_000
"""The number of samples (copies) of an example at the default tolerance, before doubling."""
DOUBLINGS = 3
"""How often the number of time steps or of samples may be doubled to reach the tolerance."""
MAX_MEMORY = 4e9
"""The memory in bytes that no doubling may exceed."""


@dataclass(frozen=True)
class SweepSize:
    """The numbers of time steps and samples (copies) in one solution of the equations."""

    steps: int
    copies: int


@dataclass(frozen=True)
class Budget:
    """The time steps and samples of the first attempt, and how often they may be doubled."""

    first: SweepSize
    model: Any
    end: float
    shares: tuple[int, ...]
    """The number of steps in each segment of the clock, in the coarsest sweep."""

    @classmethod
    def of(cls, clock: Clock, tolerance: float) -> Self:
        """Return the `Budget` for a tolerance. Single examples take a multiple of 4 steps."""
        model, ratio = clock.model, TOLERANCE / tolerance
        fineness, shares, K = math.sqrt(max(ratio, 0.5)), [], getattr(model, "K", 1)
        for segment in clock.segments:
            coarse = min(segment(segment.until) / TICK * fineness, 1e30)
            least = segment.min_steps, MIN_STEPS / len(clock.segments), 2 * model.in_epochs
            shares.append(math.ceil(max(coarse, *least)))
        copies = COPIES / K * max(ratio**1.5, 0.125)
        if model.fraction:  # no extrapolation in the step magnifies the scatter
            steps, copies = round(min(clock.end / model.fraction, 1e30)), copies / 2
        else:
            epochs = min(clock.end / model.alpha, 1e30) * model.in_epochs
            steps = 4 * sum(shares) if epochs < MOST_EPOCHS else math.ceil(8 * epochs)
        copies = max(math.ceil(copies), 64 * K * len(model.bands.values) * steps)
        return cls(SweepSize(steps, copies), model, clock.end, tuple(shares))

    @property
    def doublings(self) -> int:
        return sum(self.cost(n + 1).memory <= MAX_MEMORY for n in range(DOUBLINGS))

    def cost(self, doublings: int) -> Cost:
        """Return a bound on the cost after this many doublings of the time steps or samples."""
        model, factor, steps = self.model, 2**doublings, self.first.steps
        K, bands, visits = getattr(model, "K", 1), len(model.bands.values), self.end / model.alpha
        fixed, longer = getattr(model, "M", 1), 1 if model.fraction else factor
        updates, columns = (
            stored_steps(model, steps, self.end),
            self.first.copies * model.token_count,
        )
        each_step = K * K * (bands * steps + updates) + 300 * K * (model.network != "perceptron")
        each_copy = K * (2 * bands * steps + 8 * updates + 112) + 32 * bands * (K + fixed)
        return Cost(
            operations=2 * columns * factor * (longer * steps * each_step + 20 * K * visits),
            memory=factor * columns * each_copy + 8 * (longer * K * steps) ** 2,
        )


def stored_steps(model: Any, steps: int, end: float) -> float:
    """Return the number of steps from which a copy keeps its push, on average."""
    return steps if model.fraction and model.restricted else min(steps, end / model.alpha)


def search_times(end: float) -> tuple[float, ...]:
    """Return the times at which to look for the lowest E_g: the three decades up to the end."""
    return Grid(start=end / 1000, stop=end, points=301, spacing="log").spread()


def cost(model: Any, t: tuple[float, ...], tolerance: float, fields: int = 0) -> Cost:
    """Return a bound on the cost of a solution, with densities at ``fields`` values of x."""
    budget = Budget.of(Clock.of(model, t, planning=True), tolerance)
    units = getattr(model, "K", 1) + getattr(model, "M", 1)
    bound, values = budget.cost(budget.doublings), len(t) * (2 * units**2 + fields)
    return replace(bound, memory=bound.memory + 1000 * values + 2000 * fields, output=2 * values)
