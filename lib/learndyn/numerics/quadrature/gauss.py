"""The unit Gaussian's density, and Gauss-Legendre quadrature on panels."""

import functools
import math
from typing import Any

import numpy as np

from learndyn.numerics.arrays import Array

_legendre = functools.cache(np.polynomial.legendre.leggauss)


def normal_density(z: Any) -> Any:
    return np.exp(-z * z / 2) / math.sqrt(2 * math.pi)


def legendre_panels(edges: Array, order: int) -> tuple[Array, Array]:
    """Return the nodes and weights for a plain integral, each of shape (panels, order)."""
    nodes, weights = _legendre(order)
    half = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + half * (1 + nodes), half * weights


def normal_panels(edges: Array, order: int) -> tuple[Array, Array]:
    """Return the nodes and weights for an average over a unit Gaussian, each (panels, order)."""
    z, weights = legendre_panels(edges, order)
    return z, weights * normal_density(z)
