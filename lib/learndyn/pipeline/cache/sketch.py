"""A few numbers that stand for a run's arrays, so that a record alone can judge a near miss.

A digest changes with the last bit, as it may on another CPU. The sketch of an array holds weighted
sums of asinh(value/FLOOR) over a few blocks, and so moves by about the relative change in any one
value; for values below FLOOR, by the change over FLOOR.

A solver that samples can amplify the last bit up to its own error. Of its results, a few values are
kept with their errors.
"""

import math
from collections.abc import Mapping

import numpy as np
import xarray as xr

from learndyn.pipeline.cache.records import Sample, Sketch
from learndyn.sources import digest

FLOOR = 1e-6
TOLERANCE = 1e-6
BLOCKS = 4
SAMPLES = 16


def sketch(dataset: xr.Dataset) -> dict[str, Sketch]:
    """Return the shape and the sums of each variable."""
    found: dict[str, Sketch] = {}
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


def differences(
    old: Mapping[str, Sketch], new: Mapping[str, Sketch], drift: float = 0
) -> list[str]:
    """Name the variables of the old sketch that the new one lacks, or has beyond the tolerance.

    Besides, each value may have moved by the fraction ``drift``.
    """

    def agree(was: Sketch, now: Sketch) -> bool:
        if (was["shape"], len(was["sums"])) != (now["shape"], len(now["sums"])):
            return False
        allowed = TOLERANCE + 2 * drift * math.ceil(math.prod(now["shape"]) / len(now["sums"]))
        return np.allclose(was["sums"], now["sums"], rtol=0, atol=allowed)

    return [name for name, was in old.items() if name not in new or not agree(was, new[name])]


def _sampled(variable: xr.DataArray) -> list[float | None]:
    places = np.linspace(0, variable.size - 1, min(variable.size, SAMPLES)).round().astype(int)
    return [
        value if math.isfinite(value) else None
        for value in variable.values.ravel()[places].tolist()
    ]


def samples(dataset: xr.Dataset) -> dict[str, Sample]:
    """Return evenly spaced values, and their errors, of each variable that states its error."""
    return {
        str(name): {"values": _sampled(variable), "errors": _sampled(dataset[f"{name}_error"])}
        for name, variable in dataset.data_vars.items()
        if f"{name}_error" in dataset and "run" not in dataset.dims
    }


def within_errors(old: Sample, new: Sample) -> bool:
    """Tell whether two samples of a variable differ by no more than the errors that they state."""
    if len({len(part) for each in (old, new) for part in (each["values"], each["errors"])}) > 1:
        return False
    before, after = (np.array([each["values"], each["errors"]], dtype=float) for each in (old, new))
    allowed = np.nan_to_num(np.hypot(before[1], after[1]))
    return bool(np.isclose(after[0], before[0], TOLERANCE, allowed, equal_nan=True).all())
