"""How far a figure's simulation lies from its theory, in the very numbers that it plots.

The gap at a marker first loses what is no disagreement: FINITE_SIZE/N of the value, and the doubt
in reading the line between its points. What remains is divided by the standard error, to which the
theory's own error estimate is added. A figure is flagged when the largest of these would arise by
chance less than once in a hundred figures, by Student's t for its number of runs and markers.
"""

import importlib
import string
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import interpolate, stats

from learndyn.core.arrays import Array
from learndyn.models.layout import Layout, Panel
from learndyn.plots.series import Runs, Series

FINITE_SIZE = 5
FALSE_ALARM = 0.01
FEWEST_RUNS = 4
"""With fewer, a standard error is so uncertain that no gap could be flagged."""


def _read_line(line: Series, x: Array, bins: bool) -> tuple[Array, Array]:
    """Return the theory at x, or its mean over bins there, and the doubt in that; NaN outside."""
    if np.array_equal(line.x, x) and not bins:
        return line.value, np.zeros(len(x))
    good = np.isfinite(line.x) & np.isfinite(line.value)
    knots, first = np.unique(line.x[good], return_index=True)
    values = line.value[good][first]
    if len(knots) < 2:
        return np.where(np.isin(x, knots), values.sum(), np.nan), np.zeros(len(x))
    places = x[:, None] + ((np.arange(9) - 4) / 9 * (x[1] - x[0]) if bins else np.zeros(1))
    smooth = interpolate.PchipInterpolator(knots, values, extrapolate=False)(places).mean(axis=1)
    return smooth, np.abs(smooth - np.interp(places, knots, values).mean(axis=1))


def _compare(panel: Panel, series: list[Series], runs: Runs) -> Iterator[dict[str, Any]]:
    """Yield each marker that has a standard error and a line beside it."""
    lines = {(s.number, s.quantity): s for s in series if s.use.source == "theory"}
    for marks in series:
        line = lines.get((marks.number, marks.quantity))
        if marks.use.source != "simulation" or line is None or marks.stderr is None:
            continue
        simulated = [runs[use.run] for use in marks.curve.uses if use.source == "simulation"]
        N, count = (
            np.array(each) if len(each) == len(marks.x) else np.full(len(marks.x), min(each))
            for each in (
                [run.attrs["N"] for run in simulated],
                [run.sizes["run"] for run in simulated],
            )
        )
        theory, doubt = _read_line(line, marks.x, bins=marks.quantity == "density")
        own = runs[line.use.run].get(f"{marks.quantity}_error")
        unsure = np.zeros(len(marks.x))
        if own is not None:
            own = own.sel(t=panel.options["t"]) if "t" in panel.options else own
            unsure = _read_line(replace(line, value=own.values.ravel()), marks.x, bins=False)[0]
        with np.errstate(invalid="ignore"):
            gap = np.abs(marks.value - theory) - doubt - FINITE_SIZE * np.abs(theory) / N
            # Where every run gave the same, as in an empty bin, only 1/N can be resolved.
            error = np.hypot(np.where(marks.stderr > 1e-14, marks.stderr, 1 / N), unsure)
            distance = np.maximum(gap, 0) / error
        for i in np.flatnonzero(np.isfinite(distance) & (count >= FEWEST_RUNS)):
            yield {
                "standard_errors": float(distance[i]),
                "runs": int(count[i]),
                "curve": marks.curve.name,
                "quantity": marks.quantity,
                "x": float(marks.x[i]),
                "simulation": float(marks.value[i]),
                "theory": float(theory[i]),
            }


def examine(panels: list[Mapping[str, Any]], runs: Runs) -> dict[str, Any]:
    """Return a figure's entry for the ledger, which describes its most surprising marker."""
    markers = []
    layout = Layout(page={}, panels=panels)
    for letter, panel in zip(string.ascii_lowercase, layout.panels, strict=False):
        series = importlib.import_module(f"learndyn.plots.{panel.plot}").tabulate(panel, runs)
        markers += [{"panel": letter, **marker} for marker in _compare(panel, series, runs)]
    if not markers:
        return {
            "verdict": "not checked",
            "reason": f"no line has markers of {FEWEST_RUNS} or more runs",
        }
    freedom = [marker["runs"] - 1 for marker in markers]
    thresholds = stats.t.isf(FALSE_ALARM / (2 * len(markers)), freedom)
    distances = np.array([marker["standard_errors"] for marker in markers])
    over = distances > thresholds
    worst = int(np.argmax(np.where(over | ~over.any(), distances, 0)))
    verdict = "disagree" if over.any() else "agree"
    return {
        **markers[worst],
        "markers": len(markers),
        "threshold": float(thresholds[worst]),
        "verdict": verdict,
    }
