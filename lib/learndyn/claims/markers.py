"""Pairing each simulated point of a plot (a marker) with the theory's value at the same place."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from learndyn.figures.layout import Frame, Layout, Panel
from learndyn.figures.plots.series import Runs, Series
from learndyn.numerics.arrays import Array

NEAR_ZERO = 0.1
"""On a linear axis, `Marker.scale` is at least this fraction of the curve's largest value."""
BIN_GROUPS = 10
"""A histogram is compared in this many groups of bins of equal mass, as its tails are noisy."""
ROUNDING = 1e-14
"""A standard error up to this is only rounding: all runs gave the same value."""


@dataclass(frozen=True)
class Marker:
    """One simulated point, a mean over runs, with all that is needed to compare it with theory."""

    panel: str
    curve: str
    quantity: str
    x: float
    simulation: float
    theory: float
    simulation_run: str
    theory_run: str
    N: int
    size_gap: float
    """|1/N - 1/N of the theory|, which is 1/N for a theory of the limit."""
    runs: int
    stderr: float
    """NaN for a single run."""
    noise: float
    """The standard error, or a larger estimate where the runs understate it, as in an empty bin.
    If the theory predicts the spread between runs, the standard error that follows from that."""
    method_error: float
    """The sum of the solver's and the simulator's estimates of their numerical errors."""
    interpolation: float
    """The error of interpolating the theory between its points."""
    scale: float
    """The divisor of a relative gap: |theory|, or a larger floor where the theory is near 0."""
    needs_bound: bool
    """Whether ``agree`` needs its gap to be small: not for a histogram bin, or outside the axes."""


def _interpolate(line: Series, x: Array, bins: bool) -> tuple[Array, Array]:
    """Return the theory at x, or its mean over bins at x, and the interpolation error.

    Both are NaN outside the range of the theory's line.
    """
    if np.array_equal(line.x, x) and not bins:
        return line.value, np.zeros(len(x))
    if np.isin(x, line.x).all() and not bins:
        return line.value[[np.argmax(line.x == each) for each in x]], np.zeros(len(x))
    from scipy import interpolate  # slow to load, and most figures do without

    good = np.isfinite(line.x) & np.isfinite(line.value)
    knots, first = np.unique(line.x[good], return_index=True)
    values = line.value[good][first]
    if len(knots) < 2:
        return np.where(np.isin(x, knots), values.sum(), np.nan), np.zeros(len(x))
    places = x[:, None] + ((np.arange(9) - 4) / 9 * (x[1] - x[0]) if bins else np.zeros(1))
    smooth = interpolate.PchipInterpolator(knots, values, extrapolate=False)(places).mean(axis=1)
    smooth[np.isin(x, line.x[~good])] = np.nan
    return smooth, np.abs(smooth - np.interp(places, knots, values).mean(axis=1))


def _neighbours(line: Series, values: Array, x: Array) -> tuple[Array, Array]:
    """Return the values at the line's nearest points on either side of x."""
    order = np.argsort(line.x)
    knots, values = line.x[order], values[order]
    before, after = knots.searchsorted(x, "right") - 1, knots.searchsorted(x, "left")
    return values.take(before, mode="clip"), values.take(after, mode="clip")


def _method_error(line: Series, marks: Series) -> Array:
    total = np.zeros(len(marks.x)) if marks.error is None else marks.error
    if line.error is None:
        return total
    return total + np.fmax(*_neighbours(line, line.error, marks.x))


def _noise(marks: Series, stderr: Array, theory: Array, N: Array) -> Array:
    scatter = np.where(stderr <= ROUNDING, 1 / N, stderr)
    if marks.quantity == "conditional_density" and (marks.value > 0).any():
        # A bin in the tails holds too few examples to show its own Poisson scatter.
        per_count = np.nansum(stderr**2) / np.nansum(marks.value)
        return np.maximum(scatter, np.sqrt(per_count * np.maximum(theory, 0)))
    return scatter


def _scales(panel: Panel, line: Series, theory: Array, lines: Sequence[Series]) -> Array:
    """Return each marker's `Marker.scale`. The entries of a matrix count as one curve."""
    if panel.frame.yscale == "log":
        return np.abs(theory)
    matrix = line.quantity.partition("[")[0]
    entries = [
        s for s in lines if (s.number, s.quantity.partition("[")[0]) == (line.number, matrix)
    ]
    values = np.concatenate([each.value[~_outside(panel, each.x, each.value)] for each in entries])
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    return np.maximum(np.abs(theory), NEAR_ZERO * largest)


def _outside(panel: Panel, x: Array, *values: Array) -> np.ndarray:
    """Return a mask of the points whose x, or all of whose ``values``, lie past one axis limit."""
    outside = np.zeros(len(x), bool)
    if panel.plot not in ("matrix", "histogram"):
        for (low, high), each in (panel.frame.xlim, [x]), (panel.frame.ylim, values):
            outside |= False if low is None else np.max(each, axis=0) < low
            outside |= False if high is None else np.min(each, axis=0) > high
    return outside


def _grouped_bins(bins: Mapping[int, Marker], samples: Array) -> Iterator[Marker]:
    """Yield one marker for each group of adjacent bins. ``samples`` has shape (runs, bins)."""
    places, mass = np.array(list(bins)), np.abs([each.theory for each in bins.values()])
    group = np.floor(BIN_GROUPS * (np.cumsum(mass) - mass / 2) / (mass.sum() or 1))
    group = np.minimum(group, BIN_GROUPS - 1)
    for number in np.unique(group):
        own = places[group == number]
        first, by_run = bins[own[0]], samples[:, own].mean(axis=1)
        means: dict[str, Any] = {
            name: float(np.mean([getattr(bins[i], name) for i in own]))
            for name in ("x", "simulation", "theory", "method_error", "interpolation")
        }
        stderr = float(by_run.std(ddof=1) / np.sqrt(first.runs))
        scatter = stderr if stderr > ROUNDING else 1 / first.N
        yield replace(first, **means, stderr=stderr, noise=scatter, scale=abs(means["theory"]))


