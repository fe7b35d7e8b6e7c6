"""All that the library knows of an activation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Activation:
    """A unit's function g, its properties, and its averages over fields of covariance C.

    The functions are plain Python, so that planning a build need not load numba. It compiles them
    later, with whatever functions they call.
    """

    g: Callable[[float], float]
    slope: Callable[[float], float]
    """g'."""
    pair: Callable[[Array, int, int], tuple[float, float, float]]
    """Of (C, a, b): I2 = <g_a g_b>, J2 = <g'_a g'_b> and H2 = <g''_a g_b>."""
    squared_error: Callable[[Array, Array, int, int, Array], float]
    """Of (C, u, i, k, work): <g'_i g'_k (sum_a u_a g_a)^2> / J2(i, k). ``work`` is free to use."""
    odd: bool
    """Whether g(-x) = -g(x), so that (J, w) and (-J, -w) are the same unit."""
    linear: bool = False
    """Whether units add up to a single one, and so have no need to specialise."""
    kinked: bool = False
    """Whether g' jumps at 0."""
    natural: bool = False
    """Whether `fisher` inverts the Fisher matrix of these units."""
    cost: float = 25
    """The operations in one term of `squared_error`."""
    fast: "Activation | None" = None
    """The same with a quicker g and g', for the chain. The literal method keeps the plain ones."""
