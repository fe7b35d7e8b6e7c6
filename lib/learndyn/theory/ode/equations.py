"""The differential equations of a committee or a `Learner`: `rhs`, its variables and parameters.

Sizes: K student units; M teacher units in each task; n = K + M x tasks vectors in all, students
first. A band is a subspace of the inputs in which their covariance has a single eigenvalue.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array, Indices, Mask
from learndyn.numerics.committee.closed_forms import averages
from learndyn.numerics.compiling.jit import CachedType, helper, kernel
from learndyn.numerics.field_model.averages import Averager, fields_of
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.field_model.start import in_bands
from learndyn.numerics.learner import Averages, Optimiser


class OdeState(NamedTuple):
    """The order parameters. All three arrays may have further leading axes."""

    c: Array
    """(bands, n, n): the overlaps of all n students and teachers within each spectral band."""
    w: Array
    """(heads, weights): a committee's output weights, or a `Learner`'s scalars. Outside kernels, a
    single head has no axis."""
    bias: Array
    """(K,)."""

    @classmethod
    def of(cls, model: FieldModel, overlaps: Overlaps) -> "OdeState":
        return cls(in_bands(model, overlaps), overlaps.w, overlaps.bias)

    @classmethod
    def initial(cls, model: FieldModel) -> "OdeState":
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
    probabilities: Array
    """(components,): those of the tasks, or of the clusters."""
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
    def of(cls, model: FieldModel, Q: Array) -> "Coefficients":
        """Return the coefficients for a phase of training that starts at Q, with all rates 0."""
        return cls(
            eigenvalues=np.array(model.bands.values, dtype=float),
            band_fractions=np.array(model.bands.fractions, dtype=float),
            probabilities=np.array([each.probability for each in model.components]),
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
    v: Array
    """(tasks, M): the output weights of a committee's teachers."""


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


class MeanStep(NamedTuple):
    """The `Averages` of the optimiser's step, summed over the components of the inputs.

    Component c has the probability p_c, and its inputs have the scale s_c.
    """

    D: Array
    """(K, n): sum_c p_c s_c^2 D_c."""
    W: Array
    """(K, K): sum_c p_c s_c^2 W_c."""
    G: Array
    """(heads, weights)."""
    B: Array
    """(K,)."""
    D0: Array
    """(K, n): the part of the mean gradient that the spectrum does not scale. It comes from the
    clusters' means, the spikes, and the loss's dependence on the overlaps."""
    W0: Array
    """(bands, K, K), or empty: sum_c p_c W_c mu_cj^2/N, from the class means mu_c of a data set."""


def rhs(t: float, state: Array, parameters: OdeParameters) -> Array:
    """Return dy/dt for the vector y = ``state``, which `Layout` maps to c, w and the biases.

    Band j of the input spectrum has the eigenvalue lambda_j, the fraction f_j of all directions and
    the overlaps c_j. The fields' covariance C = sum_j lambda_j c_j, (n, n), gives the `MeanStep`.
    Let A_j, (n, n), have the rows -eta (lambda_j D + D0) - gamma [1, 0] for the students, and 0
    below. Let n_j have the block eta^2 (lambda_j f_j W + W0_j) for the students, and 0 elsewhere.

        dc_j/dt = A_j c_j + c_j A_j^T + beta A_j c_j A_j^T + n_j
        dw/dt = -eta_w G - gamma_w w,        dbias/dt = -eta_bias B

    Drift adds -drift R to dR/dt, and `normalise` rescales the students. With a batch fraction
    beta > 0 the equations are a map, and one update adds beta dy/dt to y.
    """
    p, structure, result = parameters.at(t), parameters.structure, np.empty(len(state))
    if structure.averager.exact and not structure.averager.model.spikes:
        _rhs_in_closed_form(state, p, structure, result)
        return result
    full = expand(state, structure.layout)
    mean = mean_step(full, covariance(full, p), p, structure)
    return derivative(full, p, mean, structure.layout, result)


