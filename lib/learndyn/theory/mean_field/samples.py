"""Random draws and visits for many samples (copies) of a training example.

A visit is a draw of the example for training, and a copy's push is the sum of delta = d loss/dx
over its visits in one time step.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.compiling.jit import CachedType, kernel
from learndyn.numerics.examples import Examples, load
from learndyn.numerics.learner import Example, Parts, Student, draw_mask
from learndyn.numerics.timeline import Rates

Codes = NDArray[np.int16]
"""Unit Gaussians as 16-bit multiples of `UNIT`, since reading their history dominates the time."""
Points = NDArray[np.uint32]
"""Numbers between 0 and 1, in multiples of 2^-32."""

QUANTILES = np.round(7000 * special.ndtri((np.arange(2**16) + 0.5) / 2**16)).astype(np.int16)
UNIT = 1 / math.sqrt(np.mean(QUANTILES.astype(float) ** 2))
OCTAVES = 24
"""When copies are sorted by field, those below 2^-OCTAVES of the largest are not told apart."""
GROUP = 0.7
"""Copies of similar field are ranked in groups of about GROUP sqrt(number of copies)."""


def lattice(h: Array, generator: np.random.Generator) -> Points:
    """Return a uniform draw for each copy, spread evenly over any copies with similar fields.

    The copy of rank n gets frac(n stride + shift). A continued fraction of small terms makes a good
    stride. The stride is drawn anew each time, or copies that keep their ranks would get correlated
    draws.
    """
    stride = 0.0
    for term in generator.integers(1, 4, 24).tolist():
        stride = 1 / (term + stride)
    points = np.empty(len(h), np.uint32)
    _by_rank(h, int(stride * 2**32), int(generator.integers(2**32)), points)
    return points


@kernel()
def largest(values: Array) -> float:
    """Return the largest absolute value. Comparing the bits, as integers, can be vectorised."""
    bits, most = values.view(np.int64), 0
    for n in range(len(bits)):
        most = max(most, bits[n] & 0x7FFFFFFFFFFFFFFF)
    return float(np.int64(most).view(np.float64))


@kernel()
def _by_rank(h: Array, stride: int, shift: int, points: Points) -> None:
    """Set ``points`` to rank x stride + shift, ranking by groups of similar h, then by index.

    The ranks come from a counting sort. Its cells are logarithmic, since fields can pile up at 0.
    They are read off the bits of a float.
    """
    scale, smallest = (2.0**OCTAVES - 2) / (largest(h) + 1e-200), np.float32(1).view(np.int32) >> 17
    side = 64 * OCTAVES + 1
    for n in range(len(h)):
        level = (np.float32(1 + abs(h[n]) * scale).view(np.int32) >> 17) - smallest
        points[n] = side + level if h[n] > 0 else side - 1 - level
    counts = np.zeros(2 * side, np.int64)
    for n in range(len(h)):
        counts[points[n]] += 1
    leaders, next_point = np.empty(2 * side, np.uint32), np.empty(2 * side, np.int64)
    leader = rank = start = 0
    size = GROUP * math.sqrt(len(h))
    for cell in range(2 * side):
        if rank - start >= size or cell in (0, side):
            leader, start = cell, rank
            next_point[leader] = rank * stride + shift
        leaders[cell] = leader
        rank += counts[cell]
    for n in range(len(h)):
        group = leaders[points[n]]
        points[n] = next_point[group] & 0xFFFFFFFF
        next_point[group] += stride


@kernel()
def _quantiles(points: Points) -> Codes:
    codes = np.empty(len(points), np.int16)
    for n, point in enumerate(points):
        codes[n] = QUANTILES[point >> 16]
    return codes


def gaussian_codes(h: Array, generator: np.random.Generator) -> Codes:
    """Return a unit Gaussian for each copy, spread evenly over any copies with similar fields h."""
    return _quantiles(lattice(h, generator))


class _Arrays(NamedTuple):
    student: Student
    example: Example
    examples: Examples
    scales: Array
    """The factor on each copy's Gaussian input; empty if all are 1."""
    pushes: Array
    """(K L, copies)."""
    visited: Mask
    sums: Array
    """The gradients in w and in the overlaps, summed over the copies."""


