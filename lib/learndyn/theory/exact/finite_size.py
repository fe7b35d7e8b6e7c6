"""Hebbian learning at finite N, exactly: from J = 0, on Gaussian inputs with a clean teacher.

After n steps R = sum |y|/N, whose cumulants c_k follow from those of |y|. The rest of Q is an
independent chi-square of N - 1 degrees of freedom, times n/N^2.
"""

import math

import numpy as np
import xarray as xr

from learndyn.models.perceptron import Perceptron

MEAN = math.sqrt(2 / math.pi)
CUMULANTS = MEAN, 1 - 2 / math.pi, MEAN * (4 / math.pi - 1), 8 * (math.pi - 3) / math.pi**2


def run(model: Perceptron, t: tuple[float, ...], N: int) -> xr.Dataset:
    """Return the means ``Q`` and ``R`` over runs, and their deviations ``Q_std`` and ``R_std``."""
    times, eta = np.array(t), model.timeline.eta.at(0)
    c1, c2, c3, c4 = (times * cumulant / float(N) ** k for k, cumulant in enumerate(CUMULANTS))
    variance = 4 * c1**2 * c2 + 4 * c1 * c3 + c4 + 2 * c2**2 + 2 * times**2 * (N - 1) / N**2
    moments = {
        "Q": eta**2 * (c1**2 + c2 + times * (N - 1) / N),
        "R": eta * c1,
        "Q_std": eta**2 * np.sqrt(variance),
        "R_std": eta * np.sqrt(c2),
    }
    return xr.Dataset({name: ("t", values) for name, values in moments.items()}, {"t": times})
