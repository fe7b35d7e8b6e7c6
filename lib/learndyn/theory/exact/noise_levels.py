"""The teacher's effective and true noise levels."""

import xarray as xr

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.perceptron.teacher_averages import noise_levels


def run(model: Perceptron) -> xr.Dataset:
    """Return ``lambda_eff`` and ``lambda_real``."""
    return xr.Dataset(noise_levels(model.teacher))
