"""Random draws, updates and sums over the past, for many samples (copies) of a training example.

Arrays over the copies have the shape (copies,), and the history of Gaussians (steps, copies). No
sum goes through BLAS, so no result depends on the number of threads.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from learndyn.models.teacher import Teacher
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.perceptron.rules import Constants, Modulation
from learndyn.numerics.perceptron.tau import table
from learndyn.numerics.perceptron.teacher_averages import aligned_probability

Codes = NDArray[np.int16]
"""Unit Gaussians as 16-bit multiples of `UNIT`, since reading their history dominates the time."""
Points = NDArray[np.uint32]
"""Numbers between 0 and 1, in multiples of 2^-32."""
CopyIndices = NDArray[np.int32]

QUANTILES = np.round(7000 * special.ndtri((np.arange(2**16) + 0.5) / 2**16)).astype(np.int16)
UNIT = 1 / math.sqrt(np.mean(QUANTILES.astype(float) ** 2))
OCTAVES = 24
"""When copies are sorted by field, those below 2^-OCTAVES of the largest are not told apart."""
GROUP = 0.7
"""Copies of similar field are ranked in groups of about GROUP sqrt(number of copies)."""
BLOCK = 16384
"""The copies summed at a time: few enough for the CPU's cache and for single precision."""

_REORDER = {"reassoc", "contract"}


def teacher_fields(teacher: Teacher, count: int, generator: np.random.Generator) -> Array:
    """Return increasing aligned fields u = y T, one from each of ``count`` equal quantiles."""
    d = min(teacher.wedge, 9)
    edges = np.union1d(np.linspace(-9, 9, 2**13 + 1), [-d, d])
    if teacher.tau:
        edges = np.union1d(edges, np.clip(table(teacher.tau).odd.edges, -9, 9))
    positive = aligned_probability(teacher, (edges[1:] + edges[:-1]) / 2, 0.0)
    mass = np.append(0, np.cumsum(np.maximum(positive, 0) * np.diff(special.ndtr(edges))))
    return np.interp((np.arange(count) + generator.random(count)) / count, mass / mass[-1], edges)


def mean_labels(teacher: Teacher, u: Array) -> Array:
    """Return the mean label T among examples with y T = u; 0 if <T | y> is odd in y."""
    if teacher.tau is None:
        return np.zeros(u.shape)
    plus, minus = ((1 - 2 * teacher.flip_at(0)) * table(teacher.tau)(side * u) for side in (1, -1))
    return (plus + minus) / np.maximum(2 + plus - minus, 1e-12)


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
    largest = max(-h.min(), h.max())
    _by_rank(h, largest, int(stride * 2**32), int(generator.integers(2**32)), points)
    return points


@kernel()
def _by_rank(h: Array, largest: float, stride: int, shift: int, points: Points) -> None:
    """Set ``points`` to rank x stride + shift, ranking by groups of similar h, then by index.

    The ranks come from a counting sort. Its cells are logarithmic, since fields can pile up at 0.
    They are read off the bits of a float.
    """
    scale, smallest = (2.0**OCTAVES - 2) / (largest + 1e-200), np.float32(1).view(np.int32) >> 17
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
def add_gaussians(points: Points, deviation: float, codes: Codes, h: Array) -> None:
    """Store each point's Gaussian quantile in ``codes``, and add ``deviation`` times it to h."""
    for n in range(len(h)):
        codes[n] = QUANTILES[points[n] >> 16]
        h[n] += deviation * UNIT * codes[n]


class Visits(NamedTuple):
    """How often one example is drawn for training (visited) in a time step, and with what rule."""

    eta: float
    chances: Array
    """``chances[k]`` is the probability of more than k visits."""
    averaged: bool
    """Whether moments use the average over the number of visits, or the drawn number."""
    rule_inputs: tuple[float, float, float, float]
    """The learning rule's Q, rho, sqrt(1 - rho^2) and assumed flip probability."""
    params: Constants


