"""Carrying out a simulation's independent runs on a pool of threads."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import Any

import numpy as np

from learndyn.models.options import SimulationOptions
from learndyn.numerics.arrays import Array
from learndyn.numerics.progress import Progress


class _Cancelled(Exception):
    """Raised to stop a run whose result is no longer wanted."""


@dataclass
class SingleRun:
    """One run's random numbers and progress."""

    options: SimulationOptions
    number: int
    cancelled: Event
    progress: Progress
    steps_reported: int = 0

    def generator(self, stream: int = 0) -> np.random.Generator:
        """Return one of this run's independent generators, which depend on no other run."""
        seed = np.random.SeedSequence(self.options.seed, spawn_key=(self.number, stream))
        return np.random.default_rng(seed)

    def check_cancelled(self) -> None:
        """Raise `_Cancelled` if the user has pressed Ctrl-C, or another run has failed."""
        if self.cancelled.is_set():
            raise _Cancelled

    def report_progress(self, fraction: float) -> None:
        steps = round(fraction * self.options.t[-1] * self.options.N)
        self.progress.add(steps - self.steps_reported)
        self.steps_reported = steps
        self.check_cancelled()


def run_all(
    train: Callable[[SingleRun], Mapping[str, Any]], options: SimulationOptions, threads: int
) -> dict[str, Array]:
    """Call ``train`` for every run, and stack each of its results along a first axis."""
    cancelled, progress = Event(), Progress(options.runs * round(options.t[-1] * options.N))
    runs = [SingleRun(options, number, cancelled, progress) for number in options.run_numbers]
    with closing(progress), ThreadPoolExecutor(threads) as pool:
        try:
            results = list((pool.map if min(threads, len(runs)) > 1 else map)(train, runs))
        finally:
            cancelled.set()
    return {name: np.array([result[name] for result in results]) for name in results[0]}
