"""Short results for the perceptron: noise levels, robustness to noise, and moments at finite N."""

import math

import numpy as np
import xarray as xr
from scipy import integrate, special

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.perceptron import teacher_averages

MEAN = math.sqrt(2 / math.pi)
CUMULANTS = MEAN, 1 - 2 / math.pi, MEAN * (4 / math.pi - 1), 8 * (math.pi - 3) / math.pi**2
"""The first four cumulants of |y|, for a unit Gaussian y."""


def noise_levels(model: Perceptron) -> xr.Dataset:
    return xr.Dataset(teacher_averages.noise_levels(model.teacher))


def robustness(model: Perceptron) -> xr.Dataset:
    """Return the two flip probabilities at which the optimal rule's late behaviour changes.

    The rule assumes the flip probability Lambda. Below ``flip_I_II``, E_g -> 0; above it an error
    remains; and above ``flip_II_III``, E_g -> 1/2. They are the zeros of d rho/dt at the angles
    theta = 0 and pi/2. With K = 1 - 2 Lambda and z = K erf(t/sqrt 2), d rho/dt has the sign of 1 -
    2 flip - (K/2)(1 + <z^2>), where a dummy t has the weight phi(t tan theta) phi(t)^2/(1 - z^2)^2.
    """
    Lambda = model.assumed_flip(0)
    K = 1 - 2 * Lambda

    def weight(t: float, power: int) -> float:
        wrong = Lambda + K * special.ndtr(-t)  # (1 - z)/2
        return (1 - 2 * wrong) ** power * (math.exp(-t * t / 2) / (wrong * (1 - wrong))) ** 2

    mean_square = 1.0  # expecting no noise, the weight grows without bound where z = 1
    if Lambda > 0:
        reach = math.sqrt(-2 * math.log(Lambda)) + 8
        top, total = (integrate.quad(weight, 0, reach, (n,), epsrel=1e-11)[0] for n in (2, 0))
        mean_square = top / total
    first, second = 1 / 2 - K / 4 * (1 + mean_square), 1 / 2 - K / 4
    return xr.Dataset({"flip_I_II": first, "flip_II_III": second})


def finite_size(model: Perceptron, t: tuple[float, ...], N: int) -> xr.Dataset:
    """Return the means and deviations of Q and R over runs of Hebbian learning from J = 0.

    With Gaussian inputs and a clean teacher, R = sum |y|/N after n = t N steps, with the
    cumulants c_k. Q - R^2 is n/N^2 times an independent chi-square with N - 1 degrees of freedom.
    """
    times, eta = np.array(t), model.timeline.eta.at(0)
    c1, c2, c3, c4 = (times * cumulant / float(N) ** k for k, cumulant in enumerate(CUMULANTS))
    variance = 4 * c1**2 * c2 + 4 * c1 * c3 + c4 + 2 * c2**2 + 2 * times**2 * (N - 1) / N**2
    moments = {
        "Q": eta**2 * (c1**2 + c2 + times * (N - 1) / N),
        "R": eta * c1,
        "Q_std": eta**2 * np.sqrt(variance),
        "R_std": eta * np.sqrt(c2),
    }
    return xr.Dataset({name: ("t", values) for name, values in moments.items()}, {"t": times})
