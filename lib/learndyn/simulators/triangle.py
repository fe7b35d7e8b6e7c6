"""Plane rotations of the columns of J, (K, n), which leave all overlaps as they are.

The K columns from ``first`` on hold a lower triangle L: the students' parts outside the span of the
teacher vectors. Nothing is factorised, so a simulation stays accurate as the overlaps turn
singular. Indices are unsigned, which spares numba a test for negative ones.
"""

import math

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined


@inlined
def align(J: Array, K: int, first: int, spare: int, xi: Array, outside: float) -> float:
    """Rotate J's basis so that a vector lies along the empty column ``spare``; return its length.

    The vector has xi's entries in the K columns from ``first``, and the squared length ``outside``
    in directions orthogonal to all students. J stays lower triangular in those K columns.
    """
    length, squared, target = math.sqrt(outside), outside, np.uint64(spare)
    for k in range(K - 1, -1, -1):
        column = np.uint64(first + k)
        squared += xi[column] ** 2
        longer = math.sqrt(squared)
        if longer > 0:
            c, s = length / longer, xi[column] / longer
            for i in range(np.uint64(k), np.uint64(K)):
                a, b = J[i, column], J[i, target]
                J[i, column], J[i, target] = c * a - s * b, s * a + c * b
        length = longer
    return length


@inlined
def triangulate(J: Array, K: int, first: int, stop: int) -> None:
    """Rotate the columns from ``first`` to ``stop`` into a lower triangle, followed by zeros."""
    for k in range(K):
        diagonal = np.uint64(first + k)
        for column in range(np.uint64(first + k + 1), np.uint64(stop)):
            if J[k, column]:
                length = math.sqrt(J[k, diagonal] ** 2 + J[k, column] ** 2)
                if length > 1e-150:  # below this, the squares lose their digits
                    c, s = J[k, diagonal] / length, J[k, column] / length
                    for i in range(np.uint64(k), np.uint64(K)):
                        a, b = J[i, diagonal], J[i, column]
                        J[i, diagonal], J[i, column] = c * a + s * b, c * b - s * a
                J[k, column] = 0.0
