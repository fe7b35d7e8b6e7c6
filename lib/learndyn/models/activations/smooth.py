"""The linear activation, and the smooth ones whose averages have no closed form."""

import math

from learndyn.models.activations.activation import Activation, Array


def _normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x * math.sqrt(0.5))


def _tanh(x: float) -> float:
    """Return tanh x to within a few rounding errors, by arithmetic that a loop can vectorise.

    p/q is a Pade approximant of tanh(x/32), and tanh 2y = 2 tanh y/(1 + tanh^2 y).
    """
    y = (math.copysign(20.0, x) if abs(x) > 20 else x) / 32
    s = y * y
    p = y * (2027025 + s * (270270 + s * (6930 + s * 36)))
    q = 2027025 + s * (945945 + s * (51975 + s * (630 + s)))
    for _ in range(5):
        p, q = 2 * p * q, p * p + q * q
    return math.copysign(1.0, x) if abs(p) > q else p / q


def _linear_squared_error(C: Array, u: Array, i: int, k: int, workspace: Array) -> float:
    total = 0.0
    for a in range(len(u)):
        for b in range(len(u)):
            total += u[a] * u[b] * C[a, b]
    return total


LINEAR = Activation(
    g=lambda x: x,
    slope=lambda x: 1.0,
    pair=lambda C, a, b: (C[a, b], 1.0, 0.0),
    squared_error=_linear_squared_error,
    parity=-1,
    degree=1,
    linear=True,
)
SMOOTH = {
    "tanh": Activation(g=_tanh, slope=lambda x: 1 - _tanh(x) ** 2, parity=-1),
    "gelu": Activation(
        g=lambda x: x * _normal_cdf(x),
        slope=lambda x: _normal_cdf(x) + x * math.exp(-x * x / 2) / math.sqrt(2 * math.pi),
        parity=0,
    ),
    "softplus": Activation(
        g=lambda x: max(x, 0.0) + math.log1p(math.exp(-abs(x))),
        slope=lambda x: (1 + _tanh(x / 2)) / 2,
        parity=0,
    ),
    "square": Activation(g=lambda x: x * x, slope=lambda x: 2 * x, parity=1, degree=2),
}
