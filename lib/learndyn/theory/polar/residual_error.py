"""A perceptron's late E_g, if d rho/dt depends only on rho, or for the Hebb rule with decay."""

import itertools
import math

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.perceptron.teacher_averages import hebbian_drive
from learndyn.theory.polar.equations import PolarOde, W

W_STEP = 0.25
MAX_W = 20.0
"""Beyond this |w| = |artanh(rho)|, E_g is within 2e-9 of 0 or 1."""


def run(model: Perceptron) -> xr.Dataset:
    """Return ``E_g`` as t -> infinity: at the first fixed point of rho that the student meets."""
    if not (model.scale_free or model.normalise):
        return xr.Dataset({"E_g": _hebb_with_decay(model)})
    ode = PolarOde(model)

    def velocity(w: float) -> float:
        return ode(0, [w, math.log(model.Q0), model.assumed_flip(0), 0])[W]

    start = math.asinh(model.R0 / model.S0)
    sign = np.sign(velocity(start))
    # The optimal rule is singular at rho = 0, so the search stops there.
    lowest = 1e-7 if model.rule.name == "optimal" and model.scale_free else -MAX_W
    end = MAX_W if sign > 0 else lowest
    limit = start if sign == 0 else 0 if 0 < end < 1 else sign * math.inf
    path = np.linspace(start, end, 2 + int(abs(end - start) / W_STEP) if sign else 0)
    for before, after in itertools.pairwise(path):
        if sign * velocity(after) < 0:
            limit = optimize.brentq(velocity, before, after, xtol=1e-13)
            break
    return xr.Dataset({"E_g": 2 * math.atan(math.exp(-limit)) / math.pi})


def _hebb_with_decay(model: Perceptron) -> float:
    """Return the late-time E_g of the Hebb rule with weight decay.

    In units of eta, R = <y T>/(gamma + drift), and Q - R^2 = (drift R^2 + 1/2)/gamma.
    """
    gamma = model.timeline.gamma.at(0)
    R = hebbian_drive(model.teacher) / (gamma + model.drift)
    return math.atan2(math.sqrt((model.drift * R * R + 0.5) / gamma), R) / math.pi
