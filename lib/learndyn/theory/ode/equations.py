"""The differential equations of a committee or a `Learner`. Sizes are as in `order_parameters`."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array, Indices, Mask
from learndyn.numerics.committee.closed_forms import averages
from learndyn.numerics.compiling.jit import CachedType, helper, kernel, subroutine
from learndyn.numerics.field_model.averages import Averager, Fields, fields_of
from learndyn.numerics.learner import Averages, Optimiser
from learndyn.numerics.order_parameters import Coefficients, MeanStep, OdeState
from learndyn.theory.ode.dropout import Masks, apply_mask


class Layout(NamedTuple):
    """How the solver's vector y represents an `OdeState`, whose `flat` form is z.

    y has one number for each set of entries of z that change and are equal up to their sign. So
    z = constant + sign * y[source], and y = z[entries].
    """

    shape: tuple[int, int, int, int, int]
    """bands, n, heads, K and the size of the optimiser's memory."""
    constant: Array
    sign: Array
    source: Indices
    entries: Indices


class _Structure(NamedTuple):
    layout: Layout
    averager: Averager
    optimiser: Optimiser
    wanted: Mask
    """(K, K): the entries of `Averages.W` that are needed. The others may be left at 0."""
    v: Array
    """(tasks, M): the output weights of a committee's teachers."""
    masks: Masks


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
    """Return dy/dt for the vector or the rows y = ``state``. `Layout` maps y to an `OdeState`.

    Band j of the input spectrum has the eigenvalue lambda_j, the fraction f_j of all directions and
    the overlaps c_j. The fields' covariance C = sum_j lambda_j c_j, (n, n), gives the `MeanStep`.
    Let A_j, (n, n), have the rows -eta (lambda_j D + D0) - gamma [1, 0] for the students, and 0
    below. Let n_j have the block eta^2 (lambda_j f_j W + W0_j) for the students, and 0 elsewhere.

        dc_j/dt = A_j c_j + c_j A_j^T + beta A_j c_j A_j^T + n_j
        dw/dt = -eta_w G - gamma_w w,        dbias/dt = -eta_bias B

    That is plain descent; each optimiser has its own `flow`.
    Drift adds -drift R to dR/dt, and `normalise` rescales the students. With a batch fraction
    beta > 0 the equations are a map, and one update adds beta dy/dt to y.
    """
    p, structure, rows = parameters.at(t), parameters.structure, state.reshape(-1, state.shape[-1])
    rows, result = np.ascontiguousarray(rows), np.empty(rows.shape)
    if structure.averager.exact and not structure.averager.model.spikes:
        _rhs_in_closed_form(float(t), rows, p, structure, result)
    else:
        full = expand_rows(rows, structure.layout)
        means = mean_steps(full, full.covariance(p.eigenvalues), p, structure)
        _derivatives(float(t), rows, p, means, structure.optimiser, structure.layout, result)
    return result.reshape(state.shape)


def _over_masks(fields: Fields, p: Coefficients, structure: Structure) -> Averages:
    """Return each item's `Averages`, averaged over the masks of dropout."""
    at, masks = structure.averager.at, structure.masks
    if not p.dropout:
        return at(fields, p.label_noise, structure.wanted)
    items, (count, K) = len(fields.u), masks.patterns.shape
    factors = np.ones((count, fields.u.shape[1]))
    weights = np.array([apply_mask(masks, n, p.dropout, factors[n]) for n in range(count)])
    fields = Fields._make(np.repeat(each, count, axis=0) for each in fields)
    factors = np.tile(factors, (items, 1))
    found = at(fields._replace(u=fields.u * factors), p.label_noise, structure.wanted)
    found = found._replace(G=found.G * factors[:, :K], G2=found.G2 * factors[:, :K] ** 2)
    by_mask = (each.reshape(items, count, *each.shape[1:]) for each in found)
    return Averages._make(np.einsum("m,sm...->s...", weights, each) for each in by_mask)