def _as_line(panel: Panel, marks: Series, line: Series) -> tuple[Panel, Series, Series]:
    """Return a map as a line over the numbers of its points. Only common points are compared."""
    places = {point: n for n, point in enumerate(zip(line.x, np.asarray(line.y), strict=True))}
    x = np.array([places.get(p, -1) for p in zip(marks.x, np.asarray(marks.y), strict=True)], float)
    frame = Frame(yscale=panel.options["cscale"], ylim=panel.options["clim"])
    numbered = replace(marks, t=x), replace(line, t=np.arange(len(line.x), dtype=float))
    return panel.replace(frame=frame), *numbered


def _of_series(
    letter: str, panel: Panel, marks: Series, lines: Sequence[Series], runs: Runs
) -> Iterator[Marker]:
    same = (marks.number, marks.quantity)
    line = next((each for each in lines if (each.number, each.quantity) == same), None)
    keys = [use.run for use in marks.curve.uses if use.source == "simulation"]
    if line is None or "N" not in runs[keys[0]].attrs:  # a user's simulator may use another model
        return
    if panel.plot == "map":
        panel, marks, line = _as_line(panel, marks, line)
    if panel.plot == "histogram" and len(line.x) == 1:  # an analysis has no time of its own
        line = replace(line, x=marks.x, t=marks.t)
    x = marks.x
    if marks.t is not None and line.t is not None:  # compare at equal times
        marks, line = replace(marks, x=marks.t), replace(line, x=line.t)
    for fraction, _ in marks.gaps.values():  # such a point has no mean
        marks = replace(marks, x=np.where(fraction > 0, np.nan, marks.x))
    for fraction, _ in line.gaps.values():
        line = replace(line, value=np.where(fraction > 0, np.nan, line.value))
    keys = keys if len(keys) == len(marks.x) else keys[:1] * len(marks.x)
    N = np.array([runs[key].attrs["N"] for key in keys])
    stderr = np.full(len(N), np.nan) if marks.stderr is None else marks.stderr
    theory, interpolation = _interpolate(line, marks.x, bins=panel.plot == "fields")
    if marks.quantity == "eta":  # one that is the same in all runs is a schedule, and may jump
        jump = np.abs(np.subtract(*_neighbours(line, line.value, marks.x)))
        interpolation = interpolation + (stderr <= ROUNDING) * jump
    stated, hidden = _method_error(line, marks), _outside(panel, x, marks.value, theory)
    if panel.frame.yscale == "log":  # which leaves out what cannot be told from 0
        hidden |= ~(marks.resolved > 0) & (theory <= np.maximum(marks.value, 0) + stated)
    noise, of_theory = _noise(marks, stderr, theory, N), np.zeros(len(N))
    if line.N is not None:
        of_theory = np.exp(-_interpolate(replace(line, value=np.log(line.N)), marks.x, False)[0])
    if line.spread is not None:
        spread = _interpolate(replace(line, value=line.spread), marks.x, False)[0]
        predicted = spread / np.sqrt([runs[key].sizes["run"] for key in keys])
        noise = np.where(predicted > ROUNDING, predicted, noise)
    elif line.N is not None and "_fraction" in line.quantity:  # a bin's count is binomial
        noise = np.maximum(noise, np.sqrt(theory * (1 - theory) / runs[keys[0]].sizes["run"]))
    columns = {
        "x": x,
        "simulation": marks.value,
        "theory": theory,
        "N": N,
        "stderr": stderr,
        "size_gap": np.abs(1 / N - of_theory),
        "noise": noise,
        "method_error": stated,
        "interpolation": interpolation,
        "scale": _scales(panel, line, theory, lines),
        "needs_bound": ~hidden & ("_fraction" not in marks.quantity),
    }
    found = {
        int(i): Marker(
            panel=letter,
            curve=marks.curve.name,
            quantity=marks.quantity,
            simulation_run=keys[i],
            theory_run=line.use.run,
            runs=runs[keys[i]].sizes["run"],
            **{name: column[i].item() for name, column in columns.items()},
        )
        for i in np.flatnonzero(np.isfinite(theory) & np.isfinite(marks.x))
    }
    if marks.samples is None or marks.stderr is None:
        yield from found.values()
    else:
        yield from (replace(each, needs_bound=False) for each in found.values())
        yield from _grouped_bins({i: m for i, m in found.items() if m.needs_bound}, marks.samples)


def markers_of(layout: Layout, series: Mapping[str, list[Series]], runs: Runs) -> Iterator[Marker]:
    """Yield a `Marker` for each simulated point of a figure that has a theory value to compare."""
    panels = dict(zip(series, layout.panels, strict=True))
    for letter, panel in panels.items():
        candidates = series[letter]
        if panel.plot == "matrix":  # its theory has axes of its own
            same_curves = [
                k for k, p in panels.items() if (p.plot, p.curves) == ("matrix", panel.curves)
            ]
            candidates = [each for twin in same_curves for each in series[twin]]
        lines = [each for each in candidates if each.use.source == "theory"]
        for marks in series[letter]:
            if marks.use.source == "simulation":
                yield from _of_series(letter, panel, marks, lines, runs)
