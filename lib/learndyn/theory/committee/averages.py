"""The compiled right-hand side of the equations for Q, R and w."""

import numpy as np
from numpy.typing import NDArray

from learndyn.core.arrays import Array
from learndyn.core.committee.averages import pair, squared_error
from learndyn.core.compiled import kernel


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
            I2, J2, H2 = pair(activation, C, i, a)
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
                squared = squared_error(activation, C, u, i, k, work) + noise * noise
                change += eta * eta * u[i] * u[k] * pair(activation, C, i, k)[1] * squared
            dC[i, k] = dC[k, i] = change
        for n in range(K, size):
            dC[n, i] = dC[i, n]
    return result
