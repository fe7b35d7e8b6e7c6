"""Quadrature rules for a multivariate unit Gaussian: nodes (dimensions, n) and weights (n,)."""

import functools

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.quadrature.gauss import normal_panels
from learndyn.numerics.quadrature.label_shape import OneFieldLabel

SCRAMBLINGS = 8
"""The number of independent sets of Sobol points, whose scatter gives the error estimate."""


@functools.lru_cache(maxsize=4)
def lattice(dimensions: int, step: float, radius: float) -> tuple[Array, Array]:
    """Return the nodes and weights of the trapezoid rule, on a cubic lattice inside a ball."""
    line = step * np.arange(-int(radius / step), int(radius / step) + 1.0)
    z, squares = np.zeros((0, 1)), np.zeros(1)
    for _ in range(dimensions):
        old, new = np.nonzero(squares[:, None] + line**2 <= radius**2)
        z, squares = np.vstack([z[:, old], line[new]]), squares[old] + line[new] ** 2
    weights = np.exp(-squares / 2)
    return z, weights / weights.sum()


def _mirrored_sobol(K: int, dimensions: int, count: int, scrambling: int) -> Array:
    """Return Sobol points, followed by the same points with the first K coordinates negated.

    That makes the averages even in the students' parts outside the teachers' span, and so smooth as
    those parts vanish.
    """
    from scipy import special, stats

    seed = np.random.default_rng([count, scrambling])
    points = stats.qmc.Sobol(dimensions, bits=53, seed=seed).random_base2((count - 1).bit_length())
    z = special.ndtri(points[:count]).T
    return np.hstack([z, np.where(np.arange(dimensions)[:, None] < K, -z, z)])


def _whitened(z: Array, weights: Array) -> Array:
    """Return points of zero mean, transformed linearly to have exactly unit covariance."""
    squares, axes = np.linalg.eigh(np.einsum("an,bn->ab", z * weights, z))
    return (axes / np.sqrt(squares)) @ axes.T @ z


@functools.lru_cache(maxsize=8 * SCRAMBLINGS)
def sobol(K: int, dimensions: int, count: int, scrambling: int, tails: bool) -> tuple[Array, Array]:
    """Return 2 ``count`` Gaussian Sobol points, with exact mean and covariance, and weights.

    With ``tails``, the points come from a wider Gaussian. That suits a classifier, which learns
    from rare inputs: it halves the error for a softmax.
    """
    z, width = (
        _mirrored_sobol(K, dimensions, count, scrambling),
        1 + tails * min(0.15, 0.42 / dimensions**0.5),
    )
    weights = np.exp((1 - width**2) * (np.sum(z * z, axis=0) - dimensions) / 2)
    weights /= weights.sum()
    centred = z - np.einsum("an,n->a", z, weights)[:, None]
    return np.ascontiguousarray(_whitened(centred, weights)), weights


@functools.lru_cache(maxsize=16)
def along(label: OneFieldLabel, width: float, order: int, depth: float) -> tuple[Array, Array]:
    """Return Gauss-Legendre nodes and weights that resolve a label which depends on one field.

    A panel is left out if its probability is below e^-depth and it adds nothing to <label^2>.
    """
    edges = (label.panels.edges - label.mean) / label.spread
    z, weights = normal_panels(np.union1d(edges, np.arange(-36, 36, width)), order)
    squares = weights * label.section.finite(label.mean + label.spread * z) ** 2
    likely = weights.sum(axis=1) > np.exp(-depth)
    significant = likely | (squares.sum(axis=1) > 1e-16 * squares.sum())
    return z[significant].ravel(), weights[significant].ravel() / weights[significant].sum()


def product(K: int, first: tuple[Array, Array], rest: tuple[Array, Array]) -> tuple[Array, Array]:
    """Return the product of two quadrature rules, with ``first`` as coordinate number K."""
    z = np.insert(np.tile(rest[0], len(first[0])), K, np.repeat(first[0], len(rest[1])), axis=0)
    return z, np.outer(first[1], rest[1]).ravel()


def sobol_beside(
    K: int, first: tuple[Array, Array], dimensions: int, count: int, scrambling: int
) -> tuple[Array, Array]:
    """Return nodes and weights: the 1-D rule ``first`` in coordinate K, Sobol points elsewhere.

    About 2 ``count`` points are divided among the nodes of ``first`` by weight. Each point comes
    with its negative, so that coordinate K is uncorrelated with the others.
    """
    nodes, weights = first
    sizes = 2 ** np.floor(np.log2(np.maximum(count * weights, 2))).astype(int)
    order = np.argsort(-sizes, kind="stable")  # a block is balanced if its size divides its start
    owner = np.tile(np.repeat(order, sizes[order]), 4)
    z = _mirrored_sobol(K, dimensions - 1, int(sizes.sum()), scrambling)
    weights = weights[owner] / (4 * sizes[owner])
    return np.insert(_whitened(np.hstack([z, -z]), weights), K, nodes[owner], axis=0), weights
