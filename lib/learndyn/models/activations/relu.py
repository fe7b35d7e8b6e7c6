"""The activation g(x) = max(x, 0), and its Gaussian averages.

The difficult average is I4 = <step(h_i) step(h_k) relu(h_a) relu(h_b)>, of four Gaussian fields h.
The overlaps turn singular as the student converges, so nothing here inverts them. Up to three
distinct fields have a closed form. For four, the correlations are scaled by tau from 0 to 1, and
dI4/dtau, which Price's theorem gives, is integrated. It stays bounded where I4's own terms do not.
"""

import math

import numpy as np

from learndyn.models.activations.activation import Activation, Array

NODES, WEIGHTS = (array.copy() for array in np.polynomial.legendre.leggauss(12))
PAIRS = np.array(
    [(0, 1, 2, 3), (0, 2, 1, 3), (0, 3, 1, 2), (1, 2, 0, 3), (1, 3, 0, 2), (2, 3, 0, 1)]
)
"""Each row lists two of the four fields (i, k, a, b) by position, then the remaining two."""


def _clip(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


def _cosine(C: Array, a: int, b: int) -> float:
    return _clip(C[a, b] / math.sqrt(C[a, a] * C[b, b]), 1.0)


def _pair_term(C: Array, p: int, q: int, a: int, b: int) -> float:
    """Return the term of fields (p, q) in 4 pi I4/sqrt(C_aa C_bb), if at most 3 fields differ."""
    r = _cosine(C, p, q)
    side, gap = math.copysign(1, r), 1 - abs(r)
    term = -_cosine(C, a, b) * math.acos(r)
    if gap > 0:
        ap, aq, bp, bq = _cosine(C, a, p), _cosine(C, a, q), _cosine(C, b, p), _cosine(C, b, q)
        chord = math.sqrt(2 * gap)
        across = _clip(ap - side * aq, chord) * _clip(bp - side * bq, chord)
        term += (gap * (ap * bq + aq * bp) - r * across) / math.sqrt(gap * (2 - gap))
    return term


def _conditioned(r: Array, row: int, rest: float) -> tuple[float, ...]:
    """Condition four unit fields with the correlations tau r on the pair (p, q) being 0.

    ``r`` has shape (4, 4), tau = 1 - rest, and (p, q, m, n) is that ``row`` of `PAIRS`. Return
    the standard deviation s of q given p; the covariances of m and n with q/s, given p; and, given
    p and q, the covariance of m and n, the root of their determinant, and the probability that both
    are positive. No variance is below ``rest``, except by rounding.
    """
    p, q, m, n = PAIRS[row, 0], PAIRS[row, 1], PAIRS[row, 2], PAIRS[row, 3]
    tau = 1 - rest
    pq, pm, pn = tau * r[p, q], tau * r[p, m], tau * r[p, n]
    s = math.sqrt((1 - abs(r[p, q]) + rest * abs(r[p, q])) * (1 + abs(pq)))
    mm, nn = max(1 - pm * pm, rest), max(1 - pn * pn, rest)
    qm = _clip((tau * r[q, m] - pq * pm) / s, math.sqrt(mm))
    qn = _clip((tau * r[q, n] - pq * pn) / s, math.sqrt(nn))
    product = max(mm - qm * qm, rest) * max(nn - qn * qn, rest)
    mn = _clip(tau * r[m, n] - pm * pn - qm * qn, math.sqrt(product))
    root = math.sqrt(max(product - mn * mn, 0.0))
    return s, qm, qn, mn, root, math.atan2(root, -mn) / (2 * math.pi)


def _I4_derivative(r: Array, rest: float) -> float:
    """Return 2 pi dI4/dtau. The probability that all four are positive is integrated by parts."""
    total = 0.0
    for row in range(6):
        p, q = PAIRS[row, 0], PAIRS[row, 1]
        s, qm, qn, mn, root, both_positive = _conditioned(r, row, rest)
        total += r[2, 3] * rest * r[p, q] * both_positive / s
        if row == 0:
            total += r[0, 1] * (mn * both_positive + root / (2 * math.pi)) / s
            total += both_positive * (r[0, 2] * qn + r[0, 3] * qm)
            # The same with k in the place of i.
            tau = 1 - rest
            im = _clip(tau * (r[0, 2] - tau * r[0, 1] * r[1, 2]) / s, 1.0)
            in_ = _clip(tau * (r[0, 3] - tau * r[0, 1] * r[1, 3]) / s, 1.0)
            total += both_positive * (r[1, 2] * in_ + r[1, 3] * im)
        elif row < 5:
            total += both_positive * (r[p, q] * qn + r[p, PAIRS[row, 3]] * s)
    return total


def _I4_of_distinct_fields(r: Array) -> float:
    """Return I4 for unit fields of correlations r, (4, 4), as an integral over sqrt(1 - tau)."""
    s, _, _, _, root, _ = _conditioned(r, 0, 1e-30)
    nearest = max(s * root / 1.6, 1e-7)  # no eigenvalue of r is below its determinant over 1.6^2
    total, high, low = 0.0, 1.0, 0.7
    while high > 0:
        half = (high - low) / 2
        for node in range(len(NODES)):
            y = low + half * (1 + NODES[node])
            total += half * WEIGHTS[node] * 2 * y * _I4_derivative(r, y * y)
        high, low = low, low / 3 if low > nearest else 0.0
    return (0.25 + total) / (2 * math.pi) + r[2, 3] / 16


def I4(C: Array, i: int, k: int, a: int, b: int) -> float:
    """Return <step(h_i) step(h_k) relu(h_a) relu(h_b)> for covariance C; 0 if a variance is 0."""
    if min(C[i, i], C[k, k], C[a, a], C[b, b]) <= 0:
        return 0.0
    lengths = math.sqrt(C[a, a] * C[b, b])
    if k in (i, a, b):
        p, q, m = i, a, b
    elif i in (a, b):
        p, q, m = k, a, b
    elif a == b:
        p, q, m = i, k, a
    else:
        fields, r = (i, k, a, b), np.empty((4, 4))
        for p in range(4):
            for q in range(4):
                r[p, q] = _cosine(C, fields[p], fields[q])
        return lengths * _I4_of_distinct_fields(r)
    edges = _pair_term(C, p, q, a, b) + _pair_term(C, p, m, a, b) + _pair_term(C, q, m, a, b)
    return lengths * (_cosine(C, a, b) / 2 + edges / (4 * math.pi))


def pair(C: Array, a: int, b: int) -> tuple[float, float, float]:
    if min(C[a, a], C[b, b]) <= 0:
        return 0.0, 0.0, 0.0
    s = math.sqrt(max(C[a, a] * C[b, b] - C[a, b] ** 2, 0.0))
    J2 = math.atan2(s, -C[a, b]) / (2 * math.pi)
    return C[a, b] * J2 + s / (2 * math.pi), J2, s / (2 * math.pi * C[a, a])


def squared_error(C: Array, u: Array, i: int, k: int, workspace: Array) -> float:
    total, J2 = 0.0, pair(C, i, k)[1]
    for a in range(len(u)):
        for b in range(a + 1):
            total += (1 if a == b else 2) * u[a] * u[b] * I4(C, i, k, a, b)
    return total / J2 if J2 > 0 else 0.0


ACTIVATION = Activation(
    g=lambda x: 0.0 if x <= 0 else x,
    slope=lambda x: 0.0 if x <= 0 else 1.0,
    pair=pair,
    squared_error=squared_error,
    parity=0,
    kinked=True,
    cost=2500,
)
