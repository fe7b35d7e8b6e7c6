"""The Cramer-Rao bound: the least error that t N noisy examples allow."""

import numpy as np
import xarray as xr

from learndyn.exceptions import InputError
from learndyn.models.committee import Committee


def run(model: Committee, t: tuple[float, ...]) -> xr.Dataset:
    """Return ``E_g`` = K sigma^2/(2 t): each of K N weights costs sigma^2/(2 t N)."""
    if np.linalg.matrix_rank(model.teacher_overlaps, rtol=1e-6) < model.M:
        raise InputError("'cramer_rao' needs linearly independent teachers", "T")
    times = np.array(t)
    bound = model.K * model.label_noise**2 / (2 * np.where(times > 0, times, np.nan))
    return xr.Dataset({"E_g": ("t", bound)}, coords={"t": times})