def mean_steps(states: OdeState, C: Array, p: Coefficients, structure: Structure) -> MeanStep:
    """Return the `MeanStep` of states with the covariances C. All have a first axis of states."""
    averager, used, c = structure.averager, np.flatnonzero(p.probabilities), states.c.sum(axis=1)
    (count, K), inputs, weights = states.bias.shape, averager.inputs, p.probabilities[used]
    fields = fields_of(inputs, structure.v, used, C, c, states.w, states.bias)
    found = _over_masks(fields, p, structure)
    parts = Averages._make(each.reshape(count, len(used), *each.shape[1:]) for each in found)
    (D, D0), (G, G2) = np.zeros((2, count, K, C.shape[1])), np.zeros((2, *states.w.shape))
    variances, size = inputs.scales[used] ** 2, parts.D.shape[-1]

    def total(weights: Array, values: Array) -> Array:
        return np.einsum("c,sc...->s...", weights, values, order="C")

    for task in np.unique(inputs.tasks[used]):
        own, head = weights * (inputs.tasks[used] == task), task % G.shape[1]
        columns = np.arange(size) + task * (size - K) * (np.arange(size) >= K)
        D[..., columns] += total(own * variances, parts.D)
        D0[..., columns] += total(own, parts.D0)
        G[:, head] += total(own, parts.G)
        G2[:, head] += total(own, parts.G2)
    if len(inputs.spikes):
        D0[..., K:] += total(weights, parts.D) @ c[..., K:] * inputs.spikes**2
    by_token, W0 = parts.B.reshape(count, len(used), K, -1), np.zeros((count, 0, K, K))
    if inputs.means.size:
        D0[..., K:] += np.einsum("c,scil,cln->sin", weights, by_token, inputs.means[used])
    if averager.model.class_means:  # the mean of class c is fixed vector c; a band is one direction
        shares = states.c.diagonal(0, 2, 3)[..., K + used] * weights / states.c.shape[1]
        W0 = np.einsum("sjc,scik->sjik", shares, parts.W, order="C")
    B = total(weights, by_token[..., 0])  # a network with biases has one token
    return MeanStep(D, total(weights * variances, parts.W), G, G2, B, D0, W0)


@kernel()
def _rhs_in_closed_form(t: float, y: Array, p: Coefficients, structure: Any, dy: Array) -> None:
    """Write `rhs` for each row of y in one compiled call, which avoids the overhead of several."""
    layout, g, optimiser, wanted, v, masks = structure
    for row in range(len(y)):
        state = expand(y[row], layout)
        C, total, K = covariance(state, p), _zero_step(state), len(state.bias)
        for task, probability in enumerate(p.probabilities):
            for mask in range((len(masks.weights) if p.dropout else 1) if probability else 0):
                task_C, u = _task_fields(state, C, v, task)
                factors = np.ones(K)
                weight = apply_mask(masks, mask, p.dropout, factors) if p.dropout else 1.0
                for i in range(K):
                    u[i] *= factors[i]
                part = averages(g, task_C, u, K, p.label_noise, wanted)
                optimiser.precondition(part, task_C, u)
                _add(total, part, probability * weight, factors, task)
        derivative(t, state, p, total, optimiser, layout, dy[row])


@kernel()
def _derivatives(
    t: float, y: Array, p: Coefficients, means: MeanStep, optimiser: Any, layout: Layout, dy: Array
) -> None:
    D, W, G, G2, B, D0, W0 = means
    for n in range(len(y)):
        mean = MeanStep(D[n], W[n], G[n], G2[n], B[n], D0[n], W0[n])
        derivative(t, expand(y[n], layout), p, mean, optimiser, layout, dy[n])


