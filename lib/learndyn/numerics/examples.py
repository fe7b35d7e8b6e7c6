"""Many examples at once: their inputs in a few coordinates, their labels and their gradients.

Arrays have the examples on their last axis. Sizes are as in `learner`; n counts coordinates.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.field_model.labels import clean_label
from learndyn.numerics.learner import Example, Inputs, Student, draw_mask
from learndyn.numerics.timeline import Rates

NO_STUDENTS = np.zeros((0, 0)), np.zeros((0, 0)), np.zeros((0, 0, 0))


def sobol_points(dimensions: int, count: int, generator: np.random.Generator) -> Array:
    """Return scrambled Sobol points strictly inside the unit cube, (dimensions, count)."""
    from scipy import stats

    engine = stats.qmc.Sobol(dimensions, seed=generator)
    return np.ascontiguousarray(engine.random_base2((count - 1).bit_length())[:count].T) + 2.0**-31


def uniforms_needed(inputs: Inputs, B: Array) -> int:
    """Return the number of rows of uniform numbers that `draw_inputs` takes."""
    return 1 + len(inputs.mixing) * (len(B) * B.shape[-1] + len(inputs.spikes))


def draw_inputs(inputs: Inputs, B: Array, uniforms: Iterator[Array]) -> tuple[Array, Indices]:
    """Return the examples' inputs, (bands, n, L, count), and their components.

    B, (bands, F, n), has the fixed vectors in an orthonormal basis of each band of the spectrum.
    """
    (bands, _, n), L = B.shape, len(inputs.mixing)
    components = inputs.used[np.searchsorted(inputs.thresholds[:-1], next(uniforms))]

    def gaussians(*shape: int) -> Array:
        z = np.array([special.ndtri(next(uniforms)) for _ in range(math.prod(shape) * L)])
        return inputs.mixing @ z.reshape(*shape, L, len(components))

    xi = gaussians(n, bands).swapaxes(0, 1) * inputs.scales[components]
    xi *= inputs.deviations[:, None, None, None]
    if len(inputs.spikes):
        xi += np.einsum("jfa,f,flp->jalp", B, inputs.spikes, gaussians(len(inputs.spikes)))
    if inputs.means.size:
        xi += np.einsum("jfa,plf->jalp", B, inputs.means[components])
    return xi, components


def fields_along(vectors: Array, xi: Array) -> Array:
    """Return the fields, (rows, L, count), of inputs xi along the vectors, (bands, rows, n)."""
    return np.ascontiguousarray(np.einsum("jia,jalp->ilp", vectors, xi))


@kernel(_nrt=False)
def _fill_labels(labels: Any, example: Example, y: Array, components: Indices, out: Array) -> None:
    for p, component in enumerate(components):
        for a in range(len(y)):
            example.y[a] = y[a, p]
        out[p] = clean_label(labels, example, component)


def noisy_labels(
    labels: Any, example: Example, y: Array, components: Indices, uniform: Array
) -> Array:
    """Return the labels that a committee or a `Learner` gets for the fields y, (M, L, count)."""
    clean = np.empty(len(components))
    _fill_labels(labels, example, y.reshape(-1, len(clean)), components, clean)
    return clean + labels.noise * special.ndtri(uniform)


class Examples(NamedTuple):
    """The fields x, (K L, count), without biases; the fields y, (M L, count); and the labels."""

    x: Array
    y: Array
    labels: Array

    @classmethod
    def of(cls, x: Array, y: Array, labels: Array) -> "Examples":
        return cls(x.reshape(-1, len(labels)), y.reshape(-1, len(labels)), labels)


@inlined
def load(examples: Examples, p: int, student: Student, example: Example) -> None:
    """Copy the fields and the label of example p into ``example``, adding the biases."""
    biased = len(example.x) == len(student.bias)  # a network with tokens has no biases
    for a in range(len(example.x)):
        example.x[a] = examples.x[a, p] + (student.bias[a] if biased else 0.0)
    for a in range(len(example.y)):
        example.y[a] = examples.y[a, p]
    example.label[0] = examples.labels[p]


@kernel(_nrt=False)
def mean_loss(loss: Any, student: Student, example: Example, examples: Examples) -> float:
    """Return the mean of a `MeasuredLoss`. After a NaN, ``example`` holds the one that gave it."""
    total = 0.0
    draw_mask(example, 0.0, np.uint64(0), 0)
    for p, label in enumerate(examples.labels):
        load(examples, p, student, example)
        loss.forward(student, example, 0)
        total += loss.loss_and_size(student, example, label)[0]
        if math.isnan(total):
            break
    return total / len(examples.labels)


@kernel(_nrt=False)
def fill_gradients(
    loss: Any,
    student: Student,
    example: Example,
    examples: Examples,
    rates: Rates,
    key: np.uint64,
    students: tuple[Array, Array, Array],
    out: Array,
) -> bool:
    """Fill each column of ``out`` with an example's delta, `w_gradient` and `overlap_gradient`.

    Return False at the first NaN, and leave that example in ``example``.
    """
    deltas, scalars = len(example.delta), len(example.w_gradient)
    w, bias, overlaps = students
    for p, label in enumerate(examples.labels):
        if len(w):
            own = p % len(w)
            for a in range(w.shape[1]):
                student.w[0, a] = w[own, a]
            for a in range(len(student.bias)):
                student.bias[a] = bias[own, a]
            for a in range(len(student.overlaps) if loss.reads_overlaps else 0):
                for b in range(len(student.overlaps)):
                    student.overlaps[a, b] = overlaps[own, a, b]
        load(examples, p, student, example)
        draw_mask(example, rates.dropout, key, p * len(example.mask))
        loss.forward(student, example, 0)
        loss.backward(student, example, 0, label, rates)
        for a, delta in enumerate(example.delta):
            if math.isnan(delta):
                return False
            out[a, p] = delta
        for a, slope in enumerate(example.w_gradient):
            out[deltas + a, p] = slope
        for a, slope in enumerate(example.overlap_gradient.flat):
            out[deltas + scalars + a, p] = slope
    return True


class Gradients(NamedTuple):
    """The parts of `Example` that `Loss.backward` sets, for each example."""

    delta: Array
    """(K, L, count)."""
    w: Array
    overlaps: Array
    """(K, K + F, count), or without rows."""


def gradients(
    loss: Any,
    student: Student,
    example: Example,
    examples: Examples,
    rates: Rates,
    seed: int = 0,
    students: tuple[Array, Array, Array] = NO_STUDENTS,
) -> Gradients | None:
    """Return the gradient for each example, or None if one is NaN. ``seed`` is for dropout.

    ``students`` may give w, the biases and the overlaps of several, who take the examples in turn.
    """
    ends = np.cumsum([len(example.delta), len(example.w_gradient), example.overlap_gradient.size])
    out = np.empty((ends[-1], count := len(examples.labels)))
    if not fill_gradients(loss, student, example, examples, rates, np.uint64(seed), students, out):
        return None
    delta, w, along = np.split(out, ends[:2])
    shapes = (len(student.bias), -1, count), (*example.overlap_gradient.shape, count)
    return Gradients(delta.reshape(shapes[0]), w, along.reshape(shapes[1]))
