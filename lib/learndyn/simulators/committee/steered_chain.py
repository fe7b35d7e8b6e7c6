"""The chain's kernel for natural gradient and the local rate, whose steps depend on the overlaps.

As in `chain`, an input has M + K normal components and a length along one extra axis. But natural
gradient mixes the students, so the whole triangle is restored after each step.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.averages import Steering
from learndyn.numerics.committee.units import Units
from learndyn.numerics.compiling.jit import helper, kernel
from learndyn.numerics.random import chi_square, normal
from learndyn.numerics.timeline import Piece, rates_of
from learndyn.simulators.committee.step import (
    WATCH,
    Example,
    Network,
    answer,
    descend,
    field,
    outgrown,
    steer,
)


class State(NamedTuple):
    """What the kernel works on, as in `plain_chain`."""

    student: Network
    teacher: Network
    steering: Steering
    freedom: float
    key: np.uint64
    used: Indices
    example: Example


@helper
def _restore_triangle(J: Array, M: int) -> None:
    """Rotate the axes outside the teachers' span, until no student has a part along the last."""
    K, length = J.shape
    for i in range(K):
        for j in range(M + i + 1, length):
            n = math.sqrt(J[i, M + i] ** 2 + J[i, j] ** 2)
            if n > 1e-150:  # below, the squares lose their digits
                c, s = J[i, M + i] / n, J[i, j] / n
                for k in range(i, K):
                    old = J[k, M + i]
                    J[k, M + i], J[k, j] = c * old + s * J[k, j], c * J[k, j] - s * old
            J[i, j] = 0.0


@kernel()
def learn(g: Units, piece: Piece, bound: float, state: State) -> int:
    """Return 0; the step that took the student past the bound; or minus one with no best rate."""
    student, teacher, steering, freedom, key, used, example = state
    (J, w), (xi, x, _, _), M = student, example, len(teacher.weights)
    K, length = J.shape
    axes = length - K - 1
    for step in range(piece.start, piece.stop):
        for a in range(len(xi) - 1):
            xi[a], used[0] = normal(key, used[0])
        outside, used[0] = chi_square(key, used[0], freedom)
        xi[-1] = math.sqrt(outside)
        noise, used[0] = normal(key, used[0])
        label = steering.label_noise * noise + answer(g, teacher, xi, M, axes)
        for i in range(K):
            x[i] = field(J, i, xi, length)
        rates = rates_of(piece, step)
        descend(g, K, rates, w, example, label)
        if not steer(g, student, teacher, steering, example, 1 - rates.gamma):
            return -(step + 1)
        _restore_triangle(J, axes)
        if (step + 1) % WATCH == 0 and outgrown(J, w, bound):
            return step + 1
    return 0
