"""The transfer function of a unit."""

import math

import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.committee_options import TransferOptions


def run(model: Committee, options: TransferOptions) -> xr.Dataset:
    """Return ``g`` at x, and ``tanh``, the sigmoid that erf stands in for."""
    return xr.Dataset({"g": model.g.g(options.x), "tanh": math.tanh(options.x)})
