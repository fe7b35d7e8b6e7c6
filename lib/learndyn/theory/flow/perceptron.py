"""A perceptron's flow in the plane of R and Q, which are all its order parameters."""

import contextlib
import math
from collections.abc import Sequence

import numpy as np
import xarray as xr

from learndyn.exceptions import DivergenceError
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array
from learndyn.theory.flow.plane import FixedPoint, collect
from learndyn.theory.polar.equations import PolarOde


def run(
    model: Perceptron, across: str, up: str, x: Sequence[float], y: Sequence[float]
) -> xr.Dataset:
    """Return `collect`'s dataset. The ODE uses z = (artanh(rho), ln Q), rho = R/sqrt Q."""
    ode, order = PolarOde(model), ["RQ".index(across), "RQ".index(up)]
    lowest_rho = 0 if model.rule.name == "optimal" else -1  # that rule divides by rho

    def rates(z: Array) -> Array:
        return ode(0, [*z, model.assumed_flip(0), 0])[:2]

    def fixed_point(z: Array) -> FixedPoint | None:
        """Search by Newton's method, no further than 1 from z."""
        origin = z
        for _ in range(30):
            jacobian = np.transpose([rates(z + h) - rates(z - h) for h in 1e-5 * np.eye(2)]) / 2e-5
            step = np.linalg.solve(jacobian, rates(z))
            z = z - step
            if not (np.abs(z - origin).max() < 1 and math.tanh(z[0]) > lowest_rho):
                return None
            if np.abs(step).max() < 1e-9:
                position = np.array([math.tanh(z[0]) * math.exp(z[1] / 2), math.exp(z[1])])
                return FixedPoint(position[order], np.linalg.eigvals(jacobian).real)
        return None

    def probe(*place: float) -> tuple[Array, FixedPoint | None] | None:
        R, Q = np.array(place)[order]
        if not (Q > 0 and lowest_rho < (rho := R / math.sqrt(Q)) < 1):
            return None
        z, point = np.array([math.atanh(rho), math.log(Q)]), None
        angle, length = rates(z)
        velocity = np.array([math.sqrt(Q) * (1 - rho**2) * angle + R * length / 2, Q * length])
        with contextlib.suppress(np.linalg.LinAlgError, DivergenceError):
            point = fixed_point(z)
        return velocity[order], point

    return collect(probe, x, y)
