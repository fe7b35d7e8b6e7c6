"""A step that depends on the overlaps: natural gradient, the locally optimal rate, or both."""

import math

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.committee import fisher
from learndyn.core.committee.moments import local_rate, moments
from learndyn.core.committee.overlaps import ROUNDING
from learndyn.core.compiled import kernel


@kernel(
    "b1(f8[:, ::1], f8[:, ::1], f8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8, i8, b1, b1, f8)"
)
def steer(
    J: Array,
    B: Array,
    w: Array,
    v: Array,
    xi: Array,
    x: Array,
    d: Array,
    decay: float,
    activation: int,
    natural: bool,
    local: bool,
    noise: float,
) -> bool:
    """Move the students, where plain descent would add d_i xi. Return False if no rate is optimal.

    J, B and xi may be written in any orthonormal basis; x holds the students' fields.
    """
    K, length = J.shape
    size = K + len(v) if local else K
    C, u = np.empty((size, size)), np.empty(size)
    for a in range(size):
        u[a] = w[a] if a < K else -v[a - K]
        first = J[a] if a < K else B[a - K]
        for b in range(a + 1):
            second, total = J[b] if b < K else B[b - K], 0.0
            for j in range(length):
                total += first[j] * second[j]
            C[a, b] = C[b, a] = total
    if local:
        eta = local_rate(C, u, activation, moments(C, u, K, activation, natural, noise), ROUNDING)
        if math.isnan(eta):
            return False
        for i in range(K):
            d[i] *= eta
    mixed = np.zeros((K, K))
    if natural:
        fisher.divide(C, u, d.reshape(K, 1))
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
