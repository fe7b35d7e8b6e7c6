"""Estimates of the numerical error of the perceptron's solvers `hebbian` and `ode`."""

import warnings

import numpy as np
import xarray as xr

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.perceptron.tau import table

SAFETY = 2
ROUNDING = 1e-12
"""The absolute error of a probability or a cosine, and the relative error of a density's peak."""


def tau_error(model: Perceptron) -> float:
    """Return the largest `Tau.error` among the model's teachers, or 0 if none has a tau."""
    taus = [stage.teacher.tau for _, stage in model.stages]
    return max((table(tau).error for tau in taus if tau), default=0.0)


def with_errors(
    model: Perceptron, best: xr.Dataset, perturbed: xr.Dataset, relative: float
) -> xr.Dataset:
    """Return ``best`` with a ``NAME_error`` for each variable. Warn of an undefined density.

    ``perturbed`` is a second solution, in which every approximation was deliberately made worse.
    ``relative`` bounds the rounding error that both solutions may share.
    """
    if "conditional_density" in best and best.conditional_density.isnull().any():
        warnings.warn("P(x | y, T) is a point mass while Q = R^2; it is given as NaN", stacklevel=3)
    floor, errors = ROUNDING + SAFETY * tau_error(model), {}
    with np.errstate(divide="ignore"):
        length = np.sqrt(best.Q.values)
        inverse = 1 / length
    for name, variable in best.data_vars.items():
        value, other = variable.values, perturbed[name].values
        if name in ("Q", "R", "D"):
            scale = 0 if name == "Q" else ROUNDING * length
        elif "x" in variable.dims:  # its peak is at least that of a Gaussian of the variance Q
            peaks = np.fmax(value.reshape(len(value), -1).max(axis=1), inverse)
            scale = floor * peaks.reshape(-1, *[1] * (value.ndim - 1))
        else:
            scale = floor
        with np.errstate(invalid="ignore"):
            gap = np.nan_to_num(np.abs(value - other), nan=np.inf, posinf=np.inf)
            errors[f"{name}_error"] = variable.dims, SAFETY * gap + relative * np.abs(value) + scale
    return best.assign(errors)
