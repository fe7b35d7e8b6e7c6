"""The plain update of K N weights: it serves every model, and is the reference for the chain."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr

from learndyn.components.arrays import Array
from learndyn.components.committee.averages import Steering, steering_of
from learndyn.components.committee.overlaps import Overlaps
from learndyn.components.committee.start import start_of
from learndyn.components.committee.units import Units
from learndyn.components.compiled import kernel
from learndyn.components.timeline import Piece, rates_of
from learndyn.models.committee import Committee
from learndyn.requests.committee_options import CommitteeSimulationOptions
from learndyn.simulators.committee.examples import Source, TrainingSet, recall
from learndyn.simulators.committee.step import (
    WATCH,
    Example,
    Network,
    answer,
    learn,
    outgrown,
    room_for,
)
from learndyn.simulators.committee.training import simulate
from learndyn.simulators.ensemble import SingleRun


class State(NamedTuple):
    """What the kernel works on."""

    student: Network
    teacher: Network
    source: Source
    example: Example


@kernel()
def _learn(
    g: Units,
    piece: Piece,
    bound: float,
    state: State,
    steering: Steering | None,
    random: np.random.Generator,
) -> int:
    student, teacher, source, example = state
    xi, (M, N) = example.xi, teacher.units.shape
    for step in range(piece.start, piece.stop):
        if len(source.labels):
            number = int(random.random() * len(source.labels))
            recall(source, number, xi)
            label = source.labels[number]
        else:
            if source.binary:
                recall(source, step, xi)
            else:
                for j in range(N):
                    xi[j] = random.standard_normal()
            noise = source.label_noise * random.standard_normal() if source.label_noise else 0.0
            label = noise + answer(g, teacher, xi, M, N)
        if not learn(g, rates_of(piece, step), student, teacher, steering, example, label):
            return -(step + 1)
        if (step + 1) % WATCH == 0 and outgrown(student.units, student.weights, bound):
            return step + 1
    return 0


def _frame(random: np.random.Generator, count: int, N: int) -> Array:
    """Draw orthonormal vectors, without BLAS, whose sums depend on its number of threads."""
    axes = random.standard_normal((count, N))
    for a, axis in enumerate(axes):
        for _ in range(2):  # the second pass removes the rounding errors of the first
            axis -= np.einsum("b,bj->j", np.einsum("bj,j->b", axes[:a], axis), axes[:a])
        axis /= math.sqrt(np.sum(axis * axis))
    return axes


class Weights:
    """One run with explicit weights, whose start is turned in a random direction."""

    def __init__(self, model: Committee, run: SingleRun) -> None:
        N, self._random = run.options.N, run.generator(2)
        U, A, L = start_of(model, N, run.options.seed, run.number)
        axes = _frame(self._random, model.M + model.K, N)
        B = np.einsum("na,aj->nj", U, axes[: model.M], order="C")
        J = np.einsum("ia,aj->ij", np.hstack([A, L]), axes, order="C")
        student, teacher = (
            Network(J, np.array(model.first_w)),
            Network(B, np.array(model.teacher_weights)),
        )
        self.longest = 1 + 2**25 // (axes.size + model.steered * (8 * model.K * len(axes)) ** 2)
        self._set = TrainingSet(model, run, teacher, self._random.integers(2**64, dtype=np.uint64))
        self._state = State(student, teacher, self._set.source, room_for(model.K, N))
        self._g, self._steering = Units(model.activation), steering_of(model)

    def advance(self, piece: Piece, bound: float) -> int:
        return _learn(self._g, piece, bound, self._state, self._steering, self._random)

    def snapshot(self) -> tuple[Array, ...]:
        (J, w), (B, _) = self._state.student, self._state.teacher
        # np.sum adds in pairs, which keeps the error of an overlap below the floor of E_g.
        Q, R = (np.array([np.sum(unit * others, axis=1) for unit in J]) for others in (J, B))
        return Q, R, w.copy()

    def training_error(self) -> float:
        return self._set.error(self._state.student)

    def overlaps(self, *snapshots: Array) -> Overlaps:
        return Overlaps(*snapshots)


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(Weights, model, options, threads)
