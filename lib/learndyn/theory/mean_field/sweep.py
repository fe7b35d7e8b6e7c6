"""One sweep through time of the mean-field equations, at a given step and number of copies."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn, Protocol

import numpy as np
from scipy import optimize

from learndyn.exceptions import SolverError
from learndyn.models.dotted import RATES
from learndyn.models.limits import Limits
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.learner import Parts
from learndyn.numerics.timeline import Rates, first_step, in_batches, rates_at, stages_at
from learndyn.theory.mean_field.budget import Budget, SweepSize, cost
from learndyn.theory.mean_field.clock import Clock, ClockSegment
from learndyn.theory.mean_field.population import Copies, Population, Step


class Network(Protocol):
    """What the sweep needs to know of one kind of model. A stage is the model of one phase."""

    def copies(self, count: int, random: np.random.Generator) -> Copies: ...

    def parts(self, stage: Any) -> Parts: ...

    def measure(self, population: Population, stage: Any, tick: float) -> dict[str, Any]:
        """Return quantities that are smooth in time, after a step of ``tick`` in clock time."""

    def check(self, population: Population, step: Step) -> None:
        """Raise an exception if the student cannot go on after this step."""

    def fail(self, population: Population, step: Step) -> NoReturn:
        """Raise the exception for a gradient that was NaN."""


class _Plan(NamedTuple):
    steps: list[Step]
    ticks: list[float]
    """The length of each step in clock time."""
    nodes: Indices
    """(times, 4): the numbers of steps after which the results are interpolated to each time."""
    weights: Array


class Sweeper:
    """Solves the mean-field equations at any `SweepSize`, interpolating to the times t."""

    def __init__(self, network: Network, model: Any, t: Array, tolerance: float, seed: int) -> None:
        self._network, self._model, self._t, self._seed = network, model, t, seed
        self._clock = Clock.of(model, tuple(t))
        self.budget = Budget.of(self._clock, tolerance)
        self._plan = functools.cache(self._batches if model.fraction else self._short_steps)
        needed, planned, usual = self.budget.cost(0), cost(model, tuple(t), tolerance), Limits()
        if needed.operations > max(planned.operations, usual.operations) or (
            needed.memory_gb() > max(planned.memory_gb(), usual.memory_gb)
        ):
            raise SolverError(
                f"this schedule takes {self.budget.first.steps} steps of the mean-field method, "
                "which is beyond the default limits. To raise them, give it as a formula, steps or "
                "points"
            )

    def _batches(self, count: int) -> _Plan:
        """Return one step for each update of a large batch."""
        beta, steps = self._model.fraction, []
        starts = [(first_step(t, 0, 1 / beta), stage) for t, stage in self._model.stages]
        timeline = in_batches(self._model.stages, beta * count, beta)
        for n in range(count):
            stage = [stage for first, stage in starts if first <= n][-1]
            rates = rates_at(timeline, beta * (n + 1e-12))
            steps.append(self._step(stage, beta * (n + 1), rates))
        nodes = np.round(self._t / beta).astype(np.int64)[:, None]
        return _Plan(steps, [0.1] * count, nodes, np.ones(nodes.shape))

    def _short_steps(self, count: int) -> _Plan:
        shares, t = self.budget.shares, self._t
        plan = _Plan([], [], np.zeros((len(t), 4), np.int64), np.tile(np.eye(4)[0], (len(t), 1)))
        for segment, share in zip(self._clock.segments, shares, strict=True):
            step_count = share * count // sum(shares)
            tick = segment(segment.until) / step_count
            within = (t > segment.since) & (t <= segment.until)
            positions = np.array([segment(time) / tick for time in t[within]])
            near, plan.weights[within] = _cubic(positions, int(segment.singular), step_count)
            plan.nodes[within] = len(plan.steps) + near
            plan.steps.extend(self._steps(segment, step_count, tick))
            plan.ticks.extend([tick] * step_count)
        return plan

    def _steps(self, segment: ClockSegment, count: int, tick: float) -> Iterator[Step]:
        since, rates = segment.since, segment.timeline[: len(RATES)]
        for i in range(1, count + 1):
            until = segment.until if i == count else _time(segment, i * tick, since)
            eta, *others = (rate.integral(since, until - since) / (until - since) for rate in rates)
            yield self._step(segment.model, until, Rates(eta * segment.learns, *others))
            since = until

    def _step(self, stage: Any, until: float, rates: Rates) -> Step:
        rates = Rates(*map(float, rates._replace(flip=stage.timeline.flip.at(0.0))))
        return Step(stage, self._network.parts(stage), until, rates)

    def sweep(self, size: SweepSize, number: int) -> dict[str, Array]:
        """Return the network's measurements at each time. ``number`` sets the seed."""
        (steps, ticks, nodes, weights), network = self._plan(size.steps), self._network
        random = np.random.default_rng([size.steps, size.copies, number, self._seed])
        copies = network.copies(size.copies, random)
        population = Population(self._model, copies, size, self._clock.end, random)
        stages = [(within, stage) for stage, within in stages_at(self._model, self._t)]
        needs = [set(nodes[within][weights[within] != 0].tolist()) for within, _ in stages]
        measured: list[dict[int, dict[str, Any]]] = [{} for _ in stages]
        for i, (step, tick) in enumerate(
            [(None, [*ticks, 0.1][0]), *zip(steps, ticks, strict=True)]
        ):
            if step:
                with np.errstate(all="ignore"):
                    if not population.advance(step):
                        network.fail(population, step)
                    network.check(population, step)
            for (_, stage), needed, found in zip(stages, needs, measured, strict=True):
                if i in needed:
                    found[i] = network.measure(population, stage, tick)
        results = dict[str, Array]()
        for (within, _), found in zip(stages, measured, strict=True):
            places = np.searchsorted([*found], np.where(weights != 0, nodes, min(found))[within])
            for name in found[min(found)]:
                values = np.array([each[name] for each in found.values()])[places]
                total = results.setdefault(name, np.empty((len(nodes), *values.shape[2:])))
                with np.errstate(invalid="ignore"):
                    total[within] = np.einsum("tk,tk...->t...", weights[within], values)
        return results


def _time(segment: ClockSegment, reading: float, after: float) -> float:
    return optimize.brentq(
        lambda t: segment(t) - reading, after, segment.until, xtol=1e-300, maxiter=1000
    )


def _cubic(positions: Array, first: int, last: int) -> tuple[Indices, Array]:
    """Return four integers from first to last around each position, and their Lagrange weights.

    If the range has fewer than four, its last is repeated with the weight 0.
    """
    count = min(last - first + 1, 4)
    lowest = np.clip(np.floor(positions) - 1, first, last + 1 - count).astype(np.int64)
    nodes = np.minimum(lowest[:, None] + np.arange(4), last)
    weights = np.ones(nodes.shape) * (np.arange(4) < count)
    for j, k in itertools.permutations(range(count), 2):
        weights[:, j] *= (positions - nodes[:, k]) / (j - k)
    return nodes, weights
