"""The steps of learning from one batch, which both general simulators share.

Vectors may be written in any orthonormal basis: `weights` has N coordinates, and `overlaps` a few.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined
from learndyn.numerics.learner import Example, Gradient, Inputs, Parts, Student
from learndyn.numerics.random import normal, uniform
from learndyn.numerics.timeline import Rates
from learndyn.numerics.vectors import add_multiple, dot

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
    per_unit: bool = True
    """Whether w_i belongs to unit i. If not, ``high`` bounds each Q_ii and each w_i^2 alone."""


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
def draw_component(inputs: Inputs, thresholds: Array, key: np.uint64, used: int) -> tuple[int, int]:
    """Return a random component of the inputs, and the new count of random words ``used``."""
    low, high = 0, len(inputs.used) - 1
    chance, used = uniform(key, used) if high else (0.0, used)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if chance > thresholds[middle] else (low, middle)
    return inputs.used[low], used


@inlined
def shape_inputs(
    inputs: Inputs, component: int, B: Array, xi: Array, key: np.uint64, used: int
) -> int:
    """Turn independent inputs xi, (L, n), into an example of this component. Return ``used``."""
    scale = inputs.scales[component]
    for token in range(len(xi)):
        for j in range(xi.shape[1] if scale != 1 else 0):
            xi[token, j] *= scale
        for n, spike in enumerate(inputs.spikes):
            z, used = normal(key, used)
            add_multiple(xi[token], spike * z, B[n])
    for token in range(len(xi) - 1, 0, -1):
        for j in range(xi.shape[1]):
            xi[token, j] *= inputs.mixing[token, token]
        for earlier in range(token):
            add_multiple(xi[token], inputs.mixing[token, earlier], xi[earlier])
    for n in range(inputs.means.shape[2]):
        for token in range(len(xi)):
            mean = inputs.means[component, token, n]
            if mean:
                add_multiple(xi[token], mean, B[n])
    return used


@inlined
def set_fields(student: Student, example: Example, task: int, xi: Array, teacher_xi: Array) -> None:
    """Set x and y. ``teacher_xi`` is what the teacher sees: xi, unless there is input noise."""
    L, K = len(xi), len(student.J)
    M = len(example.y) if L == 1 else len(example.y) // L
    for token in range(L):
        for i in range(K):
            example.x[np.uint64(i * L + token)] = dot(student.J[i], xi[token]) + student.bias[i]
        for n in range(M):
            field = dot(student.B[np.uint64(task * M + n)], teacher_xi[token])
            example.y[np.uint64(n * L + token)] = field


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
    """Set ``example.delta`` = d loss/dx, and add to all gradients but that of J. False if NaN."""
    head: Any = np.uint64(min(task, len(student.w) - 1))  # unsigned, for faster indexing
    total, example.label[0] = 0.0, label
    parts.loss.forward(student, example, head)
    parts.loss.backward(student, example, head, label, rates)
    for i in range(len(example.w_gradient)):
        gradient.w[head, i] += example.w_gradient[i]
    for i in range(len(gradient.bias)):
        gradient.bias[i] += example.delta[i]
    for i in range(len(gradient.overlaps)):
        add_multiple(gradient.overlaps[i], 1.0, example.overlap_gradient[i])
    for delta in example.delta:
        total += delta
    return not math.isnan(total)


@inlined
def add_outer(total: Array, delta: Array, xi: Array, first: bool) -> None:
    """Add sum_l delta_l xi_l^T to ``total``, (K, n). The ``first`` of a batch overwrites it."""
    L = len(xi)
    for token in range(L):
        overwrite = first and token == 0
        for i in range(len(total)):
            factor = delta[np.uint64(i * L + token)]
            for j in range(xi.shape[1]):
                total[i, j] = factor * xi[token, j] + (0.0 if overwrite else total[i, j])


@inlined
def finish_update(
    parts: Parts, student: Student, gradient: Gradient, lengths: Array, rates: Rates, batch: int
) -> bool:
    """Take the optimiser's step, and rescale each J_i to the squared length ``lengths[i]``, if any.

    Also reset all gradients but that of J. Return False if the optimiser's step is undefined.
    """
    J, K = student.J, len(student.J)
    for i, row in enumerate(gradient.overlaps):
        for a, factor in enumerate(row):
            if factor:
                add_multiple(gradient.J[i], factor, J[a] if a < K else student.B[a - K])
            row[a] = 0.0
    stepped = parts.optimiser.apply_update(student, gradient, rates, batch)
    for i in range(K):
        gradient.bias[i] = 0.0
    for head in range(len(gradient.w)):
        for i in range(gradient.w.shape[1]):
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
            square = w[head, i] ** 2 if bounds.per_unit else 1.0
            if 0 < Q < bounds.low or not square * Q <= bounds.high:
                return True
    for weight in w.flat:  # noqa: SIM110
        if not weight * weight <= bounds.high:
            return True
    return False
