"""The transfer function of a unit."""

import math

import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.committee_options import TransferOptions


def run(model: Committee, options: TransferOptions) -> xr.Dataset:
    """Return ``g`` at x, and ``tanh``, the sigmoid that erf stands in for."""
    x = options.x
    g = {"erf": math.erf(x / math.sqrt(2)), "linear": x, "relu": max(x, 0.0)}[model.activation]
    return xr.Dataset({"g": g, "tanh": math.tanh(x)})
