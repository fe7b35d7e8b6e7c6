"""The committee's ordinary differential equations: `rhs`, its variables and its parameters.

Sizes: K student units; M teacher units in each task; n = K + M x tasks vectors in all, students
first. A band is a subspace of the inputs in which their covariance has a single eigenvalue.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Indices, Mask
from learndyn.numerics.committee.averages import Averager, averages
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.committee.start import in_bands
from learndyn.numerics.compiling.jit import CachedType, helper, kernel
from learndyn.numerics.learner import Averages, Optimiser


class OdeState(NamedTuple):
    """The order parameters. All three arrays may have further leading axes."""

    c: Array
    """(bands, n, n): the overlaps of all n students and teachers within each spectral band."""
    w: Array
    """(heads, K): the output weights. Outside kernels, a shared head has the shape (K,)."""
    bias: Array
    """(K,)."""

    @classmethod
    def of(cls, model: Committee, overlaps: Overlaps) -> "OdeState":
        return cls(in_bands(model, overlaps), overlaps.w, overlaps.bias)

    @classmethod
    def initial(cls, model: Committee) -> "OdeState":
        return cls.of(model, Overlaps.initial(model))

    @property
    def overlaps(self) -> Overlaps:
        K, total = self.bias.shape[-1], self.c.sum(axis=-3)
        return Overlaps(total[..., :K, :K], total[..., :K, K:], self.w, self.bias)

    def covariance(self, eigenvalues: Array) -> Array:
        """Return the fields' covariance sum_j lambda_j c_j, for the bands' eigenvalues lambda_j."""
        return np.einsum("...j,...jab->...ab", eigenvalues, self.c)

    def flat(self) -> Array:
        return np.concatenate([part.ravel() for part in self])


class Layout(NamedTuple):
    """How the solver's vector y represents an `OdeState`, whose `flat` form is z.

    y has one number for each set of entries of z that change and are equal up to their sign. So
    z = constant + sign * y[source], and y = z[entries].
    """

    shape: tuple[int, int, int, int]
    """bands, n, heads and K."""
    constant: Array
    sign: Array
    source: Indices
    entries: Indices


class Coefficients(NamedTuple):
    """The numbers in the equations at one time. Most are named after the model keys."""

    eigenvalues: Array
    """(bands,): lambda_j, the variance of the inputs in band j of their spectrum."""
    band_fractions: Array
    """(bands,): f_j, the fraction of the N directions that lie in band j."""
    task_probabilities: Array
    """(tasks,)."""
    v: Array
    """(tasks, M)."""
    teacher_bias: Array
    """(M,)."""
    normalised_Q: Array
    """(K,): the Q_ii to which units are rescaled. Empty without `normalise`."""
    label_noise: float
    drift: float
    batch_fraction: float
    eta: float = 0.0
    gamma: float = 0.0
    eta_w: float = 0.0
    gamma_w: float = 0.0
    eta_bias: float = 0.0

    @classmethod
    def of(cls, model: Committee, Q: Array) -> "Coefficients":
        """Return the coefficients for a phase of training that starts at Q, with all rates 0."""
        return cls(
            eigenvalues=np.array(model.bands.values, dtype=float),
            band_fractions=np.array(model.bands.fractions, dtype=float),
            task_probabilities=np.array(model.task_probabilities),
            v=np.array(model.teacher_weights, dtype=float).reshape(-1, model.M),
            teacher_bias=np.zeros(model.M) + model.teacher_bias,
            normalised_Q=Q.diagonal().copy() if model.normalise else np.zeros(0),
            label_noise=float(model.label_noise),
            drift=float(model.drift),
            batch_fraction=float(model.fraction),
        )


class _Structure(NamedTuple):
    layout: Layout
    averager: Averager
    optimiser: Optimiser
    wanted: Mask
    """(K, K): the entries of `Averages.W` that are needed. The others may be left at 0."""


class Structure(_Structure, CachedType):
    """The parts of the equations that are not numbers, and so cannot be scheduled."""


class OdeParameters(NamedTuple):
    """Everything that `rhs` needs besides the time and the state."""

    values: Coefficients
    schedules: Mapping[str, Callable[[float], Any]]
    """Functions of t. Each replaces the attribute of ``values`` that has the same name."""
    structure: Structure

    def at(self, t: float) -> Coefficients:
        if not self.schedules:
            return self.values
        values = list(self.values)  # twice as fast as _replace
        for name, schedule in self.schedules.items():
            values[Coefficients._fields.index(name)] = schedule(t)
        return Coefficients._make(values)


def rhs(t: float, state: Array, parameters: OdeParameters) -> Array:
    """Return dy/dt for the vector y = ``state``, which `Layout` maps to c, w and the biases.

    Band j of the input spectrum has the eigenvalue lambda_j, the fraction f_j of all directions and
    the overlaps c_j. The fields' covariance C = sum_j lambda_j c_j, (n, n), gives the `Averages` of
    the optimiser's step over all tasks: D (K, n), W (K, K), G (heads, K) and B (K,). Let
    A_j, (n, n), have the rows -eta lambda_j D - gamma [1, 0] for the students, and 0 below. Then

        dc_j/dt = A_j c_j + c_j A_j^T + beta A_j c_j A_j^T + eta^2 lambda_j f_j [[W, 0], [0, 0]]
        dw/dt = -eta_w G - gamma_w w,        dbias/dt = -eta_bias B

    Drift adds -drift R to dR/dt, and `normalise` rescales the students. With a batch fraction
    beta > 0 the equations are a map, and one update adds beta dy/dt to y.
    """
    p, structure, result = parameters.at(t), parameters.structure, np.empty(len(state))
    if structure.averager.exact:
        _rhs_in_closed_form(state, p, structure, result)
        return result
    full = expand(state, structure.layout)
    mean = mean_step(full, covariance(full, p), p, structure)
    return derivative(full, p, mean, structure.layout, result)


def mean_step(state: OdeState, C: Array, p: Coefficients, structure: Structure) -> Averages:
    """Return the `Averages` of the optimiser's step over all tasks, for the covariance C."""
    total = _zero_averages(state)
    for task in np.flatnonzero(p.task_probabilities).tolist():
        task_C, u, bias = _task_fields(state, C, p, task)
        part = structure.averager.at(task_C, u, bias, p.label_noise, structure.wanted)
        structure.optimiser.precondition(part, task_C, u)
        _add_task(total, part, p, task)
    return total


