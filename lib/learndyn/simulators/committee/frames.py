"""The N components of a run's teachers and students at the start."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from learndyn.exceptions import SolverError
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.start import start_of
from learndyn.simulators.committee.course import Course
from learndyn.simulators.ensemble import SingleRun

ATTEMPTS = 200


class Vectors(NamedTuple):
    """The students J, and the teachers B = U E. Without a spectrum, E is orthonormal."""

    J: Array
    B: Array
    U: Array
    E: Array


def _orthonormal(axes: Array) -> Array:
    """Follow Gram and Schmidt, without BLAS, whose sums depend on its number of threads."""
    for a, axis in enumerate(axes):
        for _ in range(2):  # the second pass removes the rounding errors of the first
            axis -= np.einsum("b,bj->j", np.einsum("bj,j->b", axes[:a], axis), axes[:a])
        axis /= math.sqrt(np.sum(axis * axis))
    return axes


def _signed(random: np.random.Generator, count: int, course: Course) -> Array:
    """Draw the orthonormal vectors nearest to some with random signs and each band's share."""
    sizes = np.sqrt(np.repeat(np.divide(course.bands.shares, course.sizes), course.sizes))
    for _ in range(ATTEMPTS):
        raw = sizes * random.choice([-1.0, 1.0], (count, course.N))
        squares, axes = np.linalg.eigh(np.einsum("aj,bj->ab", raw, raw))
        if squares[0] > 1e-12 * squares[-1]:
            return np.einsum("ab,bj->aj", (axes / np.sqrt(squares)) @ axes.T, raw)
    raise SolverError(
        f"at N = {course.N}, the spectrum gives the teacher too few directions for {count} units"
    )


def first_vectors(course: Course, run: SingleRun, random: np.random.Generator) -> Vectors:
    """Turn the start in a random direction: within each band, if all can hold the units."""
    model, roomy = course.model, min(course.sizes) >= course.model.K + course.model.teachers
    whole = model if roomy else model.replace(spectrum=None, phases=())
    start = start_of(whole, course.N, run.options.seed, run.number)
    U, A, L = start.spanned() if course.drifts else start
    count, (K, axes) = sum(A.shape[1:]), A.shape[1:]
    if roomy:
        frames = [_orthonormal(random.standard_normal((count, size))) for size in course.sizes]
    else:
        parts = _signed(random, axes, course), random.standard_normal((K, course.N))
        frames = [_orthonormal(np.vstack(parts))]
    students, teachers = (
        np.hstack(list(itertools.starmap(_turned, zip(units, frames, strict=True))))
        for units in (np.concatenate([A, L], axis=-1), U)
    )
    return Vectors(students, teachers, U[0].copy(), frames[0][:axes].copy())


def _turned(units: Array, frame: Array) -> Array:
    return np.einsum("ia,aj->ij", units, frame[: units.shape[1]], order="C")
