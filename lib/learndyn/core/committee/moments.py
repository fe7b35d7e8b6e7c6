"""The mean and the spread of one step at unit rate, and the locally optimal rate that they define.

With H the K + M weight vectors, the gradient of E_g is D H. N times a step has the mean -V H, and
its overlaps are N W. For plain descent V = D.
"""

import math

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.committee import fisher
from learndyn.core.committee.averages import pair, squared_error
from learndyn.core.compiled import kernel


@kernel("UniTuple(f8[:, ::1], 3)(f8[:, ::1], f8[::1], i8, i8, b1, f8)")
def moments(
    C: Array, u: Array, K: int, activation: int, natural: bool, noise: float
) -> tuple[Array, Array, Array]:
    """Return D, V and W."""
    size = len(u)
    D, W, work = np.zeros((K, size)), np.empty((K, K)), np.empty(size)
    for i in range(K):
        for a in range(size):
            _, J2, H2 = pair(activation, C, i, a)
            D[i, a] += u[i] * u[a] * J2
            D[i, i] += u[i] * u[a] * H2
            if a <= i:
                squared = squared_error(activation, C, u, a, i, work) + noise * noise
                W[i, a] = W[a, i] = u[i] * u[a] * J2 * squared
    if not natural:
        return D, D, W
    V, along = D.copy(), np.zeros((K, K))
    fisher.divide(C, u, V)
    fisher.divide(C, u, W)
    for i in range(K):
        for k in range(K):
            for a in range(size):
                along[i, k] += V[i, a] * C[a, k]
        for k in range(i):
            W[i, k], W[k, i] = W[k, i], W[i, k]
    fisher.divide(C, u, W)
    mixed = fisher.mixing(C, u, along)
    for i in range(K):
        for k in range(K):
            V[i, k] += mixed[i, k]
    return D, V, W


@kernel("f8(f8[:, ::1], f8[::1], i8, UniTuple(f8[:, ::1], 3), f8)")
def local_rate(
    C: Array, u: Array, activation: int, step: tuple[Array, Array, Array], accuracy: float
) -> float:
    """Return the eta = p/q at which dE_g/dt = -p eta + q eta^2/2 is least; NaN if there is none.

    Once E_g is well below the floor that ``accuracy`` sets, p and q are noise, and the rate is 0.
    """
    D, V, W = step
    error = terms = p = q = 0.0
    for a in range(len(u)):
        for b in range(a + 1):
            term = (0.5 if a == b else 1.0) * u[a] * u[b] * pair(activation, C, a, b)[0]
            error, terms = error + term, terms + abs(term)
    if error <= accuracy * terms / 2:
        return 0.0
    for i in range(len(W)):
        for a in range(len(u)):
            for b in range(len(u)):
                p += D[i, a] * C[a, b] * V[i, b]
        for k in range(len(W)):
            q += D[i, k] * W[i, k]
    return p / q if q > 0 else math.nan
