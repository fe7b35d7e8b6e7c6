"""Averages of any learning rule over the fields of a new example.

Let u = x T/sqrt(Q). In one input cluster (the other gives the same by symmetry) x/sqrt(Q) has the
mean a. Given u, the aligned teacher field y T has the mean y_T = rho u + T offset and the standard
deviation s = sqrt(1 - rho^2). Without clusters, a = offset = 0. The density of u is

    p(u) = sum_T phi(u - T a) P(y_T),

where P is the probability of a positive label. q(u) is the same sum weighted by T, and g(u)
has the derivative of P in its place.

Panels are halved until their highest Chebyshev coefficients vanish, and they include their ends, so
no single jump is missed. For a user's learning rule, `narrow_features` chooses the first panels.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learndyn.exceptions import SolverError
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import helper, kernel
from learndyn.numerics.perceptron.rules import CompiledRule, Constants, Modulation
from learndyn.numerics.perceptron.teacher import HIGH, LOW, STEP, Noise, chance

DEGREE = 16
TOLERANCE = 1e-13
TAU_TOLERANCE = 1e-9
"""The tolerance if the user gives the mean label tau(y), whose fit is less exact."""
MAX_PANELS = 20_000
TERMS = 4
MAX_U = 12
"""The integrals extend this far in u beyond the mean of a cluster."""
U_ROUNDING = 8e-15
"""Rounding in u moves a panel's integral by up to this times u times the mean integrand."""

_nodes = np.cos(np.pi * np.arange(DEGREE + 1) / DEGREE)
_to_coefficients = np.linalg.inv(np.polynomial.chebyshev.chebvander(_nodes, DEGREE))
_means = np.array([0 if n % 2 else 1 / (1 - n * n) for n in range(DEGREE + 1)])
PROBES = np.clip((1 + _nodes) / 2, 1e-14, 1 - 1e-14)
"""Positions in a panel, from 0 to 1. The ends are inset, so that a jump at u = 0 costs nothing."""
ROWS = np.vstack([_means @ _to_coefficients, _to_coefficients[-3:]])
"""Maps the values at the probes to their mean and their three highest Chebyshev coefficients."""


class FieldDistribution(NamedTuple):
    """The parameters of the fields' distribution, and the inputs of the learning rule."""

    rho: float
    a: float
    offset: float
    s: float
    noise: Noise
    length: float
    rule_rho: float
    rule_s: float
    Lambda: float


@helper
def _weights(fields: FieldDistribution, u: float) -> tuple[float, float, float]:
    """Return the density p(u) of u = x T/sqrt(Q), and its variants q(u) and g(u) (see above)."""
    p = q = g = 0.0
    for T in (1.0, -1.0):
        P, slope = chance(fields.noise, fields.rho * u + T * fields.offset, fields.s)
        phi = math.exp(-((u - T * fields.a) ** 2) / 2) / math.sqrt(2 * math.pi)
        p, q, g = p + phi * P, q + T * phi * P, g + phi * slope
        if fields.a == 0 and fields.offset == 0:
            return 2 * p, 0.0, 2 * g
    return p, q, g


@helper
def _panel(
    rule: Modulation,
    params: Constants,
    fields: FieldDistribution,
    low: float,
    high: float,
    sums: Array,
) -> float:
    """Integrate over one panel into ``sums``. Return a u at which f is not finite, or else NaN.

    The columns are F g, F^2 p, F u p, F q and |F| p, with F = f/sqrt(Q). Row 0 holds the integrals,
    and rows 1 to 3 the highest Chebyshev coefficients times the width, which measure their error.
    """
    sums[:] = 0.0
    Q = fields.length * fields.length
    for i in range(len(PROBES)):
        u = low + (high - low) * PROBES[i]
        f = rule(u * fields.length, Q, fields.rule_rho, fields.rule_s, fields.Lambda, params)
        if not math.isfinite(f):
            return u
        if f:
            F = f / fields.length
            p, q, g = _weights(fields, u)
            for row in range(len(ROWS)):
                share = ROWS[row, i] * (high - low) * F
                sums[row, 0] += share * g
                sums[row, 1] += share * F * p
                sums[row, 2] += share * u * p
                sums[row, 3] += share * q
                sums[row, 4] += abs(share * p)
    return math.nan


