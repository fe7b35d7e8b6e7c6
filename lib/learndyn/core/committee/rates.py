"""The locally optimal rate along a learning curve."""

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.committee.activations import ACTIVATIONS
from learndyn.core.committee.moments import local_rate, moments
from learndyn.core.committee.overlaps import Overlaps, covariance
from learndyn.models.committee import Committee


def local_rates(model: Committee, history: Overlaps, E_g: Array) -> Array:
    """Return the rate at each state; NaN where E_g is lost in rounding, and the rate with it."""
    activation, rates = ACTIVATIONS.index(model.activation), []
    for C, u in zip(*covariance(model, history), strict=True):
        step = moments(C, u, model.K, activation, model.natural, model.label_noise)
        rates.append(local_rate(C, u, activation, step, 0.0))
    return np.where(E_g > 0, rates, np.nan)
