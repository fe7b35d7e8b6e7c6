"""Probabilities of tasks or clusters that follow schedules."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from learndyn.exceptions import FunctionError
from learndyn.models.schedules.base import Schedule

MOST_SCHEDULED = 100
"""The most entries of a list of probabilities that changes in time."""


def is_scheduled(given: Any) -> bool:
    """Tell whether a list of probabilities has a schedule as an entry, or is one, as `best_at`."""
    entries = given if isinstance(given, tuple) else [given]
    return any(isinstance(entry, Schedule) for entry in entries)


def unequal(count: int) -> tuple[float, ...]:
    """Return probabilities that stand in for scheduled ones. They suggest no symmetry."""
    return tuple((count + n) / (count * (3 * count - 1) / 2) for n in range(count))


@dataclass(frozen=True)
class Shares(Schedule):
    """Several schedules, which are rescaled to sum to 1. As a `Schedule`, it has their jumps."""

    parts: tuple[Schedule, ...]
    key: str

    def probabilities(self, t: Any) -> Any:
        """Return the rescaled values at a time or an array of times, along a last axis."""
        import numpy as np

        values = np.stack([part.at(t) + 0.0 * t for part in self.parts], axis=-1)
        if not (total := values.sum(axis=-1, keepdims=True)).all():
            when = (
                "at the same time" if self.constant else f"at t = {np.ravel(t)[total.argmin()]:g}"
            )
            raise FunctionError(f"all its entries are 0 {when}", *self.key.split("."))
        return values / total

    def at(self, t: Any) -> Any:
        return 0.0 * t

    def _each(self, change: Callable[[Schedule], Schedule]) -> "Shares":
        return Shares(tuple(map(change, self.parts)), self.key)

    @property
    def time_scale(self) -> float:
        return min(part.time_scale for part in self.parts)

    @property
    def jumps(self) -> tuple[float, ...]:
        return tuple(sorted({t for part in self.parts for t in part.jumps}))

    def from_jump(self, since: float) -> Schedule:
        return self._each(lambda part: part.from_jump(since))

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        return self._each(lambda part: part.during(since, until, self.key))

    def fitted(self, end: float, *, planning: bool = False) -> Schedule:
        return self._each(lambda part: part.fitted(end, planning=planning))
