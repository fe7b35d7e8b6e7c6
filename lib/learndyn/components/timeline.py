"""A model's timeline for kernels, which get numbers and so know no form of schedule."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learndyn.components.arrays import Array
from learndyn.components.compiled import inlined
from learndyn.models.schedule import Timeline

LONGEST_TABLE = 1 << 15
"""The most steps in a piece whose rates change, so that its table stays in the CPU's cache."""


class Rates(NamedTuple):
    """The rates at one moment."""

    eta: float
    gamma: float
    eta_w: float
    gamma_w: float


def rates_at(timeline: Timeline, t: float) -> Rates:
    return Rates(
        timeline.eta.at(t), timeline.gamma.at(t), timeline.eta_w.at(t), timeline.gamma_w.at(t)
    )


class Piece(NamedTuple):
    """The steps of a simulation from ``start`` to ``stop``, between which nothing jumps."""

    start: int
    stop: int
    flip: float
    table: Array
    """A row for each of the `Rates`, over N; a column for each step, or one if none changes."""


def pieces(timeline: Timeline, steps: range, N: int) -> Iterator[Piece]:
    """Cut steps into pieces. A jump comes at the step that is nearest to it."""
    start = steps.start
    for since, until, smooth in timeline.spans(math.inf):
        stop, rates = round(min(until * N, steps.stop)), smooth[: len(Rates._fields)]
        steady = all(rate.constant for rate in rates)
        while start < stop:
            end = stop if steady else min(stop, start + LONGEST_TABLE)
            t = np.arange(start, start + 1 if steady else end) / N
            table = np.empty((len(rates), len(t)))
            for row, rate in zip(table, rates, strict=True):
                row[:] = rate.at(since if rate.constant else t) / N
            yield Piece(start, end, smooth.flip.at(since), table)
            start = end


@inlined
def rates_of(piece: Piece, step: int) -> Rates:
    """Return the rates of a step, over N."""
    table, i = piece.table, np.uint64(min(step - piece.start, piece.table.shape[1] - 1))
    return Rates(table[0, i], table[1, i], table[2, i], table[3, i])
