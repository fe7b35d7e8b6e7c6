"""The chain's kernel for any network, with batches, tasks, drift and bands.

Each band has its own axes and its own triangle, one band after another in ``columns``.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.random import chi_square, normal, uniform
from learndyn.numerics.timeline import Piece, rates_of
from learndyn.simulators.committee.lesson import (
    Fields,
    Functions,
    Lesson,
    Readout,
    clean_label,
    settle,
    study,
    task_at,
)
from learndyn.simulators.committee.step import WATCH, normalise, outgrown
from learndyn.simulators.triangle import fold, split


class Room(NamedTuple):
    """What an update needs on its way."""

    xi: Array
    outside: Array
    """The input's squared length outside the axes of each band."""
    along: Array
    """The fields of the teachers' axes."""
    e: Array
    change: Array
    """Of the columns, by the batch so far."""
    spread: Array
    """A triangle whose square is the sum of d d^T over the batch so far."""
    aside: Array
    """The students' parts along the directions into which the teachers drift."""


def room_for(K: int, axes: int, bands: int) -> Room:
    rows = bands * (axes + K)
    shapes = (rows,), (bands,), (axes,), (K,), (rows, K), (K, K), (axes, K)
    return Room(*(np.zeros(shape) for shape in shapes))


class State(NamedTuple):
    """What the kernel works on."""

    columns: Array
    """The students [A, L] of each band, transposed."""
    readout: Readout
    lengths: Array
    """The students' first squared lengths."""
    U: Array
    shares: Array
    """The teachers are U times this in each band."""
    freedom: Array
    """The directions of each band outside its axes."""
    key: np.uint64
    used: Indices
    """Holds the count of random words."""
    fields: Fields
    room: Room


@inlined
def _draw(K: int, axes: int, bands: int, single: bool, lesson: Lesson, state: State) -> None:
    """Draw an input, and set the fields of the students and of the teachers' axes."""
    columns, x, xi, along = state.columns, state.fields.x, state.room.xi, state.room.along
    used = state.used[0]
    for j in range(bands):
        first, deviation = j * (axes + K), lesson.deviations[j]
        for a in range(axes + K):
            xi[np.uint64(first + a)], used = normal(state.key, used)
        if single:
            state.room.outside[j], used = chi_square(state.key, used, state.freedom[j])
        for a in range(axes):
            field = deviation * state.shares[j] * xi[np.uint64(first + a)]
            along[a] = along[a] + field if j else field
        for i in range(K):
            field = 0.0
            for row in range(np.uint64(first), np.uint64(first + axes + i + 1)):
                field += columns[row, i] * xi[row]
            x[i] = x[i] + deviation * field if j else deviation * field
    state.used[0] = used


@inlined
def _label(functions: Functions, M: int, axes: int, lesson: Lesson, state: State) -> int:
    """Draw the example's task, which is returned, and set its label."""
    task, used, at = lesson.task, state.used[0], state.fields
    noise, used = normal(state.key, used) if lesson.label_noise else (0.0, used)
    if task < 0:
        chance, used = uniform(state.key, used)
        task = task_at(lesson, chance)
    state.used[0] = used
    for n in range(M):
        field = 0.0
        for a in range(axes):
            field += state.U[np.uint64(task * M + n), a] * state.room.along[a]
        at.y[n] = field
    at.pair[1] = lesson.label_noise * noise + clean_label(functions, lesson, M, task, at)
    return task


@inlined
def _push(K: int, axes: int, bands: int, lesson: Lesson, state: State) -> None:
    """Move the students along the input of a single example."""
    columns, d, xi, e = state.columns, state.fields.d, state.room.xi, state.room.e
    for j in range(bands):
        first, deviation = j * (axes + K), lesson.deviations[j]
        for a in range(axes):
            row = np.uint64(first + a)
            along = deviation * xi[row]
            for i in range(K):
                columns[row, i] += d[i] * along
        r = deviation * split(K, first + axes, columns, xi, state.room.outside[j], e)
        for i in range(K):
            e[i] += r * d[i]
        fold(K, first + axes, columns, e)


