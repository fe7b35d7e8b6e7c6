"""Gaussian averages for a sum of units, two fields at a time, by Mehler's formula.

Functions of Gaussian fields with the correlation rho have <g_a g_b> = sum_p rho^p e_ap e_bp, where
e are their Hermite coefficients. Derivatives only shift the coefficients, so g may have kinks.
W_ik = w_i w_k <g'_i g'_k Delta^2>, with Delta = d loss/d output, is integrated over (x_i, x_k), and
the same formula gives <Delta^2> at each node. A truncated sum is still a mean square, so it
vanishes for a perfect student, and it treats all units alike.

The n = K + M fields have the covariance C, (n, n), means b, (n,), and output weights u, (n,).
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array, Mask
from learndyn.numerics.compiling.jit import inlined, kernel, subroutine
from learndyn.numerics.compiling.pointers import evaluate
from learndyn.numerics.learner import Averages
from learndyn.numerics.quadrature.lines import (
    Activation,
    Rule1D,
    hermite_series,
    set_nodes,
    workspace_for,
)

NEGLIGIBLE = 1e-13
"""A series is truncated where its coefficients, or the powers of rho, fall below this fraction."""
SMALL_SPREAD = 1e-2
"""If a student's field has a smaller standard deviation, g's coefficients come from g'."""


class Plan(NamedTuple):
    """A network's activations, and the quadrature rules with which to average them."""

    student: Activation
    teacher: Activation
    K: int
    same_activation: bool
    """Whether student and teacher share g. If not, a teacher's <g^2> includes the dropped terms."""
    first: int
    """The first field that enters d loss/d output: K for the correlation loss, and else 0."""
    parity: int
    """1 if all units are even functions, -1 if all are odd, and else 0."""
    noise: float
    whole: Rule1D
    """The quadrature rule for the marginal distribution of one field."""
    diagonal_inner: Rule1D
    inner: Rule1D
    """The quadrature rules for another field given x_i (in W_ii), or x_i and x_k (in W_ik)."""
    single: Rule1D
    outer: Rule1D
    """The quadrature rules for x_i (in W_ii), and for each of x_i and x_k (in W_ik)."""
    spacing: float
    """For W_ik, conditional coefficients are tabulated at this spacing; if 0, at each node."""


@subroutine()
def _expansions(plan: Plan, C: Array, b: Array) -> tuple[Array, Array, Array]:
    """Return each field's Hermite coefficients, standard deviation, and remainder.

    The remainder is <g^2> minus the squared coefficients if a teacher's g differs, and else 0.
    """
    size, workspace = len(b), workspace_for(plan.whole)
    e, s, rest = np.empty((size, len(plan.whole.roots) - 1)), np.empty(size), np.zeros(size)
    for a in range(size):
        s[a] = math.sqrt(max(C[a, a], 1e-200))
        g = plan.student if a < plan.K else plan.teacher
        by_slope = a < plan.K and s[a] < SMALL_SPREAD
        remainder = hermite_series(g, plan.whole, b[a], s[a], e[a], workspace, by_slope)
        rest[a] = 0.0 if a < plan.K or plan.same_activation else remainder
    return e, s, rest


@subroutine()
def _series(rho: float, first: Array, second: Array, roots: Array, m: int, n: int) -> float:
    """Return <f^(m) g^(n)> of the m-th and n-th derivatives, from Hermite coefficients of f, g."""
    total, rho = 0.0, min(max(rho, -1.0), 1.0)
    for p in range(len(first) - 1 - max(m, n), -1, -1):
        term = first[p + m] * second[p + n]
        for k in range(m):
            term *= roots[p + k + 1]
        total = total * rho + (term * roots[p + 1] if n else term)
    return total


@kernel()
def fill_terms(plan: Plan, C: Array, u: Array, b: Array, terms: Array) -> None:
    """Set ``terms``, (students, n, n), to u_a u_b <g_a g_b>/2. C, u and b share its first axis."""
    for n in range(len(C)):
        e, s, rest = _expansions(plan, C[n], b[n])
        for a in range(len(s)):
            for c in range(a + 1):
                I2 = _series(C[n, a, c] / (s[a] * s[c]), e[a], e[c], plan.whole.roots, 0, 0)
                I2 += rest[a] if a == c else 0.0
                terms[n, a, c] = terms[n, c, a] = u[n, a] * u[n, c] * I2 / 2