def expand_rows(y: Array, layout: Layout) -> OdeState:
    """Return the order parameters of y, which may have leading axes. w has an axis of heads."""
    z, leading = layout.constant + layout.sign * y.take(layout.source, axis=-1), y.shape[:-1]
    bands, n, heads, K, size = layout.shape
    first, last = bands * n * n, z.shape[-1] - size
    c, w = z[..., :first].reshape(*leading, bands, n, n), z[..., first : last - K]
    w = w.reshape(*leading, heads, w.shape[-1] // heads)
    return OdeState(c, w, z[..., last - K : last], z[..., last:])


@helper
def _unflatten(z: Array, layout: Layout) -> OdeState:
    bands, n, heads, K, size = layout.shape
    first, last = bands * n * n, len(z) - size
    c, w = z[:first].reshape(bands, n, n), z[first : last - K]
    return OdeState(c, w.reshape(heads, len(w) // heads), z[last - K : last], z[last:])


@helper
def expand(y: Array, layout: Layout) -> OdeState:
    z = np.empty(len(layout.constant))
    for a in range(len(z)):
        z[a] = layout.constant[a] + layout.sign[a] * y[layout.source[a]]
    return _unflatten(z, layout)


@helper
def covariance(state: OdeState, p: Coefficients) -> Array:
    C = np.zeros(state.c.shape[1:])
    for j in range(len(state.c)):
        for a in range(len(C)):
            for b in range(len(C)):
                C[a, b] += p.eigenvalues[j] * state.c[j, a, b]
    return C


@helper
def _task_fields(state: OdeState, C: Array, v: Array, task: int) -> tuple[Array, Array]:
    """Return the covariance and the weights u = (w, -v) of a task's K + M fields."""
    K, M = len(state.bias), v.shape[1]
    task_C, u = np.empty((K + M, K + M)), np.empty(K + M)
    for a in range(K + M):
        u[a] = state.w[task % len(state.w), a] if a < K else -v[task, a - K]
        for b in range(K + M):
            task_C[a, b] = C[a if a < K else a + task * M, b if b < K else b + task * M]
    return task_C, u


@helper
def _zero_step(state: OdeState) -> MeanStep:
    K, n = len(state.bias), state.c.shape[1]
    (D, D0), W = np.zeros((2, K, n)), np.zeros((1, K, K))
    return MeanStep(
        D, W[0], np.zeros(state.w.shape), np.zeros(state.w.shape), np.zeros(K), D0, W[:0]
    )


@subroutine(forceinline=True, _nrt=False)
def _add(total: MeanStep, part: Averages, probability: float, mask: Array, task: int) -> None:
    """Add the averages of one task, under one mask of dropout, to ``total``."""
    K, size = part.D.shape
    for i in range(K):
        total.G[task % len(total.G), i] += probability * mask[i] * part.G[i]
        for a in range(size):
            total.D[i, a if a < K else a + task * (size - K)] += probability * part.D[i, a]
        for k in range(K):
            total.W[i, k] += probability * part.W[i, k]


@helper
def derivative(
    t: float,
    state: OdeState,
    p: Coefficients,
    mean: MeanStep,
    optimiser: Any,
    layout: Layout,
    dy: Array,
) -> Array:
    """Set dy to dy/dt by the equations in `rhs`, given the averages, and return it."""
    (K, n), c, dz = mean.D.shape, state.c, np.zeros(len(layout.constant))
    change = _unflatten(dz, layout)
    optimiser.flow(t, state, p, mean, change)
    for j in range(len(c) if p.drift else 0):
        for i in range(K):
            for m in range(K, n):
                change.c[j, i, m] = change.c[j, m, i] = change.c[j, i, m] - p.drift * c[j, i, m]
    if len(p.normalised_Q):
        _normalise(c, change.c, p)
    for a in range(len(dy)):
        dy[a] = dz[layout.entries[a]]
    return dy


@subroutine()
def _normalise(c: Array, dc: Array, p: Coefficients) -> None:
    """Add to dc/dt the effect of `normalise`, which rescales J_i by 1 - beta k_i after an update.

    beta is the batch size over N. For beta > 0, k_i restores Q_ii exactly. For beta = 0 it cancels
    dQ_ii/dt, and also damps any numerical error in Q_ii at the rate eta.
    """
    beta, n = p.batch_fraction, c.shape[1]
    k = np.zeros(n)
    for i, length in enumerate(p.normalised_Q):
        Q = dQ = 0.0
        for j in range(len(c)):
            Q, dQ = Q + c[j, i, i], dQ + dc[j, i, i]
        target = length or Q
        if beta:
            k[i] = (1 - math.sqrt(target / (Q + beta * dQ))) / beta
        else:
            k[i] = (dQ + p.eta * (Q - target)) / (2 * Q)
    for j in range(len(c)):
        for a in range(n):
            for b in range(n):
                shrink = k[a] + k[b] - beta * k[a] * k[b]
                dc[j, a, b] -= shrink * (c[j, a, b] + beta * dc[j, a, b])