def mean_step(state: OdeState, C: Array, p: Coefficients, structure: Structure) -> MeanStep:
    """Return the `MeanStep` for the covariance C."""
    averager, used, c = structure.averager, np.flatnonzero(p.probabilities), state.c.sum(axis=0)
    model, inputs, total = averager.model, averager.inputs, _zero_step(state)
    fields = fields_of(inputs, structure.v, used, C[None], c[None], state.w[None], state.bias[None])
    parts, K = averager.at(fields, p.label_noise, structure.wanted), model.K
    for item, component in enumerate(used.tolist()):
        part = Averages._make(each[item] for each in parts)
        structure.optimiser.precondition(part, fields.C[item], fields.u[item])
        _add(
            total,
            part,
            p.probabilities[component],
            inputs.scales[component],
            inputs.tasks[component],
        )
    weights = p.probabilities[used]
    if len(inputs.spikes):
        total.D0[:, K:] += np.einsum("c,cia->ia", weights, parts.D) @ c[:, K:] * inputs.spikes**2
    if inputs.means.size:
        by_token = parts.B.reshape(len(used), K, -1)
        total.D0[:, K:] += np.einsum("c,cil,cln->in", weights, by_token, inputs.means[used])
    if model.class_means:  # the mean of class c is fixed vector c, and each band is one direction
        shares = state.c.diagonal(0, 1, 2)[:, K + used] * weights / len(state.c)
        return total._replace(W0=np.tensordot(shares, parts.W, 1))
    return total


@kernel()
def _rhs_in_closed_form(y: Array, p: Coefficients, structure: Any, result: Array) -> None:
    """Write `rhs` into ``result`` in one compiled call, which avoids the overhead of several."""
    layout, g, optimiser, wanted, v = structure
    state = expand(y, layout)
    C, total = covariance(state, p), _zero_step(state)
    for task, probability in enumerate(p.probabilities):
        if probability:
            task_C, u = _task_fields(state, C, v, task)
            part = averages(g, task_C, u, len(state.bias), p.label_noise, wanted)
            optimiser.precondition(part, task_C, u)
            _add(total, part, probability, 1.0, task)
    derivative(state, p, total, layout, result)


@helper
def _unflatten(z: Array, layout: Layout) -> OdeState:
    bands, n, heads, K = layout.shape
    c, w = z[: bands * n * n], z[bands * n * n : -K]
    return OdeState(c.reshape(bands, n, n), w.reshape(heads, len(w) // heads), z[-K:])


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
def _task_fields(state: OdeState, C: Array, v: Array, task: int) -> tuple[Array, Array]:
    """Return the covariance and the weights u = (w, -v) of a task's K + M fields."""
    K, M = len(state.bias), v.shape[1]
    task_C, u = np.empty((K + M, K + M)), np.empty(K + M)
    for a in range(K + M):
        u[a] = state.w[task % len(state.w), a] if a < K else -v[task, a - K]
        for b in range(K + M):
            task_C[a, b] = C[a if a < K else a + task * M, b if b < K else b + task * M]
    return task_C, u


@kernel(forceinline=True)
def _zero_step(state: OdeState) -> MeanStep:
    K, n = len(state.bias), state.c.shape[1]
    (D, D0), W = np.zeros((2, K, n)), np.zeros((1, K, K))
    return MeanStep(D, W[0], np.zeros(state.w.shape), np.zeros(K), D0, W[:0])


@kernel(forceinline=True, _nrt=False)
def _add(total: MeanStep, part: Averages, probability: float, scale: float, task: int) -> None:
    """Add the averages of one component of the inputs to ``total``."""
    K, size = part.D.shape
    for i in range(len(part.G)):
        total.G[task % len(total.G), i] += probability * part.G[i]
    for i in range(K):
        total.B[i] += probability * part.B[i]  # a network with biases has one token
        for a in range(size):
            column = a if a < K else a + task * (size - K)
            total.D[i, column] += probability * scale * scale * part.D[i, a]
            total.D0[i, column] += probability * part.D0[i, a]
        for k in range(K):
            total.W[i, k] += probability * scale * scale * part.W[i, k]


@kernel(forceinline=True)
def derivative(
    state: OdeState, p: Coefficients, mean: MeanStep, layout: Layout, dy: Array
) -> Array:
    """Set dy to dy/dt by the equations in `rhs`, given the averages, and return it."""
    (K, n), c, dz = mean.D.shape, state.c, np.zeros(len(layout.constant))
    dc, dw, dbias = _unflatten(dz, layout)
    A, Ac = np.empty((2, K, n))
    for j in range(len(c)):
        eta = p.eta * p.eigenvalues[j]
        for i in range(K):
            for b in range(n):
                A[i, b], Ac[i, b] = (
                    -eta * mean.D[i, b] - p.eta * mean.D0[i, b] - p.gamma * (b == i),
                    0.0,
                )
            for a in range(n):
                for b in range(n):
                    Ac[i, b] += A[i, a] * c[j, a, b]
            for k in range(i + 1):
                dq = Ac[k, i] + Ac[i, k] + eta * p.eta * p.band_fractions[j] * mean.W[i, k]
                dq += p.eta * p.eta * mean.W0[j, i, k] if len(mean.W0) else 0.0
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
        for i in range(dw.shape[1]):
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
