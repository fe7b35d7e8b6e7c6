"""A model's stages at one N, counted in updates."""

import bisect
import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.schedules.steps import updates_by
from learndyn.numerics.committee import divergence
from learndyn.numerics.committee.averages import Steering
from learndyn.numerics.committee.layers import Layers, layers_of
from learndyn.numerics.timeline import Piece, first_step, in_steps, pieces
from learndyn.simulators.committee.lesson import Functions, Lesson, functions_of, lesson_of


@dataclass(frozen=True, eq=False)
class Stage:
    """The model in force from the time ``since``, which is from the update ``first``."""

    model: Committee
    since: float
    first: int
    lesson: Lesson

    @functools.cached_property
    def steering(self) -> Steering:
        return Steering(self.model.natural, self.model.local, self.model.label_noise)

    @functools.cached_property
    def layers(self) -> Layers:
        return layers_of(self.model)

    @functools.cached_property
    def exact(self) -> Functions:
        return functions_of(self.layers)

    @functools.cached_property
    def fast(self) -> Functions:
        """With any quicker form of an activation, for the chain."""
        return functions_of(layers_of(self.model, fast=True))


class Course:
    """What all the runs of a simulation share."""

    def __init__(self, model: Committee, N: int, end: float) -> None:
        self.model, self.N, self.batch = model, N, model.batch_size(N)
        self.pace = 1 / model.fraction if model.fraction else N / self.batch
        """The updates in a unit of time."""
        self._pace = None if model.batch == 1 else self.pace
        self._timeline = in_steps(model.stages, end, N, self._pace)
        self.stages = [
            Stage(m, since, first_step(since, N, self._pace), lesson_of(m, N))
            for since, m in model.stages
        ]
        self.usual, self.T = divergence.usual_size(model), np.array(model.teacher_overlaps)
        self.bands = model.bands
        self.sizes = self.bands.sizes(N)
        self.size = len(self.sizes) * (model.K + model.teachers) ** 2
        """The overlaps in all bands."""
        models = [stage.model for stage in self.stages]
        self.closed = all(each.closed for each in models)
        self.drifts = any(each.drift for each in models)
        self.steered = any(each.steered for each in models)
        self.white = not any(each.spectrum for each in models)
        others = self.drifts or model.tasks or model.normalise or model.batch != 1
        self.plain = self.closed and self.white and not others
        """Whether the chain's fast path serves."""

    def updates(self, t: float) -> int:
        """Return the number of updates after which a time is measured."""
        return updates_by(self.model, t, self.N)

    def at(self, t: float) -> Stage:
        """Return the stage whose errors are measured at a time."""
        return self.stages[bisect.bisect_right(self.stages, t, key=lambda each: each.since) - 1]

    def pieces(self, updates: int) -> Iterator[tuple[Stage, Piece]]:
        """Cut so many updates into pieces, each within one stage and between two jumps."""
        ends = [*(stage.first for stage in self.stages[1:]), updates]
        for stage, end in zip(self.stages, ends, strict=True):
            if own := range(stage.first, min(end, updates)):
                for piece in pieces(self._timeline, own, self.N, self._pace):
                    yield stage, piece


def part_of(piece: Piece, start: int, stop: int) -> Piece:
    """Return those updates of a piece that lie from ``start`` to ``stop``."""
    stop, table = min(stop, piece.stop), piece.table
    if table.shape[1] > 1:
        table = table[:, start - piece.start : stop - piece.start].copy()
    return Piece(start, stop, piece.flip, table)
