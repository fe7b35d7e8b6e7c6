"""The right-hand side, for every committee: how z changes, given the averages over an example.

In band j the students' mean step is A_j = -eta lambda_j D - gamma [1, 0] times all units. So their
rows of c_j change by A_j c_j, their columns by its transpose, and q_j by eta^2 lambda_j f_j W too.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.averages import Averager, averages
from learndyn.numerics.committee.units import ActivationType
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.learner import Averages, Optimiser
from learndyn.numerics.timeline import Rates


class World(NamedTuple):
    """What the equations need of a model, besides its functions and its rates."""

    K: int
    M: int
    heads: int
    noise: float
    drift: float
    fraction: float
    bands: Array
    """Rows of the eigenvalues and of the fractions."""
    chances: Array
    lengths: Array
    """The Q_ii that normalised units keep; else empty."""

    @classmethod
    def of(cls, model: Committee, Q: Array) -> "World":
        return cls(
            K=model.K,
            M=model.M,
            heads=model.heads,
            noise=float(model.label_noise),
            drift=float(model.drift),
            fraction=float(model.fraction),
            bands=np.array(model.bands[:2], dtype=float),
            chances=np.array(model.task_probabilities),
            lengths=Q.diagonal().copy() if model.normalise else np.zeros(0),
        )


@kernel()
def covariance(world: World, z: Array) -> Array:
    size = world.K + world.M * len(world.chances)
    C = np.zeros(size * size)
    for j in range(world.bands.shape[1]):
        for a in range(len(C)):
            C[a] += world.bands[0, j] * z[j * len(C) + a]
    return C.reshape(size, size)


@kernel()
def _of_task(world: World, C: Array, z: Array, task: int) -> tuple[Array, Array, Array]:
    """Return the covariance, the weights (w, -v) and the biases of one task's K + M fields."""
    K, M = world.K, world.M
    w_start = world.bands.shape[1] * C.size + task % world.heads * K
    bias_start = world.bands.shape[1] * C.size + world.heads * K
    v_start, teacher_bias_start = bias_start + K + task * M, len(z) - M
    task_C, u, bias = np.empty((K + M, K + M)), np.empty(K + M), np.empty(K + M)
    for a in range(K + M):
        for b in range(K + M):
            task_C[a, b] = C[a if a < K else a + task * M, b if b < K else b + task * M]
    for i in range(K):
        u[i], bias[i] = z[w_start + i], z[bias_start + i]
    for n in range(M):
        u[K + n], bias[K + n] = z[v_start + n], z[teacher_bias_start + n]
    return task_C, u, bias


@kernel()
def _nothing(world: World, size: int) -> Averages:
    K = world.K
    return Averages(np.zeros((K, size)), np.zeros((K, K)), np.zeros(world.heads * K), np.zeros(K))


@kernel()
def _add(world: World, total: Averages, part: Averages, task: int) -> None:
    """Add the averages of one task, times its probability."""
    K, M, chance = world.K, world.M, world.chances[task]
    for i in range(K):
        total.G[task % world.heads * K + i] += chance * part.G[i]
        total.B[i] += chance * part.B[i]
        for a in range(K + M):
            total.D[i, a if a < K else a + task * M] += chance * part.D[i, a]
        for k in range(K):
            total.W[i, k] += chance * part.W[i, k]


@kernel()
def _keep_lengths(world: World, c: Array, dc: Array, eta: float) -> None:
    """Rescale each student. Between batches that is exact; a flow also mends any error in Q_ii."""
    beta, size = world.fraction, c.shape[1]
    k = np.zeros(size)
    for i in range(world.K):
        Q = dQ = 0.0
        for j in range(len(c)):
            Q, dQ = Q + c[j, i, i], dQ + dc[j, i, i]
        if beta:
            k[i] = (1 - math.sqrt(world.lengths[i] / (Q + beta * dQ))) / beta
        else:
            k[i] = (dQ + eta * (Q - world.lengths[i])) / (2 * Q)
    for j in range(len(c)):
        for a in range(size):
            for b in range(size):
                shrink = k[a] + k[b] - beta * k[a] * k[b]
                dc[j, a, b] -= shrink * (c[j, a, b] + beta * dc[j, a, b])


@kernel()
def change(world: World, z: Array, rates: Rates, mean: Averages) -> Array:
    """Return dz/dt; with a batch fraction, the change in one update over that fraction."""
    (K, size), count, result = mean.D.shape, world.bands.shape[1], np.zeros(len(z))
    w = count * size * size
    c, dc = z[:w].reshape(count, size, size), result[:w].reshape(count, size, size)
    A, Ac = np.empty((K, size)), np.empty((K, size))
    for j in range(count):
        eta = rates.eta * world.bands[0, j]
        for i in range(K):
            for b in range(size):
                A[i, b], Ac[i, b] = -eta * mean.D[i, b] - rates.gamma * (b == i), 0.0
            for a in range(size):
                for b in range(size):
                    Ac[i, b] += A[i, a] * c[j, a, b]
            for k in range(i + 1):
                dq = Ac[k, i] + Ac[i, k] + eta * rates.eta * world.bands[1, j] * mean.W[i, k]
                for a in range(size if world.fraction else 0):
                    dq += world.fraction * Ac[i, a] * A[k, a]
                dc[j, i, k] = dc[j, k, i] = dq
            for n in range(K, size):
                dc[j, i, n] = dc[j, n, i] = Ac[i, n] - world.drift * c[j, i, n]
    if len(world.lengths):
        _keep_lengths(world, c, dc, rates.eta)
    for i in range(len(mean.G)):
        result[w + i] = -rates.eta_w * mean.G[i] - rates.gamma_w * z[w + i]
    for i in range(K):
        result[w + len(mean.G) + i] = -rates.eta_bias * mean.B[i]
    return result


def averaged(
    means: Averager,
    optimiser: Optimiser,
    world: World,
    C: Array,
    z: Array,
    wanted: NDArray[np.bool_],
) -> Averages:
    """Return the averages over all tasks. G has an entry for each weight of each head."""
    total = _nothing(world, len(C))
    for task in np.flatnonzero(world.chances).tolist():
        task_C, u, bias = _of_task(world, C, z, task)
        part = means.at(task_C, u, bias, wanted)
        optimiser.precondition(part, task_C, u)
        _add(world, total, part, task)
    return total


@kernel()
def in_closed_form(
    y: Array,
    dy: Array,
    rates: Rates,
    g: ActivationType,
    world: World,
    optimiser: Optimiser,
    wanted: NDArray[np.bool_],
    chart: tuple[Array, Array, NDArray[np.int64], NDArray[np.int64]],
) -> None:
    """Set dy to some entries of the `change` at the `averaged` closed forms, all in one call.

    For a small network, a return to Python between these steps would cost more than they do.
    """
    fixed, sign, index, entries = chart
    z = np.empty(len(fixed))
    for a in range(len(z)):
        z[a] = fixed[a] + sign[a] * y[index[a]]
    C = covariance(world, z)
    total = _nothing(world, len(C))
    for task in range(len(world.chances)):
        if world.chances[task]:
            task_C, u, _ = _of_task(world, C, z, task)
            part = averages(g, task_C, u, world.K, world.noise, wanted)
            optimiser.precondition(part, task_C, u)
            _add(world, total, part, task)
    dz = change(world, z, rates, total)
    for a in range(len(dy)):
        dy[a] = dz[entries[a]]
