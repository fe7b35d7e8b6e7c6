"""The learning rule: what one example does, given its fields."""

import math

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.committee.activations import ERF, RELU
from learndyn.core.compiled import helper, inlined
from learndyn.models.committee import Committee
from learndyn.simulators.committee.sigmoid import sigmoid

TABLED_ERF = -1
"""The number of erf units as the chain computes them. The literal method keeps the C library's."""

WATCH = 64
"""The student's size is checked after every step whose number this divides."""


def schedules(model: Committee) -> Array:
    """Return the present value, initial, timescale and power of eta, gamma, eta_w and gamma_w."""
    return np.array(
        [(s.initial, s.initial, s.timescale, 0 if s.constant else s.power) for s in model.rates]
    )


@helper
def field(weights: Array, unit: int, xi: Array) -> float:
    total = 0.0
    for j in range(len(xi)):
        total += weights[unit, j] * xi[j]
    return total


@inlined
def output(activation: int, x: float) -> float:
    if activation == TABLED_ERF:
        return sigmoid(x)[0]
    if activation == ERF:
        return math.erf(x * math.sqrt(0.5))
    return 0.0 if activation == RELU and x <= 0 else x


@inlined
def slope(activation: int, x: float) -> float:
    if activation == TABLED_ERF:
        return sigmoid(x)[1]
    if activation == ERF:
        return math.sqrt(2 / math.pi) * math.exp(-0.5 * x * x)
    return 0.0 if activation == RELU and x <= 0 else 1.0


@inlined
def descend(
    K: int,
    activation: int,
    x: Array,
    label: float,
    w: Array,
    table: Array,
    step: int,
    N: int,
    d: Array,
) -> float:
    """Update w, and set d so that unit i is to move by d_i xi. Return the factor of its decay."""
    each = 1 / N
    for j in range(4):
        if table[j, 3]:  # as a plain expression, the power would be computed even where it is 0
            table[j, 0] = table[j, 1] * (1 + step * each / table[j, 2]) ** -table[j, 3]
    delta = -label
    for i in range(K):
        d[i] = output(activation, x[i])
        delta += w[i] * d[i]
    push, push_w = table[0, 0] * each * delta, table[2, 0] * each * delta
    decay_w = 1 - table[3, 0] * each
    for i in range(K):
        old = w[i]
        w[i] = decay_w * old - push_w * d[i]
        d[i] = -push * old * slope(activation, x[i])
    return 1 - table[1, 0] * each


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
