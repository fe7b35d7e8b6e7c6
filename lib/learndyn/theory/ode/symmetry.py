"""Finding the order parameters that the equations keep equal, up to their sign.

Solving for one number in each such class preserves a symmetry exactly. Otherwise rounding or
quadrature error would break it, and end a plateau at an arbitrary time.

The classes cover the entries of z = `OdeState.flat`, followed by the teacher's negated output
weights -v and its biases, since a symmetry permutes those too.
"""

from typing import NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.models.field_model import FieldModel
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.closed_forms import ClosedForms
from learndyn.numerics.committee.layers import properties_of, unit_of
from learndyn.numerics.optimisers.descent import Descent
from learndyn.numerics.order_parameters import Coefficients, OdeState
from learndyn.theory.ode import equations
from learndyn.theory.ode.dropout import Masks
from learndyn.theory.ode.equations import Layout, OdeParameters, rhs

Q, R, W, BIAS, MEMORY, T, V, TEACHER_BIAS = range(8)
"""The kinds of entry."""


class Symmetry(NamedTuple):
    """For each order parameter, its class of equal ones, and its sign (0 if it stays 0)."""

    classes: Indices
    sign: Array
    signed: bool = False
    """Whether entries of opposite sign can share a class, because units can be negated."""


def is_analysed(model: FieldModel) -> bool:
    """Tell whether `preserved` applies: to a committee whose inputs favour none of its teachers,
    and whose optimiser has no variables of its own."""
    structured = model.clustered or model.spikes or model.momentum_time or model.variance_time
    return isinstance(model, Committee) and not structured


def _kinds(model: FieldModel, state: OdeState) -> Indices:
    teacher = np.arange(state.c.shape[1]) >= model.K
    c = np.choose(teacher[:, None].astype(int) + teacher, [Q, R, T]).ravel()
    sizes = [state.w.size, model.K, state.memory.size, model.teachers, model.M]
    rest = np.repeat([W, BIAS, MEMORY, V, TEACHER_BIAS], sizes)
    return np.append(np.tile(c, len(state.c)), rest)


def trivial(model: FieldModel, state: OdeState) -> Symmetry:
    """Return the `Symmetry` that says only that each matrix of overlaps is symmetric."""
    classes = np.arange(len(_kinds(model, state)))
    c = classes[: state.c.size].reshape(state.c.shape)
    c[...] = np.minimum(c, c.swapaxes(1, 2))
    return Symmetry(classes, np.ones(len(classes)))


def _split(classes: Indices, values: Array, tolerance: float = 0) -> Indices:
    """Return the classes, split wherever their sorted values differ by more than the tolerance."""
    order = np.lexsort((values, classes))
    gaps = (np.diff(classes[order]) != 0) | (np.diff(values[order]) > tolerance)
    result = np.empty_like(classes)
    result[order] = np.concatenate([[0], np.cumsum(gaps)])
    return result


def _has_sign_symmetry(model: Committee) -> bool:
    """Tell whether student and teacher units are odd, with the square loss, no bias or target."""
    if model.target or model.loss != "square" or model.biased or properties_of(model).parity >= 0:
        return False
    return model.same_units or unit_of(model.teacher_activation, "teacher_activation").parity < 0


