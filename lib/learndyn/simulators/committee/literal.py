"""The plain update of K N weights: it serves every model, and is the reference for the chain."""

import math

import numpy as np
import xarray as xr

from learndyn.core.arrays import Array
from learndyn.core.committee.overlaps import Overlaps
from learndyn.core.committee.start import start_of
from learndyn.core.compiled import helper, kernel
from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeSimulationOptions
from learndyn.simulators.bits import word, words_for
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
def _field(weights: Array, unit: int, xi: Array) -> float:
    total = 0.0
    for j in range(len(xi)):
        total += weights[unit, j] * xi[j]
    return total


@kernel(
    "i8(i8, i8, f8, npy_rng, f8[:, ::1], f8[::1], f8[:, ::1], f8[::1], i8, f8[:, ::1], f8, b1, u8)"
)
def _learn(
    start: int,
    stop: int,
    bound: float,
    random: np.random.Generator,
    J: Array,
    w: Array,
    B: Array,
    v: Array,
    activation: int,
    table: Array,
    noise: float,
    binary: bool,
    key: np.uint64,
) -> int:
    K, N = J.shape
    xi, x, d = np.empty(N), np.empty(K), np.empty(K)
    for step in range(start, stop):
        if binary:
            for place in range(words_for(N)):
                bits = word(key, step * words_for(N) + place)
                for bit in range(min(64, N - 64 * place)):
                    xi[64 * place + bit] = 2.0 * (bits >> np.uint64(bit) & np.uint64(1)) - 1.0
        else:
            for j in range(N):
                xi[j] = random.standard_normal()
        label = noise * random.standard_normal() if noise else 0.0
        for n in range(len(v)):
            label += v[n] * output(activation, _field(B, n, xi))
        for i in range(K):
            x[i] = _field(J, i, xi)
        decay = descend(K, activation, x, label, w, table, step, N, d)
        for i in range(K):
            push = d[i]
            for j in range(N):
                J[i, j] = decay * J[i, j] + push * xi[j]
        if (step + 1) % WATCH == 0 and outgrown(J, w, bound):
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

    def __init__(self, model: Committee, trial: Trial) -> None:
        N, self._random = trial.options.N, trial.generator(2)
        U, A, L = start_of(model, N, trial.options.seed, trial.number)
        axes = _frame(self._random, model.M + model.K, N)
        self.B = np.einsum("na,aj->nj", U, axes[: model.M], order="C")
        self.J = np.einsum("ia,aj->ij", np.hstack([A, L]), axes, order="C")
        self.w = np.array(model.first_w)
        self.piece = 1 + 2**25 // axes.size
        rule = ACTIVATIONS.index(model.activation), schedules(model), model.label_noise
        inputs = trial.options.inputs == "binary", self._random.integers(2**64, dtype=np.uint64)
        self._constants = self.B, np.array(model.teacher_weights), *rule, *inputs

    def advance(self, start: int, stop: int, bound: float) -> int:
        return _learn(start, stop, bound, self._random, self.J, self.w, *self._constants)

    def snapshot(self) -> tuple[Array, ...]:
        # np.sum adds in pairs, which keeps the error of an overlap below the floor of E_g.
        Q, R = (
            np.array([np.sum(unit * others, axis=1) for unit in self.J])
            for others in (self.J, self.B)
        )
        return Q, R, self.w.copy()

    def overlaps(self, *snapshots: Array) -> Overlaps:
        return Overlaps(*snapshots)


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(Weights, model, options, threads)
