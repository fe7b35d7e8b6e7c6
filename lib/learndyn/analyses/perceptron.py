"""Analyses of the perceptron."""

import xarray as xr

from learndyn.api import analyse
from learndyn.models.perceptron import Perceptron


def noise_levels(model: Perceptron) -> xr.Dataset:
    """Return the teacher's ``lambda_real``, the fraction of wrong labels, and ``lambda_eff``.

    ``lambda_eff`` is the output noise under which the Hebb rule would generalise equally well.
    """
    return analyse(model, "noise_levels")


def turning_point(model: Perceptron, *, horizon: float = 1e4) -> xr.Dataset:
    """Return the first turning point of E_g in Hebbian learning.

    ``t_star`` is its time, ``E_g`` the error there, and ``kind`` is ``min`` or ``max``. If E_g
    never turns, ``kind`` is ``none`` and the numbers are NaN. Constant rates have a closed form;
    with a schedule, times up to ``horizon`` are searched.
    """
    return analyse(model, "turning_point", horizon=horizon)
