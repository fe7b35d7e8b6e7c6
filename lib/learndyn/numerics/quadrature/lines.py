"""Averages over one Gaussian field: the nodes, and a function's Hermite coefficients."""

import functools
import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.compiling.pointers import Curve, evaluate

NODES, WEIGHTS = (each.copy() for each in np.polynomial.legendre.leggauss(8))
MOST_CUTS = 32


class Line(NamedTuple):
    """A rule for a unit Gaussian."""

    z: Array
    weights: Array
    """The rule for a smooth integrand."""
    edges: Array
    """Of the panels of Gauss's rule, for an integrand at whose breaks they are cut further."""
    roots: Array
    """sqrt(p) for each of the Hermite coefficients that the rule resolves, and one more."""


class Shape(NamedTuple):
    """An activation, and where it breaks."""

    curve: Curve
    breaks: Array


def _roots(terms: int) -> Array:
    return np.sqrt(np.arange(terms + 1, dtype=float))


@functools.lru_cache(maxsize=64)
def trapezoid(step: float, radius: float, terms: int) -> Line:
    count, panels = math.ceil(radius / step), math.ceil(radius / step / 4)
    z, edges = step * np.arange(-count, count + 1.0), np.arange(-panels, panels + 1.0)
    weights = np.exp(-z * z / 2)
    return Line(z, weights / weights.sum(), edges * (radius / panels), _roots(terms))


@functools.lru_cache(maxsize=64)
def gauss_hermite(count: int, terms: int) -> Line:
    """Return the rule that is exact up to the degree 2 count - 1."""
    z, weights = np.polynomial.hermite_e.hermegauss(count)
    return Line(z, weights / weights.sum(), np.zeros(0), _roots(terms))


@kernel()
def room_for(line: Line) -> Array:
    return np.empty((6, max(len(line.z), len(NODES) * (len(line.edges) + MOST_CUTS))))


@kernel()
def place(line: Line, cuts: Array, mean: float, spread: float, z: Array, weights: Array) -> int:
    """Fill in the nodes for a field that is cut at these rising values, and return their number."""
    if len(cuts) == 0:
        for j in range(len(line.z)):
            z[j], weights[j] = line.z[j], line.weights[j]
        return len(line.z)
    low, edge, cut, n = line.edges[0], 1, 0, 0
    while edge < len(line.edges):
        high = line.edges[edge]
        if cut < len(cuts) and cuts[cut] - mean < high * spread:
            high = (cuts[cut] - mean) / spread if cuts[cut] - mean > low * spread else low
            cut += 1
        else:
            edge += 1
        if high > low:
            for j in range(len(NODES)):
                z[n] = (low + high + (high - low) * NODES[j]) / 2
                weights[n] = (high - low) * WEIGHTS[j] * math.exp(-z[n] * z[n] / 2)
                weights[n] /= math.sqrt(8 * math.pi)
                n += 1
        low = high
    return n


@kernel(fastmath={"reassoc", "contract"})
def expand(
    g: Shape, line: Line, mean: float, spread: float, e: Array, room: Array, by_slope: bool
) -> float:
    """Set e_p = <g(mean + spread z) He_p(z)>/sqrt(p!). Return what <g^2> has beyond sum e_p^2.

    A coefficient that is only rounding is set to 0, so that a parity of g holds exactly.
    With ``by_slope``, e_p is spread/sqrt(p) times coefficient p - 1 of g'. That needs a continuous
    g, and keeps its digits however small the spread.
    """
    z, weights, x, now, before = room[0], room[1], room[2], room[3], room[4]
    n, first = place(line, g.breaks, mean, spread, z, weights), int(by_slope)
    for j in range(n):
        x[j] = mean + spread * z[j]
    evaluate(g.curve, x, n, now, before, by_slope)
    rest = size = constant = 0.0
    for j in range(n):
        rest, constant = rest + weights[j] * now[j] * now[j], constant + weights[j] * now[j]
        expanded = spread * before[j] if by_slope else now[j]
        size += weights[j] * expanded * expanded
        now[j], before[j] = weights[j] * expanded, 0.0
    if by_slope:
        e[0] = 0.0 if abs(constant) < 2e-15 * math.sqrt(rest) else constant
        rest -= constant * constant
    noise = 2e-15 * math.sqrt(size)
    for p in range(len(e) - first):
        total, root, scale = 0.0, line.roots[p], 1 / line.roots[p + 1]
        for j in range(n):
            total += now[j]
            now[j], before[j] = (z[j] * now[j] - root * before[j]) * scale, now[j]
        found = total * scale if by_slope else total
        e[p + first] = 0.0 if abs(total) < noise else found
        rest -= found * found
    return rest