@subroutine()
def _drop_light_nodes(line: Rule1D, nodes: Array, n: int) -> int:
    """Remove in place the nodes whose weight times g'_i g'_k is tiny. Return how many remain."""
    if len(line.edges) == 0:
        return n
    threshold, count = 0.0, 0
    for j in range(n):
        threshold += abs(nodes[2, j])
    threshold *= 0.1 * line.weights[0] * line.weights[len(line.z) // 2]
    for j in range(n):
        if not abs(nodes[2, j]) <= threshold:
            part = min(abs(nodes[2, j]) / threshold - 1, 1.0)
            nodes[0, count], nodes[1, count] = nodes[0, j], nodes[1, j]
            nodes[2, count] = nodes[2, j] * part * part * (3 - 2 * part)
            count += 1
    return count


@subroutine()
def _fold(nodes: Array) -> Array:
    """Return the nodes for an even integrand: each with z_1 > 0 also counts for its opposite."""
    count = 0
    for j in range(nodes.shape[1]):
        if nodes[0, j] >= 0:
            nodes[2, count] = nodes[2, j] * (2 if nodes[0, j] else 1)
            nodes[0, count], nodes[1, count] = nodes[0, j], nodes[1, j]
            count += 1
    return nodes[:, :count]


@subroutine()
def _reflect(table: Array, parity: int) -> None:
    """Fill the rows of negative means in a table of Hermite coefficients, from the other rows."""
    for j in range(len(table) // 2):
        for p in range(table.shape[1] - 1):
            table[j, p] = table[-1 - j, p] * (-parity if p % 2 else parity)
        table[j, -1] = table[-1 - j, -1]


@subroutine()
def _nodes(plan: Plan, root: Array, b_i: float, b_k: float, single: bool) -> Array:
    """Return rows z_1, z_2 and weight g'_i g'_k, (3, nodes), for (x_i, x_k) = b + root z."""
    line, breaks = plan.single if single else plan.outer, plan.student.breaks
    first, second = workspace_for(line), workspace_for(line)
    cuts = np.empty(len(breaks) * (1 if single or root[1, 0] == 0 else 2))
    for j in range(len(cuts)):  # if x_k nearly equals x_i, its kinks are sharp in z_1 too
        row = j // len(breaks)
        cut, m = (breaks[j % len(breaks)] - (b_k if row else b_i)) / root[row, 0], j
        while m and cuts[m - 1] > cut:
            cuts[m], m = cuts[m - 1], m - 1
        cuts[m] = cut
    count, n = set_nodes(line, cuts, 0.0, 1.0, first[0], first[1]), 0
    rows = np.empty((7, count * (1 if single else second.shape[1])))
    farthest = line.edges[-1] ** 2 if len(line.edges) else math.inf
    second[0, 0], second[1, 0] = 0.0, 1.0
    for j in range(count):
        z_1 = first[0, j]
        mean = b_k + root[1, 0] * z_1
        size = 1 if single else set_nodes(line, breaks, mean, root[1, 1], second[0], second[1])
        for m in range(size):
            z_2 = second[0, m]
            if z_1 * z_1 + z_2 * z_2 <= farthest:
                rows[0, n], rows[1, n], rows[2, n] = z_1, z_2, first[1, j] * second[1, m]
                rows[3, n] = b_i + root[0, 0] * z_1 + root[0, 1] * z_2
                rows[4, n] = mean + root[1, 1] * z_2
                n += 1
    for row in range(3, 5):
        evaluate(plan.student.closure, rows[row], n, rows[5], rows[6], True)
        for j in range(n):
            rows[2, j] *= rows[6, j]
    return rows[:3, : _drop_light_nodes(line, rows, n)]


@subroutine()
def _conditional_series(
    plan: Plan, line: Rule1D, a: int, means: Array, spread: float, e: Array
) -> None:
    """Set e[j] to unit a's Hermite coefficients and remainder, for a field of mean means[j]."""
    g = plan.student if a < plan.K else plan.teacher
    terms, workspace = e.shape[1] - 1, workspace_for(line)
    if spread == 0:
        values = np.empty(len(means))
        evaluate(g.closure, means, len(means), values, values, False)
        for j in range(len(means)):
            e[j, 0] = values[j]
        return
    for j in range(len(means)):
        rest = hermite_series(g, line, means[j], spread, e[j, :terms], workspace, False)
        e[j, terms] = 0.0 if a < plan.K or plan.same_activation else rest


@subroutine()
def _significant_terms(e: Array) -> int:
    """Return the number of columns of Hermite coefficients e up to the last that matters."""
    threshold, length = 0.0, 1
    for j in range(len(e)):
        threshold = max(threshold, NEGLIGIBLE * abs(e[j, 0]))
    for j in range(len(e)):
        for p in range(e.shape[1] - 1, length, -1):
            if not abs(e[j, p - 1]) <= threshold:
                length = p
                break
    return length


@inlined
def _interpolate(tables: Array, a: int, position: float, terms: np.uint64, e: Array) -> None:
    """Set e[a] by Lagrange interpolation between six rows of the table of field a."""
    x, j = position - int(position), np.uint64(int(position) - 2)
    low, middle, high = (x + 2) * (x + 1), x * (x - 1), (x - 2) * (x - 3)
    w0, w1 = (x + 1) * middle * high * (-1 / 120), (x + 2) * middle * high * (1 / 24)
    w2, w3 = low * (x - 1) * high * (-1 / 12), low * x * high * (1 / 12)
    w4, w5 = low * middle * (x - 3) * (-1 / 24), low * middle * (x - 2) * (1 / 120)
    rows = tables[a, j:]
    for p in range(terms):
        near = w2 * rows[2, p] + w3 * rows[3, p]
        e[a, p] = w0 * rows[0, p] + w1 * rows[1, p] + near + w4 * rows[4, p] + w5 * rows[5, p]


@subroutine(fastmath={"reassoc", "contract"})
def _step_product(plan: Plan, C: Array, u: Array, b: Array, i: int, k: int, root: Array) -> float:
    """Return <g'_i g'_k Delta^2> for (x_i, x_k) = b + root z, where Delta = d loss/d output."""
    line = plan.diagonal_inner if i == k else plan.inner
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
    nodes, parity = _nodes(plan, root, b[i], b[k], i == k), plan.parity
    for a in range(size):
        parity *= b[a] == 0
    if parity:
        nodes = _fold(nodes)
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
        skipped = half * abs(parity)
        _conditional_series(plan, line, a, means[skipped:], s[a], tables[a, skipped:])
        if skipped:
            _reflect(tables[a], parity)
        lengths[a, a] = _significant_terms(tables[a])
        for c in range(plan.first, a + 1):
            rest = C[a, c] - L[a, 0] * L[c, 0] - L[a, 1] * L[c, 1]
            rho = min(max(rest / (s[a] * s[c]), -1.0), 1.0) if s[a] * s[c] > 0 else 0.0
            power, length = 1.0, 0
            while length < min(lengths[a, a], lengths[c, c]) and abs(power) > NEGLIGIBLE:
                powers[a, c, length] = u[a] * u[c] * (1 if a == c else 2) * power
                power, length = power * rho, length + 1
            lengths[a, c] = length
    total, e, every = 0.0, np.zeros((size, terms + 1)), np.uint64(terms + 1)
    for j in range(nodes.shape[1]):
        squared = plan.noise**2
        for a in range(plan.first, size):
            if tabled:
                position = half + scale[a] * (L[a, 0] * nodes[0, j] + L[a, 1] * nodes[1, j])
                complete = plan.same_activation or a < plan.K or not s[a]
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


@subroutine()
def _symmetric_step_product(plan: Plan, C: Array, u: Array, b: Array, i: int, k: int) -> float:
    """Return <g'_i g'_k Delta^2> with a suitable square root of the covariance of x_i and x_k.

    Smooth units take the symmetric root. Kinks need a triangular one, so both orders are averaged.
    """
    root, area = np.zeros((2, 2)), math.sqrt(max(C[i, i] * C[k, k] - C[i, k] ** 2, 1e-300))
    if i != k and len(plan.student.breaks) == 0:
        norm = math.sqrt(C[i, i] + C[k, k] + 2 * area)
        root[0, 0], root[1, 1] = (C[i, i] + area) / norm, (C[k, k] + area) / norm
        root[0, 1] = root[1, 0] = C[i, k] / norm
        return _step_product(plan, C, u, b, i, k, root)
    total, ways = 0.0, 1 if i == k else 2
    for _ in range(ways):
        root[0, 0] = math.sqrt(C[i, i])
        root[1, 0], root[1, 1] = C[i, k] / root[0, 0], area / root[0, 0] if i != k else 0.0
        total += _step_product(plan, C, u, b, i, k, root)
        i, k = k, i
    return total / ways


@subroutine()
def averages(plan: Plan, C: Array, u: Array, b: Array, wanted: Mask) -> Averages:
    """Return the `Averages`, with W only where ``wanted``. Q must be positive definite."""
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
                W[i, k] = W[k, i] = u[i] * u[k] * _symmetric_step_product(plan, C, u, b, i, k)
    return Averages(D, W, G, B, np.zeros(D.shape), np.zeros(K))


@kernel()
def fill_averages(plan: Plan, C: Array, u: Array, b: Array, wanted: Mask, out: Averages) -> None:
    """Set D, W, G and B in ``out`` for each item. All but ``wanted`` have a first axis of items."""
    for n in range(len(C)):
        found = averages(plan, C[n], u[n], b[n], wanted)
        for i in range(plan.K):
            out.G[n, i], out.B[n, i] = found.G[i], found.B[i]
            for a in range(u.shape[1]):
                out.D[n, i, a] = found.D[i, a]
            for k in range(plan.K):
                out.W[n, i, k] = found.W[i, k]
