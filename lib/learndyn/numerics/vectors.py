"""Loops over vectors, for use in kernels, and products of wide matrices."""

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import kernel, vectorised

BLOCK = 2048
"""The columns that are multiplied at a time, so that they stay in the CPU's cache."""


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


@kernel()
def products(a: Array, b: Array) -> Array:
    """Return a b^T. BLAS is avoided, as threads change its sums."""
    found = np.zeros((len(a), len(b)))
    for start in range(0, a.shape[1], BLOCK):
        for k in range(len(b)):
            for i in range(len(a)):
                found[i, k] += dot(a[i, start : start + BLOCK], b[k, start : start + BLOCK])
    return found


@kernel()
def add_product(total: Array, a: Array, b: Array) -> None:
    """Add a b to ``total``."""
    for start in range(0, b.shape[1], BLOCK):
        for k in range(len(b)):
            for i in range(len(a)):
                add_multiple(total[i, start : start + BLOCK], a[i, k], b[k, start : start + BLOCK])