@kernel()
def visit(
    rule: Modulation, visits: Visits, points: Points, h: Array, drawn: Array, mean: Array
) -> tuple[float, float]:
    """Apply the learning rule to each copy a random number of times, each on the updated field.

    ``drawn`` receives the total update. ``mean`` receives its expectation if ``visits.averaged``,
    and otherwise equals ``drawn``. Return the mean square update, averaged in the same way; and a
    field at which the learning rule was not finite, or NaN if there was none.
    """
    eta, chances, averaged, (Q, rho, s, Lambda), params = visits
    square = 0.0
    for n in range(len(h)):
        point = (points[n] + 0.5) / 2**32
        total = taken = expected = 0.0
        for k in range(len(chances)):
            happens = point < chances[k]
            if not (happens or averaged):
                break
            f = rule(h[n] + total, Q, rho, s, Lambda, params)
            if f == 0:
                break
            if not math.isfinite(f):
                return 0.0, h[n] + total
            update, weight = eta * f, chances[k] if averaged else 1.0
            square += weight * update * (2 * total + update)
            expected += weight * update
            total += update
            taken = total if happens else taken
        drawn[n], mean[n] = taken, expected
    return square / len(h), math.nan


@kernel(fastmath=_REORDER)
def gaussian_moments(codes: Codes, g: Array) -> Array:
    """Return <g z_s> over the copies, for updates g of order 1 and each past Gaussian z_s."""
    sums, single = np.zeros(len(codes)), g.astype(np.float32)
    for start in range(0, len(g), BLOCK):
        part = single[start : start + BLOCK]
        for s in range(len(codes)):
            row, total = codes[s, start : start + BLOCK], np.float32(0)
            for n in range(len(part)):
                total += part[n] * np.float32(row[n])
            sums[s] += total
    return sums * (UNIT / len(g))


@kernel(fastmath=_REORDER)
def add_past_gaussians(codes: Codes, weights: Array, h: Array) -> None:
    """Add sum_s weights[s] z_s to the fields h, for the past Gaussians z_s in ``codes``."""
    scale = np.abs(weights).max() + 1e-300
    for start in range(0, len(h), BLOCK):
        part = h[start : start + BLOCK]
        total = np.zeros(len(part), np.float32)
        for s in range(len(codes)):
            row, weight = codes[s, start : start + BLOCK], np.float32(weights[s] / scale)
            for n in range(len(part)):
                total[n] += weight * np.float32(row[n])
        for n in range(len(part)):
            part[n] += scale * UNIT * total[n]


@kernel(boundscheck=True)
def store_updates(g: Array, copy_indices: CopyIndices, sizes: Array) -> int:
    """Store the nonzero updates and the indices of their copies, and return their number."""
    count = 0
    for n in range(len(g)):
        copy_indices[count], sizes[count] = n, g[n]
        count += g[n] != 0
    return count


@kernel(fastmath=_REORDER)
def update_moments(starts: Indices, copy_indices: CopyIndices, sizes: Array, g: Array) -> Array:
    """Return <g g_s> of the updates g with those of each past step s, stored from starts[s] on."""
    sums = np.zeros(len(starts) - 1)
    for s in range(len(sums)):
        indices, size = copy_indices[starts[s] : starts[s + 1]], sizes[starts[s] : starts[s + 1]]
        total = 0.0
        for j in range(len(indices)):
            total += size[j] * g[np.uint32(indices[j])]
        sums[s] = total
    return sums / len(g)


@kernel()
def add_past_updates(
    starts: Indices, copy_indices: CopyIndices, sizes: Array, weights: Array, h: Array
) -> None:
    """Add sum_s weights[s] g_s to the fields h, for the stored updates g_s of past steps s."""
    for s in range(len(weights)):
        indices, size = copy_indices[starts[s] : starts[s + 1]], sizes[starts[s] : starts[s + 1]]
        weight = weights[s]
        for j in range(len(indices)):
            h[np.uint32(indices[j])] += weight * size[j]
