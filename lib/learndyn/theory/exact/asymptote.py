"""The power laws of E_g at late times, from the equations of motion at small angles.

Each law returns the prefactor and the exponent of E_g = prefactor / t^exponent. The prefactor is
NaN where the law breaks down, because E_g falls more slowly or not to zero.
"""

import math
from collections.abc import Callable
from typing import cast

import numpy as np
import xarray as xr
from scipy import integrate, special

from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.models.power_laws import law_of
from learndyn.models.schedules.forms import PowerLaw
from learndyn.numerics.perceptron.errors import Students
from learndyn.numerics.perceptron.rules import surprise
from learndyn.numerics.perceptron.teacher_averages import hebbian_drive
from learndyn.numerics.quadrature.gauss import normal_density as phi

Law = tuple[float, float]
ROOT_2PI = math.sqrt(2 * math.pi)


def run(model: Perceptron, t: tuple[float, ...]) -> xr.Dataset:
    """Return ``prefactor``, ``exponent`` and the ``E_g`` that they give; NaN at t = 0."""
    law = globals()[str(law_of(model))]  # one of the functions below
    prefactor, exponent = law(model)
    times = np.array(t)
    E_g = prefactor / np.where(times > 0, times, np.nan) ** exponent
    return xr.Dataset(
        {"E_g": ("t", E_g), "prefactor": prefactor, "exponent": exponent}, {"t": times}
    )


def _inverse(rate: float) -> float:
    return 1 / rate if rate > 0 else math.nan


def _integral(function: Callable[[float], float], low: float = -40, high: float = 40) -> float:
    points = [t for t in (-8, -4, 0, 4, 8) if low < t < high]
    return integrate.quad(function, low, high, points=points, epsabs=1e-14, epsrel=1e-11)[0]


def hebb(model: Perceptron) -> Law:
    return _inverse(math.pi * hebbian_drive(model.teacher)), 1 / 2


def hebb_on_clusters(model: Perceptron) -> Law:
    """Return the Hebb rule's `Law` on clusters. If E_g has a limit > 0, return (limit, 0)."""
    clusters = model.clusters or NO_CLUSTERS
    b = clusters.separation * clusters.alignment
    G, H = 2 * phi(b), clusters.separation * math.erf(b / math.sqrt(2))
    R, S, D = G + clusters.alignment * H, abs(H) * clusters.across, clusters.alignment * G + H
    if S == 0:
        return math.exp(-b * b / 2) / (math.pi * R), 1 / 2
    limit = Students(model, *map(np.array, (0.0, R, S, D, 0.0)))
    return float(limit.curves()["E_g"]), 0


def perceptron(model: Perceptron) -> Law:
    clusters = model.clusters or NO_CLUSTERS
    crowding = math.exp(-((clusters.separation * clusters.alignment) ** 2))
    return (2 * crowding / 3) ** (1 / 3) / math.pi, 1 / 3


def adatron(model: Perceptron) -> Law:
    eta = model.timeline.eta.at(0)
    return _inverse(eta - eta * eta / 3), 1


def annealed_perceptron(model: Perceptron) -> Law:
    eta = cast(PowerLaw, model.eta)
    e = eta.initial * eta.timescale / math.sqrt(model.Q0)
    return e * e / (2 * math.pi**2) * _inverse(e / ROOT_2PI - 1), 1


def annealed_adatron(model: Perceptron) -> Law:
    """Return the `Law` of AdaTron under weight noise, with the rate eta = c/t^power.

    The angle theta to the teacher obeys d(theta^2)/dt = -2 eta w theta^2 + eta^2 M, with constants
    w = sin(v) cos(v)/pi and M = v/pi - w, where v is the angle between noisy and clean teacher.
    """
    eta, omega, noise = cast(PowerLaw, model.eta), model.teacher.signal, model.teacher.noise
    c, w = eta.initial * eta.timescale**eta.power, omega * noise / math.pi
    M = (math.atan2(noise, omega) - omega * noise) / math.pi
    return c * math.sqrt(M * _inverse(2 * c * w - (eta.power == 1))) / math.pi, eta.power / 2


def cutoff(model: Perceptron) -> Law:
    eta, flip, b = model.timeline.eta.at(0), model.teacher.flip_at(0), model.option("width")
    k = 1 - 2 * flip
    noise = flip * b**3 / 3 + k * _integral(lambda t: t * t * special.ndtr(-t), 0, min(b, 40))
    signal = -eta * k * math.expm1(-b * b / 2)
    return _inverse(signal - eta * eta * math.sqrt(math.pi / 2) * noise), 1


def optimal_output_noise(model: Perceptron) -> Law:
    """Return the optimal rule's `Law` when labels are flipped at random.

    If the rule adapts its estimate of the flip probability, it is taken to reach the true value.
    """
    flip = model.teacher.flip_at(0)
    assumed, k = flip if model.adaptive else model.assumed_flip(0), 1 - 2 * flip
    if assumed in (0, 1) and assumed != flip:
        return math.nan, 1

    def gain(t: float) -> float:
        h = surprise(t, assumed)
        return h * (2 * k * phi(t) - h * ((1 - flip) * special.ndtr(t) + flip * special.ndtr(-t)))

    return _inverse(math.sqrt(math.pi / 2) * _integral(gain)), 1


def optimal_weight_noise(model: Perceptron) -> Law:
    flip, omega = model.teacher.flip_at(0), model.teacher.signal
    if omega == 0:
        return math.nan, 1 / 2
    T0, reach = model.teacher.noise / omega, 40 * omega
    gain = _integral(lambda t: phi(T0 * t) * phi(t) * surprise(t, flip), -reach, reach)
    return math.sqrt(_inverse(2 * (1 - 2 * flip) * gain / T0)) / math.pi, 1 / 2
