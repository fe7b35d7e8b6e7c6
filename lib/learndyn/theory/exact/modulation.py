"""The shape of a rule."""

import math

import numpy as np
import xarray as xr

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.perceptron.rules import Constants, Modulation, compile_rule


@kernel()
def _call(rule: Modulation, h: float, Q: float, rho: float, Lambda: float, own: Constants) -> float:
    return rule(h, Q, rho, math.sqrt((1 - rho) * (1 + rho)), Lambda, own)


def run(model: Perceptron, u: tuple[float, ...], rho: float) -> xr.Dataset:
    """Return F = f/sqrt(Q) at Q = Q0 or else 1; at rho^2 if the rule takes sqrt(Q) for rho."""
    rule = compile_rule(model)
    Q = rho * rho if model.blind else model.Q0 or 1.0
    F = np.empty(len(u))
    for i, h in enumerate(np.multiply(u, math.sqrt(Q))):
        F[i] = _call(rule.function, h, Q, rho, model.assumed_flip(0), rule.constants) / math.sqrt(Q)
        if not math.isfinite(F[i]):
            rule.fail(h, Q, rho)
    if len(F) == 1:
        return xr.Dataset({"F": F[0]})
    return xr.Dataset({"F": ("u", F)}, {"u": list(u)})
