"""Plane rotations that keep the students' parts outside the teachers' span a triangle L.

Its columns are the K rows of ``columns`` from ``first`` on. Nothing is factorised, so a chain stays
accurate as the overlaps turn singular.
"""

import math

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined


@inlined
def split(K: int, first: int, columns: Array, xi: Array, squared: float, e: Array) -> float:
    """Take the students' parts along a vector out of L and into e. Return the vector's length.

    It has the entries of xi along L's axes, and this squared length outside them.
    """
    r = math.sqrt(squared)
    for i in range(K):
        e[i] = 0.0
    for j in range(K - 1, -1, -1):
        row = np.uint64(first + j)
        squared += xi[row] ** 2
        n = math.sqrt(squared)
        c, s = r / n, xi[row] / n
        for i in range(np.uint64(j), np.uint64(K)):
            old = columns[row, i]
            columns[row, i], e[i] = c * old - s * e[i], s * old + c * e[i]
        r = n
    return r


@inlined
def fold(K: int, first: int, columns: Array, e: Array) -> None:
    """Put the students' parts e along one more axis into L. This overwrites e."""
    for j in range(K):
        row = np.uint64(first + j)
        n = math.sqrt(columns[row, j] ** 2 + e[j] ** 2)
        if n > 1e-150:  # below, the squares lose their digits
            c, s = columns[row, j] / n, e[j] / n
            for i in range(np.uint64(j), np.uint64(K)):
                old = columns[row, i]
                columns[row, i], e[i] = c * old + s * e[i], c * e[i] - s * old
