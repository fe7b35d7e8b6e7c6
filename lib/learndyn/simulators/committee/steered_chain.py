"""The exact chain for natural gradient and the local rate, whose steps depend on the overlaps.

As in `chain`, an input has M + K normal components and a length along one extra axis. But natural
gradient mixes the students, so the whole triangle is restored after each step.
"""

import math

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.committee.activations import ACTIVATIONS
from learndyn.core.committee.overlaps import Overlaps
from learndyn.core.committee.start import Coordinates, start_of
from learndyn.core.compiled import helper, kernel
from learndyn.models.committee import Committee
from learndyn.simulators.committee.steering import steer
from learndyn.simulators.committee.step import WATCH, descend, field, outgrown, output, schedules
from learndyn.simulators.draws import chi_square, normal
from learndyn.simulators.ensemble import Trial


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


@kernel(
    "UniTuple(i8, 2)(i8, i8, f8, i8, f8[:, ::1], f8[::1], f8[:, ::1], f8[::1], i8, f8[:, ::1], f8, "
    "b1, b1, i8, u8, i8)"
)
def _learn(
    start: int,
    stop: int,
    bound: float,
    used: int,
    J: Array,
    w: Array,
    B: Array,
    v: Array,
    activation: int,
    table: Array,
    noise: float,
    natural: bool,
    local: bool,
    N: int,
    key: np.uint64,
    freedom: int,
) -> tuple[int, int]:
    K, M = len(w), len(v)
    xi, x, d = np.empty(M + K + 1), np.empty(K), np.empty(K)
    for step in range(start, stop):
        for a in range(M + K):
            xi[a], used = normal(key, used)
        outside, used = chi_square(key, used, float(freedom))
        xi[M + K] = math.sqrt(outside)
        label, used = normal(key, used)
        label *= noise
        for n in range(M):
            label += v[n] * output(activation, field(B, n, xi))
        for i in range(K):
            x[i] = field(J, i, xi)
        decay = descend(K, activation, x, label, w, table, step, N, d)
        if not steer(J, B, w, v, xi, x, d, decay, activation, natural, local, noise):
            return -(step + 1), used
        _restore_triangle(J, M)
        if (step + 1) % WATCH == 0 and outgrown(J, w, bound):
            return step + 1, used
    return 0, used


class SteeredChain:
    """One run of the chain."""

    def __init__(self, model: Committee, trial: Trial) -> None:
        N, K, self.M = trial.options.N, model.K, model.M
        self.U, A, L = start_of(model, N, trial.options.seed, trial.number)
        self.J = np.ascontiguousarray(np.hstack([A, L, np.zeros((K, 1))]))
        self.w, self.freedom = np.array(model.first_w), N - K - self.M
        self.piece = 1 + 2**18 // (K * (K + self.M)) ** 2
        B = np.ascontiguousarray(np.hstack([self.U, np.zeros((self.M, K + 1))]))
        rule = ACTIVATIONS.index(model.activation), schedules(model), model.label_noise
        key, self._used = trial.generator(1).integers(2**64, dtype=np.uint64), 0
        teacher = B, np.array(model.teacher_weights)
        self._constants = *teacher, *rule, model.natural, model.local, N, key

    def advance(self, start: int, stop: int, bound: float) -> int:
        passed, self._used = _learn(
            start, stop, bound, self._used, self.J, self.w, *self._constants, self.freedom
        )
        return passed

    def snapshot(self) -> tuple[Array, ...]:
        return self.J[:, :-1].copy(), self.w.copy()

    def overlaps(self, *snapshots: Array) -> Overlaps:
        students, w = snapshots
        return Coordinates(self.U, students[..., : self.M], students[..., self.M :]).overlaps(w)
