"""The exact Markov chain of the overlaps, for Gaussian inputs: a step costs the same at any N.

The students are [A, L] in an orthonormal basis of the teachers' span and of the rest. An input has
M normal components y in the first part, K more z in the second, and a length r outside both. Plane
rotations fold r into one extra axis, and restore the triangle L after the step. Nothing is
factorised, so the chain stays accurate as the overlaps turn singular.
"""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr

from learndyn.components.arrays import Array, Indices
from learndyn.components.committee.overlaps import Overlaps
from learndyn.components.committee.start import Coordinates, start_of
from learndyn.components.committee.units import Units
from learndyn.components.compiled import inlined, kernel
from learndyn.components.timeline import Piece, rates_of
from learndyn.models.committee import Committee
from learndyn.requests.committee_options import CommitteeSimulationOptions
from learndyn.simulators.committee.steered_chain import SteeredChain
from learndyn.simulators.committee.step import (
    WATCH,
    Example,
    Network,
    answer,
    descend,
    outgrown,
    room_for,
)
from learndyn.simulators.committee.training import simulate
from learndyn.simulators.draws import chi_square, normal
from learndyn.simulators.ensemble import SingleRun


class State(NamedTuple):
    """What the chain's kernel works on."""

    columns: Array
    """The students [A, L], transposed."""
    w: Array
    teacher: Network
    label_noise: float
    freedom: float
    """Of the squared length r^2."""
    key: np.uint64
    used: Indices
    """Holds the count of random words."""
    example: Example
    extra: Array
    """Room for the students' parts along the extra axis."""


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
def _steps(g: Units, K: int, M: int, piece: Piece, bound: float, state: State) -> int:
    columns, (xi, x, _, d), key, used = state.columns, state.example, state.key, state.used[0]
    for step in range(piece.start, piece.stop):
        for a in range(M + K):
            xi[a], used = normal(key, used)
        outside, used = chi_square(key, used, state.freedom)
        noise, used = normal(key, used) if state.label_noise else (0.0, used)
        state.used[0] = used
        label = state.label_noise * noise + answer(g, state.teacher, xi, M, M)
        for i in range(K):
            field = 0.0
            for a in range(M + i + 1):
                field += columns[a, i] * xi[a]
            x[i] = field
        rates = rates_of(piece, step)
        descend(g, K, rates, state.w, state.example, label)
        if rates.gamma:
            for a in range(M + K):
                for i in range(K):
                    columns[a, i] *= 1 - rates.gamma
        for a in range(M):
            along = xi[a]
            for i in range(K):
                columns[a, i] += d[i] * along
        _move_outside(K, M, columns, xi, outside, d, state.extra)
        if (step + 1) % WATCH == 0 and outgrown(columns.T, state.w, bound):
            return step + 1
    return 0


@kernel(_nrt=False)
def _learn(g: Units, piece: Piece, bound: float, state: State) -> int:
    return _steps(g, len(state.w), len(state.teacher.weights), piece, bound, state)


@kernel(_nrt=False)
def _learn_two(g: Units, piece: Piece, bound: float, state: State) -> int:
    """The usual sizes, as constants, so that the compiler unrolls the loops."""
    return _steps(g, 2, 2, piece, bound, state)


class Chain:
    """One run of the chain."""

    def __init__(self, model: Committee, run: SingleRun) -> None:
        N, K, self.M = run.options.N, model.K, model.M
        self.U, A, L = start_of(model, N, run.options.seed, run.number)
        self._g = Units(model.activation, fast=True)
        self._learn = _learn_two if K == self.M == 2 else _learn
        self.longest = 1 + 2**24 // (K * (K + self.M))
        self.state = State(
            columns=np.vstack([A.T, L.T]).copy(),
            w=np.array(model.first_w),
            teacher=Network(self.U.copy(), np.array(model.teacher_weights)),
            label_noise=model.label_noise,
            freedom=float(N - K - self.M),
            key=run.generator(1).integers(2**64, dtype=np.uint64),
            used=np.zeros(1, dtype=np.int64),
            example=room_for(K, K + self.M),
            extra=np.empty(K),
        )

    def advance(self, piece: Piece, bound: float) -> int:
        return self._learn(self._g, piece, bound, self.state)

    def snapshot(self) -> tuple[Array, ...]:
        return self.state.columns.T.copy(), self.state.w.copy()

    def overlaps(self, *snapshots: Array) -> Overlaps:
        students, w = snapshots
        return Coordinates(self.U, students[..., : self.M], students[..., self.M :]).overlaps(w)


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(SteeredChain if model.steered else Chain, model, options, threads)
