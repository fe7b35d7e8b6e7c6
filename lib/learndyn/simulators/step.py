"""The steps of learning from one batch, which both general simulators share.

Vectors may be written in any orthonormal basis: `weights` has N coordinates, and `overlaps` a few.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined, vectorised
from learndyn.numerics.learner import Example, Gradient, Inputs, Labels, Parts, Student
from learndyn.numerics.random import uniform
from learndyn.numerics.timeline import Rates

FINISHED, OUT_OF_BOUNDS, FAILED = range(3)
"""A kernel's exit status. FAILED means a NaN in the gradient, or an undefined optimiser step."""

Outcome = tuple[int, int]
"""A kernel's exit status, and the number of updates that the run has made by then."""


class Bounds(NamedTuple):
    """A kernel returns early if some 0 < Q_ii < ``low``, or w_i^2 max(Q_ii, 1) > ``high``."""

    low: float
    high: float
    every: int
    """The number of examples between two checks; a power of 2."""


@vectorised
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@inlined
def refresh_overlaps(student: Student) -> None:
    """Recompute the entries of ``student.overlaps`` that involve J. The others never change."""
    J, B, overlaps, K = student.J, student.B, student.overlaps, len(student.J)
    for i in range(K):
        for k in range(i + 1):
            overlaps[i, k] = overlaps[k, i] = dot(J[i], J[k])
        for n in range(len(B)):
            overlaps[i, K + n] = overlaps[K + n, i] = dot(J[i], B[n])


@inlined
def draw_example(
    inputs: Inputs,
    labels: Labels,
    student: Student,
    example: Example,
    xi: Array,
    teacher_xi: Array,
    rates: Rates,
    key: np.uint64,
    used: int,
) -> tuple[int, float, int]:
    """Draw a mixture component, add its mean to the input xi, set the fields, and draw the label.

    ``teacher_xi`` is what the teacher sees: the same array, unless there is input noise. Return the
    teacher task's index, the label and ``used``, the position in the random stream, advanced.
    """
    component, B, M = 0, student.B, len(example.y)
    if len(inputs.thresholds) > 1:
        chance, used = uniform(key, used)
        for threshold in inputs.thresholds:
            component += chance > threshold
    for n in range(inputs.means.shape[1]):
        mean = inputs.means[component, n]
        for j in range(len(xi) if mean else 0):
            xi[j] += mean * B[n, j]
    task = inputs.tasks[component]
    for i in range(len(example.x)):
        example.x[i] = dot(student.J[i], xi) + student.bias[i]
    for n in range(M):
        example.y[n] = dot(B[np.uint64(task * M + n)], teacher_xi)
    label, used = labels.draw_label(example, task, rates, key, used)
    return task, label, used


@inlined
def backpropagate(
    parts: Parts,
    student: Student,
    gradient: Gradient,
    example: Example,
    task: int,
    label: float,
    rates: Rates,
) -> bool:
    """Set ``example.delta`` = d loss/d field, and add to the w and bias gradients. False if NaN."""
    head: Any = np.uint64(min(task, len(student.w) - 1))  # unsigned, for faster indexing
    total = 0.0
    parts.loss.forward(student, example, head)
    parts.loss.backward(student, example, head, label, rates)
    for i in range(len(example.x)):
        gradient.w[head, i] += example.w_gradient[i]
        gradient.bias[i] += example.delta[i]
        total += example.delta[i]
    return not math.isnan(total)


@inlined
def add_outer(total: Array, delta: Array, xi: Array, first: bool) -> None:
    """Add delta xi^T to ``total``, (K, n). The ``first`` example of a batch overwrites it."""
    for i in range(len(delta)):
        factor = delta[i]
        for j in range(len(xi)):
            total[i, j] = factor * xi[j] + (0.0 if first else total[i, j])


@inlined
def finish_update(
    parts: Parts, student: Student, gradient: Gradient, lengths: Array, rates: Rates, batch: int
) -> bool:
    """Take the optimiser's step, and rescale each J_i to the squared length ``lengths[i]``, if any.

    Also reset the gradients of w and the biases. Return False if the optimiser's step is undefined.
    """
    stepped, J = parts.optimiser.apply_update(student, gradient, rates, batch), student.J
    for i in range(len(J)):
        gradient.bias[i] = 0.0
        for head in range(len(gradient.w)):
            gradient.w[head, i] = 0.0
    for i in range(len(lengths)):
        Q = dot(J[i], J[i])
        scale = math.sqrt(lengths[i] / Q) if Q > 0 else 1.0
        for j in range(J.shape[1]):
            J[i, j] *= scale
    return stepped


@inlined
def is_out_of_bounds(J: Array, w: Array, bounds: Bounds, updates: int, batch: int) -> bool:
    """Tell whether the student is outside ``bounds``, or NaN. Return False if no check is due."""
    if (updates * batch) & (bounds.every - 1) >= batch:
        return False
    for i in range(len(J)):
        Q = dot(J[i], J[i])
        for head in range(len(w)):
            square = w[head, i] ** 2
            if 0 < Q < bounds.low or not (square * Q <= bounds.high and square <= bounds.high):
                return True
    return False
