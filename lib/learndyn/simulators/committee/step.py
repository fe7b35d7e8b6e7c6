"""The parts of a step on vectors, and the whole of one for units with closed forms.

Vectors may be written in any orthonormal basis, so the same code serves N weights and a chain.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import fisher
from learndyn.numerics.committee.averages import Steering, steered
from learndyn.numerics.committee.overlaps import ROUNDING
from learndyn.numerics.committee.units import Units, output, slope
from learndyn.numerics.compiling.jit import helper, inlined, kernel
from learndyn.numerics.timeline import Rates

WATCH = 64
"""The student's size is checked each time that it has seen this many more examples."""


class Network(NamedTuple):
    """A student (J, w) or a teacher (B, v)."""

    units: Array
    weights: Array


class Example(NamedTuple):
    """Room for an input, each unit's field and output on it, and the multiple that each adds."""

    xi: Array
    x: Array
    outputs: Array
    d: Array


def room_for(K: int, length: int) -> Example:
    return Example(np.empty(length), np.empty(K), np.empty(K), np.empty(K))


@inlined
def field(units: Array, i: int, xi: Array, length: int) -> float:
    total = 0.0
    for j in range(length):
        total += units[i, j] * xi[j]
    return total


@inlined
def answer(g: Units, network: Network, xi: Array, count: int, length: int) -> float:
    """Return a network's output. Its shape is passed, since the chain's is known when compiling."""
    total = 0.0
    for n in range(count):
        total += network.weights[n] * output(g, field(network.units, n, xi, length))
    return total


@inlined
def descend(g: Units, K: int, rates: Rates, w: Array, example: Example, label: float) -> None:
    """Given the fields x, update w, and set d so that plain descent moves unit i by d_i xi."""
    _, x, outputs, d = example
    answered = 0.0
    for i in range(K):
        outputs[i], d[i] = output(g, x[i]), slope(g, x[i])  # together, since they share their work
        answered += w[i] * outputs[i]
    delta = answered - label
    push, push_w = rates.eta * delta, rates.eta_w * delta
    for i in range(K):
        old = w[i]
        w[i] = (1 - rates.gamma_w) * old - push_w * outputs[i]
        d[i] *= -push * old


@helper
def push_along(J: Array, example: Example, decay: float) -> None:
    for i in range(len(J)):
        push = example.d[i]
        for j in range(J.shape[1]):
            J[i, j] = decay * J[i, j] + push * example.xi[j]


@kernel(_nrt=True)
def steer(
    g: Units, student: Network, teacher: Network, steering: Steering, example: Example, decay: float
) -> bool:
    """Move by natural gradient, at the local rate, or both. Return False if there is no such rate.

    The example holds the multiples d of plain descent.
    """
    (J, w), (B, v), (xi, x, _, d) = student, teacher, example
    K, length = J.shape
    size = K + len(v) if steering.local else K
    C, u = np.empty((size, size)), np.empty(size)
    for a in range(size):
        u[a] = w[a] if a < K else -v[a - K]
        first = J[a] if a < K else B[a - K]
        for b in range(a + 1):
            second, total = J[b] if b < K else B[b - K], 0.0
            for j in range(length):
                total += first[j] * second[j]
            C[a, b] = C[b, a] = total
    if steering.local:
        eta = steered(g, C, u, K, steering, ROUNDING)[1]
        if math.isnan(eta):
            return False
        for i in range(K):
            d[i] *= eta
    if not steering.natural:
        push_along(J, example, decay)
        return True
    fisher.divide(C, u, d.reshape(K, 1))
    mixed = np.empty((K, K))
    for i in range(K):
        for k in range(K):
            mixed[i, k] = d[i] * x[k]
    mixed = fisher.mixing(C, u, mixed)
    for j in range(length):
        for i in range(K):
            u[i] = J[i, j]
        for i in range(K):
            change = d[i] * xi[j]
            for k in range(K):
                change += mixed[i, k] * u[k]
            J[i, j] = decay * u[i] + change
    return True


@inlined
def normalise(students: Array, lengths: Array) -> None:
    """Rescale each student to its squared length."""
    for i in range(len(lengths)):
        Q = 0.0
        for j in range(students.shape[1]):
            Q += students[i, j] ** 2
        scale = math.sqrt(lengths[i] / Q)
        for j in range(students.shape[1]):
            students[i, j] *= scale


@inlined
def outgrown(students: Array, w: Array, bound: float) -> bool:
    """Tell whether any w_i^2 max(Q_ii, 1) is past the bound, or is no number at all."""
    for i in range(len(w)):
        Q = 0.0
        for value in students[i]:
            Q += value * value
        if not (w[i] * w[i] * Q <= bound and w[i] * w[i] <= bound):
            return True
    return False
