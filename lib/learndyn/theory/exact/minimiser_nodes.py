"""Quadrature rules over one example of the minimiser: its label, and the student's own field."""

from typing import NamedTuple

import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.quadrature.gauss import normal_panels
from learndyn.numerics.quadrature.label_shape import OneFieldLabel, label_parts
from learndyn.numerics.quadrature.nodes import lattice

LEVELS = 5
"""The number of rules, from the coarsest to the finest."""
GRADED = np.outer([-1, 1], 3.0 ** -np.arange(1, 11)).ravel()
"""Panels shrink towards the label's jumps and y = 0, where a good student's errors change fast."""
IRRATIONAL = np.sqrt([2, 3])
"""Modulo 1, the multiples of this vector are spread evenly."""


class Nodes(NamedTuple):
    """The unit Gaussians y and z, the label without and with its noise, and the weights."""

    y: Array
    z: Array
    clean: Array
    noisy: Array
    weights: Array


def label_nodes(model: Committee, order: int) -> tuple[Array, Array, Array]:
    """Return the teacher's field over its standard deviation, the clean label, and the weights."""
    (label,) = label_parts(model)
    assert isinstance(label, OneFieldLabel)
    edges = [np.arange(-36.0, 37)]
    if label.rough:
        breaks = np.append((label.panels.breaks - label.mean) / label.spread, 0)
        edges += [(label.panels.edges - label.mean) / label.spread, np.add.outer(breaks, GRADED)]
    y, weights = normal_panels(np.unique(np.concatenate(edges, axis=None)), order)
    labels = label.section.finite(label.mean + label.spread * y)
    squares = (weights * labels**2).sum(axis=1)
    kept = (weights.sum(axis=1) > 1e-14) | (squares > 1e-14 * squares.sum())
    v = 1 if model.target else model.teacher_weights[0]
    return y[kept].ravel(), v * labels[kept].ravel(), weights[kept].ravel()


def nodes_of(model: Committee, level: int) -> Nodes:
    """Return `label_nodes`, each with a trapezoid rule in z and any label noise.

    Each of those rules has its own offset, so that their errors at a kink of the loss cancel.
    """
    if model.label_noise:
        dimensions, order, step = 2, 4 + 3 * level, 0.7 / 1.4**level
    else:
        dimensions, order, step = 1, 8 * 2**level, 0.3 / 2**level
    y, labels, weights = label_nodes(model, order)
    offsets = np.outer(IRRATIONAL[:dimensions], np.arange(len(y))) % 1 - 0.5
    z = lattice(dimensions, step, 7.5 + level / 2)[0][:, None] + step * offsets[..., None]
    density = np.exp(-np.sum(z * z, axis=0) / 2)
    weights = weights[:, None] * density / density.sum(axis=1, keepdims=True)
    y, labels = (np.repeat(each, z.shape[-1]) for each in (y, labels))
    return Nodes(
        y, z[0].ravel(), labels, labels + model.label_noise * z[-1].ravel(), weights.ravel()
    )
