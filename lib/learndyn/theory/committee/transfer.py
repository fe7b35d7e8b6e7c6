"""The transfer function of a unit."""

import math

import xarray as xr

from learndyn.models.committee import Committee


def run(model: Committee, x: float) -> xr.Dataset:
    """Return ``g`` at x, and ``tanh``, the sigmoid that erf stands in for."""
    return xr.Dataset({"g": model.g.g(x), "tanh": math.tanh(x)})
