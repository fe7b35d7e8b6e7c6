"""A few numbers that stand for a run's arrays, so that a record alone can judge a near miss.

A digest changes with the last bit, as it may on another CPU. The sketch of an array holds weighted
sums of asinh(value/FLOOR) over a few blocks, and so moves by about the relative change in any one
value; for values below FLOOR, by the change over FLOOR.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from learndyn.sources import digest

FLOOR = 1e-6
TOLERANCE = 1e-6
BLOCKS = 4


def sketch(dataset: xr.Dataset) -> dict[str, Any]:
    """Return the shape and the sums of each variable."""
    found = {}
    for name, variable in dataset.data_vars.items():
        values = variable.values.ravel()
        if values.dtype.kind in "OSU":
            values = np.array([int(digest(str(text).encode())[:8], 16) for text in values])
        with np.errstate(over="ignore"):
            squeezed = np.nan_to_num(np.arcsinh(values / FLOOR), nan=3e3, posinf=1e3, neginf=-1e3)
        weighted = squeezed * (1 + np.arange(values.size) * (math.sqrt(5) - 1) / 2 % 1)
        blocks = np.array_split(weighted, max(min(BLOCKS, values.size), 1))
        sums = [round(math.fsum(block), 8) for block in blocks]
        found[str(name)] = {"shape": list(variable.shape), "sums": sums}
    return found


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Name the variables of the old sketch that the new one lacks, or has beyond the tolerance."""
    return [
        name
        for name, was in old.items()
        if name not in new
        or (was["shape"], len(was["sums"])) != (new[name]["shape"], len(new[name]["sums"]))
        or not np.allclose(was["sums"], new[name]["sums"], rtol=0, atol=TOLERANCE)
    ]
