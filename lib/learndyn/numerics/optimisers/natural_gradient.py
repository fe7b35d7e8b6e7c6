"""Natural gradient: descent along the gradient times the inverse Fisher matrix, for erf units.

That matrix has the blocks A_ik (1 + J_i J_i^T + J_k J_k^T)^-1, with A_ik = w_i w_k <g'_i g'_k> and
no factor 1/sigma^2. Outside the students' span it is just A. So its inverse takes vectors b_i to
sum_k (A^-1)_ik b_k + sum_j c_ij J_j, at any N, and only the K x K numbers c remain to be found.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import subroutine
from learndyn.numerics.learner import Averages, Gradient, Student
from learndyn.numerics.optimisers.descent import descend, plain_flow
from learndyn.numerics.order_parameters import Coefficients, MeanStep, OdeState
from learndyn.numerics.timeline import Rates


@subroutine()
def _solve(matrix: Array, sides: Array) -> None:
    """Solve matrix X = sides in place, by Gauss-Jordan. At these sizes LAPACK is slower."""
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


@subroutine()
def _divide(C: Array, w: Array, sides: Array) -> None:
    """Multiply ``sides``, (K, ...), in place by the inverse of A_ik = w_i w_k <g'_i g'_k>."""
    K = len(sides)
    A = np.empty((K, K))
    for i in range(K):
        for k in range(K):
            L = (1 + C[i, i]) * (1 + C[k, k]) - C[i, k] ** 2
            A[i, k] = 2 / math.pi * w[i] * w[k] / math.sqrt(L)
    _solve(A, sides)


@subroutine()
def _mixing(C: Array, w: Array, along: Array) -> Array:
    """Return the coefficients c, (K, K), given the overlap ``along[k, j]`` of (A^-1 b)_k with J_j.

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


@subroutine(_nrt=True)
def _apply_inverse(C: Array, w: Array, vectors: Array, J: Array, duals: Array) -> None:
    """Multiply ``vectors``, (K, n), by the inverse Fisher matrix, in place.

    The students are the rows of J, in the same basis. The overlap of any vector with student k is
    its dot product with ``duals[k]``, which in an orthonormal basis is J[k] itself.
    """
    K, n = vectors.shape
    _divide(C, w, vectors)
    along = np.zeros((K, K))
    for i in range(K):
        for k in range(K):
            for j in range(n):
                along[i, k] += vectors[i, j] * duals[k, j]
    c = _mixing(C, w, along)
    for i in range(K):
        for k in range(K):
            for j in range(n):
                vectors[i, j] += c[i, k] * J[k, j]


@subroutine(_nrt=True)
def _precondition(averages: Averages, C: Array, u: Array) -> None:
    """Multiply the mean gradient D by the inverse Fisher matrix, and set W to A^-1 W A^-1."""
    D, W = averages.D, averages.W
    _apply_inverse(C, u, D, np.eye(len(D), len(u)), C)
    _divide(C, u, W)
    for i in range(len(W)):
        for k in range(i):
            W[i, k], W[k, i] = W[k, i], W[i, k]
    _divide(C, u, W)


class NaturalGradient(NamedTuple):
    reads_overlaps: bool = True

    def apply_update(self, student: Student, gradient: Gradient, rates: Rates, batch: int) -> bool:
        _apply_inverse(student.overlaps, student.w[0], gradient.J, student.J, student.J)
        descend(student, gradient, rates, batch)
        return True

    def precondition(self, averages: Averages, C: Array, u: Array) -> None:
        _precondition(averages, C, u)

    def flow(
        self, t: float, state: OdeState, p: Coefficients, mean: MeanStep, change: OdeState
    ) -> None:
        plain_flow(state, p, mean, change)