class Workspace(_Arrays, CachedType):
    """What `visit` reads and writes in every step."""


@kernel(_nrt=False)
def visit(
    parts: Parts,
    work: Any,
    chances: Array,
    eligible: Mask,
    averaged: bool,
    points: Points,
    feedback: Array,
    rates: tuple[float, ...],
) -> bool:
    """Fill in the pushes, ``visited`` and ``sums``. Return False at a NaN, left in ``example``.

    Args:
        chances: ``chances[k]`` is the probability of more than k visits.
        eligible: The copies that may be visited.
        averaged: Whether the other eligible copies get the push that they would have if visited.
        feedback: (L, L), the change of the fields by their own delta, before the next visit.
    """
    (student, example, examples, scales, pushes, visited, sums), loss = work, parts.loss
    chance, L, scalars = chances[0], len(feedback), len(example.w_gradient)
    step_rates = Rates(*rates)
    stretch = chance / max(1 - chance, 1e-300)
    pushes.fill(0.0)
    for p in range(len(points)):  # apart from the next loop, so that it is vectorised
        visited[p] = eligible[p] & (points[p] + 0.5 < chance * 2**32)
    chosen = eligible if averaged else visited
    for p in range(len(points)):
        if not chosen[p]:
            continue
        point = (points[p] + 0.5) / 2**32
        point = point if visited[p] else (point - chance) * stretch
        load(examples, p, student, example)
        for k in range(len(chances)):
            if point >= chances[k]:
                break
            for a in range(len(pushes) if k else 0):
                variance, first = scales[p] ** 2 if len(scales) else 1.0, a - a % L
                for m in range(L):
                    example.x[a] += variance * feedback[a - first, m] * example.delta[first + m]
            draw_mask(example, step_rates.dropout, np.uint64(points[p]), k * len(example.mask))
            loss.forward(student, example, 0)
            loss.backward(student, example, 0, examples.labels[p], step_rates)
            for a in range(len(pushes)):
                if math.isnan(example.delta[a]):
                    return False
                pushes[a, p] += example.delta[a]
            for a in range(scalars):
                sums[a] += example.w_gradient[a]
            for a, slope in enumerate(example.overlap_gradient.flat):
                sums[scalars + a] += slope
    return True


class Visitor:
    """Decides which copies each time step visits, by the model's `order`."""

    def __init__(self, model: Any, alpha: float, count: int) -> None:
        self._model, self._alpha, self._epoch = model, alpha, 0
        self._waiting = np.ones(count, bool)
        self._phase = np.zeros(count if model.order == "cycle" else 0)
        """The time of each copy's visit in the first epoch."""

    def chances(self, since: float, until: float) -> tuple[Array, Mask]:
        """Return ``chances`` and ``eligible`` of `visit`, for a step within one epoch."""
        if not self._model.in_epochs:
            mean = (until - since) / self._alpha
            chances = special.pdtrc(np.arange(mean + 7 * math.sqrt(mean) + 8), mean)
            return chances[chances > 1e-6 * chances[0]], self._waiting
        if (epoch := math.floor((since + until) / 2 / self._alpha)) != self._epoch:
            self._epoch, self._waiting[:] = epoch, True
        if epoch and len(self._phase):
            due = self._phase < (until - epoch * self._alpha) * (1 + 1e-9)
            return np.ones(1), self._waiting & due
        chance = (until - since) / ((epoch + 1) * self._alpha - since)
        return np.array([chance if chance < 1 - 1e-9 else 1.0]), self._waiting

    def record(
        self, since: float, until: float, chance: float, points: Points, visited: Mask
    ) -> None:
        if self._model.in_epochs:
            self._waiting &= ~visited
        if len(self._phase) and not self._epoch:
            part = (points[visited] + 0.5) / 2**32 / chance
            self._phase[visited] = since + (until - since) * part
