"""All that the library knows of an activation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Activation:
    """A unit's function g, its properties, and any closed forms, for fields of covariance C.

    The functions are plain Python, so that planning a build need not load numba. It compiles them
    later, with whatever functions they call.
    """

    g: Callable[[float], float]
    slope: Callable[[float], float]
    """g'."""
    parity: int
    """The sign p in g(-x) = p g(x), or 0 if there is none. Only then can a unit change sign."""
    pair: Callable[[Array, int, int], tuple[float, float, float]] | None = None
    """Of (C, a, b): I2 = <g_a g_b>, J2 = <g'_a g'_b> and H2 = <g''_a g_b>."""
    squared_error: Callable[[Array, Array, int, int, Array], float] | None = None
    """Of (C, u, i, k, work): <g'_i g'_k (sum_a u_a g_a)^2> / J2(i, k). ``work`` is free to use."""
    degree: int | None = None
    """Of a polynomial, whose averages a few nodes give exactly."""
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

    @property
    def odd(self) -> bool:
        return self.parity < 0
