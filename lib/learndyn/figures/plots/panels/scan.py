"""Quantities against a parameter."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypedDict

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from learndyn.figures.layout import CurveRun, Panel
from learndyn.figures.plots.axes import whole_ticks
from learndyn.figures.plots.derived import dataset, with_given
from learndyn.figures.plots.lines import Entry, draw_lines
from learndyn.figures.plots.series import (
    Array,
    Runs,
    Series,
    estimate,
    stated_error,
    summarise,
    times,
)
from learndyn.figures.plots.stopping import at_minimum
from learndyn.figures.plots.text import axis_label
from learndyn.figures.symbols import PROPER_NAMES


class View(TypedDict):
    show: list[str]
    names: list[str]
    """The words that stand at 1, 2, and so on, where those are varied."""
    derived: list[tuple[str, str, list[str]]]
    summary: str
    abscissa: str
    parametric: bool
    power: float
    time_power: float
    dots: bool
    at_minimum: bool


def tabulate(panel: Panel, view: View, runs: Runs) -> list[Series]:
    """Return each quantity along the parameter; a simulation has one run for each point."""
    series = []
    for number, curve in enumerate(panel.curves):
        points = [use for use in curve.uses if use.at is not None]
        groups = [[use] for use in curve.uses if use.at is None] + ([points] if points else [])
        for uses in groups:
            datasets = [dataset(panel, use, runs) for use in uses]
            if view["at_minimum"] and uses[0].at is not None:
                names = (f"'{curve.name or 'the curve'}' at {use.at:g}" for use in uses)
                datasets = list(map(at_minimum, datasets, names))
            x = _abscissa(view, uses, datasets)
            for quantity in view["show"]:
                found = _gather(datasets, quantity, view["time_power"])
                if found is not None and x is not None:
                    parts = summarise(datasets, quantity, view.get("summary", "mean"))
                    factors = [_factor(each, view["time_power"]) for each in datasets]
                    parts = {name: np.hstack(factors) * part for name, part in parts.items()}
                    each = Series(curve, number, uses[0], quantity, x, *found, parts=parts)
                    each = replace(each, error=_errors(datasets, quantity, factors))
                    series.append(each.on_scale(panel.frame.yscale == "log"))
    series = with_given(panel, view["show"][0], series)
    with np.errstate(divide="ignore", invalid="ignore"):
        return [replace(each, x=each.x ** view["power"]) for each in series]


def _factor(run: xr.Dataset, time_power: float) -> Array:
    t = times(run)
    return t.values.ravel() ** time_power if time_power and t is not None else np.ones(1)


def _abscissa(view: View, uses: Sequence[CurveRun], datasets: Sequence[xr.Dataset]) -> Array | None:
    if view["parametric"]:
        found = _gather(datasets, view["abscissa"], 0)
        return None if found is None else found[0]
    if uses[0].at is not None:
        return np.array([use.at for use in uses], dtype=float)
    (axis,) = (name for name in datasets[0].coords if "." in str(name))
    return datasets[0][axis].values


def _gather(
    datasets: Sequence[xr.Dataset], quantity: str, time_power: float
) -> tuple[Array, Array | None] | None:
    """Return a quantity along a scan, with NaN at the points that lack it."""
    values, errors, estimates = [], [], [estimate(run, quantity) for run in datasets]
    if all(each is None for each in estimates):
        return None
    for run, found in zip(datasets, estimates, strict=True):
        mean, error = found or (xr.DataArray(np.nan), None)
        factor = _factor(run, time_power)
        values.append(factor * mean.values.ravel())
        errors += [] if error is None else [factor * error.values.ravel()]
    return np.concatenate(values), np.concatenate(errors) if errors else None


def _errors(
    datasets: Sequence[xr.Dataset], quantity: str, factors: Sequence[Array]
) -> Array | None:
    """Return the stated errors along a scan. Some points of a simulation may need none."""
    errors = [stated_error(run, quantity) for run in datasets]
    if all(each is None for each in errors):
        return None
    return np.concatenate(
        [
            factor * (0 if error is None else error.values.ravel())
            for factor, error in zip(factors, errors, strict=True)
        ]
    )


def _raised(name: str, power: float) -> str:
    ratio = Fraction(power).limit_denominator(12)
    exponent = ratio if math.isclose(ratio, power, rel_tol=1e-9) else f"{power:g}"
    return name if power == 1 else f"{name}$^{{{exponent}}}$".replace("$$", "")


def draw(axes: Axes, panel: Panel, view: View, series: Sequence[Series]) -> list[Entry]:
    power = view["time_power"]
    factor = f" {_raised('$t$', power)}" if power else ""
    names = ",  ".join(name + factor for name in axis_label(panel, view["show"]))
    axes.set(xlabel=_raised(axis_label(panel, [view["abscissa"]])[0], view["power"]), ylabel=names)
    whole_ticks(axes.xaxis, np.concatenate([[], *(each.x for each in series)]))
    if (words := view.get("names")) and not view["parametric"]:
        axes.set_xticks(range(1, len(words) + 1), [PROPER_NAMES.get(w, w) for w in words])
        axes.set_xlim(0.5, len(words) + 0.5)
    return draw_lines(axes, panel, series, view["dots"])
