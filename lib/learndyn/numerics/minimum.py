"""The minimum of a noisy curve, found in the same way for a sampled theory and a simulation.

The lowest of many noisy points is biased low, and its time scatters widely. So a polynomial in ln t
is fitted around it. The fit is linear in the curve, so standard errors carry over to it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial

from learndyn.numerics.arrays import Array

HALF_WIDTH = 0.7
"""The fit extends this far in ln t on either side of the minimum."""
DEGREE = 4


@dataclass(frozen=True)
class Minimum:
    """The minimum of one curve, linearised so that it applies to nearby curves, (..., times)."""

    t: float
    nearest: int
    value_weights: Array
    shift_weights: Array

    def value(self, curves: Array) -> Array:
        """Return each curve's fitted value at the time ``self.t`` of the minimum."""
        return np.sum(curves * self.value_weights, axis=-1)

    def depth(self, curves: Array) -> Array:
        """Return each curve's first and last value, minus its value at the time nearest ``t``.

        ``t`` is the time of the fitted minimum. The result has the shape (..., 2).
        """
        return curves[..., [0, -1]] - curves[..., [self.nearest]]

    def time(self, curves: Array) -> Array:
        """Return the time of each curve's fitted minimum, to first order in its shift."""
        return self.t * (1 + np.sum(curves * self.shift_weights, axis=-1))


def locate(t: Array, curve: Array, degree: int = DEGREE) -> Minimum | None:
    """Return the `Minimum` fitted near the lowest value; None if the fit fails or has none."""
    centre = t[np.argmin(curve)]
    for _ in range(3):
        if not 0 < centre < t[-1]:
            return None
        low, high = centre * np.exp(-HALF_WIDTH), centre * np.exp(HALF_WIDTH)
        near = np.flatnonzero((t > low) & (t < high))
        if len(near) < degree + 3:
            return None
        s = np.log(t[near] / centre)
        fit = np.zeros((degree + 1, len(t)))
        fit[:, near] = np.linalg.pinv(polynomial.polyvander(s, degree))
        fitted = polynomial.Polynomial(np.sum(fit * curve, axis=1))
        stationary = [root.real for root in fitted.deriv().roots() if not root.imag]
        minima = [root for root in stationary if s[0] < root < s[-1] and fitted.deriv(2)(root) > 0]
        if not minima:
            return None
        best = min(minima, key=fitted)
        centre *= np.exp(best)
    slope = polynomial.polyval(best, polynomial.polyder(fit))
    value = np.asarray(polynomial.polyval(best, fit), float)
    return Minimum(centre, int(np.abs(t - centre).argmin()), value, -slope / fitted.deriv(2)(best))
