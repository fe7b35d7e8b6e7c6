"""Independent runs on threads, and the stretches of steps within a run."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from learndyn.models.options import SimulationOptions
from learndyn.numerics.arrays import Array
from learndyn.numerics.progress import Progress


class _Abandoned(Exception):
    """Ends a run whose result is no longer wanted."""


@dataclass
class SingleRun:
    """One run: its randomness, and its way through time."""

    options: SimulationOptions
    number: int
    abandoned: Event
    report: Callable[[int], object]
    """Is told of the steps taken since it was last called."""
    done: int = 0

    def generator(self, purpose: int = 0) -> np.random.Generator:
        """Return one of this run's independent streams, which depend on no other run."""
        seed = np.random.SeedSequence(self.options.seed, spawn_key=(self.number, purpose))
        return np.random.default_rng(seed)

    def pause(self) -> None:
        """Leave the run here if the user has interrupted, or another run has failed."""
        if self.abandoned.is_set():
            raise _Abandoned

    def reach(self, step: int) -> None:
        """Report that this many steps are taken, and `pause`."""
        self.report(step - self.done)
        self.done = step
        self.pause()

    def stretches(self, longest: int) -> Iterator[Iterator[range]]:
        """For each time to measure, yield the steps since the last, in pieces of bounded length."""
        done = 0
        for goal in self.options.steps:
            yield self._pieces(done, goal, max(longest, 1))
            done = goal

    def _pieces(self, start: int, stop: int, longest: int) -> Iterator[range]:
        for first in range(start, stop, longest):
            self.reach(first)
            yield range(first, min(first + longest, stop))


def run_all(
    train: Callable[[SingleRun], Mapping[str, Any]], options: SimulationOptions, threads: int
) -> dict[str, Array]:
    """Call ``train`` for every run, and stack each of its results along a first axis."""
    last = options.steps[-1]
    abandoned, progress = Event(), Progress(options.runs * last)
    runs = [SingleRun(options, number, abandoned, progress.add) for number in options.run_numbers]

    def finish(run: SingleRun) -> Mapping[str, Any]:
        result = train(run)
        run.reach(last)
        return result

    with closing(progress), ThreadPoolExecutor(threads) as pool:
        try:
            results = list((pool.map if min(threads, len(runs)) > 1 else map)(finish, runs))
        finally:
            abandoned.set()
    return {name: np.array([each[name] for each in results]) for name in results[0]}
