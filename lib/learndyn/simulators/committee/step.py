"""The one step of every simulator: the teacher labels an input, and the student descends the loss.

Vectors may be written in any orthonormal basis, so the same code serves N weights and a chain.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.components.arrays import Array
from learndyn.components.committee import fisher
from learndyn.components.committee.averages import Steering, steered
from learndyn.components.committee.overlaps import ROUNDING
from learndyn.components.committee.units import Units, output, slope
from learndyn.components.compiled import helper, inlined, kernel
from learndyn.components.timeline import Rates

WATCH = 64
"""The student's size is checked after every step whose number this divides."""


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
def loss_gradient(answered: float, label: float) -> float:
    """Return Delta, the derivative of the square loss in the student's output."""
    return answered - label


@inlined
def descend(g: Units, K: int, rates: Rates, w: Array, example: Example, label: float) -> None:
    """Given the fields x, update w, and set d so that plain descent moves unit i by d_i xi."""
    _, x, outputs, d = example
    answered = 0.0
    for i in range(K):
        outputs[i], d[i] = output(g, x[i]), slope(g, x[i])  # together, since they share their work
        answered += w[i] * outputs[i]
    delta = loss_gradient(answered, label)
    push, push_w = rates.eta * delta, rates.eta_w * delta
    for i in range(K):
        old = w[i]
        w[i] = (1 - rates.gamma_w) * old - push_w * outputs[i]
        d[i] *= -push * old


@helper
def learn(
    g: Units,
    rates: Rates,
    student: Network,
    teacher: Network,
    steering: Steering | None,
    example: Example,
    label: float,
) -> bool:
    """Move explicit vectors by one step. Return False if no rate is locally optimal."""
    (J, w), (xi, x, _, _), decay = student, example, 1 - rates.gamma
    K, length = J.shape
    for i in range(K):
        x[i] = field(J, i, xi, length)
    descend(g, K, rates, w, example, label)
    if steering is not None:
        return steer(g, student, teacher, steering, example, decay)
    _push(J, example, decay)
    return True


@helper
def _push(J: Array, example: Example, decay: float) -> None:
    for i in range(len(J)):
        push = example.d[i]
        for j in range(J.shape[1]):
            J[i, j] = decay * J[i, j] + push * example.xi[j]


@kernel()
def steer(
    g: Units, student: Network, teacher: Network, steering: Steering, example: Example, decay: float
) -> bool:
    """Finish `learn` with natural gradient, the locally optimal rate, or both."""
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
        _push(J, example, decay)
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
def outgrown(students: Array, w: Array, bound: float) -> bool:
    """Tell whether any w_i^2 max(Q_ii, 1) is past the bound, or is no number at all."""
    for i in range(len(w)):
        Q = 0.0
        for value in students[i]:
            Q += value * value
        if not (w[i] * w[i] * Q <= bound and w[i] * w[i] <= bound):
            return True
    return False
