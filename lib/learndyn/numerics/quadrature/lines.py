"""Quadrature rules for one Gaussian field, and the Hermite coefficients of a function of it."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import subroutine, vectorised
from learndyn.numerics.compiling.pointers import Closure, evaluate

NODES, WEIGHTS = (array.copy() for array in np.polynomial.legendre.leggauss(8))
MAX_CUTS = 32


class Rule1D(NamedTuple):
    """A quadrature rule for a unit Gaussian."""

    z: Array
    weights: Array
    """With ``z``, the nodes and weights for a smooth integrand, (nodes,)."""
    edges: Array
    """The edges of Gauss-Legendre panels, for an integrand with breakpoints."""
    roots: Array
    """sqrt(p) for p = 0, ..., terms, where terms is the number of Hermite coefficients used."""
    basis: Array = np.zeros((0, 0))
    """He_p(z)/sqrt(p!) at the nodes, (nodes, terms), if the rule is `tabulated`."""


class Activation(NamedTuple):
    """A compiled activation and its breakpoints."""

    closure: Closure
    breaks: Array


def _roots(terms: int) -> Array:
    return np.sqrt(np.arange(terms + 1, dtype=float))


@functools.lru_cache(maxsize=64)
def trapezoid(step: float, radius: float, terms: int) -> Rule1D:
    count, panels = math.ceil(radius / step), math.ceil(radius / step / 4)
    z, edges = step * np.arange(-count, count + 1.0), np.arange(-panels, panels + 1.0)
    weights = np.exp(-z * z / 2)
    return Rule1D(z, weights / weights.sum(), edges * (radius / panels), _roots(terms))


def tabulated(line: Rule1D) -> Rule1D:
    """Return the rule with its `basis`, which speeds up `hermite_series` for a smooth function."""
    rows = [np.zeros(len(line.z)), np.ones(len(line.z))]
    for root, following in itertools.pairwise(line.roots[:-1]):
        rows.append((line.z * rows[-1] - root * rows[-2]) / following)
    return line._replace(basis=np.column_stack(rows[1:]))


@functools.lru_cache(maxsize=64)
def gauss_hermite(count: int, terms: int) -> Rule1D:
    """Return the Gauss-Hermite quadrature rule, which is exact up to the degree 2 count - 1."""
    z, weights = np.polynomial.hermite_e.hermegauss(count)
    return Rule1D(z, weights / weights.sum(), np.zeros(0), _roots(terms))


@subroutine()
def workspace_for(line: Rule1D) -> Array:
    return np.empty((6, max(len(line.z), len(NODES) * (len(line.edges) + MAX_CUTS))))


@subroutine(_nrt=False)
def set_nodes(
    line: Rule1D, cuts: Array, mean: float, spread: float, z: Array, weights: Array
) -> int:
    """Fill ``z`` and ``weights`` with quadrature nodes, and return their number.

    The integral over the field mean + spread z is split at the increasing ``cuts``.
    """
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


@vectorised
def _project_by_table(basis: Array, values: Array, e: Array) -> None:
    """Set e to values @ basis. Four nodes at a time save most of the loads and stores."""
    for p in range(len(e)):
        e[p] = 0.0
    n = len(basis)
    for j in range(0, n - 3, 4):
        a, b, c, d = values[j], values[j + 1], values[j + 2], values[j + 3]
        rows = basis[j:]
        for p in range(len(e)):
            e[p] += a * rows[0, p] + b * rows[1, p] + c * rows[2, p] + d * rows[3, p]
    for j in range(n - n % 4, n):
        for p in range(len(e)):
            e[p] += values[j] * basis[j, p]


@vectorised
def _project_by_recurrence(roots: Array, z: Array, values: Array, spare: Array, e: Array) -> None:
    """Set e_p to the sum of values He_p(z)/sqrt(p!). This overwrites ``values`` and ``spare``."""
    for j in range(len(z)):
        spare[j] = 0.0
    for p in range(len(e)):
        total, root, scale = 0.0, roots[p], 1 / roots[p + 1]
        for j in range(len(z)):
            total += values[j]
            values[j], spare[j] = (z[j] * values[j] - root * spare[j]) * scale, values[j]
        e[p] = total


@subroutine(fastmath={"reassoc", "contract"}, _nrt=False)
def hermite_series(
    g: Activation,
    line: Rule1D,
    mean: float,
    spread: float,
    e: Array,
    workspace: Array,
    by_slope: bool,
) -> float:
    """Set e_p = <g(mean + spread z) He_p(z)>/sqrt(p!), and return <g^2> - sum e_p^2.

    A coefficient below the rounding error is set to 0, so that a parity of g holds exactly. With
    ``by_slope``, e_p is spread/sqrt(p) times coefficient p - 1 of g'. That needs a continuous g,
    and stays accurate however small the spread.
    """
    z, weights, x = workspace[0], workspace[1], workspace[2]
    values, slopes = workspace[3], workspace[4]
    n, first = set_nodes(line, g.breaks, mean, spread, z, weights), int(by_slope)
    for j in range(n):
        x[j] = mean + spread * z[j]
    evaluate(g.closure, x, n, values, slopes, by_slope)
    rest = size = constant = 0.0
    for j in range(n):
        rest += weights[j] * values[j] * values[j]
        constant += weights[j] * values[j]
        expanded = spread * slopes[j] if by_slope else values[j]
        size += weights[j] * expanded * expanded
        values[j] = weights[j] * expanded
    if by_slope:
        e[0] = 0.0 if abs(constant) < 2e-15 * math.sqrt(rest) else constant
        rest -= constant * constant
    sums, noise = e[first:], 2e-15 * math.sqrt(size)
    if len(line.basis) and not len(g.breaks):
        _project_by_table(line.basis, values, sums)
    else:
        _project_by_recurrence(line.roots, z[:n], values, x, sums)
    for p in range(len(sums)):
        coefficient = sums[p] / line.roots[p + 1] if by_slope else sums[p]
        sums[p] = 0.0 if abs(sums[p]) < noise else coefficient
        rest -= coefficient * coefficient
    return rest
