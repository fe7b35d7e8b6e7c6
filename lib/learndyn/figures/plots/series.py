"""The plotted numbers of a panel. Both the picture and the CSV are made from these."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from numpy.typing import NDArray

from learndyn.figures.layout import Curve, CurveRun
from learndyn.figures.symbols import LEVELS, summarised

Array = NDArray[np.float64]
Runs = Mapping[str, xr.Dataset]
Estimate = tuple[xr.DataArray, xr.DataArray | None]
Fractions = tuple[Array, Array | None]
"""The fraction of the runs at each point for which something holds, and its standard error."""
LegendEntry = tuple[Artist, str]
"""A handle and its label."""

THINNEST_BAND = 1e-4
"""A numerical error below this fraction of a line's height is too small to be shaded."""


@dataclass(frozen=True)
class Series:
    """One quantity of one curve, from one source: theory, simulation, data or a guide."""

    curve: Curve
    number: int
    """The curve's index in its panel; -1 for a guide that belongs to several curves."""
    use: CurveRun
    quantity: str
    x: Array
    value: Array
    stderr: Array | None = None
    y: Array | None = None
    """The second coordinate, in a map."""
    error: Array | None = None
    """The method's bound on the absolute numerical error, apart from any standard error."""
    shows_error: bool = False
    """Whether the CSV lists ``error``. For a theory, it is then also shaded around the line."""
    spread: Array | None = None
    """Of a theory at a finite N, the standard deviation between runs that it predicts."""
    N: Array | None = None
    """And that N, at each point."""
    samples: Array | None = None
    """Of a simulated density, the values in each run, with shape (runs, bins)."""
    parts: Mapping[str, Array] = field(default_factory=dict)
    """What is drawn in place of a mean: its ``median``, ``q25`` and ``q75``, or ``run0`` and on."""
    t: Array | None = None
    """The time of each point, if x is another quantity."""
    part_x: Mapping[str, Array] = field(default_factory=dict)
    """In that case, the x of each of the ``parts``."""
    gaps: Mapping[str, Fractions] = field(default_factory=dict)
    """For each reason in `NO_VALUE`, the fraction of the runs that lack a value for that reason."""
    style: dict[str, Any] = field(default_factory=dict)
    """Its matplotlib keywords, which `styles.assign` fills in for the whole figure."""

    def with_parts(self) -> Iterator["Series"]:
        """Yield this series, then one for each of its ``parts``, error, spread and gaps."""
        yield self
        error = {"error": self.error} if self.shows_error and self.error is not None else {}
        error |= {} if self.spread is None else {"std": self.spread}
        for part, value in {**self.parts, **error}.items():
            name = summarised(self.quantity, part)
            x = self.part_x.get(part, self.x)
            yield replace(self, quantity=name, x=x, value=value, stderr=None)
        for reason, (value, stderr) in self.gaps.items():
            if value.any():
                yield replace(
                    self, quantity=summarised(self.quantity, reason), value=value, stderr=stderr
                )
        if self.t is not None:
            yield replace(self, quantity=summarised(self.quantity, "t"), value=self.t, stderr=None)

    @property
    def resolved(self) -> Array:
        """The values, with NaN where the numerical error is at least as large as the value."""
        if self.error is None:
            return self.value
        return np.where(self.error >= np.abs(self.value), np.nan, self.value)

    def on_scale(self, log: bool) -> "Series":
        """Return a copy with `shows_error` set if ``error`` is large enough to see on the axis."""
        if self.error is None:
            return self
        size = np.abs(self.value)
        height = size if log else size[np.isfinite(size)].max(initial=0)
        least = np.fmax(THINNEST_BAND * height, 0 if self.stderr is None else self.stderr)
        return replace(self, shows_error=bool(((self.error > least) & (height > 0)).any()))


def _is_an_axis(dimension: str) -> bool:
    return dimension in ("run", "t", "path") or "." in dimension


def select(dataset: xr.Dataset, quantity: str) -> xr.DataArray | None:
    """Return a quantity, or an entry such as ``R[1,2]`` counted from 1; None if it is not there."""
    if quantity in dataset.data_vars:
        return dataset[quantity]
    name, _, indices = quantity.partition("[")
    if name not in dataset.data_vars or not re.fullmatch(r"[\d, ]+\]", indices):
        return None
    entry = [int(index) - 1 for index in indices.rstrip("]").split(",")]
    if len(entry) != sum(not _is_an_axis(str(each)) for each in dataset[name].dims):
        return None  # as w[1] is not, where each task has its own
    if any(i >= size for i, size in zip(entry, dataset[name].shape[-len(entry) :], strict=True)):
        return None
    return dataset[name][(..., *entry)].reset_coords(drop=True)


def _average(values: xr.DataArray) -> Estimate:
    """Return the mean over runs and its standard error, which a single run does not have."""
    if "run" not in values.dims:
        return values, None
    runs = values.sizes["run"]
    with np.errstate(invalid="ignore", over="ignore"):
        error = values.std("run", ddof=1, skipna=False) / np.sqrt(runs) if runs > 1 else None
        return values.mean("run", skipna=False), error


