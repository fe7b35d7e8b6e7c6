"""Turning a run's initial student and teacher, given in a few coordinates, into N-vectors."""

import math

import numpy as np

from learndyn.exceptions import SolverError
from learndyn.numerics.arrays import Array
from learndyn.simulators.plan import Plan
from learndyn.simulators.training import Start

MAX_ATTEMPTS = 200


def _orthonormalised(rows: Array) -> Array:
    """Return the rows after Gram-Schmidt in place. BLAS is avoided, as threads change its sums."""
    for a, row in enumerate(rows):
        for _ in range(2 if a else 0):  # the second pass removes the rounding errors of the first
            row -= np.einsum("b,bj->j", np.einsum("bj,j->b", rows[:a], row), rows[:a])
        row /= math.sqrt(np.sum(row * row))
    return rows


def _teacher_axes(plan: Plan, count: int, random: np.random.Generator) -> Array:
    """Return ``count`` random orthonormal N-vectors, spread over the input spectrum like B."""
    shares, sizes = plan.model.bands.shares, plan.band_sizes
    magnitudes = np.sqrt(np.repeat(np.divide(shares, sizes), sizes))
    if not count:
        return np.zeros((0, plan.N))
    for _ in range(MAX_ATTEMPTS):
        raw = magnitudes * random.choice([-1.0, 1.0], (count, plan.N))
        squares, axes = np.linalg.eigh(np.einsum("aj,bj->ab", raw, raw))
        if squares[0] > 1e-12 * squares[-1]:
            return np.einsum("ab,bj->aj", (axes / np.sqrt(squares)) @ axes.T, raw)
    raise SolverError(
        f"at N = {plan.N}, the spectrum gives the teacher too few directions for {count} units"
    )


def embed(plan: Plan, start: Start, random: np.random.Generator) -> tuple[Array, Array, Array]:
    """Return the initial J, (K, N), the fixed vectors B, and a basis for B, randomly oriented.

    Each band of the input spectrum gets its own orthonormal basis, and the first band's is
    returned. If some bands have too few directions for that, the start has a single band, and its
    basis spans all N directions. The class means of a data set keep their own orientation.
    """
    (bands, K, columns), axes = start.J.shape, start.B.shape[2]
    if getattr(plan.model, "class_means", False):
        means = plan.model.dataset.rows().means
        own = random.standard_normal((K, plan.N))
        if not start.J.any():  # there may be no room for the student beside the means
            return 0 * own, means.copy(), means[:0]
        drawn = [np.vstack([np.linalg.pinv(start.B[0]) @ means, own])]
    elif bands == len(plan.band_sizes):
        drawn = [random.standard_normal((columns, size)) for size in plan.band_sizes]
    else:
        drawn = [
            np.vstack([_teacher_axes(plan, axes, random), random.standard_normal((K, plan.N))])
        ]
    bases = list(map(_orthonormalised, drawn))

    def vectors(coordinates: Array) -> Array:
        pairs, used = zip(coordinates, bases, strict=True), coordinates.shape[2]
        return np.hstack([np.einsum("ia,aj->ij", c, basis[:used], order="C") for c, basis in pairs])

    return vectors(start.J), vectors(start.B), bases[0][:axes]
