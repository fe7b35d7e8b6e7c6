"""erf(x/sqrt 2) and its slope from a table of Taylor series, good to a few rounding errors.

The C library's erf and exp would take half of the chain's time.
"""

import math

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.compiled import inlined

PER_UNIT, REACH, TERMS = 32, 9, 9
"""The nodes in a unit of x; the x past which g is 1 to rounding; the terms of each series."""


def _series(x: float) -> list[float]:
    """Derivative n + 1 of g is its slope times a Hermite polynomial, so they share a recurrence."""
    slope = math.sqrt(2 / math.pi) * math.exp(-x * x / 2)
    derivatives = [math.erf(x / math.sqrt(2)), slope]
    for n in range(TERMS - 2):
        derivatives.append(-x * derivatives[-1] - n * derivatives[-2])
    return [value / math.factorial(n) for n, value in enumerate(derivatives)]


TABLE: Array = np.array([_series(node / PER_UNIT) for node in range(REACH * PER_UNIT + 1)])


@inlined
def sigmoid(x: float) -> tuple[float, float]:
    """Return g(x) and g'(x)."""
    size = abs(x) if abs(x) < REACH else REACH
    node = np.uint64(size * PER_UNIT + 0.5)
    h = size - node / PER_UNIT
    g, slope = TABLE[node, TERMS - 1], 0.0
    for n in range(TERMS - 2, -1, -1):
        g, slope = g * h + TABLE[node, n], slope * h + g
    return math.copysign(g, x), slope
