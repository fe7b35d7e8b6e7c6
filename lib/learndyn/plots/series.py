"""The numbers of a panel. Both the picture and the table are made from these."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from learndyn.plots.layout import Curve, CurveRun, Panel

Array = NDArray[np.float64]
Runs = Mapping[str, xr.Dataset]
Estimate = tuple[xr.DataArray, xr.DataArray | None]


@dataclass(frozen=True)
class Series:
    """One quantity of one curve, from one source."""

    curve: Curve
    number: int
    """The curve's place in its panel."""
    use: CurveRun
    quantity: str
    x: Array
    value: Array
    stderr: Array | None = None
    y: Array | None = None
    """The second coordinate, in a map."""


def each_use(panel: Panel, runs: Runs) -> Iterator[tuple[Curve, int, CurveRun, xr.Dataset]]:
    """Yield each run of a panel, after its curve and that curve's number."""
    for number, curve in enumerate(panel.curves):
        for use in curve.uses:
            yield curve, number, use, runs[use.run]


def select(dataset: xr.Dataset, quantity: str) -> xr.DataArray | None:
    """Return a quantity, or an entry such as ``R[1,2]`` counted from 1; None if it is not there."""
    name, bracket, indices = quantity.partition("[")
    if name not in dataset:
        return None
    if not bracket:
        return dataset[name]
    entry = [int(index) - 1 for index in indices.rstrip("]").split(",")]
    if any(i >= size for i, size in zip(entry, dataset[name].shape[-len(entry) :], strict=True)):
        return None
    return dataset[name][(..., *entry)]


def average(values: xr.DataArray) -> Estimate:
    """Return the mean over runs and its standard error, which a single run does not have."""
    if "run" not in values.dims:
        return values, None
    runs = values.sizes["run"]
    with np.errstate(invalid="ignore", over="ignore"):
        error = values.std("run", ddof=1, skipna=False) / np.sqrt(runs) if runs > 1 else None
        return values.mean("run", skipna=False), error


def _spread(values: xr.DataArray) -> Estimate:
    """Return the deviation over runs, and its standard error from the fourth moment."""
    runs = values.sizes["run"]
    deviation = values.std("run", ddof=1, skipna=False)
    fourth = ((values - values.mean("run", skipna=False)) ** 4).mean("run", skipna=False)
    of_variance = (fourth - deviation**4 * (runs - 3) / (runs - 1)) / runs
    return deviation, of_variance**0.5 / (2 * deviation)


def estimate(dataset: xr.Dataset, quantity: str) -> Estimate | None:
    """Return a quantity and its error, or None if the run did not measure it.

    Of a simulation, ``Q`` is the mean over runs, and ``Q_std`` the standard deviation.
    """
    values = select(dataset, quantity)
    if "run" not in dataset.dims:
        return None if values is None else (values, None)
    if values is not None:
        return average(values) if "run" in values.dims else None
    values = select(dataset, quantity.replace("_std", "", 1))
    if values is None or values.sizes.get("run", 1) < 2:
        return None
    return _spread(values)


def along(values: ArrayLike | None, x: ArrayLike) -> Array | None:
    """Return values with the shape of x; a constant is repeated."""
    return None if values is None else np.broadcast_to(np.asarray(values, float), np.shape(x))
