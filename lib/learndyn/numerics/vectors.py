"""Loops over vectors, for use in kernels."""

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import vectorised


@vectorised
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@vectorised
def add_multiple(total: Array, factor: float, a: Array) -> None:
    for j in range(len(a)):
        total[j] += factor * a[j]