@kernel()
def _rhs_in_closed_form(y: Array, p: Coefficients, structure: Any, result: Array) -> None:
    """Write `rhs` into ``result`` in one compiled call, which avoids the overhead of several."""
    layout, g, optimiser, wanted = structure
    state = expand(y, layout)
    C, total = covariance(state, p), _zero_averages(state)
    for task in range(len(p.v)):
        if p.task_probabilities[task]:
            task_C, u, _ = _task_fields(state, C, p, task)
            part = averages(g, task_C, u, len(state.bias), p.label_noise, wanted)
            optimiser.precondition(part, task_C, u)
            _add_task(total, part, p, task)
    derivative(state, p, total, layout, result)


@helper
def _unflatten(z: Array, layout: Layout) -> OdeState:
    bands, n, heads, K = layout.shape
    c, rest = z[: bands * n * n], z[bands * n * n :]
    return OdeState(c.reshape(bands, n, n), rest[:-K].reshape(heads, K), rest[-K:])


@kernel(forceinline=True)
def expand(y: Array, layout: Layout) -> OdeState:
    z = np.empty(len(layout.constant))
    for a in range(len(z)):
        z[a] = layout.constant[a] + layout.sign[a] * y[layout.source[a]]
    return _unflatten(z, layout)


@kernel(forceinline=True)
def covariance(state: OdeState, p: Coefficients) -> Array:
    C = np.zeros(state.c.shape[1:])
    for j in range(len(state.c)):
        for a in range(len(C)):
            for b in range(len(C)):
                C[a, b] += p.eigenvalues[j] * state.c[j, a, b]
    return C


