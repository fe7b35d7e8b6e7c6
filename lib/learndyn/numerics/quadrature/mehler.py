"""The averages of a sum of units, two fields at a time, by Mehler's formula.

Functions of Gaussian fields with the correlation rho have <g_a g_b> = sum_p rho^p e_ap e_bp, in
their Hermite coefficients. Derivatives only shift the coefficients, so g may have kinks. W_ik is
integrated over (x_i, x_k), and the same formula gives <Delta^2> at each node. A truncated sum is
still a mean square, which vanishes at the solution, and no unit is treated unlike another.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.compiling.pointers import evaluate
from learndyn.numerics.quadrature.lines import Line, Shape, expand, place, room_for

SPENT = 1e-13
"""A series ends where its coefficients, or the powers of rho, have fallen by this."""
SHORT = 1e-2
"""A student whose field has a smaller deviation is expanded through its slope."""


class Plan(NamedTuple):
    """A network, and the rules with which to average it."""

    student: Shape
    teacher: Shape
    K: int
    alike: bool
    """Whether the two have one activation. If not, a teacher's truncated <g^2> is completed."""
    first: int
    """The first field in Delta: K for the correlation loss, and else 0."""
    noise: float
    whole: Line
    """For a field by itself."""
    deep: Line
    inner: Line
    """For a field given x_i in W_ii, and given x_i and x_k in W_ik."""
    single: Line
    outer: Line
    """For x_i in W_ii, and for each of x_i and x_k in W_ik."""
    spacing: float
    """Of the tables from which W_ik reads the inner coefficients; 0 to compute them each time."""


@kernel()
def _expansions(plan: Plan, C: Array, b: Array) -> tuple[Array, Array, Array]:
    """Return each field's coefficients, its spread, and what completes its <g^2>."""
    size, room = len(b), room_for(plan.whole)
    e, s, rest = np.empty((size, len(plan.whole.roots) - 1)), np.empty(size), np.zeros(size)
    for a in range(size):
        s[a] = math.sqrt(max(C[a, a], 1e-200))
        g = plan.student if a < plan.K else plan.teacher
        left = expand(g, plan.whole, b[a], s[a], e[a], room, a < plan.K and s[a] < SHORT)
        rest[a] = 0.0 if a < plan.K or plan.alike else left
    return e, s, rest


@kernel()
def _series(rho: float, first: Array, second: Array, roots: Array, m: int, n: int) -> float:
    """Return the mean product of derivative m of one function and n of another, in unit fields."""
    total, rho = 0.0, min(max(rho, -1.0), 1.0)
    for p in range(len(first) - 1 - max(m, n), -1, -1):
        term = first[p + m] * second[p + n]
        for k in range(m):
            term *= roots[p + k + 1]
        total = total * rho + (term * roots[p + 1] if n else term)
    return total


@kernel()
def fill_terms(plan: Plan, C: Array, u: Array, b: Array, terms: Array) -> None:
    """Set u_a u_b <g_a g_b>/2 for each of many states."""
    for n in range(len(C)):
        e, s, rest = _expansions(plan, C[n], b[n])
        for a in range(len(s)):
            for c in range(a + 1):
                I2 = _series(C[n, a, c] / (s[a] * s[c]), e[a], e[c], plan.whole.roots, 0, 0)
                I2 += rest[a] if a == c else 0.0
                terms[n, a, c] = terms[n, c, a] = u[n, a] * u[n, c] * I2 / 2