def of_state(model: Committee, state: OdeState) -> Symmetry:
    """Return the `Symmetry` grouping equal entries of one array (Q, R, ...) and spectral band."""
    teacher = np.negative(model.teacher_weights), np.zeros(model.M) + model.teacher_bias
    values = np.concatenate([state.flat(), *teacher])
    band = np.minimum(np.arange(len(values)) // state.c[0].size, len(state.c))
    classes = _split(_kinds(model, state), band.astype(float))
    if all(_has_sign_symmetry(stage) for _, stage in model.stages):
        return Symmetry(_split(classes, np.abs(values)), np.sign(values), True)
    return Symmetry(_split(classes, values), np.ones(len(values)))


def preserved(model: Committee, state: OdeState, symmetry: Symmetry) -> Symmetry:
    """Return the part of a symmetry that the equations preserve.

    Classes are split until all entries of each have the same derivative at a random point. The
    derivative is that of a cheaper model with the same symmetries: erf units, plain descent and the
    square loss. In it, a bias is added to its unit's output weight, and a target is replaced by
    teacher units with distinct weights. Only the shapes of ``state`` are used.
    """
    (classes, sign, signed), kinds, size = symmetry, _kinds(model, state), len(state.flat())
    w, bias, v, teacher_bias = (kinds == kind for kind in (W, BIAS, V, TEACHER_BIAS))
    (bands, n, _), tasks = state.c.shape, model.all_tasks.count
    u = np.tile(np.arange(model.M), tasks) if model.target else np.negative(model.teacher_weights)
    classes, sign, values = np.where(v, -1, classes), sign.copy(), np.zeros(len(kinds))
    sign[v], values[v] = (np.sign(u), np.abs(u)) if signed else (1, u)
    classes = _split(classes, values)
    linear = model.has_closed_forms and model.g.linear and not (model.normalise or model.dropout)
    averager, wanted = ClosedForms(model, "linear" if linear else "erf"), np.ones((n, n), bool)
    every = np.arange(size)
    masks = Masks.of(model)
    identity = Layout(
        (bands, n, model.heads, model.K, 0), np.zeros(size), np.ones(size), every, every
    )
    generic = Coefficients.of(model, state.overlaps.Q)._replace(
        eigenvalues=np.full(bands, 1 / bands),
        band_fractions=np.ones(bands),
        normalised_Q=np.zeros(0),
        label_noise=0.3,
        drift=0.0,
        batch_fraction=0.4 * bool(model.fraction),
        eta=0.7,
        gamma=0.1,
        eta_w=0.5,
    )
    scale = np.where(w | bias | v | teacher_bias, 1, 0.9 / n)  # keeps 1 + C positive definite
    random, change = np.random.default_rng(0), np.zeros(len(kinds))
    while True:
        point = sign * scale * random.uniform(0.3, 1, len(kinds))[classes]
        if model.biased:
            point[w] += np.tile(point[bias], model.heads)
            point[v] += np.tile(point[teacher_bias], tasks)
        weights = -point[v].reshape(tasks, -1)
        structure = equations.Structure(identity, averager, Descent(), wanted, weights, masks)
        change[:size] = rhs(0, point[:size], OdeParameters(generic, {}, structure))
        if model.timeline.eta_bias:
            change[bias] = (change[w] * point[w]).reshape(-1, model.K).sum(axis=0)
        change[w] *= model.trains_w
        tolerance = 1e-12 * max(np.abs(change).max(), 1)
        leaves_zero = (sign == 0) & (np.abs(change) > tolerance)
        sign = np.where(leaves_zero, np.sign(change), sign)
        finer = _split(classes, sign * change, tolerance)
        if finer.max() == classes.max() and not leaves_zero.any():
            return Symmetry(classes, sign, signed)
        classes = finer


def layout(model: FieldModel, state: OdeState, symmetry: Symmetry) -> Layout:
    """Return a `Layout` with one unknown for each class of equal entries that training changes."""
    z, (bands, n, _), stages = state.flat(), state.c.shape, [stage for _, stage in model.stages]
    kinds, classes, signs = (a[: len(z)] for a in (_kinds(model, state), *symmetry[:2]))
    changes = np.isin(kinds, (Q, R, MEMORY))
    changes |= (kinds == W) & any(stage.trains_w for stage in stages)
    changes |= (kinds == BIAS) & any(stage.timeline.eta_bias for stage in stages)
    if model.normalise and bands == 1:
        changes[np.arange(model.K) * (n + 1)] = False  # the diagonal of Q
    changes &= signs != 0
    _, first, index = np.unique(classes[changes], return_index=True, return_inverse=True)
    entries = np.flatnonzero(changes)[first]
    source, sign = np.zeros(len(z), dtype=np.int64), np.zeros(len(z))
    source[changes], sign[changes] = index, signs[changes] * signs[entries][index]
    shape = bands, n, model.heads, model.K, state.memory.size
    return Layout(shape, np.where(changes, 0, z), sign, source, entries)
