"""The transfer function of a unit."""

import math

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.numerics.committee.layers import unit_of


def run(model: Committee, x: float) -> xr.Dataset:
    """Return ``g`` at x, and ``tanh``, the sigmoid that erf stands in for."""
    if isinstance(model.activation, str):
        g = model.g.g(x)
    else:
        g = unit_of(model.activation, "activation").g(np.array([[x]]))[0].item()
    return xr.Dataset({"g": g, "tanh": math.tanh(x)})
