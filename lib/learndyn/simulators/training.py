"""The loop of one run, for every simulator: train up to each time, and measure there."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.learner import Example, Gradient, Student
from learndyn.numerics.timeline import Piece, part_of
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FAILED, OUT_OF_BOUNDS, Bounds, Outcome

CHUNK = 2**20
"""About the largest number of array entries that are measured at once."""


class Start(NamedTuple):
    """A run's initial vectors, in a small orthonormal basis for each band of the input spectrum.

    The first ``axes`` basis vectors span B, and K more span the rest of J.
    """

    J: Array
    """(bands, K, axes + K). The last K columns are a lower triangle."""
    B: Array
    """(bands, F, axes): the F fixed vectors, which are the teachers and any clusters' direction."""
    example: Example
    """Empty arrays of the right sizes."""
    w: Array
    bias: Array
    estimate: float = 0.0


class Snapshots:
    """Copies of a student after given numbers of ``updates``, along a first axis of each array."""

    def __init__(self, student: Student, updates: Sequence[int]) -> None:
        self.updates, self.taken = np.array(updates), 0
        self.students = Student(*(np.empty((len(updates), *part.shape)) for part in student))

    def take(self, student: Student, count: int = 1) -> None:
        for copies, part in zip(self.students, student, strict=True):
            copies[self.taken : self.taken + count] = part
        self.taken += count


class Trainer:
    """The arrays and update loop of one simulated run. Subclasses take (plan, run, start)."""

    max_updates: int
    """The most updates in one call of `advance`, so that Ctrl-C and the progress bar work."""
    set_size = 0
    """The number of examples in a fixed training set, or of rows in a data set."""
    training = held_out = np.arange(0)
    """The numbers of a data set's rows on which this run trains, and of those that it tests."""

    def __init__(self, plan: Plan, start: Start, J: Array, B: Array, band: Indices) -> None:
        self.model = plan.model
        K, w, bias = len(J), start.w.copy(), start.bias.copy()
        overlaps = np.zeros((K + len(B), K + len(B)))
        overlaps[K:, K:] = np.einsum("jna,jma->nm", start.B, start.B)
        count = 2 if plan.model.variance_time else int(plan.model.momentum_time > 0)
        self.vectors = np.zeros((1 + count, *J.shape))
        """J, and the optimiser's running means for it."""
        self.vectors[0] = J
        self.student = Student(
            self.vectors[0], B, w, bias, np.array([start.estimate], float), overlaps
        )
        self.example = Example._make(map(np.copy, start.example))
        along = np.zeros(self.example.overlap_gradient.shape)
        self.gradient = Gradient(
            np.zeros(J.shape),
            np.zeros(w.shape),
            np.zeros(K),
            along,
            self.vectors[1:],
            np.zeros((count, 2, max(K, w.size))),
            np.ones(count),
        )
        self.band = band
        """The band of the input spectrum to which each column of J belongs."""
        self.lengths = np.sum(J * J, axis=1) if plan.model.normalise else np.zeros(0)
        """(K,): the squared lengths that normalised units keep; else empty."""
        self.snapshots_at_once = max(CHUNK // (J.size + B.size + overlaps.size), 1)

    def advance(self, stage: Stage, piece: Piece, bounds: Bounds) -> Outcome:
        """Apply the updates in ``piece``. Return the exit status and the run's updates so far.

        A subclass implements this, or else `advance_to_mark`.
        """
        raise NotImplementedError

    def advance_to_mark(
        self, stage: Stage, piece: Piece, updates: range, bounds: Bounds, snapshots: Snapshots
    ) -> Outcome:
        """Take these updates until the next snapshot is due. A subclass may take it, and go on."""
        stop = min(updates.stop, int(snapshots.updates[snapshots.taken]))
        return self.advance(stage, part_of(piece, updates.start, stop), bounds)

    def current(self) -> Student:
        """Return the student after the updates so far."""
        return self.student

    def fixed_set(self, J: Array) -> Array:
        """Return the rows J xi, B xi, the component and the label, for the set's p examples."""
        raise NotImplementedError

    def training_set(self, J: Array) -> tuple[Array, Array, Array]:
        """Return J xi, (len(J), p), B xi, (M, p), and the labels of a fixed set of p inputs xi."""
        rows = self.fixed_set(J)
        return rows[: len(J)], rows[len(J) : -2], rows[-1]


class Mark(NamedTuple):
    """A moment at which the student is measured."""

    update: int
    t: float


class Metrics(ABC):
    """The interface for measuring one run, and for reporting its divergence or failure."""

    marks: Sequence[Mark]
    bounds: Bounds

    def begin_stage(self, stage: Stage) -> None:  # noqa: B027
        """Prepare the student for the first update of a phase of training."""

    @abstractmethod
    def out_of_bounds(self, update: int) -> None:
        """Raise an exception, or rescale the student or widen the bounds so the run can go on."""

    @abstractmethod
    def failure(self, stage: Stage, t: float) -> Exception:
        """Return the exception that says why the update at this time failed."""

    @abstractmethod
    def measure(self, marks: Sequence[Mark], students: Student) -> None:
        """Record measurements. Each array of ``students`` has a first axis over ``marks``."""

    @abstractmethod
    def result(self) -> dict[str, Any]:
        """Return the measurements, after the last mark."""


def train(plan: Plan, run: SingleRun, trainer: Trainer, metrics: Metrics) -> dict[str, Any]:
    """Train one run, measure it at each of ``metrics.marks``, and return the measurements."""
    pieces, done, piece_stop, last_stage = plan.pieces(), 0, 0, None
    for first in range(0, len(metrics.marks), trainer.snapshots_at_once):
        marks = metrics.marks[first : first + trainer.snapshots_at_once]
        snapshots = Snapshots(trainer.student, [mark.update for mark in marks])
        while snapshots.taken < len(marks):
            if done == marks[snapshots.taken].update:
                snapshots.take(trainer.current())
                continue
            if done == piece_stop:
                stage, piece = next(pieces)
                if stage is not last_stage:
                    metrics.begin_stage(stage)
                piece_stop, last_stage = piece.stop, stage
            updates = range(done, min(marks[-1].update, done + trainer.max_updates))
            status, done = trainer.advance_to_mark(stage, piece, updates, metrics.bounds, snapshots)
            if status == FAILED:
                raise metrics.failure(stage, done / plan.updates_per_time)
            if status == OUT_OF_BOUNDS:
                metrics.out_of_bounds(done)
            run.report_progress(done / plan.last_update)
        metrics.measure(marks, snapshots.students)
    return metrics.result()
