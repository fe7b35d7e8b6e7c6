"""The compiled right-hand side of the equations for Q, R and w."""

import math

import numpy as np
from numpy.typing import NDArray

from learndyn.core.arrays import Array
from learndyn.core.compiled import helper, kernel

ACTIVATIONS = ("erf", "linear")
ERF = ACTIVATIONS.index("erf")


@helper
def _pair(activation: int, C: Array, a: int, b: int) -> tuple[float, float, float]:
    """Return I2 = <g_a g_b>, J2 = <g'_a g'_b> and H2 = <g''_a g_b>."""
    if activation != ERF:
        return C[a, b], 1.0, 0.0
    product = (1 + C[a, a]) * (1 + C[b, b])
    J2 = 2 / math.pi / math.sqrt(product - C[a, b] ** 2)
    return 2 / math.pi * math.asin(C[a, b] / math.sqrt(product)), J2, -J2 * C[a, b] / (1 + C[a, a])


@helper
def _squared_error(activation: int, C: Array, u: Array, i: int, k: int, work: Array) -> float:
    """Return sum_ab u_a u_b I4(i,k,a,b) / J2(i,k), visiting each pair (a, b) once.

    For erf, the factor g'_i g'_k only narrows the Gaussian, to C'_ab = C_ab - p_a C_ib - q_a C_kb.
    """
    total = 0.0
    if activation != ERF:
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


@kernel("f8[::1](f8[::1], i8, i8, b1[:, ::1], f8, f8, f8, f8, f8)")
def velocity(
    z: Array,
    size: int,
    activation: int,
    wanted: NDArray[np.bool_],
    eta: float,
    gamma: float,
    eta_w: float,
    gamma_w: float,
    noise: float,
) -> Array:
    """Return dz/dt, for z = (C, u) of ``size`` = K + M fields.

    With F = D C and W_ik = w_i w_k <g'_i g'_k Delta^2>:

        dR/dt = -eta F - gamma R
        dQ/dt = -eta (F + F^T) + eta^2 W - 2 gamma Q
        dw_i/dt = -eta_w sum_a u_a I2(i,a) - gamma_w w_i

    W is nearly all of the work, so dQ_ik/dt is only right where ``wanted[i, k]``, for i <= k.
    """
    K, result = len(wanted), np.zeros(len(z))
    C, u = z[: size * size].reshape(size, size), z[size * size :]
    dC, du = result[: size * size].reshape(size, size), result[size * size :]
    work = np.empty(size)
    for i in range(K):
        curvature = 0.0
        for a in range(size):
            I2, J2, H2 = _pair(activation, C, i, a)
            du[i] -= eta_w * u[a] * I2
            curvature += u[a] * H2
            work[a] = u[a] * J2
        du[i] -= gamma_w * u[i]
        work[i] += curvature
        for a in range(size):
            for b in range(size):
                dC[i, b] -= eta * u[i] * work[a] * C[a, b]
        for b in range(size):
            dC[i, b] -= gamma * C[i, b]
    for i in range(K):
        for k in range(i, K):
            change = dC[i, k] + dC[k, i]
            if wanted[i, k]:
                squared = _squared_error(activation, C, u, i, k, work) + noise * noise
                change += eta * eta * u[i] * u[k] * _pair(activation, C, i, k)[1] * squared
            dC[i, k] = dC[k, i] = change
        for n in range(K, size):
            dC[n, i] = dC[i, n]
    return result