@inlined
def _gather(K: int, d: Array, room: Room) -> None:
    """Add an example's step to those of its batch."""
    for row in range(len(room.xi)):
        for i in range(K):
            room.change[row, i] += d[i] * room.xi[row]
    fold(K, 0, room.spread, d)


@inlined
def _push_batch(K: int, axes: int, lesson: Lesson, state: State) -> None:
    """Move the students by a whole batch.

    Outside the axes, its step is ``spread`` times a matrix of unit Gaussians. Only the overlaps of
    that matrix's rows count, and Bartlett's triangle has the same in at most K columns.
    """
    columns, change, spread, e = state.columns, state.room.change, state.room.spread, state.room.e
    used = state.used[0]
    for j, deviation in enumerate(lesson.deviations):
        first = j * (axes + K) + axes
        for row in range(first - axes, first + K):
            for i in range(K):
                moved = columns[row, i] + deviation * change[row, i]
                columns[row, i], change[row, i] = (moved, 0.0) if row < first else (0.0, moved)
        for column in range(K + min(K, int(state.freedom[j]))):
            if column < K:
                for i in range(K):
                    e[i], change[first + column, i] = change[first + column, i], 0.0
            else:
                squared, used = chi_square(state.key, used, state.freedom[j] - (column - K))
                for i in range(K):
                    e[i] = deviation * math.sqrt(squared) * spread[column - K, i]
                for k in range(column - K + 1, K):
                    entry, used = normal(state.key, used)
                    for i in range(k, K):
                        e[i] += deviation * entry * spread[k, i]
            fold(K, first, columns, e)
    state.used[0] = used
    for k in range(K):
        for i in range(K):
            spread[k, i] = 0.0


@inlined
def _drift(K: int, axes: int, turn: float, state: State) -> None:
    """Turn each of the teachers' axes towards a direction outside them all, and the earlier."""
    columns, xi, aside, used = state.columns, state.room.xi, state.room.aside, state.used[0]
    c, s = 1 - turn, math.sqrt(turn * (2 - turn))
    for a in range(axes):
        for i in range(K):
            xi[axes + i], used = normal(state.key, used)
        outside, used = chi_square(state.key, used, state.freedom[0] - a)
        split(K, axes, columns, xi, outside, aside[a])
    state.used[0] = used
    for a in range(axes):
        for i in range(K):
            old = columns[a, i]
            columns[a, i], aside[a, i] = c * old + s * aside[a, i], c * aside[a, i] - s * old
        fold(K, axes, columns, aside[a])


@kernel(_nrt=False)
def learn(functions: Functions, lesson: Lesson, state: State, piece: Piece, bound: float) -> int:
    """Return 0; the update that took the student past the bound; or minus one that met a NaN."""
    columns, readout, batch = state.columns, state.readout, lesson.batch
    K, M, axes, bands = columns.shape[1], lesson.v.shape[1], state.U.shape[1], len(state.shares)
    for step in range(piece.start, piece.stop):
        rates = rates_of(piece, step)
        for _ in range(batch):
            _draw(K, axes, bands, batch == 1, lesson, state)
            task = _label(functions, M, axes, lesson, state)
            if not study(functions, readout, K, task, rates, state.fields):
                return -(step + 1)
            if batch > 1:
                _gather(K, state.fields.d, state.room)
        settle(readout, K, rates, batch)
        if rates.gamma:
            for row in range(len(columns)):
                for i in range(K):
                    columns[row, i] *= 1 - rates.gamma * batch
        if batch == 1:
            _push(K, axes, bands, lesson, state)
        else:
            _push_batch(K, axes, lesson, state)
        if lesson.normalise:
            normalise(columns.T, state.lengths)
        if lesson.turn:
            _drift(K, axes, lesson.turn, state)
        if (step + 1) * batch % WATCH < batch:
            for w in readout.w:
                if outgrown(columns.T, w, bound):
                    return step + 1
    return 0
