"""Off-line learning from all examples at once, against which on-line rules are compared.

There are t N of them, or alpha N if the model has a finite alpha.

Two students drawn from the posterior have the overlap q. With the teacher's ``flip`` and ``omega``,
k = 1 - 2 flip, c = omega sqrt(q), and the Gaussian density phi and distribution function Phi,

    q/(1 - q) = t k^2 omega^2/(pi sqrt(1 - c^2)) int du phi(u) exp(-c^2 u^2/2)/(flip + k Phi(c u)).

One of them (Gibbs) has the overlap q with the teacher, and their mean (Bayes) has sqrt(q).
"""

import math

import numpy as np
import xarray as xr
from scipy import optimize, special

from learndyn.models.perceptron import Perceptron
from learndyn.models.teacher import Teacher
from learndyn.theory.exact import max_stability

U, DU = np.linspace(-12, 12, 601, retstep=True)
"""For an integrand this smooth, the trapezoidal rule is exact to rounding."""


def run(model: Perceptron, t: tuple[float, ...], student: str) -> xr.Dataset:
    sizes = [model.alpha if model.restricted else time for time in t]
    if student == "stability":
        angles = {size: max_stability.angle(model.teacher, size) for size in set(sizes)}
        E_g = [angles[size] / math.pi for size in sizes]
        attrs = {"capacity": max_stability.capacity(model.teacher)}
        return xr.Dataset({"E_g": ("t", E_g)}, {"t": list(t)}, attrs)
    odds = np.array([_log_odds(model.teacher, size) for size in sizes])
    q, rest = special.expit(odds), special.expit(-odds)
    if student == "bayes":
        theta = np.arctan2(np.sqrt(rest), np.sqrt(q))
    else:
        theta = np.arctan2(np.sqrt(rest * (1 + q)), q)
    return xr.Dataset({"E_g": ("t", theta / np.pi)}, {"t": list(t)})


def _log_odds(teacher: Teacher, t: float) -> float:
    """Return ln(q/(1 - q)), from which both q and 1 - q follow accurately."""
    flip, omega = teacher.flip_at(0), teacher.signal
    strength = t * ((1 - 2 * flip) * omega) ** 2 / math.pi
    if strength == 0:
        return -math.inf

    def excess(odds: float) -> float:
        c = omega * math.sqrt(special.expit(odds))
        spread = math.sqrt(teacher.noise**2 + omega**2 * special.expit(-odds))
        chance = (1 - flip) * special.ndtr(c * U) + flip * special.ndtr(-c * U)
        integral = np.sum(np.exp(-(1 + c * c) * U * U / 2) / chance) * DU / math.sqrt(2 * math.pi)
        return odds - math.log(strength * integral / spread)

    centre = math.log(strength)
    return optimize.brentq(excess, centre - 5, 2 * abs(centre) + 10, xtol=1e-13)
