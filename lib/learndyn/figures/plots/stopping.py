"""The lowest point of a simulation's mean learning curve."""

import warnings

import numpy as np
import xarray as xr

from learndyn.numerics.minimum import locate


def at_minimum(runs: xr.Dataset, name: str) -> xr.Dataset:
    """Return each run's share of ``E_g_min`` and ``t_min``, whose means are the mean curve's own.

    The lowest point of each single run would not do: noise drags it down.
    """
    curves = runs.E_g.dropna("t")
    t, E_g = curves.t.values, curves.values
    minimum = locate(t, E_g.mean(axis=0))
    if minimum is not None:
        lowest, depth = minimum.value(E_g), minimum.depth(E_g)
        noise = depth.std(axis=0) / np.sqrt(max(len(depth) - 1, 1))
        if (depth.mean(axis=0) > 2 * noise + 1e-12).all():
            return xr.Dataset({"E_g_min": ("run", lowest), "t_min": ("run", minimum.time(E_g))})
    warnings.warn(
        f"the simulated E_g of {name} has no clear minimum, and is left out. If there is one, it "
        "needs more runs, a later time.stop, or more time.markers around it",
        stacklevel=2,
    )
    missing = "run", np.full(len(E_g), np.nan)
    return xr.Dataset({"E_g_min": missing, "t_min": missing})
