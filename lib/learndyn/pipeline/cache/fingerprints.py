"""Fingerprints: a few numbers in a record, to tell whether a recomputed array is nearly equal.

A digest changes with the last bit, which may differ on another CPU. The fingerprint of an array
(the entry ``sketch``) holds weighted sums of asinh(value/FLOOR) over a few slices. So it moves by
about the relative change in any one value, or for a value below FLOOR by its change over FLOOR.

A Monte Carlo solver can amplify the last bit up to its own error. So a record also keeps a few of
its values with their errors (the entry ``samples``).
"""

import math
from collections.abc import Mapping

import numpy as np
import xarray as xr

from learndyn.pipeline.cache.records import Fingerprint, Sample
from learndyn.sources import digest

FLOOR = 1e-6
TOLERANCE = 1e-6
BLOCKS = 4
SAMPLES = 16


def fingerprints(dataset: xr.Dataset) -> dict[str, Fingerprint]:
    """Return the shape of each variable, and up to BLOCKS weighted sums of its values."""
    by_name: dict[str, Fingerprint] = {}
    for name, variable in dataset.data_vars.items():
        values = variable.values.ravel()
        if values.dtype.kind in "OSU":
            values = np.array([int(digest(str(text).encode())[:8], 16) for text in values])
        with np.errstate(over="ignore"):
            compressed = np.nan_to_num(np.arcsinh(values / FLOOR), nan=3e3, posinf=1e3, neginf=-1e3)
        weighted = compressed * (1 + np.arange(values.size) * (math.sqrt(5) - 1) / 2 % 1)
        blocks = np.array_split(weighted, max(min(BLOCKS, values.size), 1))
        sums = [round(math.fsum(block), 8) for block in blocks]
        by_name[str(name)] = {"shape": list(variable.shape), "sums": sums}
    return by_name


def differences(
    old: Mapping[str, Fingerprint], new: Mapping[str, Fingerprint], drift: float = 0
) -> list[str]:
    """Return the names of the variables in ``old`` that ``new`` lacks, or that differ in it.

    On top of `TOLERANCE`, a mean relative change of about ``drift`` is accepted.
    """

    def agree(before: Fingerprint, after: Fingerprint) -> bool:
        if (before["shape"], len(before["sums"])) != (after["shape"], len(after["sums"])):
            return False
        allowed = TOLERANCE + 2 * drift * math.ceil(math.prod(after["shape"]) / len(after["sums"]))
        return np.allclose(before["sums"], after["sums"], rtol=0, atol=allowed)

    return [name for name, before in old.items() if name not in new or not agree(before, new[name])]


def _sampled(variable: xr.DataArray) -> list[float | None]:
    indices = np.linspace(0, variable.size - 1, min(variable.size, SAMPLES)).round().astype(int)
    return [
        value if math.isfinite(value) else None
        for value in variable.values.ravel()[indices].tolist()
    ]


def samples(dataset: xr.Dataset) -> dict[str, Sample]:
    """Return evenly spaced values and numerical errors of each theory variable that has both."""
    return {
        str(name): {"values": _sampled(variable), "errors": _sampled(dataset[f"{name}_error"])}
        for name, variable in dataset.data_vars.items()
        if f"{name}_error" in dataset and "run" not in dataset.dims
    }


def within_errors(old: Sample, new: Sample) -> bool:
    """Tell whether two samples of a variable agree within their combined numerical errors."""
    rows = old["values"], new["values"], old["errors"], new["errors"]
    if len(set(map(len, rows))) > 1:
        return False
    before, after, *errors = np.array(rows, dtype=float)
    allowed = np.nan_to_num(np.hypot(*errors))
    return bool(np.isclose(after, before, TOLERANCE, allowed, equal_nan=True).all())