def _standard_deviation(values: xr.DataArray) -> Estimate:
    """Return the standard deviation over runs, and its standard error from the fourth moment."""
    runs = values.sizes["run"]
    deviation = values.std("run", ddof=1, skipna=False)
    fourth = ((values - values.mean("run", skipna=False)) ** 4).mean("run", skipna=False)
    of_variance = (fourth - deviation**4 * (runs - 3) / (runs - 1)) / runs
    return deviation, of_variance**0.5 / (2 * deviation)


def estimate(dataset: xr.Dataset, quantity: str) -> Estimate | None:
    """Return a quantity and its standard error (None for a theory), or None if it is absent.

    Of a simulation, ``Q`` is the mean over runs, and ``Q_std`` the standard deviation.
    """
    values = select(dataset, quantity)
    if "run" not in dataset.dims:
        return None if values is None else (values, None)
    if values is not None:
        return _average(values) if "run" in values.dims else None
    values = select(dataset, quantity.replace("_std", "", 1))
    if values is None or values.sizes.get("run", 1) < 2:
        return None
    return _standard_deviation(values)


def abscissa(dataset: xr.Dataset, quantity: str) -> xr.DataArray | None:
    """Return a quantity for the x axis: its estimate, or itself if it is the same in all runs."""
    found = estimate(dataset, quantity)
    return select(dataset, quantity) if found is None else found[0]


def error_of(dataset: xr.Dataset, quantity: str) -> xr.DataArray | None:
    """Return the method's estimate of a quantity's numerical error, or None if it has none."""
    if dataset.attrs.get("method") == "experiment":  # the user's names follow no convention
        return None
    return select(dataset, summarised(quantity, "error"))


def stated_error(dataset: xr.Dataset, quantity: str) -> xr.DataArray | None:
    """Return a quantity's numerical error (averaged over runs, if simulated); None if unknown."""
    error = error_of(dataset, quantity)
    return None if error is None else _average(error)[0]


def finite_size_of(dataset: xr.Dataset, quantity: str, shape: tuple[int, ...]) -> dict[str, Any]:
    """Return `Series.spread` and `Series.N` if the dataset is a theory at a finite N; else {}."""
    if "N" not in dataset.data_vars or "run" in dataset.dims:
        return {}
    found = {"spread": select(dataset, summarised(quantity, "std")), "N": dataset["N"]}
    return {k: np.full(shape, v.values.ravel(), float) for k, v in found.items() if v is not None}


def fractions(flags: Sequence[xr.DataArray]) -> Fractions:
    """Return the fraction of runs with a flag, at each point of each array; of a theory, 0 or 1."""
    found = [_average(each.astype(float)) for each in flags]
    value = np.concatenate([mean.values.ravel() for mean, _ in found])
    errors = [error.values.ravel() for _, error in found if error is not None]
    return value, np.concatenate(errors) if len(errors) == len(found) else None


def quantiles(runs: Array, levels: Any) -> Array:
    """Return quantiles along the first axis. One that depends on an infinite value is infinite."""
    found: Array = np.quantile(np.clip(runs, -1e300, 1e300), levels, axis=0)
    return np.where(np.abs(found) > 1e280, np.copysign(np.inf, found), found)


def summarise(
    datasets: Sequence[xr.Dataset], quantity: str, summary: str, size: int = 1
) -> dict[str, Array]:
    """Return a simulated quantity's median and quartiles, or each run, as ``summary`` asks.

    Each dataset gives ``size`` values, which are concatenated. Return {} for a mean or a theory.
    """
    found = [select(dataset, quantity) for dataset in datasets]
    known = [each for each in found if each is not None]
    if summary == "mean" or not known or any("run" not in each.dims for each in known):
        return {}
    lacking = np.full((1, 1), np.nan)  # at a point of a scan
    runs = [lacking if e is None else e.values.reshape(e.sizes["run"], -1) for e in found]
    runs = [np.broadcast_to(each, (len(each), size)) for each in runs]
    if summary == "median":
        levels = np.hstack([quantiles(each, [*LEVELS.values()]) for each in runs])
        return dict(zip(LEVELS, levels, strict=True))
    rows = max(map(len, runs))
    padded = [np.pad(e, [(0, rows - len(e)), (0, 0)], constant_values=np.nan) for e in runs]
    return {f"run{number}": row for number, row in enumerate(np.hstack(padded))}


def read(
    curve: Curve, number: int, use: CurveRun, run: xr.Dataset, quantity: str, x: Array
) -> Series | None:
    """Return a quantity of the dataset ``run`` as a `Series` over x, or None if it is absent."""
    if (found := estimate(run, quantity)) is None:
        return None
    value, errors = np.full(x.shape, found[0], float), (found[1], stated_error(run, quantity))
    stderr, error = (e if e is None else np.full(x.shape, e, float) for e in errors)
    return Series(
        curve,
        number,
        use,
        quantity,
        x,
        value,
        stderr,
        error=error,
        **finite_size_of(run, quantity, x.shape),
    )
