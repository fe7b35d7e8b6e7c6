"""Which entries of z the equations keep equal, up to their sign.

Following one number for each such class keeps a symmetry exactly. Otherwise rounding, or the error
of a quadrature, would break it, and end a plateau at a time of its own choosing.
"""

from typing import NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.layers import shape_of, unit_of
from learndyn.numerics.committee.units import ActivationType
from learndyn.numerics.optimisers.descent import Descent
from learndyn.numerics.timeline import Rates
from learndyn.theory.ode import state as places
from learndyn.theory.ode.equations import World, in_closed_form
from learndyn.theory.ode.state import State


class Symmetry(NamedTuple):
    """The class of each entry of z, and its sign, which is 0 for one that stays 0."""

    classes: Indices
    sign: Array
    signed: bool = False
    """Whether entries of opposite sign can be of one class, as if units could be reversed."""


def none(model: Committee, state: State) -> Symmetry:
    """Return only the symmetry of each band's matrix."""
    classes = np.arange(len(places.flat(model, state)))
    c = classes[: state.c.size].reshape(state.c.shape)
    c[...] = np.minimum(c, c.swapaxes(1, 2))
    return Symmetry(classes, np.ones(len(classes)))


def _split(classes: Indices, values: Array, tolerance: float = 0) -> Indices:
    """Divide each class where its sorted values leave a gap."""
    order = np.lexsort((values, classes))
    gaps = (np.diff(classes[order]) != 0) | (np.diff(values[order]) > tolerance)
    result = np.empty_like(classes)
    result[order] = np.concatenate([[0], np.cumsum(gaps)])
    return result


def reversible(model: Committee) -> bool:
    """Tell whether the model has all the symmetries of erf units under the square loss."""
    if model.target or model.loss != "square" or model.biased or shape_of(model).parity >= 0:
        return False
    return model.same_units or unit_of(model.teacher_activation, "teacher_activation").parity < 0


def at_start(model: Committee, state: State) -> Symmetry:
    """Return the equalities that hold in a state, of the kinds that every phase could keep."""
    z, (block, band) = places.flat(model, state), places.blocks(model, len(state.c))
    classes = _split(block, band.astype(float))
    if all(reversible(stage) for _, stage in model.stages):
        return Symmetry(_split(classes, np.abs(z)), np.sign(z), True)
    return Symmetry(_split(classes, z), np.ones(len(z)))


def kept(model: Committee, state: State, symmetry: Symmetry) -> Symmetry:
    """Part the classes until their entries move together at a random point, in a simpler model.

    There erf units under plain descent and the square loss stand in for any others, which share
    their symmetries; a bias acts through its unit's weight; and a target weighs each field anew.
    Of the state, only the shapes count.
    """
    (classes, sign, signed), bands = symmetry, len(state.c)
    z, (block, _) = places.flat(model, state), places.blocks(model, bands)
    w, bias, v, c = (block == b for b in (places.W, places.BIAS, places.V, places.TEACHER_BIAS))
    weights = np.tile(np.arange(model.M), model.all_tasks.count) if model.target else z[v]
    classes, sign, values = np.where(v, -1, classes), sign.copy(), np.zeros(len(z))
    sign[v], values[v] = (np.sign(weights), np.abs(weights)) if signed else (1, weights)
    classes = _split(classes, values)
    g = ActivationType(
        "linear" if model.has_closed_forms and model.g.linear and not model.normalise else "erf"
    )
    world = World.of(model, state.overlaps.Q)._replace(
        noise=0.3,
        drift=0.0,
        fraction=0.4 * bool(model.fraction),
        bands=np.array([[1 / bands] * bands, [1.0] * bands]),
        lengths=np.zeros(0),
    )
    reach = np.where(w | bias | v | c, 1, 0.9 / state.c.shape[1])  # keeps 1 + C positive
    random, everything = np.random.default_rng(0), np.ones((model.K, model.K), dtype=bool)
    rates = Rates(eta=0.7, gamma=0.1, eta_w=0.5, gamma_w=0.0)
    while True:
        point = sign * reach * random.uniform(0.3, 1, len(z))[classes]
        if model.biased:
            point[w] += np.tile(point[bias], model.heads)
            point[v] += np.tile(point[c], model.all_tasks.count)
        push, each = np.empty(len(point)), np.arange(len(point))
        chart = np.zeros(len(point)), np.ones(len(point)), each, each
        in_closed_form(point, push, rates, g, world, Descent(), everything, chart)
        if model.timeline.eta_bias:
            push[bias] = (push[w] * point[w]).reshape(-1, model.K).sum(axis=0)
        push[w] *= model.trains_w
        tolerance = 1e-12 * max(np.abs(push).max(), 1)
        freed = (sign == 0) & (np.abs(push) > tolerance)
        sign = np.where(freed, np.sign(push), sign)
        finer = _split(classes, sign * push, tolerance)
        if finer.max() == classes.max() and not freed.any():
            return Symmetry(classes, sign, signed)
        classes = finer
