"""The exact Markov chain of the overlaps, for Gaussian inputs: a step costs the same at any N.

The students are [A, L] in an orthonormal basis of the teachers' span and of the rest. An input has
M normal components y in the first part, K more z in the second, and a length r outside both. Plane
rotations fold r into one extra axis, and restore the triangle L after the step. Nothing is
factorised, so the chain stays accurate as the overlaps turn singular.
"""

import math
from typing import Any

import numpy as np
import xarray as xr

from learndyn.core.arrays import Array
from learndyn.core.committee.activations import ACTIVATIONS
from learndyn.core.committee.overlaps import Overlaps
from learndyn.core.committee.start import Coordinates, start_of
from learndyn.core.compiled import inlined, kernel
from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeSimulationOptions
from learndyn.simulators.committee.step import (
    TABLED_ERF,
    WATCH,
    descend,
    outgrown,
    output,
    schedules,
)
from learndyn.simulators.committee.training import simulate
from learndyn.simulators.draws import chi_square, normal
from learndyn.simulators.ensemble import Trial


@inlined
def _move_outside(
    K: int, M: int, columns: Array, xi: Array, squared: float, d: Array, e: Array
) -> None:
    """Add d times the input's part outside the teachers' span to L, the last K of the columns."""
    r = math.sqrt(squared)
    for i in range(K):
        e[i] = 0.0
    for j in range(K - 1, -1, -1):
        squared += xi[M + j] ** 2
        n = math.sqrt(squared)
        c, s = r / n, xi[M + j] / n
        for i in range(np.uint64(j), np.uint64(K)):
            old = columns[M + j, i]
            columns[M + j, i], e[i] = c * old - s * e[i], s * old + c * e[i]
        r = n
    for i in range(K):
        e[i] += r * d[i]
    for j in range(K):
        n = math.sqrt(columns[M + j, j] ** 2 + e[j] ** 2)
        if n > 1e-150:  # below, the squares lose their digits
            c, s = columns[M + j, j] / n, e[j] / n
            for i in range(np.uint64(j), np.uint64(K)):
                old = columns[M + j, i]
                columns[M + j, i], e[i] = c * old + s * e[i], c * e[i] - s * old


@inlined
def _steps(K: int, M: int, start: int, stop: int, bound: float, state: Any, fixed: Any) -> int:
    key, count, columns, w, work = state
    U, v, activation, table, noise, N, freedom = fixed
    xi, x, d, e = work[0], work[1], work[2], work[3]
    used = count[0]
    for step in range(start, stop):
        for a in range(M + K):
            xi[a], used = normal(key, used)
        outside, used = chi_square(key, used, float(freedom))
        label, used = normal(key, used) if noise else (0.0, used)
        label *= noise
        count[0] = used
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
        decay = descend(K, activation, x, label, w, table, step, N, d)
        if decay != 1:
            for a in range(M + K):
                for i in range(K):
                    columns[a, i] *= decay
        for a in range(M):
            along = xi[a]
            for i in range(K):
                columns[a, i] += d[i] * along
        _move_outside(K, M, columns, xi, outside, d, e)
        if (step + 1) % WATCH == 0 and outgrown(columns.T, w, bound):
            return step + 1
    return 0


@kernel(
    "i8(i8, i8, f8, Tuple((u8, i8[::1], f8[:, ::1], f8[::1], f8[:, ::1])), "
    "Tuple((f8[:, ::1], f8[::1], i8, f8[:, ::1], f8, i8, i8)))",
    _nrt=False,
)
def _learn(start: int, stop: int, bound: float, state: Any, fixed: Any) -> int:
    K, M = len(state[3]), len(fixed[1])
    if K == 2 and M == 2:  # the usual sizes, as constants, so that the compiler unrolls the loops
        return _steps(2, 2, start, stop, bound, state, fixed)
    return _steps(K, M, start, stop, bound, state, fixed)


class Chain:
    """One run of the chain."""

    def __init__(self, model: Committee, trial: Trial) -> None:
        N, self.M = trial.options.N, model.M
        self.U, A, L = start_of(model, N, trial.options.seed, trial.number)
        self.columns, self.w = np.vstack([A.T, L.T]).copy(), np.array(model.first_w)
        self.freedom = N - model.K - model.M
        self.piece = 1 + 2**24 // self.columns.size
        self._key = trial.generator(1).integers(2**64, dtype=np.uint64)
        self._used = np.zeros(1, dtype=np.int64)
        teacher = self.U.copy(), np.array(model.teacher_weights)
        erf = model.activation == "erf"
        activation = TABLED_ERF if erf else ACTIVATIONS.index(model.activation)
        rule = activation, schedules(model), model.label_noise, N
        self._constants = *teacher, *rule

    def advance(self, start: int, stop: int, bound: float) -> int:
        state = self._key, self._used, self.columns, self.w, np.empty((4, len(self.columns)))
        return _learn(start, stop, bound, state, (*self._constants, self.freedom))

    def snapshot(self) -> tuple[Array, ...]:
        return self.columns.T.copy(), self.w.copy()

    def overlaps(self, *snapshots: Array) -> Overlaps:
        students, w = snapshots
        return Coordinates(self.U, students[..., : self.M], students[..., self.M :]).overlaps(w)


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    if model.steered:  # compiled only where it is needed
        from learndyn.simulators.committee.steered_chain import SteeredChain

        return simulate(SteeredChain, model, options, threads)
    return simulate(Chain, model, options, threads)
