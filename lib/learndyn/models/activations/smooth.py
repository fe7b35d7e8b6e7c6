"""The activations that have no closed forms, and so are a record each."""

import math

from learndyn.models.activations.activation import Activation


def _below(x: float) -> float:
    return 0.5 * math.erfc(-x * math.sqrt(0.5))


def _tanh(x: float) -> float:
    """Good to a few rounding errors, and mostly in a third of the C library's time."""
    if abs(x) < 0.01:  # where the difference below would lose digits
        return x * (1 - x * x * (1 / 3 - x * x * (2 / 15 - x * x * 17 / 315)))
    return math.copysign(2 / (1 + math.exp(-2 * abs(x))) - 1, x)


SMOOTH = {
    "tanh": Activation(g=_tanh, slope=lambda x: 1 - _tanh(x) ** 2, parity=-1),
    "gelu": Activation(
        g=lambda x: x * _below(x),
        slope=lambda x: _below(x) + x * math.exp(-x * x / 2) / math.sqrt(2 * math.pi),
        parity=0,
    ),
    "softplus": Activation(
        g=lambda x: max(x, 0.0) + math.log1p(math.exp(-abs(x))),
        slope=lambda x: (1 + _tanh(x / 2)) / 2,
        parity=0,
    ),
    "square": Activation(g=lambda x: x * x, slope=lambda x: 2 * x, parity=1, degree=2),
}
