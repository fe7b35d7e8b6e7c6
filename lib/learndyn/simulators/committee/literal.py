"""The plain update of K N weights: it serves every model, and is the reference for the chain."""

import math

import numpy as np
import xarray as xr

from learndyn.core.arrays import Array
from learndyn.core.committee.activations import ACTIVATIONS
from learndyn.core.committee.overlaps import Overlaps
from learndyn.core.committee.start import start_of
from learndyn.core.compiled import kernel
from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeSimulationOptions
from learndyn.simulators.committee.examples import TrainingSet, recall
from learndyn.simulators.committee.steering import steer
from learndyn.simulators.committee.step import (
    WATCH,
    descend,
    field,
    outgrown,
    output,
    schedules,
)
from learndyn.simulators.committee.training import simulate
from learndyn.simulators.ensemble import Trial


@kernel(
    "i8(i8, i8, f8, npy_rng, f8[:, ::1], f8[::1], f8[:, ::1], f8[::1], i8, f8[:, ::1], f8, "
    "b1, b1, b1, u8, f8[:, ::1], f8[::1])"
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
    natural: bool,
    local: bool,
    binary: bool,
    key: np.uint64,
    stored: Array,
    labels: Array,
) -> int:
    K, N = J.shape
    xi, x, d = np.empty(N), np.empty(K), np.empty(K)
    for step in range(start, stop):
        if len(labels):
            number = int(random.random() * len(labels))
            recall(stored, key, number, xi)
            label = labels[number]
        else:
            if binary:
                recall(stored, key, step, xi)
            else:
                for j in range(N):
                    xi[j] = random.standard_normal()
            label = noise * random.standard_normal() if noise else 0.0
            for n in range(len(v)):
                label += v[n] * output(activation, field(B, n, xi))
        for i in range(K):
            x[i] = field(J, i, xi)
        decay = descend(K, activation, x, label, w, table, step, N, d)
        if not (natural or local):
            for i in range(K):
                push = d[i]
                for j in range(N):
                    J[i, j] = decay * J[i, j] + push * xi[j]
        elif not steer(J, B, w, v, xi, x, d, decay, activation, natural, local, noise):
            return -(step + 1)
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
        self.piece = 1 + 2**25 // (axes.size + model.steered * (8 * model.K * len(axes)) ** 2)
        rule = ACTIVATIONS.index(model.activation), schedules(model), model.label_noise
        key = self._random.integers(2**64, dtype=np.uint64)
        self.examples = TrainingSet(model, trial, self.B, key)
        inputs = trial.options.inputs == "binary", key, self.examples.stored, self.examples.labels
        teacher = self.B, np.array(model.teacher_weights)
        self._constants = *teacher, *rule, model.natural, model.local, *inputs

    def advance(self, start: int, stop: int, bound: float) -> int:
        return _learn(start, stop, bound, self._random, self.J, self.w, *self._constants)

    def snapshot(self) -> tuple[Array, ...]:
        # np.sum adds in pairs, which keeps the error of an overlap below the floor of E_g.
        Q, R = (
            np.array([np.sum(unit * others, axis=1) for unit in self.J])
            for others in (self.J, self.B)
        )
        return Q, R, self.w.copy()

    def training_error(self) -> float:
        return self.examples.error(self.J, self.w)

    def overlaps(self, *snapshots: Array) -> Overlaps:
        return Overlaps(*snapshots)


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(Weights, model, options, threads)
