"""The record that describes a built-in activation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Activation:
    """An activation g, its properties, and any closed forms of its Gaussian averages.

    In the closed forms, g_a = g(h_a) for fields h of zero mean and covariance C, of shape (n, n).
    The functions are plain Python, so that planning a build need not load numba. They are compiled
    later, with any functions that they call.
    """

    g: Callable[[float], float]
    slope: Callable[[float], float]
    """The derivative g'."""
    parity: int
    """The sign p in g(-x) = p g(x), or 0 if g is neither even nor odd."""
    pair: Callable[[Array, int, int], tuple[float, float, float]] | None = None
    """Maps (C, a, b) to I2 = <g_a g_b>, J2 = <g'_a g'_b> and H2 = <g''_a g_b>."""
    squared_error: Callable[[Array, Array, int, int, Array], float] | None = None
    """Maps (C, u, i, k, workspace) to <g'_i g'_k (sum_a u_a g_a)^2> / J2(i, k); u has shape
    (n,)."""
    degree: int | None = None
    """The degree, if g is a polynomial. A few quadrature nodes then give exact averages."""
    linear: bool = False
    """Whether a sum of these units equals a single unit, so that they need not specialise."""
    kinked: bool = False
    """Whether g' jumps at 0."""
    natural: bool = False
    """Whether the natural gradient is implemented for these units."""
    cost: float = 25
    """Roughly the operations for one pair (a, b) in `squared_error`, for estimating costs."""
    fast: "Activation | None" = None
    """A variant with a faster g and g', for every simulator except `literal`."""

    @property
    def odd(self) -> bool:
        return self.parity < 0
