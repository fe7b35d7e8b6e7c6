"""The modulation function of a perceptron's learning rule."""

import math

import numpy as np
import xarray as xr

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.perceptron.rules import compile_rule


def run(model: Perceptron, u: tuple[float, ...], rho: float) -> xr.Dataset:
    """Return the learning rule's F = f/sqrt(Q) at the aligned fields u = h/sqrt(Q).

    Q is Q0; or 1 if Q0 = 0; or rho^2 if the learning rule uses sqrt(Q) for rho.
    """
    rule = compile_rule(model)
    Q = rho * rho if model.rho_from_Q else model.Q0 or 1.0
    F = rule.scaled_values(np.array(u, float), Q, rho, model.assumed_flip(0))
    if (failed := ~np.isfinite(F)).any():
        rule.fail(u[failed.argmax()] * math.sqrt(Q), Q, rho)
    if len(F) == 1:
        return xr.Dataset({"F": F[0]})
    return xr.Dataset({"F": ("u", F)}, {"u": list(u)})
