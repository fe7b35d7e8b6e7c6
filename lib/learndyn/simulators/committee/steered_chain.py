"""The exact chain for natural gradient and the local rate, whose steps depend on the overlaps.

As in `chain`, an input has M + K normal components and a length along one extra axis. But natural
gradient mixes the students, so the whole triangle is restored after each step.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.components.arrays import Array, Indices
from learndyn.components.committee.averages import Steering
from learndyn.components.committee.overlaps import Overlaps
from learndyn.components.committee.start import Coordinates, start_of
from learndyn.components.committee.units import Units
from learndyn.components.compiled import helper, kernel
from learndyn.components.timeline import Piece, rates_of
from learndyn.models.committee import Committee
from learndyn.simulators.committee.step import (
    WATCH,
    Example,
    Network,
    answer,
    learn,
    outgrown,
    room_for,
)
from learndyn.simulators.draws import chi_square, normal
from learndyn.simulators.ensemble import SingleRun


class State(NamedTuple):
    """What the kernel works on, as in `chain`."""

    student: Network
    teacher: Network
    steering: Steering
    freedom: float
    key: np.uint64
    used: Indices
    example: Example


@helper
def _restore_triangle(J: Array, M: int) -> None:
    """Rotate the axes outside the teachers' span, until no student has a part along the last."""
    K, length = J.shape
    for i in range(K):
        for j in range(M + i + 1, length):
            n = math.sqrt(J[i, M + i] ** 2 + J[i, j] ** 2)
            if n > 1e-150:  # below, the squares lose their digits
                c, s = J[i, M + i] / n, J[i, j] / n
                for k in range(i, K):
                    old = J[k, M + i]
                    J[k, M + i], J[k, j] = c * old + s * J[k, j], c * J[k, j] - s * old
            J[i, j] = 0.0


@kernel()
def _learn(g: Units, piece: Piece, bound: float, state: State) -> int:
    student, teacher, steering, freedom, key, used, example = state
    xi, M = example.xi, len(teacher.weights)
    for step in range(piece.start, piece.stop):
        for a in range(len(xi) - 1):
            xi[a], used[0] = normal(key, used[0])
        outside, used[0] = chi_square(key, used[0], freedom)
        xi[-1] = math.sqrt(outside)
        noise, used[0] = normal(key, used[0])
        label = steering.label_noise * noise + answer(g, teacher, xi, M, M)
        if not learn(g, rates_of(piece, step), student, teacher, steering, example, label):
            return -(step + 1)
        _restore_triangle(student.units, M)
        if (step + 1) % WATCH == 0 and outgrown(student.units, student.weights, bound):
            return step + 1
    return 0


class SteeredChain:
    """One run of the chain."""

    def __init__(self, model: Committee, run: SingleRun) -> None:
        N, K, self.M = run.options.N, model.K, model.M
        self.U, A, L = start_of(model, N, run.options.seed, run.number)
        J, B = np.hstack([A, L, np.zeros((K, 1))]), np.hstack([self.U, np.zeros((self.M, K + 1))])
        self._g, self.longest = Units(model.activation), 1 + 2**18 // (K * (K + self.M)) ** 2
        self.state = State(
            student=Network(J.copy(), np.array(model.first_w)),
            teacher=Network(B.copy(), np.array(model.teacher_weights)),
            steering=Steering(model.natural, model.local, model.label_noise),
            freedom=float(N - K - self.M),
            key=run.generator(1).integers(2**64, dtype=np.uint64),
            used=np.zeros(1, dtype=np.int64),
            example=room_for(K, K + self.M + 1),
        )

    def advance(self, piece: Piece, bound: float) -> int:
        return _learn(self._g, piece, bound, self.state)

    def snapshot(self) -> tuple[Array, ...]:
        return self.state.student.units[:, :-1].copy(), self.state.student.weights.copy()

    def overlaps(self, *snapshots: Array) -> Overlaps:
        students, w = snapshots
        return Coordinates(self.U, students[..., : self.M], students[..., self.M :]).overlaps(w)