@kernel()
def _integrate(
    rule: Modulation, params: Constants, fields: FieldDistribution, edges: Array, totals: Array
) -> float:
    """Fill ``totals``, (3, 4), with the result of `integrals`, halving panels as needed.

    Return NaN on success, infinity if there is no convergence, or a u where f is not finite.
    """
    sums, size = np.empty((len(ROWS), TERMS + 1)), np.zeros(TERMS + 1)
    first = np.empty((len(edges) - 1, len(ROWS), TERMS + 1))
    for i in range(len(first)):
        failed = _panel(rule, params, fields, edges[i], edges[i + 1], first[i])
        if not math.isnan(failed):
            return failed
        for term in range(TERMS + 1):
            size[term] += abs(first[i, 0, term])
    size[3] = size[4]  # q is a difference, and as exact as p allows
    tolerance = TAU_TOLERANCE if len(fields.noise.tau) else TOLERANCE
    pending = [(edges[i], edges[i + 1], i) for i in range(len(first))]
    for _ in range(len(first) + MAX_PANELS):
        if not pending:
            totals[1] = size[:TERMS]
            return math.nan
        low, high, i = pending.pop()
        if i < 0:
            failed = _panel(rule, params, fields, low, high, sums)
            if not math.isnan(failed):
                return failed
        panel = sums if i < 0 else first[i]
        rough, rounding = False, U_ROUNDING * max(-low, high) / (high - low)
        for term in range(TERMS):
            size[term] = max(size[term], abs(panel[0, term]))
            error = abs(panel[1, term]) + abs(panel[2, term]) + abs(panel[3, term])
            rough |= not error <= tolerance * size[term] + rounding * abs(panel[0, term]) + 1e-300
        if rough:
            pending.append((low, (low + high) / 2, -1))
            pending.append(((low + high) / 2, high, -1))
        else:
            for term in range(TERMS):
                totals[0, term] += panel[0, term]
                totals[2, term] = max(totals[2, term], rounding * abs(panel[0, term]))
    return math.inf


def _edges(fields: FieldDistribution, density: float, extra: ArrayLike) -> Array:
    """Return panel edges in u, dense near 0 and around each sharp change of the teacher's label."""
    reach, noise = abs(fields.a) + MAX_U, fields.noise
    sigma_p = math.hypot(noise.omega * fields.s, noise.blur)  # the noisy field's spread, given u
    smallest = min(sigma_p, fields.rule_s or 1) / 8
    count = math.ceil(density * math.log2(reach / smallest))
    steps = reach * 0.5 ** (np.arange(count + 1) / density)
    edges = [-steps, np.zeros(1), steps[::-1], np.asarray(extra, float)]
    slope = noise.omega * fields.rho
    table = noise.tau[noise.tau[:, LOW] > 0]
    sharp = table[(table[:, STEP] != 0) | (table[:, HIGH] - table[:, LOW] < 0.1), LOW]
    changes = np.append(sharp, [noise.wedge] * bool(noise.wedge))
    if changes.size and slope:
        changes = changes[np.append(True, np.diff(changes) > sigma_p)]
    else:
        changes = changes[:0]
    if not (changes.size or edges[-1].size):
        return np.concatenate(edges)
    for centre in (change + T * noise.omega * fields.offset for change in changes for T in (1, -1)):
        bracket = (centre + sigma_p * np.array([-9, -3, 0, 3, 9])) / slope
        edges += [bracket, -bracket]
    return np.unique(np.clip(np.concatenate(edges), -reach, reach))


def integrals(
    rule: CompiledRule, fields: FieldDistribution, density: float = 2, edges: ArrayLike = ()
) -> Array:
    """Integrate F g, F^2 p, F u p and F q over u, where F = f/sqrt(Q).

    p is the density of u = x T/sqrt(Q), q is p weighted by the label, and g is p with P(T = +1 | y)
    replaced by its slope. There are at first ``density`` panels per doubling of u, plus ``edges``.

    Returns:
        Three rows: the integrals, the sizes of their parts, and their errors from rounding in u.
    """
    totals, Q = np.zeros((3, TERMS)), fields.length**2
    panels = _edges(fields, density, edges)
    failed = _integrate(rule.function, rule.constants, fields, panels, totals)
    if math.isfinite(failed):
        rule.fail(failed * fields.length, Q, fields.rule_rho)
    if math.isinf(failed):
        raise SolverError(
            f"the averages of the rule {rule.name} do not converge at Q = {Q:.6g}, "
            f"rho = {fields.rho:.6g}: it is singular, or too rough"
        )
    return totals
