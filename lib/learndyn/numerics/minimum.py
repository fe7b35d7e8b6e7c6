"""What counts as the minimum of a noisy curve, for a sampled theory and a simulation alike.

The lowest of many noisy points is too low, and its time jumps about. So a polynomial in ln t is
fitted around it. The result is linear in the curve, which gives it an honest standard error.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import NDArray

Array = NDArray[np.float64]

REACH = 0.7
"""The fit covers this far in ln t on either side."""
DEGREE = 4


@dataclass(frozen=True)
class Minimum:
    """The minimum of one curve, and how it moves with that curve."""

    t: float
    nearest: int
    for_value: Array
    for_shift: Array

    def value(self, curves: Array) -> Array:
        """Return the lowest value of each of these curves, if they are near the fitted one."""
        return np.sum(curves * self.for_value, axis=-1)

    def depth(self, curves: Array) -> Array:
        """Return how far it lies below either end; unfitted, as a fit can dip below a plateau."""
        return curves[..., [0, -1]] - curves[..., [self.nearest]]

    def time(self, curves: Array) -> Array:
        """Return the time of that value."""
        return self.t * (1 + np.sum(curves * self.for_shift, axis=-1))


def locate(t: Array, curve: Array, degree: int = DEGREE) -> Minimum | None:
    """Return the minimum near a curve's lowest point; None if the times do not surround one."""
    centre = t[np.argmin(curve)]
    for _ in range(3):
        if not 0 < centre < t[-1]:
            return None
        near = np.flatnonzero((t > centre * np.exp(-REACH)) & (t < centre * np.exp(REACH)))
        if len(near) < degree + 3:
            return None
        s = np.log(t[near] / centre)
        fit = np.zeros((degree + 1, len(t)))
        fit[:, near] = np.linalg.pinv(polynomial.polyvander(s, degree))
        shape = polynomial.Polynomial(np.sum(fit * curve, axis=1))
        flat = [root.real for root in shape.deriv().roots() if not root.imag]
        minima = [root for root in flat if s[0] < root < s[-1] and shape.deriv(2)(root) > 0]
        if not minima:
            return None
        best = min(minima, key=shape)
        centre *= np.exp(best)
    slope = polynomial.polyval(best, polynomial.polyder(fit))
    value = np.asarray(polynomial.polyval(best, fit), float)
    return Minimum(centre, int(np.abs(t - centre).argmin()), value, -slope / shape.deriv(2)(best))