@kernel()
def _thinned(line: Line, nodes: Array, n: int) -> int:
    """Fade out the nodes that a flat g' makes as light as those on the rim, and count the rest."""
    if len(line.edges) == 0:
        return n
    least, count = 0.0, 0
    for j in range(n):
        least += abs(nodes[2, j])
    least *= 0.1 * line.weights[0] * line.weights[len(line.z) // 2]
    for j in range(n):
        if not abs(nodes[2, j]) <= least:
            part = min(abs(nodes[2, j]) / least - 1, 1.0)
            nodes[0, count], nodes[1, count] = nodes[0, j], nodes[1, j]
            nodes[2, count] = nodes[2, j] * part * part * (3 - 2 * part)
            count += 1
    return count


@kernel()
def _nodes(plan: Plan, root: Array, b_i: float, b_k: float, single: bool) -> Array:
    """Return rows of z_1, z_2 and the weight times g'_i g'_k, where the two fields are root z."""
    line, breaks = plan.single if single else plan.outer, plan.student.breaks
    first, second = room_for(line), room_for(line)
    cuts = np.empty(len(breaks) * (1 if single or root[1, 0] == 0 else 2))
    for j in range(len(cuts)):  # x_k breaks sharply along z_1 too, if it nearly follows x_i
        row = j // len(breaks)
        cut, m = (breaks[j % len(breaks)] - (b_k if row else b_i)) / root[row, 0], j
        while m and cuts[m - 1] > cut:
            cuts[m], m = cuts[m - 1], m - 1
        cuts[m] = cut
    count, n = place(line, cuts, 0.0, 1.0, first[0], first[1]), 0
    found = np.empty((7, count * (1 if single else second.shape[1])))
    farthest = line.edges[-1] ** 2 if len(line.edges) else math.inf
    second[0, 0], second[1, 0] = 0.0, 1.0
    for j in range(count):
        z_1 = first[0, j]
        mean = b_k + root[1, 0] * z_1
        for m in range(
            1 if single else place(line, breaks, mean, root[1, 1], second[0], second[1])
        ):
            z_2 = second[0, m]
            if z_1 * z_1 + z_2 * z_2 <= farthest:
                found[0, n], found[1, n], found[2, n] = z_1, z_2, first[1, j] * second[1, m]
                found[3, n] = b_i + root[0, 0] * z_1 + root[0, 1] * z_2
                found[4, n] = mean + root[1, 1] * z_2
                n += 1
    for row in range(3, 5):
        evaluate(plan.student.curve, found[row], n, found[5], found[6], True)
        for j in range(n):
            found[2, j] *= found[6, j]
    return found[:3, : _thinned(line, found, n)]


@kernel()
def _given(plan: Plan, line: Line, a: int, means: Array, spread: float, e: Array) -> None:
    """Set a row of coefficients for each mean. The last column completes <g^2>."""
    g, terms, room = (
        plan.student if a < plan.K else plan.teacher,
        e.shape[1] - 1,
        room_for(line),
    )
    if spread == 0:
        values = np.empty(len(means))
        evaluate(g.curve, means, len(means), values, values, False)
        for j in range(len(means)):
            e[j, 0] = values[j]
        return
    for j in range(len(means)):
        rest = expand(g, line, means[j], spread, e[j, :terms], room, False)
        e[j, terms] = 0.0 if a < plan.K or plan.alike else rest


@kernel()
def _length(e: Array) -> int:
    """Return how many coefficients matter in any row of `_given`."""
    least, length = 0.0, 1
    for j in range(len(e)):
        least = max(least, SPENT * abs(e[j, 0]))
    for j in range(len(e)):
        for p in range(e.shape[1] - 1, length, -1):
            if not abs(e[j, p - 1]) <= least:
                length = p
                break
    return length


@inlined
def _interpolate(tables: Array, a: int, position: float, terms: np.uint64, e: Array) -> None:
    """Lagrange's formula on six rows."""
    x, j = position - int(position), np.uint64(int(position) - 2)
    low, middle, high = (x + 2) * (x + 1), x * (x - 1), (x - 2) * (x - 3)
    w0, w1 = (x + 1) * middle * high * (-1 / 120), (x + 2) * middle * high * (1 / 24)
    w2, w3 = low * (x - 1) * high * (-1 / 12), low * x * high * (1 / 12)
    w4, w5 = low * middle * (x - 3) * (-1 / 24), low * middle * (x - 2) * (1 / 120)
    rows = tables[a, j:]
    for p in range(terms):
        near = w2 * rows[2, p] + w3 * rows[3, p]
        e[a, p] = w0 * rows[0, p] + w1 * rows[1, p] + near + w4 * rows[4, p] + w5 * rows[5, p]


@kernel(fastmath={"reassoc", "contract"})
def _spread_of_step(plan: Plan, C: Array, u: Array, b: Array, i: int, k: int, root: Array) -> float:
    """Return <g'_i g'_k Delta^2>. Field a is b_a + L_a z, and a rest with the deviation s_a."""
    line = plan.deep if i == k else plan.inner
    size, terms = len(u), len(line.roots) - 1
    L, s, determinant = np.zeros((size, 2)), np.zeros(size), root[0, 0] * root[1, 1]
    determinant -= root[0, 1] * root[1, 0]
    for a in range(size):
        if a in (i, k):
            L[a, 0], L[a, 1] = root[int(a != i), 0], root[int(a != i), 1]
            continue
        if i == k:
            L[a, 0] = C[a, i] / root[0, 0]
        else:
            L[a, 0] = (root[1, 1] * C[a, i] - root[0, 1] * C[a, k]) / determinant
            L[a, 1] = (root[0, 0] * C[a, k] - root[1, 0] * C[a, i]) / determinant
        s[a] = math.sqrt(max(C[a, a] - L[a, 0] ** 2 - L[a, 1] ** 2, 0.0))
    nodes = _nodes(plan, root, b[i], b[k], i == k)
    tabled = plan.spacing > 0 and i != k
    farthest = 0.0
    for j in range(nodes.shape[1]):
        farthest = max(farthest, nodes[0, j] ** 2 + nodes[1, j] ** 2)
    half = int(math.sqrt(farthest) / plan.spacing) + 5 if tabled else 0
    rows = 2 * half + 1 if tabled else nodes.shape[1]
    tables, means, scale = np.zeros((size, rows, terms + 1)), np.empty(rows), np.zeros(size)
    powers, lengths = np.zeros((size, size, terms)), np.zeros((size, size), np.uint64)
    for a in range(plan.first, size):
        stride = math.sqrt(L[a, 0] ** 2 + L[a, 1] ** 2) * plan.spacing
        scale[a] = 1 / stride if stride > 1e-150 else 0.0
        for j in range(rows):
            along = (j - half) * stride if tabled else L[a, 0] * nodes[0, j] + L[a, 1] * nodes[1, j]
            means[j] = b[a] + along
        _given(plan, line, a, means, s[a], tables[a])
        lengths[a, a] = _length(tables[a])
        for c in range(plan.first, a + 1):
            rest = C[a, c] - L[a, 0] * L[c, 0] - L[a, 1] * L[c, 1]
            rho = min(max(rest / (s[a] * s[c]), -1.0), 1.0) if s[a] * s[c] > 0 else 0.0
            power, length = 1.0, 0
            while length < min(lengths[a, a], lengths[c, c]) and abs(power) > SPENT:
                powers[a, c, length] = u[a] * u[c] * (1 if a == c else 2) * power
                power, length = power * rho, length + 1
            lengths[a, c] = length
    total, e, every = 0.0, np.zeros((size, terms + 1)), np.uint64(terms + 1)
    for j in range(nodes.shape[1]):
        squared = plan.noise**2
        for a in range(plan.first, size):
            if tabled:
                position = half + scale[a] * (L[a, 0] * nodes[0, j] + L[a, 1] * nodes[1, j])
                complete = plan.alike or a < plan.K or not s[a]
                _interpolate(tables, a, position, lengths[a, a] if complete else every, e)
            else:
                for p in range(terms + 1):
                    e[a, p] = tables[a, j, p]
            squared += u[a] * u[a] * e[a, terms]
            for c in range(plan.first, a + 1):
                for p in range(lengths[a, c]):
                    squared += powers[a, c, p] * e[a, p] * e[c, p]
        total += nodes[2, j] * squared
    return total


@kernel()
def _both_ways(plan: Plan, C: Array, u: Array, b: Array, i: int, k: int) -> float:
    """Take the symmetric root; or, to follow kinks, the triangular one from either side."""
    root, area = np.zeros((2, 2)), math.sqrt(max(C[i, i] * C[k, k] - C[i, k] ** 2, 1e-300))
    if i != k and len(plan.student.breaks) == 0:
        norm = math.sqrt(C[i, i] + C[k, k] + 2 * area)
        root[0, 0], root[1, 1] = (C[i, i] + area) / norm, (C[k, k] + area) / norm
        root[0, 1] = root[1, 0] = C[i, k] / norm
        return _spread_of_step(plan, C, u, b, i, k, root)
    total, ways = 0.0, 1 if i == k else 2
    for _ in range(ways):
        root[0, 0] = math.sqrt(C[i, i])
        root[1, 0], root[1, 1] = C[i, k] / root[0, 0], area / root[0, 0] if i != k else 0.0
        total += _spread_of_step(plan, C, u, b, i, k, root)
        i, k = k, i
    return total / ways


@kernel()
def averages(
    plan: Plan, C: Array, u: Array, b: Array, wanted: NDArray[np.bool_]
) -> tuple[Array, Array, Array, Array]:
    """Return the parts of `Averages`, for a positive definite covariance of the students."""
    K, roots = plan.K, plan.whole.roots
    D, W, G, B = np.zeros((K, len(u))), np.zeros((K, K)), np.zeros(K), np.zeros(K)
    e, s, _ = _expansions(plan, C, b)
    for i in range(K):
        for a in range(plan.first, len(u)):
            rho, both = C[i, a] / (s[i] * s[a]), u[i] * u[a]
            G[i] += u[a] * _series(rho, e[i], e[a], roots, 0, 0)
            B[i] += both * _series(rho, e[i], e[a], roots, 1, 0) / s[i]
            D[i, a] += both * _series(rho, e[i], e[a], roots, 1, 1) / (s[i] * s[a])
            D[i, i] += both * _series(rho, e[i], e[a], roots, 2, 0) / (s[i] * s[i])
        for k in range(i, K):
            if wanted[i, k]:
                W[i, k] = W[k, i] = u[i] * u[k] * _both_ways(plan, C, u, b, i, k)
    return D, W, G, B
