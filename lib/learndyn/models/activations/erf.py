"""The activation g(x) = erf(x/sqrt 2), and the closed forms of its Gaussian averages."""

import math
from dataclasses import replace

import numpy as np

from learndyn.models.activations.activation import Activation, Array

DENSITY, MAX_X, TERMS = 32, 9, 9
"""`TABLE`'s rows per unit of x, the x beyond which g rounds to 1, and its Taylor terms per row."""


def _taylor_series(x: float) -> list[float]:
    """Return the Taylor coefficients of g at x, by the recurrence of the Hermite polynomials."""
    slope = math.sqrt(2 / math.pi) * math.exp(-x * x / 2)
    derivatives = [math.erf(x / math.sqrt(2)), slope]
    for n in range(TERMS - 2):
        derivatives.append(-x * derivatives[-1] - n * derivatives[-2])
    return [value / math.factorial(n) for n, value in enumerate(derivatives)]


TABLE: Array = np.array([_taylor_series(n / DENSITY) for n in range(MAX_X * DENSITY + 1)])


def sigmoid(x: float) -> tuple[float, float]:
    """Return g(x) and g'(x) from a table of Taylor series, to within a few rounding errors.

    The C library's erf and exp would take half of the time of a fast simulation.
    """
    size = abs(x) if abs(x) < MAX_X else MAX_X
    node = np.uint64(size * DENSITY + 0.5)
    h = size - node / DENSITY
    g, slope = TABLE[node, TERMS - 1], 0.0
    for n in range(TERMS - 2, -1, -1):
        g, slope = g * h + TABLE[node, n], slope * h + g
    return math.copysign(g, x), slope


def pair(C: Array, a: int, b: int) -> tuple[float, float, float]:
    product = (1 + C[a, a]) * (1 + C[b, b])
    J2 = 2 / math.pi / math.sqrt(product - C[a, b] ** 2)
    cosine = C[a, b] / math.sqrt(product)
    angle = math.asin(math.copysign(1.0, cosine) if abs(cosine) > 1 else cosine)
    return 2 / math.pi * angle, J2, -J2 * C[a, b] / (1 + C[a, a])


def squared_error(C: Array, u: Array, i: int, k: int, workspace: Array) -> float:
    """Return <g'_i g'_k (sum_a u_a g_a)^2> / <g'_i g'_k>, for fields of covariance C.

    The Gaussian weight g'_i g'_k changes that covariance to C_ab - p_a C_ib - q_a C_kb.
    """
    total, L = 0.0, (1 + C[i, i]) * (1 + C[k, k]) - C[i, k] ** 2
    for a in range(len(u)):
        p = ((1 + C[k, k]) * C[i, a] - C[i, k] * C[k, a]) / L
        q = ((1 + C[i, i]) * C[k, a] - C[i, k] * C[i, a]) / L
        variance = C[a, a] - p * C[i, a] - q * C[k, a]
        workspace[a] = 1 / math.sqrt(1 + variance)
        row = 0.5 * u[a] * math.asin(variance / (1 + variance))
        for b in range(a):
            covariance = C[a, b] - p * C[i, b] - q * C[k, b]
            row += u[b] * math.asin(covariance * workspace[a] * workspace[b])
        total += u[a] * row
    return 4 / math.pi * total


PLAIN = Activation(
    g=lambda x: math.erf(x * math.sqrt(0.5)),
    slope=lambda x: math.sqrt(2 / math.pi) * math.exp(-0.5 * x * x),
    pair=pair,
    squared_error=squared_error,
    parity=-1,
    natural=True,
)
TABULATED = replace(PLAIN, g=lambda x: sigmoid(x)[0], slope=lambda x: sigmoid(x)[1])
ACTIVATION = replace(PLAIN, fast=TABULATED)
