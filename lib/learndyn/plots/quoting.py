"""Reading the numbers for the text off a figure's series."""

import importlib
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from learndyn.exceptions import InputError
from learndyn.plots.layout import Layout, Panel, Quoted
from learndyn.plots.series import Array, Runs, Series

DOUBT = 0.1
"""Between its points a line may be read if that is sure to this much of the last digit."""


def _matching(quoted: Quoted, series: Sequence[Series]) -> list[Series]:
    return [
        part
        for each in series
        if each.number in (quoted.curve, -1) and each.use.source == quoted.source
        for part in each.with_parts()
        if part.quantity == quoted.quantity
    ]


def _series(quoted: Quoted, panel: Panel, drawn: Sequence[Series], runs: Runs) -> Series:
    found = _matching(quoted, drawn)
    if not found:  # as the panel would draw it
        view = panel.options | {
            "show": quoted.quantity if panel.plot == "map" else [quoted.quantity],
            "matrix": quoted.quantity.partition("[")[0],
            "source": quoted.source,
            "curve": quoted.curve,
        }
        kind = importlib.import_module(f"learndyn.plots.{panel.plot}")
        if panel.plot != "matrix" or "[" in quoted.quantity:
            found = _matching(quoted, kind.tabulate(panel, view, runs))
    if len(found) != 1:
        cause = "has several guides of" if found else f"has no {quoted.source} of"
        raise InputError(f"the curve {cause} {quoted.quantity} in this panel", "quantity")
    return found[0]


def _between(x: Array, values: Array, at: float, digits: int) -> float:
    """Read a line by a cubic through the nearest points, provided that both parabolas agree."""
    order = np.argsort(x)
    x, values = x[order], values[order]
    if not (len(x) >= 4 and x[0] < at < x[-1] and (np.diff(x) > 0).all()):
        raise InputError(f"the line has no point at {at:g}, and cannot be read there", "at")
    first = min(max(int(np.searchsorted(x, at)) - 2, 0), len(x) - 4)

    def through(places: range) -> float:
        weights = [math.prod((at - x[j]) / (x[i] - x[j]) for j in places if j != i) for i in places]
        return float(np.dot(weights, values[list(places)]))

    best = through(range(first, first + 4))
    doubt = max(abs(through(range(i, i + 3)) - best) for i in (first, first + 1))
    if doubt > DOUBT * abs(best) * 10.0 ** (1 - digits):
        cause = f"the line has no point at {at:g}, and too few around it for {digits} digits"
        raise InputError(f"{cause}: raise the grid's points", "at")
    return best


def _read(quoted: Quoted, each: Series) -> tuple[float, float | None]:
    places = [each.x] if each.y is None else [each.x, each.y][-len(quoted.at) :]
    here = np.ones(len(each.x), bool)
    for at, along in zip(quoted.at, places, strict=False):
        here &= np.isclose(along, at, rtol=1e-9, atol=0)
    if not here.any():
        if quoted.source in ("theory", "guide") and len(places) == 1:
            return _between(places[0], each.value, quoted.at[0], quoted.digits), None
        i = np.argmin(sum(np.abs(along - at) for at, along in zip(quoted.at, places, strict=True)))
        nearest = ", ".join(f"{along[i]:.12g}" for along in places)
        raise InputError(f"the {quoted.source} has no point there; the nearest is {nearest}", "at")
    if len(np.unique(each.value[here])) > 1:
        cause = "several values lie there" if quoted.at else "is required, as the value changes"
        raise InputError(cause, "at")
    i = np.argmax(here)
    error = math.nan if each.stderr is None else float(each.stderr[i])
    return float(each.value[i]), error if math.isfinite(error) else None


def quote(layout: Layout, series: Mapping[str, Sequence[Series]], runs: Runs) -> dict[str, Any]:
    """Return each number with its error and digits, and the figure's two texts."""
    found: dict[str, Any] = {"caption": {"text": layout.page.caption}}
    found["settings"] = {"text": layout.settings}
    for name, quoted in (layout.numbers or {}).items():
        drawn = list(series.values())[quoted.panel]
        try:
            value, error = _read(quoted, _series(quoted, layout.panels[quoted.panel], drawn, runs))
            if not math.isfinite(value):
                raise InputError(f"{quoted.quantity} has no finite value there")
        except InputError as failure:
            raise failure.under("numbers", name) from None
        found[name] = {"value": value, "stderr": error, "digits": quoted.digits}
    return found
