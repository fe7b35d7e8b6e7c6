"""The exact Markov chain of the overlaps, for Gaussian inputs: a step costs the same at any N.

The students are [A, L] in an orthonormal basis of the teachers' span and of the rest. An input has
M normal components y in the first part, K more z in the second, and a length r outside both. Plane
rotations fold r into one extra axis, and restore the triangle L after the step. Nothing is
factorised, so the chain stays accurate as the overlaps turn singular.
"""

import math

import numpy as np
import xarray as xr

from learndyn.core.arrays import Array
from learndyn.core.committee.overlaps import Overlaps
from learndyn.core.committee.start import Coordinates, start_of
from learndyn.core.compiled import helper, kernel
from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeSimulationOptions
from learndyn.simulators.committee.step import (
    ACTIVATIONS,
    WATCH,
    descend,
    outgrown,
    output,
    schedules,
)
from learndyn.simulators.committee.training import simulate
from learndyn.simulators.ensemble import Trial


@helper
def _move_outside(columns: Array, xi: Array, r: float, d: Array, e: Array) -> None:
    """Add d times the input's part outside the teachers' span to L, the last K of the columns."""
    K = len(d)
    M, squared = len(xi) - K, r * r
    for i in range(K):
        e[i] = 0.0
    for j in range(K - 1, -1, -1):
        squared += xi[M + j] ** 2
        n = math.sqrt(squared)
        c, s = r / n, xi[M + j] / n
        for i in range(j, K):
            old = columns[M + j, i]
            columns[M + j, i], e[i] = c * old - s * e[i], s * old + c * e[i]
        r = n
    for i in range(K):
        e[i] += r * d[i]
    for j in range(K):
        n = math.sqrt(columns[M + j, j] ** 2 + e[j] ** 2)
        if n > 1e-150:  # below, the squares lose their digits
            c, s = columns[M + j, j] / n, e[j] / n
            for i in range(j, K):
                old = columns[M + j, i]
                columns[M + j, i], e[i] = c * old + s * e[i], c * e[i] - s * old


@kernel(
    "i8(i8, i8, f8, npy_rng, f8[:, ::1], f8[::1], f8[:, ::1], f8[::1], i8, f8[:, ::1], f8, i8, i8)"
)
def _learn(
    start: int,
    stop: int,
    bound: float,
    random: np.random.Generator,
    columns: Array,
    w: Array,
    U: Array,
    v: Array,
    activation: int,
    table: Array,
    noise: float,
    N: int,
    freedom: int,
) -> int:
    K, M = len(w), len(v)
    xi, x, d, e = np.empty(M + K), np.empty(K), np.empty(K), np.empty(K)
    for step in range(start, stop):
        for a in range(M + K):
            xi[a] = random.standard_normal()
        r = math.sqrt(2 * random.standard_gamma(freedom / 2))
        label = noise * random.standard_normal() if noise else 0.0
        for n in range(M):
            y = 0.0
            for a in range(M):
                y += U[n, a] * xi[a]
            label += v[n] * output(activation, y)
        for i in range(K):
            field = 0.0
            for a in range(M + i + 1):
                field += columns[a, i] * xi[a]
            x[i] = field
        decay = descend(activation, x, label, w, table, step, N, d)
        if decay != 1:
            for a in range(M + K):
                for i in range(K):
                    columns[a, i] *= decay
        for a in range(M):
            for i in range(K):
                columns[a, i] += d[i] * xi[a]
        _move_outside(columns, xi, r, d, e)
        if (step + 1) % WATCH == 0 and outgrown(columns.T, w, bound):
            return step + 1
    return 0


class Chain:
    """One run of the chain."""

    def __init__(self, model: Committee, trial: Trial) -> None:
        N, self.M = trial.options.N, model.M
        self.U, A, L = start_of(model, N, trial.options.seed, trial.number)
        self.columns, self.w = np.vstack([A.T, L.T]).copy(), np.array(model.first_w)
        self.freedom = N - model.K - model.M
        self.piece = 1 + 2**24 // self.columns.size
        self._random = trial.generator(1)
        teacher = self.U.copy(), np.array(model.teacher_weights)
        rule = ACTIVATIONS.index(model.activation), schedules(model), model.label_noise, N
        self._constants = *teacher, *rule

    def advance(self, start: int, stop: int, bound: float) -> int:
        state = self._random, self.columns, self.w
        return _learn(start, stop, bound, *state, *self._constants, self.freedom)

    def snapshot(self) -> tuple[Array, ...]:
        return self.columns.T.copy(), self.w.copy()

    def overlaps(self, *snapshots: Array) -> Overlaps:
        students, w = snapshots
        return Coordinates(self.U, students[..., : self.M], students[..., self.M :]).overlaps(w)


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(Chain, model, options, threads)
