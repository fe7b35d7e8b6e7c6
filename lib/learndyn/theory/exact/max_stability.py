"""The perceptron of maximum stability, which maximises the smallest aligned field of its examples.

A unit student at the angle theta to the teacher has rho = cos(theta). With c = omega rho and
w = sqrt(1 - c^2), its aligned field h on a new example has the density

    p(h) = 2 phi(h) [flip + (1 - 2 flip) Phi(c h/w)].

Such students can give alpha N examples the stability k >= 0 up to

    alpha = sin(theta)^2/A,    A = int_{h < k} dh p(h) (k - h)^2.

The student of maximum stability has the angle that maximises this alpha. There, with m = k/w,

    rho = alpha (1 - 2 flip) omega w sqrt(2/pi) [m Phi(m) + phi(m)].
"""

import math

import numpy as np
from scipy import optimize, special

from learndyn.models.teacher import Teacher
from learndyn.numerics.quadrature.gauss import legendre_panels, normal_density

EDGES = np.arange(-12.0, 13, 2)
"""The edges of the quadrature's panels, in units of each of the two widths of p(h), 1 and w."""


def capacity(teacher: Teacher) -> float:
    """Return the largest alpha at which some student gives every example its label."""
    if teacher.flip_at(0) in (0, 1) and not teacher.noise:
        return math.inf
    return _size_and_angle(teacher, 0)[0]


def angle(teacher: Teacher, alpha: float) -> float:
    """Return the student's angle to the teacher, or NaN if alpha is past the capacity."""
    if alpha == 0:
        return math.pi / 2

    def excess(log_k: float) -> float:
        return math.log(_size_and_angle(teacher, math.exp(log_k))[0] / alpha)

    lowest, highest = math.log(1e-14 / (1 + alpha)), math.log(3 + 2 / math.sqrt(alpha))
    if excess(lowest) < 0:
        return math.nan
    k = math.exp(optimize.brentq(excess, lowest, highest, xtol=1e-13))
    theta = _size_and_angle(teacher, k)[1]
    return theta if teacher.flip_at(0) <= 0.5 else math.pi - theta


def _size_and_angle(teacher: Teacher, k: float) -> tuple[float, float]:
    """Return alpha and theta at the stability k. A flip above 1/2 counts as 1 - flip."""
    flip, omega = min(teacher.flip_at(0), 1 - teacher.flip_at(0)), teacher.signal
    flipped = (k * k + 1) * special.ndtr(k) + k * normal_density(k)

    def size(theta: float, w: float) -> float:
        h, weights = legendre_panels(np.unique(np.append(EDGES, w * EDGES).clip(max=k)), 16)
        density = normal_density(h) * special.ndtr(omega * math.cos(theta) * h / w)
        A = 2 * (flip * flipped + (1 - 2 * flip) * np.sum(weights * density * (k - h) ** 2))
        return math.sin(theta) ** 2 / float(A)

    def width(theta: float) -> float:
        return math.hypot(teacher.noise, omega * math.sin(theta))

    def excess(log_theta: float) -> float:
        theta = math.exp(log_theta)
        w = width(theta)
        gain = math.sqrt(2 / math.pi) * (k * special.ndtr(k / w) + w * normal_density(k / w))
        return math.cos(theta) - size(theta, w) * (1 - 2 * flip) * omega * gain

    lowest = math.log(1e-3 * min(k, 1) or 1e-100)
    theta = math.exp(optimize.brentq(excess, lowest, math.log(2), xtol=1e-14))
    return size(theta, width(theta)), theta
