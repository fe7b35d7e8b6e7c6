"""Closed forms of averages over a noisy teacher's labels T and its field y."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from learndyn.models.teacher import Teacher
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.tau import Tau, table


def hebbian_drive(teacher: Teacher) -> float:
    """Return <y T>, the mean component of a Hebbian step along the teacher."""
    return math.sqrt(2 / math.pi) * _contrast(teacher, 0)


@functools.lru_cache(maxsize=1)
def _tau_contrast(tau: Tau) -> float:
    return tau.mean(lambda y: y) * math.sqrt(math.pi / 2)


def aligned_probability(teacher: Teacher, y: Array, spread: float) -> Array:
    """Return P(T = +1) for Gaussian fields of the means y, with only the odd part of <T | y>."""
    if teacher.tau:
        tau = table(teacher.tau).odd
        smoothed = np.vectorize(lambda at: tau.mean(np.ones_like, at, (), spread), otypes=[float])
        mean = smoothed(y) if spread else tau(y)
    else:
        scale = math.sqrt(2) * math.hypot(teacher.signal * spread, teacher.noise) + 1e-150
        z, d = teacher.signal * y, teacher.wedge
        below, at, above = (special.erf((z + shift) / scale) for shift in (-d, 0, d))
        mean = below - at + above
    return (1 + (1 - 2 * teacher.flip_at(0)) * mean) / 2


def even_transform(teacher: Teacher, u: Array) -> Array:
    """Return <T cos(u y)> at each frequency u. It is 0 if the mean label is odd in y."""
    if teacher.tau is None:
        return np.zeros(u.shape)
    return (1 - 2 * teacher.flip_at(0)) * table(teacher.tau).fourier(u).real


def error_under_tau(tau: Tau, R: ArrayLike, S: ArrayLike, a: ArrayLike = 0, b: float = 0) -> Array:
    """Return E_p for the mean label tau(y), before any labels are flipped.

    S is sqrt(Q - R^2). With clusters, a and b are the means of x/sqrt(Q) and of y in one of them.
    """

    def error(R: float, S: float, a: float) -> float:
        length = math.hypot(R, S)
        if not length > 0:
            return math.nan
        rho, s = R / length, max(S / length, 1e-150)
        edges = b + (s * np.arange(-9, 10, 3) - a) / rho if abs(rho) > 1e-9 else ()
        agreement = tau.odd.mean(lambda y: special.erf((a + rho * (y - b)) / s / 2**0.5), b, edges)
        return (1 - agreement) / 2

    with np.errstate(invalid="ignore"):
        return np.vectorize(error, otypes=[float])(R, S, a)


def _contrast(teacher: Teacher, t: ArrayLike) -> Any:
    if teacher.tau:
        return (1 - 2 * teacher.flip_at(t)) * _tau_contrast(table(teacher.tau))
    wedge = 2 * math.exp(-teacher.wedge * teacher.wedge / 2) - 1
    return (1 - 2 * teacher.flip_at(t)) * teacher.signal * wedge


def characteristic_function(teacher: Teacher, u: Array) -> NDArray[np.complexfloating]:
    """Return <exp(i u y T)>, using Dawson's and Faddeeva's functions, which cannot overflow."""
    if teacher.tau:
        sine = (1 - 2 * teacher.flip_at(0)) * table(teacher.tau).fourier(u).imag
        return np.exp(-u * u / 2) + 1j * sine
    v, d = teacher.signal * u, teacher.wedge
    sine = 2 / math.sqrt(math.pi) * special.dawsn(v / math.sqrt(2))
    if d:
        outside = np.exp(1j * v * d - d * d / 2) * special.wofz((v + 1j * d) / math.sqrt(2))
        sine = 2 * outside.imag - sine
    sine *= (1 - 2 * teacher.flip_at(0)) * np.exp(-((teacher.noise * u) ** 2) / 2)
    return np.exp(-u * u / 2) + 1j * sine


def generalisation_error(R: ArrayLike, S: ArrayLike) -> Array:
    """Return E_g = arctan(S/R)/pi, where S = sqrt(Q - R^2); NaN if both are 0."""
    return np.where(np.hypot(R, S) > 0, np.arctan2(S, R) / np.pi, np.nan)


def prediction_error(teacher: Teacher, R: ArrayLike, S: ArrayLike, t: ArrayLike = 0) -> Array:
    """Return E_p, the probability that the student misses the noisy label of a new input.

    With theta the angle between the student and the noisy teacher, a reversed wedge of width d
    gives 1 - theta/pi - 4 owens_t(d, cot theta) before the flips. S is sqrt(Q - R^2).
    """
    along = teacher.signal * np.asarray(R)
    across = np.hypot(S, teacher.noise * np.asarray(R))
    error = generalisation_error(along, across)
    if teacher.wedge:
        with np.errstate(divide="ignore", invalid="ignore"):
            error = 1 - error - 4 * special.owens_t(teacher.wedge, along / across)
    if teacher.tau:
        error = error_under_tau(table(teacher.tau), R, S)
    flip = teacher.flip_at(t)
    return flip + (1 - 2 * flip) * error


def noise_levels(teacher: Teacher, t: ArrayLike = 0) -> dict[str, Any]:
    """Return lambda_eff = (1 - <y T>/<|y|>)/2, and lambda_real, the fraction of wrong labels."""
    return {
        "lambda_eff": (1 - _contrast(teacher, t)) / 2,
        "lambda_real": prediction_error(teacher, 1.0, 0.0, t),
    }
