"""The inverse Fisher matrix of erf units, which natural gradient applies to each step.

Its blocks are A_ik (1 + J_i J_i^T + J_k J_k^T)^-1, with A_ik = w_i w_k <g'_i g'_k>; there is no
factor 1/sigma^2. Outside the students' span that is just A. So the inverse takes vectors b_i to
sum_k (A^-1)_ik b_k + sum_j c_ij J_j, at any N, and only the K x K numbers c remain to be found.
"""

import math

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import kernel


@kernel()
def _solve(matrix: Array, sides: Array) -> None:
    """Overwrite ``sides`` with the solutions. At these sizes, calling LAPACK would cost more."""
    size, count = sides.shape
    for j in range(size):
        best = j
        for i in range(j + 1, size):
            if abs(matrix[i, j]) > abs(matrix[best, j]):
                best = i
        scale = 1 / matrix[best, j]
        for a in range(j, size):
            matrix[best, a], matrix[j, a] = matrix[j, a], scale * matrix[best, a]
        for a in range(count):
            sides[best, a], sides[j, a] = sides[j, a], scale * sides[best, a]
        for i in range(size):
            if i != j:
                factor = matrix[i, j]
                for a in range(j, size):
                    matrix[i, a] -= factor * matrix[j, a]
                for a in range(count):
                    sides[i, a] -= factor * sides[j, a]


@kernel()
def divide(C: Array, w: Array, sides: Array) -> None:
    """Replace the K rows of ``sides`` by A^-1 times them. C and w may go on past the students."""
    K = len(sides)
    A = np.empty((K, K))
    for i in range(K):
        for k in range(K):
            L = (1 + C[i, i]) * (1 + C[k, k]) - C[i, k] ** 2
            A[i, k] = 2 / math.pi * w[i] * w[k] / math.sqrt(L)
    _solve(A, sides)


@kernel()
def mixing(C: Array, w: Array, along: Array) -> Array:
    """Return c, given the overlap ``along[k, j]`` of (A^-1 b)_k with J_j.

    A block is A_ik (1 - J^T S J), where S inverts 1 + Q on the pair (i, k). So for each i,
    sum_k A_ik (1 - S Q) c_k = sum_k A_ik S along_k.
    """
    K = len(along)
    matrix, sides = np.zeros((K * K, K * K)), np.zeros((K * K, 1))
    for i in range(K):
        for k in range(K):
            L = (1 + C[i, i]) * (1 + C[k, k]) - C[i, k] ** 2
            A = 2 / math.pi * w[i] * w[k] / math.sqrt(L)
            for j in range(K):
                matrix[i * K + j, k * K + j] += A
            for p, q in (i, k), (k, i):
                own, cross = A * (1 + C[q, q]) / L, -A * C[i, k] / L
                sides[i * K + p, 0] += own * along[k, p] + cross * along[k, q]
                for j in range(K):
                    matrix[i * K + p, k * K + j] -= own * C[p, j] + cross * C[q, j]
    _solve(matrix, sides)
    return sides.reshape(K, K)
