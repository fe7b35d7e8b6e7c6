"""The law for a small seed X: plateau length = constant - ln|X| / escape rate."""

import json
import math

import numpy as np
import xarray as xr

from learndyn import usercode
from learndyn.exceptions import SolverError
from learndyn.models.committee import Committee
from learndyn.theory.stability import plateau_length

ANCHOR = 1e-9
"""The one seed at which the equations are solved, to fix the constant."""

TYPICAL = math.exp(-np.euler_gamma / 2) / math.sqrt(2)
"""The geometric mean of the size of a unit Gaussian."""


def run(model: Committee, level: float | None, horizon: float, N: int | None) -> xr.Dataset:
    """Return ``plateau_length``. For a random start, X is the typical size of an overlap in R."""
    seed = model.perturbation
    if model.start == "random" and N is not None:
        squares = np.diag(model.first_Q).mean() * np.diag(model.teacher_overlaps).mean()
        seed = TYPICAL * math.sqrt(squares / N)
    changes = {"start": "exact", "perturbation": math.copysign(ANCHOR, seed)}
    anchored = Committee.parse(model.describe() | changes)
    length, rate = usercode.once_per_request(
        (json.dumps(anchored.describe(), default=id), level, horizon),
        lambda: _anchor(anchored, level, horizon),
    )
    if not (seed and rate > 0 and math.isfinite(length)):
        raise SolverError("the law needs a seed, and an unstable plateau that ends")
    return xr.Dataset({"plateau_length": length + math.log(ANCHOR / abs(seed)) / rate})


def _anchor(model: Committee, level: float | None, horizon: float) -> tuple[float, float]:
    found = plateau_length.run(model, level, horizon)
    return found.plateau_length.item(), found.escape_rate.item()
