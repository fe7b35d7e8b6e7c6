"""Closed forms for the committee machine."""

import math

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError
from learndyn.models.committee import Committee
from learndyn.numerics.committee.layers import unit_of


def cramer_rao(model: Committee, t: tuple[float, ...]) -> xr.Dataset:
    """Return the Cramer-Rao bound E_g = K sigma^2/(2 t), for label noise of deviation sigma."""
    if np.linalg.matrix_rank(model.teacher_overlaps, rtol=1e-6) < model.M:
        raise InputError("'cramer_rao' needs linearly independent teachers", "T")
    times = np.array(t)
    bound = model.K * model.label_noise**2 / (2 * np.where(times > 0, times, np.nan))
    return xr.Dataset({"E_g": ("t", bound)}, coords={"t": times})


def transfer(model: Committee, x: float) -> xr.Dataset:
    """Return the activation ``g`` at x, and ``tanh`` x for comparison."""
    if isinstance(model.activation, str):
        g = model.g.g(x)
    else:
        g = unit_of(model.activation, "activation").g(np.array([[x]]))[0].item()
    return xr.Dataset({"g": g, "tanh": math.tanh(x)})
