"""The distribution over runs of the last time at which E_g falls through a level."""

import math
import warnings

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.theory.finite_size import diffusion
from learndyn.theory.finite_size.expansion import SAFE, Expansion, Moments
from learndyn.theory.finite_size.field_model import FieldProcess

MOST_STEPS = 5000
"""The paths are given up after this many steps, as they are at the horizon."""


def _last_safe(expansion: Expansion, level: float, horizon: float) -> Moments:
    """Return the last moments at which the expansion is safe, and no run is near the level."""
    steps = expansion.steps([horizon])
    safe = next(steps)
    for count, at in enumerate(steps):
        E_g = expansion.process.observe(np.array([at.t]), at.z[None], every=False)["E_g"].item()
        if at.nonlinearity > SAFE or E_g * (1 - 6 * at.nonlinearity**0.5) < level:
            break
        safe = at
        if count == MOST_STEPS:
            break
    return safe


def _lengths(
    model: Committee, level: float, horizon: float, N: int, count: int, seed: int
) -> tuple[Array, float]:
    """Return each path's length, or NaN; and the time up to which the paths were followed."""
    process, random = FieldProcess(model), np.random.default_rng(seed)
    start = _last_safe(Expansion(process, N, random), level, horizon)
    paths = diffusion.Paths(process, N, start, count, random)

    def errors() -> Array:
        return process.observe(np.full(len(paths.z), paths.t), paths.z, every=False)["E_g"]

    lengths, active, t, before = np.full(count, np.nan), np.arange(count), paths.t, errors()
    transient = 10 / model.timeline.eta.at(0)  # E_g may dip on its way to the plateau
    for number, _ in enumerate(paths.steps([horizon])):
        E_g = errors()
        part = np.log(before / level) / np.log(before / E_g)
        fell = np.where(before > level, t + (paths.t - t) * part, lengths[active])
        lengths[active] = fell = np.where(E_g > level, np.nan, fell)
        going = ~(paths.t > np.where(E_g < level / 4, fell, 1.5 * fell + transient))
        active, t, before = active[going], paths.t, E_g[going]
        paths.keep(going)
        if not len(active) or number == MOST_STEPS:
            break
    return lengths, t


def sampled(
    model: Committee, level: float, horizon: float, N: int, paths: int, seed: int
) -> xr.Dataset:
    """Return the mean length and its standard deviation, with their errors, and each path's."""
    with np.errstate(all="ignore"):
        lengths, t = _lengths(model, level, horizon, N, paths, seed)
    mean, spread, error, spread_error = diffusion.statistics(lengths)
    if missing := np.isnan(lengths).sum():
        warnings.warn(
            f"in {missing} of {paths} paths at N = {N:g}, E_g has not fallen through {level:.4g} "
            f"by t = {t:.4g}, so the plateau has no mean length",
            stacklevel=3,
        )
    return xr.Dataset(
        {
            "plateau_length": mean,
            "plateau_length_error": error,
            "plateau_length_std": spread,
            "plateau_length_std_error": spread_error,
            "plateau_length_paths": ("path", lengths),
            "outcome": "undecided" if math.isnan(mean) else "ends",
            "N": float(N),
        }
    )
