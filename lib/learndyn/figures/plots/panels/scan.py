"""Drawing a scan: quantities against a parameter."""

import math
import warnings
from dataclasses import replace
from fractions import Fraction

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from learndyn.figures.layout import CurveRun, Panel, ScanView
from learndyn.figures.plots.axes import integer_ticks
from learndyn.figures.plots.data_and_guides import with_data_and_guides
from learndyn.figures.plots.gaps import draw_gaps
from learndyn.figures.plots.lines import draw_lines
from learndyn.figures.plots.results import dataset, times, without_value
from learndyn.figures.plots.series import (
    Array,
    LegendEntry,
    Runs,
    Series,
    abscissa,
    estimate,
    finite_size_of,
    fractions,
    stated_error,
    summarise,
)
from learndyn.figures.plots.text import axis_label
from learndyn.figures.symbols import PROPER_NAMES
from learndyn.notices import DIVERGED
from learndyn.numerics.minimum import locate


def tabulate(panel: Panel, view: ScanView, runs: Runs) -> list[Series]:
    """Return a series against the varied parameter for each curve, source and quantity."""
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
            factors = [_factor(run, view["time_power"]) for run in datasets]
            for quantity in view["show"]:
                value, stderr = _estimates(datasets, quantity, factors)
                if value is not None and x is not None:
                    parts = summarise(datasets, quantity, view.get("summary", "mean"))
                    parts = {name: np.hstack(factors) * part for name, part in parts.items()}
                    error = _join([stated_error(run, quantity) for run in datasets], factors, 0)
                    each = Series(curve, number, uses[0], quantity, x, value, stderr, error=error)
                    flags = [without_value(run, quantity) for run in datasets]
                    gaps = {k: fractions([e[k] for e in flags]) for k in flags[0] if all(flags)}
                    each = replace(each, parts=parts, gaps=gaps)
                    if not view["time_power"]:
                        each = replace(each, **finite_size_of(datasets[0], quantity, x.shape))
                    series.append(each.on_scale(panel.frame.yscale == "log"))
    series = with_data_and_guides(panel, view["show"][0], series)
    with np.errstate(divide="ignore", invalid="ignore"):
        return [replace(each, x=each.x ** view["power"]) for each in series]


def at_minimum(runs: xr.Dataset, name: str) -> xr.Dataset:
    """Return each simulated run's contribution to ``E_g_min`` and ``t_min`` of the mean curve.

    Their means over runs locate the minimum of the mean E_g, since a single run's own minimum is
    biased downwards by noise. Without a clear minimum, warn about the curve ``name`` and give NaN.
    """
    missing = "run", np.full(runs.sizes["run"], np.nan)
    found = xr.Dataset({"E_g_min": missing, "t_min": missing})
    found[DIVERGED] = runs.get(DIVERGED, xr.zeros_like(found.t_min))
    if found[DIVERGED].any():
        return found
    curves = runs.E_g.dropna("t")
    t, E_g = curves.t.values, curves.values
    minimum = locate(t, E_g.mean(axis=0))
    if minimum is not None:
        lowest, depth = minimum.value(E_g), minimum.depth(E_g)
        noise = depth.std(axis=0) / np.sqrt(max(len(depth) - 1, 1))
        if (depth.mean(axis=0) > 2 * noise + 1e-12).all():
            return found.assign(E_g_min=("run", lowest), t_min=("run", minimum.time(E_g)))
    warnings.warn(
        f"the simulated E_g of {name} has no clear minimum, and is left out. If there is one, it "
        "needs more runs, a later time.stop, or more time.markers around it",
        stacklevel=2,
    )
    return found


def _factor(run: xr.Dataset, time_power: float) -> Array:
    t = times(run)
    return t.values.ravel() ** time_power if time_power and t is not None else np.ones(1)


def _abscissa(view: ScanView, uses: list[CurveRun], datasets: list[xr.Dataset]) -> Array | None:
    if view["parametric"]:
        means = [abscissa(run, view["abscissa"]) for run in datasets]
        return _join(means, [np.ones(1)] * len(datasets), np.nan)
    if uses[0].at is not None:
        return np.array([use.at for use in uses], dtype=float)
    (axis,) = (name for name in datasets[0].coords if "." in str(name))
    return datasets[0][axis].values


def _join(points: list[xr.DataArray | None], factors: list[Array], missing: float) -> Array | None:
    """Concatenate values times ``factors``, with ``missing`` for None; None if all are None."""
    if all(each is None for each in points):
        return None
    values = (missing if each is None else each.values.ravel() for each in points)
    return np.concatenate([factor * each for factor, each in zip(factors, values, strict=True)])


def _estimates(runs: list[xr.Dataset], quantity: str, factors: list[Array]) -> list[Array | None]:
    """Return a quantity and its standard error along a scan, with NaN where a result lacks it."""
    found = [estimate(run, quantity) or (None, None) for run in runs]
    return [_join([each[i] for each in found], factors, np.nan) for i in (0, 1)]


def _raised(name: str, power: float) -> str:
    ratio = Fraction(power).limit_denominator(12)
    exponent = ratio if math.isclose(ratio, power, rel_tol=1e-9) else f"{power:g}"
    return name if power == 1 else f"{name}$^{{{exponent}}}$".replace("$$", "")


def draw(axes: Axes, panel: Panel, view: ScanView, series: list[Series]) -> list[LegendEntry]:
    power = view["time_power"]
    factor = f" {_raised('$t$', power)}" if power else ""
    names = ",  ".join(name + factor for name in axis_label(panel, view["show"]))
    axes.set(xlabel=_raised(axis_label(panel, [view["abscissa"]])[0], view["power"]), ylabel=names)
    points = (each.x for each in series if each.use.source != "guide")
    integer_ticks(axes.xaxis, np.concatenate([[], *points]))
    if (words := view.get("names")) and not view["parametric"]:
        axes.set_xticks(range(1, len(words) + 1), [PROPER_NAMES.get(w, w) for w in words])
        axes.set_xlim(0.5, len(words) + 0.5)
    axes.set_xmargin(max(axes.get_xmargin(), 0.04))
    return draw_lines(axes, panel, series, view["dots"]) + draw_gaps(axes, series)
