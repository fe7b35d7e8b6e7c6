"""The chain's fast path: one example at a time, white inputs, one teacher, and closed forms.

The activation is compiled into the loop. It draws the same numbers as `general_chain`.
"""

from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.units import Units
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.random import chi_square, normal
from learndyn.numerics.timeline import Piece, rates_of
from learndyn.simulators.committee.step import WATCH, Example, Network, answer, descend, outgrown
from learndyn.simulators.triangle import fold, split


class State(NamedTuple):
    """What the kernel works on."""

    columns: Array
    """The students [A, L], transposed."""
    w: Array
    teacher: Network
    label_noise: float
    freedom: float
    """Of the squared length r^2."""
    key: np.uint64
    used: Indices
    """Holds the count of random words."""
    example: Example
    extra: Array
    """Room for the students' parts along the extra axis."""


@inlined
def _steps(g: Units, K: int, M: int, piece: Piece, bound: float, state: State) -> int:
    columns, (xi, x, _, d), key, used = state.columns, state.example, state.key, state.used[0]
    e = state.extra
    for step in range(piece.start, piece.stop):
        for a in range(M + K):
            xi[a], used = normal(key, used)
        outside, used = chi_square(key, used, state.freedom)
        noise, used = normal(key, used) if state.label_noise else (0.0, used)
        state.used[0] = used
        label = state.label_noise * noise + answer(g, state.teacher, xi, M, M)
        for i in range(K):
            field = 0.0
            for a in range(M + i + 1):
                field += columns[a, i] * xi[a]
            x[i] = field
        rates = rates_of(piece, step)
        descend(g, K, rates, state.w, state.example, label)
        if rates.gamma:
            for a in range(M + K):
                for i in range(K):
                    columns[a, i] *= 1 - rates.gamma
        for a in range(M):
            along = xi[a]
            for i in range(K):
                columns[a, i] += d[i] * along
        r = split(K, M, columns, xi, outside, e)
        for i in range(K):
            e[i] += r * d[i]
        fold(K, M, columns, e)
        if (step + 1) % WATCH == 0 and outgrown(columns.T, state.w, bound):
            return step + 1
    return 0


@kernel(_nrt=False)
def learn(g: Units, state: State, piece: Piece, bound: float) -> int:
    return _steps(g, len(state.w), len(state.teacher.weights), piece, bound, state)


@kernel(_nrt=False)
def learn_two(g: Units, state: State, piece: Piece, bound: float) -> int:
    """The usual sizes, as constants, so that the compiler unrolls the loops."""
    return _steps(g, 2, 2, piece, bound, state)
