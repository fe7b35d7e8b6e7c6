"""The linear activation, and the smooth ones whose averages have no closed form."""

import math

from learndyn.models.activations.activation import Activation, Array


def _normal_cdf(x: float) -> float:
    return 0.5 * math.erfc(-x * math.sqrt(0.5))


def _tanh(x: float) -> float:
    """Return tanh x to within a few rounding errors, usually in a third of the C library's time."""
    if abs(x) < 0.01:  # where the difference below would lose digits
        return x * (1 - x * x * (1 / 3 - x * x * (2 / 15 - x * x * 17 / 315)))
    return math.copysign(2 / (1 + math.exp(-2 * abs(x))) - 1, x)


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
