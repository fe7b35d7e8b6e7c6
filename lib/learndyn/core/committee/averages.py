"""Gaussian averages of the units' outputs and slopes, for the equations and the local rate."""

import math

from learndyn.core.arrays import Array
from learndyn.core.committee import relu
from learndyn.core.committee.activations import LINEAR, RELU
from learndyn.core.compiled import helper


@helper
def pair(activation: int, C: Array, a: int, b: int) -> tuple[float, float, float]:
    """Return I2 = <g_a g_b>, J2 = <g'_a g'_b> and H2 = <g''_a g_b>."""
    if activation == LINEAR:
        return C[a, b], 1.0, 0.0
    if activation == RELU:
        if min(C[a, a], C[b, b]) <= 0:
            return 0.0, 0.0, 0.0
        s = math.sqrt(max(C[a, a] * C[b, b] - C[a, b] ** 2, 0.0))
        J2 = math.atan2(s, -C[a, b]) / (2 * math.pi)
        return C[a, b] * J2 + s / (2 * math.pi), J2, s / (2 * math.pi * C[a, a])
    product = (1 + C[a, a]) * (1 + C[b, b])
    J2 = 2 / math.pi / math.sqrt(product - C[a, b] ** 2)
    return 2 / math.pi * math.asin(C[a, b] / math.sqrt(product)), J2, -J2 * C[a, b] / (1 + C[a, a])


@helper
def squared_error(activation: int, C: Array, u: Array, i: int, k: int, work: Array) -> float:
    """Return sum_ab u_a u_b I4(i,k,a,b) / J2(i,k), visiting each pair (a, b) once.

    For erf, the factor g'_i g'_k only narrows the Gaussian, to C'_ab = C_ab - p_a C_ib - q_a C_kb.
    """
    total = 0.0
    if activation == RELU:
        for a in range(len(u)):
            for b in range(a + 1):
                total += (1 if a == b else 2) * u[a] * u[b] * relu.I4(C, i, k, a, b)
        J2 = pair(activation, C, i, k)[1]
        return total / J2 if J2 > 0 else 0.0
    if activation == LINEAR:
        for a in range(len(u)):
            for b in range(len(u)):
                total += u[a] * u[b] * C[a, b]
        return total
    L = (1 + C[i, i]) * (1 + C[k, k]) - C[i, k] ** 2
    for a in range(len(u)):
        p = ((1 + C[k, k]) * C[i, a] - C[i, k] * C[k, a]) / L
        q = ((1 + C[i, i]) * C[k, a] - C[i, k] * C[i, a]) / L
        own = C[a, a] - p * C[i, a] - q * C[k, a]
        work[a] = 1 / math.sqrt(1 + own)
        row = 0.5 * u[a] * math.asin(own / (1 + own))
        for b in range(a):
            row += u[b] * math.asin((C[a, b] - p * C[i, b] - q * C[k, b]) * work[a] * work[b])
        total += u[a] * row
    return 4 / math.pi * total
