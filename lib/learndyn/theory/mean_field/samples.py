"""Many copies of one training example: their draws, their pushes, and sums over their histories.

No sum here goes through BLAS, so none depends on a number of threads.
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
from learndyn.numerics.perceptron.teacher import Noise, chance, noise_of

Codes = NDArray[np.int16]
"""Unit Gaussians, in multiples of `UNIT`: reading their history is most of the work."""
Points = NDArray[np.uint32]
"""Numbers between 0 and 1, in multiples of 2^-32."""
Owners = NDArray[np.int32]

QUANTILES = np.round(7000 * special.ndtri((np.arange(2**16) + 0.5) / 2**16)).astype(np.int16)
UNIT = 1 / math.sqrt(np.mean(QUANTILES.astype(float) ** 2))
OCTAVES = 24
"""Fields are ranked down to 2^-OCTAVES of the largest."""
GROUP = 0.7
"""Fields count as similar within groups of this many times the square root of their number."""
BLOCK = 16384
"""Copies whose sums stay in the cache, and are short enough for single precision."""

_REORDER = {"reassoc", "contract"}


@kernel()
def _chances(noise: Noise, y: Array) -> Array:
    found = np.empty(len(y))
    for i in range(len(y)):
        found[i] = chance(noise, y[i], 0.0)[0]
    return found


def teacher_fields(teacher: Teacher, count: int, generator: np.random.Generator) -> Array:
    """Draw increasing aligned fields u = y T, one from each of ``count`` equally likely strata."""
    d = min(teacher.wedge, 9)
    edges = np.union1d(np.linspace(-9, 9, 2**13 + 1), [-d, d])
    if teacher.tau:
        edges = np.union1d(edges, np.clip(table(teacher.tau).odd.edges, -9, 9))
    noise = noise_of(teacher, teacher.flip_at(0), aligned=True)
    positive = _chances(noise, (edges[1:] + edges[:-1]) / 2)
    mass = np.append(0, np.cumsum(np.maximum(positive, 0) * np.diff(special.ndtr(edges))))
    return np.interp((np.arange(count) + generator.random(count)) / count, mass / mass[-1], edges)


def mean_labels(teacher: Teacher, u: Array) -> Array:
    """Return the mean of T among examples with the aligned field u; 0 for an odd teacher."""
    if teacher.tau is None:
        return np.zeros(u.shape)
    plus, minus = ((1 - 2 * teacher.flip_at(0)) * table(teacher.tau)(side * u) for side in (1, -1))
    return (plus + minus) / np.maximum(2 + plus - minus, 1e-12)


def lattice(h: Array, generator: np.random.Generator) -> Points:
    """Draw a uniform number for each copy, spread evenly over any copies with similar fields.

    The copy of rank n gets frac(n stride + shift). A continued fraction of small terms makes a good
    stride. It is new each time, or copies that keep their ranks would get related draws.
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
    """Rank by a counting sort, first by h in groups of like size, and within a group by u.

    The cells are logarithmic, since fields can pile up at 0. They are read off the bits of a float.
    """
    scale, smallest = (2.0**OCTAVES - 2) / (largest + 1e-200), np.float32(1).view(np.int32) >> 17
    side = 64 * OCTAVES + 1
    for n in range(len(h)):
        level = (np.float32(1 + abs(h[n]) * scale).view(np.int32) >> 17) - smallest
        points[n] = side + level if h[n] > 0 else side - 1 - level
    counts = np.zeros(2 * side, np.int64)
    for n in range(len(h)):
        counts[points[n]] += 1
    leaders, following = np.empty(2 * side, np.uint32), np.empty(2 * side, np.int64)
    leader = rank = start = 0
    size = GROUP * math.sqrt(len(h))
    for cell in range(2 * side):
        if rank - start >= size or cell in (0, side):
            leader, start = cell, rank
            following[leader] = rank * stride + shift
        leaders[cell] = leader
        rank += counts[cell]
    for n in range(len(h)):
        group = leaders[points[n]]
        points[n] = following[group] & 0xFFFFFFFF
        following[group] += stride


@kernel()
def add_gaussians(points: Points, deviation: float, codes: Codes, h: Array) -> None:
    """Turn the points into Gaussians, keep them in ``codes``, and add a multiple to the fields."""
    for n in range(len(h)):
        codes[n] = QUANTILES[points[n] >> 16]
        h[n] += deviation * UNIT * codes[n]


class Visits(NamedTuple):
    """The visits to an example in one step of time."""

    eta: float
    chances: Array
    """``chances[k]`` is the chance of more than k visits."""
    averaged: bool
    """Whether moments are to average over the number of visits."""
    told: tuple[float, float, float, float]
    """The Q, rho, s and Lambda that the rule is given."""
    own: Constants


@kernel()
def visit(
    rule: Modulation, visits: Visits, points: Points, h: Array, drawn: Array, mean: Array
) -> tuple[float, float]:
    """Visit each copy a random number of times, each push starting where the last one ended.

    The total push goes into ``drawn``, and into ``mean`` goes its mean if averaged, or else itself.
    Return the mean square push in the same sense, and a field at which the rule failed, or NaN.
    """
    eta, chances, averaged, (Q, rho, s, Lambda), own = visits
    square = 0.0
    for n in range(len(h)):
        point = (points[n] + 0.5) / 2**32
        total = taken = expected = 0.0
        for k in range(len(chances)):
            happens = point < chances[k]
            if not (happens or averaged):
                break
            f = rule(h[n] + total, Q, rho, s, Lambda, own)
            if f == 0:
                break
            if not math.isfinite(f):
                return 0.0, h[n] + total
            push, weight = eta * f, chances[k] if averaged else 1.0
            square += weight * push * (2 * total + push)
            expected += weight * push
            total += push
            taken = total if happens else taken
        drawn[n], mean[n] = taken, expected
    return square / len(h), math.nan


@kernel(fastmath=_REORDER)
def gaussian_moments(codes: Codes, g: Array) -> Array:
    """Return <g z_s> for each past Gaussian z_s. The values of g should be of order 1."""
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
    """Add the sum of weights[s] z_s to the fields."""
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
def keep_pushes(g: Array, owners: Owners, sizes: Array) -> int:
    """List the pushes that are not zero, and return their number."""
    count = 0
    for n in range(len(g)):
        owners[count], sizes[count] = n, g[n]
        count += g[n] != 0
    return count


@kernel(fastmath=_REORDER)
def push_moments(starts: Indices, owners: Owners, sizes: Array, g: Array) -> Array:
    """Return <g g_s> for each past step s, whose pushes are listed from ``starts[s]`` on."""
    sums = np.zeros(len(starts) - 1)
    for s in range(len(sums)):
        who, size = owners[starts[s] : starts[s + 1]], sizes[starts[s] : starts[s + 1]]
        total = 0.0
        for j in range(len(who)):
            total += size[j] * g[np.uint32(who[j])]
        sums[s] = total
    return sums / len(g)


@kernel()
def add_past_pushes(
    starts: Indices, owners: Owners, sizes: Array, weights: Array, h: Array
) -> None:
    """Add the sum of weights[s] g_s to the fields."""
    for s in range(len(weights)):
        who, size = owners[starts[s] : starts[s + 1]], sizes[starts[s] : starts[s + 1]]
        weight = weights[s]
        for j in range(len(who)):
            h[np.uint32(who[j])] += weight * size[j]
