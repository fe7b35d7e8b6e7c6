"""How much true noise the optimal rule can stand when it expects another level, Lambda.

With K = 1 - 2 Lambda and z = K erf(t/sqrt 2), the drift of rho has the sign of
1 - 2 flip - (K/2)(1 + <z^2>), averaged with the weight phi(t tan theta) phi(t)^2/(1 - z^2)^2. Its
sign at theta = 0 parts region I (E_g -> 0) from II (a residual error), and at theta = pi/2, where
<z^2> = 0, II from III (E_g -> 1/2).
"""

import math

import xarray as xr
from scipy import integrate, special

from learndyn.models.perceptron import Perceptron


def run(model: Perceptron) -> xr.Dataset:
    """Return ``flip_I_II`` and ``flip_II_III``."""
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
    return xr.Dataset(
        {"flip_I_II": 1 / 2 - K / 4 * (1 + mean_square), "flip_II_III": 1 / 2 - K / 4}
    )