@kernel(forceinline=True)
def _task_fields(state: OdeState, C: Array, p: Coefficients, task: int) -> tuple[Array, ...]:
    """Return the covariance, the weights u = (w, -v) and the biases of a task's K + M fields."""
    K, M = len(state.bias), len(p.teacher_bias)
    task_C, (u, bias) = np.empty((K + M, K + M)), np.empty((2, K + M))
    for a in range(K + M):
        u[a] = state.w[task % len(state.w), a] if a < K else -p.v[task, a - K]
        bias[a] = state.bias[a] if a < K else p.teacher_bias[a - K]
        for b in range(K + M):
            task_C[a, b] = C[a if a < K else a + task * M, b if b < K else b + task * M]
    return task_C, u, bias


@kernel(forceinline=True)
def _zero_averages(state: OdeState) -> Averages:
    K, n = len(state.bias), state.c.shape[1]
    return Averages(np.zeros((K, n)), np.zeros((K, K)), np.zeros(state.w.shape), np.zeros(K))


@kernel(forceinline=True, _nrt=False)
def _add_task(total: Averages, part: Averages, p: Coefficients, task: int) -> None:
    """Add the averages of one teacher task, times its probability, to ``total``."""
    K, M, probability = len(total.B), len(p.teacher_bias), p.task_probabilities[task]
    for i in range(K):
        total.G[task % len(total.G), i] += probability * part.G[i]
        total.B[i] += probability * part.B[i]
        for a in range(K + M):
            total.D[i, a if a < K else a + task * M] += probability * part.D[i, a]
        for k in range(K):
            total.W[i, k] += probability * part.W[i, k]


@kernel(forceinline=True)
def derivative(
    state: OdeState, p: Coefficients, mean: Averages, layout: Layout, dy: Array
) -> Array:
    """Set dy to dy/dt by the equations in `rhs`, given the averages, and return it."""
    (K, n), c, dz = mean.D.shape, state.c, np.zeros(len(layout.constant))
    dc, dw, dbias = _unflatten(dz, layout)
    A, Ac = np.empty((2, K, n))
    for j in range(len(c)):
        eta = p.eta * p.eigenvalues[j]
        for i in range(K):
            for b in range(n):
                A[i, b], Ac[i, b] = -eta * mean.D[i, b] - p.gamma * (b == i), 0.0
            for a in range(n):
                for b in range(n):
                    Ac[i, b] += A[i, a] * c[j, a, b]
            for k in range(i + 1):
                dq = Ac[k, i] + Ac[i, k] + eta * p.eta * p.band_fractions[j] * mean.W[i, k]
                for a in range(n if p.batch_fraction else 0):
                    dq += p.batch_fraction * Ac[i, a] * A[k, a]
                dc[j, i, k] = dc[j, k, i] = dq
            for m in range(K, n):
                dc[j, i, m] = dc[j, m, i] = Ac[i, m] - p.drift * c[j, i, m]
    if len(p.normalised_Q):
        _normalise(c, dc, p)
    for i in range(K):
        dbias[i] = -p.eta_bias * mean.B[i]
        for head in range(len(dw)):
            dw[head, i] = -p.eta_w * mean.G[head, i] - p.gamma_w * state.w[head, i]
    for a in range(len(dy)):
        dy[a] = dz[layout.entries[a]]
    return dy


@kernel()
def _normalise(c: Array, dc: Array, p: Coefficients) -> None:
    """Add to dc/dt the effect of `normalise`, which rescales J_i by 1 - beta k_i after an update.

    beta is the batch size over N. For beta > 0, k_i restores Q_ii exactly. For beta = 0 it cancels
    dQ_ii/dt, and also damps any numerical error in Q_ii at the rate eta.
    """
    beta, n = p.batch_fraction, c.shape[1]
    k = np.zeros(n)
    for i, target in enumerate(p.normalised_Q):
        Q = dQ = 0.0
        for j in range(len(c)):
            Q, dQ = Q + c[j, i, i], dQ + dc[j, i, i]
        if beta:
            k[i] = (1 - math.sqrt(target / (Q + beta * dQ))) / beta
        else:
            k[i] = (dQ + p.eta * (Q - target)) / (2 * Q)
    for j in range(len(c)):
        for a in range(n):
            for b in range(n):
                shrink = k[a] + k[b] - beta * k[a] * k[b]
                dc[j, a, b] -= shrink * (c[j, a, b] + beta * dc[j, a, b])
