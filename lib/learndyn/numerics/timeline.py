"""A model's schedules as tables of numbers, which is the form that kernels take."""

import itertools
import math
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from learndyn import usercode
from learndyn.exceptions import FunctionError
from learndyn.models.dotted import RATES
from learndyn.models.network import Phased
from learndyn.models.schedules.forms import Schedule, Timeline
from learndyn.models.schedules.rate_function import ClippedFunction
from learndyn.models.schedules.shares import Shares
from learndyn.models.schedules.step_means import StepMeans, spread_pulse, with_step_means
from learndyn.models.schedules.steps import Stages, check_durations
from learndyn.models.schedules.steps import first_step as first_step
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined

Some = TypeVar("Some", bound=Phased)

LONGEST_TABLE = 1 << 15
"""The most steps in a `Piece` whose rates change, so that its table fits the CPU's cache."""
MOST_KEPT = 1 << 24
"""The number of steps up to which rates that are slow to compute are cached."""


class Rates(NamedTuple):
    """The scheduled parameters at one time. A simulation divides the etas and gammas by N."""

    eta: float = 0.0
    gamma: float = 0.0
    eta_w: float = 0.0
    gamma_w: float = 0.0
    eta_bias: float = 0.0
    dropout: float = 0.0
    flip: float = 0.0
    dt: float = 0.0
    """In a simulation, the time that one example takes: 1/N."""


def rates_at(timeline: Timeline, t: float) -> Rates:
    return Rates(*[rate.at(t) for rate in timeline[: len(RATES)]])


def stages_at(model: Some, t: Array) -> Iterator[tuple[Some, NDArray[np.bool_]]]:
    """Yield (model, mask of t) for each phase of training that has any t. It includes its start."""
    stages = model.stages
    index = np.searchsorted([since for since, _ in stages], t, side="right") - 1
    for n in np.unique(index):
        yield stages[n][1], index == n


class Piece(NamedTuple):
    """The steps of a simulation from ``start`` to ``stop``, within which no schedule jumps."""

    start: int
    stop: int
    table: Array
    """A row for each of the `RATES`, divided by N. One column per step, or just one."""
    flip: float
    dt: float
    batch: int
    thresholds: Array = np.zeros((0, 0))
    """If they follow schedules, `Inputs.thresholds` in a row for each step, or in just one."""


def part_of(piece: Piece, start: int, stop: int) -> Piece:
    """Return the `Piece` that covers only the updates from ``start`` to ``stop``."""
    stop, table = min(stop, piece.stop), piece.table
    if table.shape[1] > 1:
        table = table[:, start - piece.start : stop - piece.start].copy()
    rows = slice(start - piece.start, stop - piece.start) if len(piece.thresholds) > 1 else slice(1)
    return Piece(start, stop, table, piece.flip, piece.dt, piece.batch, piece.thresholds[rows])


def in_steps(stages: Stages, end: float, N: int, batches_per_time: float | None = None) -> Timeline:
    """Return the schedules through all phases of training, as a simulation's steps use them.

    The value at a step's start holds for that step. With ``batches_per_time``, a step is a batch.
    Warn if a rate has a pulse that is shorter than a step.
    """
    per_time, parts = batches_per_time or N, [(0.0, stages[0][1].timeline)]
    for (_, before), (since, stage) in itertools.pairwise(stages):
        if (before.eta == "local") != (stage.eta == "local"):  # its placeholder 1 is not averaged
            since = first_step(since, N, batches_per_time) / per_time
        parts.append((max(since, parts[-1][0]), stage.timeline))
    whole = Timeline.joined(parts).fitted(end)
    check_durations(stages, whole.flip.jumps, end, N, batches_per_time)
    for name in RATES:
        if pulse := spread_pulse(getattr(whole, name), end, per_time):
            step = (
                f"a step at N = {N}"
                if batches_per_time is None
                else f"a batch, which lasts {1 / batches_per_time:g}"
            )
            warnings.warn(
                f"{name} has a pulse at t = {pulse:g} that is shorter than {step}. The step takes "
                "the mean rate, so the pulse keeps its integral but not its height",
                stacklevel=2,
            )
    return _step_means(whole, end, per_time)


def in_batches(stages: Stages, end: float, fraction: float) -> Timeline:
    """Return the schedules as the updates of a batch fraction use them; see `in_steps`."""
    whole = Timeline.joined([(since, stage.timeline) for since, stage in stages]).fitted(end)
    return _step_means(whole, end, 1 / fraction)


def _step_means(whole: Timeline, end: float, per_time: float) -> Timeline:
    rates: Any = {name: with_step_means(getattr(whole, name), end, per_time) for name in RATES}
    return whole._replace(**rates)


def pieces(
    timeline: Timeline, steps: range, N: int, batch: int, batches_per_time: float | None
) -> Iterator[Piece]:
    """Yield the `Piece`s that cover ``steps``. The timeline must come from `in_steps`."""
    start, per_time = steps.start, batches_per_time or N
    for since, until, smooth in timeline.between_jumps(math.inf, max(start - 1, 0) / per_time):
        stop, rates = min(first_step(until, N, batches_per_time), steps.stop), smooth[: len(RATES)]
        steady = all(rate.constant for rate in (*rates, smooth.shares))
        while start < stop:
            end = stop if steady else min(stop, start + LONGEST_TABLE)
            table = np.empty((len(rates), 1 if steady else end - start))
            for row, rate in zip(table, rates, strict=True):
                row[:] = (rate.at(since) if rate.constant else _at(rate, start, end, per_time)) / N
            _check_decays(
                table * (N / batches_per_time) if batches_per_time else table, start, per_time
            )
            piece = Piece(start, end, table, float(smooth.flip.at(since)), 1 / N, batch)
            if isinstance(smooth.shares, Shares):
                shares = smooth.shares.probabilities((start + np.arange(table.shape[1])) / per_time)
                piece = piece._replace(thresholds=shares.cumsum(axis=1))
            yield piece
            start = end
        if start >= steps.stop:
            return


def _at(rate: Schedule, start: int, end: int, per_time: float) -> Array:
    """Return a rate at each step. All runs share the values that are slow to compute."""
    in_python = isinstance(rate, ClippedFunction) and rate.function.formula is None
    if not (in_python or isinstance(rate, StepMeans)):
        return rate.at(np.arange(start, end) / per_time)
    kept: dict[object, Array] = usercode.cached(_at, dict)
    key = repr(rate) if in_python else rate, start, end, per_time
    if key in kept:
        return kept[key]
    values = rate.at(np.arange(start, end) / per_time)
    if end <= MOST_KEPT:
        kept[key] = values
    return values


def _check_decays(table: Array, start: int, per_time: float) -> None:
    """Raise FunctionError if a weight decay, such as a user's function of t, reaches N."""
    for name in ("gamma", "gamma_w"):
        row = table[RATES.index(name)]
        if row.max() >= 1:
            t = (start + np.argmax(row >= 1)) / per_time
            raise FunctionError(
                f"reaches N at t = {t:g}, so a step decays the student past zero", name
            )


@inlined
def rates_of(piece: Piece, step: int) -> Rates:
    """Return the `Rates` of one step of a piece, divided by N."""
    table, i = piece.table, np.uint64(min(step - piece.start, piece.table.shape[1] - 1))
    eta, gamma, eta_w = table[0, i], table[1, i], table[2, i]
    return Rates(
        eta, gamma, eta_w, table[3, i], table[4, i], table[5, i] / piece.dt, piece.flip, piece.dt
    )
