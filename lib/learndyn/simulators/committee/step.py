"""The learning rule: what one example does, given its fields."""

import math

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.compiled import helper
from learndyn.models.committee import Committee

ACTIVATIONS = ("erf", "linear")
ERF = ACTIVATIONS.index("erf")

WATCH = 64
"""The student's size is checked after every step whose number this divides."""


def schedules(model: Committee) -> Array:
    """Return initial, timescale and power, for each of eta, gamma, eta_w and gamma_w."""
    return np.array(
        [(rate.initial, rate.timescale, 0 if rate.constant else rate.power) for rate in model.rates]
    )


@helper
def rate(table: Array, which: int, t: float) -> float:
    if table[which, 2] == 0:
        return table[which, 0]
    return table[which, 0] * (1 + t / table[which, 1]) ** -table[which, 2]


@helper
def output(activation: int, x: float) -> float:
    return math.erf(x * math.sqrt(0.5)) if activation == ERF else x


@helper
def slope(activation: int, x: float) -> float:
    return math.sqrt(2 / math.pi) * math.exp(-0.5 * x * x) if activation == ERF else 1.0


@helper
def descend(
    activation: int, x: Array, label: float, w: Array, table: Array, step: int, N: int, d: Array
) -> float:
    """Update w, and set d so that unit i is to move by d_i xi. Return the factor of its decay."""
    each = 1 / N
    t, delta = step * each, -label
    for i in range(len(w)):
        d[i] = output(activation, x[i])
        delta += w[i] * d[i]
    push, push_w = rate(table, 0, t) * each * delta, rate(table, 2, t) * each * delta
    decay_w = 1 - rate(table, 3, t) * each
    for i in range(len(w)):
        old = w[i]
        w[i] = decay_w * old - push_w * d[i]
        d[i] = -push * old * slope(activation, x[i])
    return 1 - rate(table, 1, t) * each


@helper
def outgrown(students: Array, w: Array, bound: float) -> bool:
    """Tell whether any w_i^2 max(Q_ii, 1) is past the bound, or is no number at all."""
    for i in range(len(w)):
        Q = 0.0
        for value in students[i]:
            Q += value * value
        if not (w[i] * w[i] * Q <= bound and w[i] * w[i] <= bound):
            return True
    return False
