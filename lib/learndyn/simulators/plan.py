"""A model's phases of training and schedules at one N, counted in updates. All runs share them."""

import bisect
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from learndyn.models.options import SimulationOptions
from learndyn.models.schedules.steps import first_step, updates_by
from learndyn.numerics.learner import Parts
from learndyn.numerics.timeline import Piece, in_steps, pieces


@dataclass(frozen=True, eq=False)
class Stage:
    """The model that applies in one phase of training, and that phase's first update."""

    model: Any
    first_update: int
    parts_of: Callable[[Any], Parts]

    @functools.cached_property
    def parts(self) -> Parts:
        return self.parts_of(self.model)


class Plan:
    def __init__(
        self, model: Any, options: SimulationOptions, parts_of: Callable[[Any], Parts]
    ) -> None:
        self.model, self.options, self.N = model, options, options.N
        self.batch = model.batch_size(self.N)
        self.updates_per_time = 1 / model.fraction if model.fraction else self.N / self.batch
        """The number of updates in a unit of time."""
        self._batches_per_time = self.updates_per_time if model.fraction or self.batch > 1 else None
        self.timeline = in_steps(model.stages, options.t[-1], self.N, self._batches_per_time)
        self._starts = [since for since, _ in model.stages]
        self.stages = [
            Stage(stage, first_step(since, self.N, self._batches_per_time), parts_of)
            for since, stage in model.stages
        ]
        self.band_sizes = model.bands.sizes(self.N)
        self.drifts = any(stage.model.drift for stage in self.stages)
        self.last_update = self.update_at(options.t[-1])

    def update_at(self, t: float) -> int:
        """Return the whole number of updates that a run has made by the time t."""
        return updates_by(self.model, t, self.N)

    def stage_at(self, t: float) -> Stage:
        return self.stages[bisect.bisect_right(self._starts, t) - 1]

    def pieces(self) -> Iterator[tuple[Stage, Piece]]:
        """Yield (`Stage`, `Piece`) for each range of updates in which no phase or jump begins."""
        ends = [*(stage.first_update for stage in self.stages[1:]), self.last_update]
        for stage, end in zip(self.stages, ends, strict=True):
            if updates := range(stage.first_update, min(end, self.last_update)):
                for piece in pieces(
                    self.timeline, updates, self.N, self.batch, self._batches_per_time
                ):
                    yield stage, piece
