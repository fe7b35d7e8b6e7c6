"""g(x) = x."""

from learndyn.models.activations.activation import Activation, Array


def squared_error(C: Array, u: Array, i: int, k: int, work: Array) -> float:
    total = 0.0
    for a in range(len(u)):
        for b in range(len(u)):
            total += u[a] * u[b] * C[a, b]
    return total


ACTIVATION = Activation(
    g=lambda x: x,
    slope=lambda x: 1.0,
    pair=lambda C, a, b: (C[a, b], 1.0, 0.0),
    squared_error=squared_error,
    parity=-1,
    degree=1,
    linear=True,
)
