"""Reading the numbers for the text off a figure's series, each with its errors."""

import importlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from learndyn.exceptions import InputError
from learndyn.figures.export.digits import Reading, check_digits
from learndyn.figures.layout import Layout, Panel, Quoted
from learndyn.figures.plots.series import Array, Runs, Series
from learndyn.figures.symbols import LEVELS

PART = re.compile(rf"(.+)_({'|'.join(LEVELS)}|run\d+)(\[[\d,]+\])?")
"""A quantile or a single run of a simulated quantity, such as ``R_median[1,2]``."""
ROUNDING = 1e-13
"""Runs whose standard error is below this share of their mean gave the same value."""


def _matching(quoted: Quoted, series: Sequence[Series]) -> list[Series]:
    return [
        each
        for each in series
        if each.number in (quoted.curve, -1)
        and (each.use.source, each.quantity) == (quoted.source, quoted.quantity)
    ]


def _tabulated(quoted: Quoted, panel: Panel, runs: Runs) -> list[Series]:
    """Return a quantity as the panel would draw it, with each run of a simulation."""
    if panel.plot == "matrix" and "[" not in quoted.quantity:
        return []
    view = panel.options | {
        "show": quoted.quantity if panel.plot == "map" else [quoted.quantity],
        "matrix": quoted.quantity.partition("[")[0],
        "source": quoted.source,
        "curve": quoted.curve,
        "summary": "runs",
    }
    kind = importlib.import_module(f"learndyn.figures.plots.panels.{panel.plot}")
    return _matching(quoted, kind.tabulate(panel, view, runs))


def _part(whole: Series, part: str) -> Series:
    """Return one run, or a quantile with the standard error that its order statistics give."""
    if part not in LEVELS:
        return replace(whole, value=whole.parts[part], stderr=None)
    level, found = LEVELS[part], []
    for values in np.transpose(list(whole.parts.values())):
        values = values if np.isnan(values).all() else values[~np.isnan(values)]
        step = math.sqrt(level * (1 - level) / len(values))
        found.append(np.quantile(values, np.clip([level - step, level, level + step], 0, 1)))
    low, value, high = np.transpose(found)
    value = np.where(np.isnan(whole.value), np.nan, value)  # some run has no value there
    return replace(whole, value=value, stderr=None if whole.stderr is None else (high - low) / 2)


def _series(
    quoted: Quoted, panel: Panel, drawn: Sequence[Series], runs: Runs
) -> tuple[Series, bool]:
    """Return the series to read, and whether it is one run that was asked for by its number."""
    found = _matching(quoted, drawn) or _tabulated(quoted, panel, runs)
    if not found and (named := PART.fullmatch(quoted.quantity)):
        whole = quoted.model_copy(update={"quantity": named[1] + (named[3] or "")})
        for each in _tabulated(whole, panel, runs):
            if each.parts and named[2] in (*LEVELS, *each.parts):
                return _part(each, named[2]), named[2] not in LEVELS
    if len(found) != 1:
        cause = "has several guides of" if found else f"has no {quoted.source} of"
        raise InputError(f"the curve {cause} {quoted.quantity} in this panel", "quantity")
    return found[0], False


def _between(x: Array, values: Array, errors: Array | None, at: float) -> Reading:
    """Read a line by a cubic through the nearest points.

    The error of that is its largest gap to any other parabola or cubic through points on both
    sides. The nearest four points alone would not do: around a kink they can lie on one parabola.
    """
    order = np.argsort(x)
    x, values = x[order], values[order]
    if not (len(x) >= 4 and x[0] < at < x[-1] and (np.diff(x) > 0).all()):
        raise InputError(f"the line has no point at {at:g}, and cannot be read there", "at")
    after = int(np.searchsorted(x, at))

    def window(first: int, size: int) -> range:
        first = min(max(first, 0), len(x) - size)
        return range(first, first + size)

    def weights(places: range) -> list[float]:
        return [math.prod((at - x[j]) / (x[i] - x[j]) for j in places if j != i) for i in places]

    nearest = window(after - 2, 4)
    others = [window(after - before, size) for size in (3, 4) for before in range(1, size)]
    value, *rivals = (float(np.dot(weights(each), values[each])) for each in (nearest, *others))
    doubt = max((abs(each - value) for each in rivals if math.isfinite(each)), default=math.inf)
    stated = None if errors is None else float(np.abs(weights(nearest)) @ errors[order][nearest])
    return Reading(value, None, stated, doubt)


def _finite(values: Array | None, i: int) -> float | None:
    return float(values[i]) if values is not None and np.isfinite(values[i]) else None


def _read(quoted: Quoted, each: Series) -> Reading:
    places = [each.x] if each.y is None else [each.x, each.y][-len(quoted.at) :]
    errors = (
        np.zeros(len(each.x)) if each.use.source == "guide" and not each.use.run else each.error
    )
    here = np.ones(len(each.x), bool)
    for at, along in zip(quoted.at, places, strict=False):
        here &= np.isclose(along, at, rtol=1e-9, atol=0)
    if not here.any():
        if quoted.source in ("theory", "guide") and len(places) == 1:
            return _between(places[0], each.value, errors, quoted.at[0])
        i = np.argmin(sum(np.abs(along - at) for at, along in zip(quoted.at, places, strict=True)))
        nearest = ", ".join(f"{along[i]:.12g}" for along in places)
        raise InputError(f"the {quoted.source} has no point there; the nearest is {nearest}", "at")
    if len(np.unique(each.value[here])) > 1:
        cause = "several values lie there" if quoted.at else "is required, as the value changes"
        raise InputError(cause, "at")
    first = int(np.argmax(here))
    value, stderr = float(each.value[first]), _finite(each.stderr, first)
    if quoted.source == "simulation" and stderr and stderr < ROUNDING * abs(value):
        stderr = 0.0
    return Reading(value, stderr, None if errors is None else float(errors[here].max()))


def quote(
    layout: Layout, series: Mapping[str, Sequence[Series]], runs: Runs, check: bool = True
) -> dict[str, Any]:
    """Return each number with its errors and digits, and the figure's two texts.

    With ``check``, a number is refused if its method does not support its digits.
    """
    found: dict[str, Any] = {"caption": {"text": layout.page.caption}}
    found["settings"] = {"text": layout.settings}
    for name, quoted in (layout.numbers or {}).items():
        drawn = list(series.values())[quoted.panel]
        try:
            each, is_one_run = _series(quoted, layout.panels[quoted.panel], drawn, runs)
            reading = _read(quoted, each)
            if not math.isfinite(reading.value):
                raise InputError(f"{quoted.quantity} has no finite value there")
            if check and quoted.source != "data":
                method = runs[each.use.run].attrs.get("method", "") if each.use.run else "guide"
                check_digits(quoted, reading, method, is_one_run)
        except InputError as failure:
            raise failure.under("numbers", name) from None
        found[name] = {
            "value": reading.value,
            "stderr": reading.stderr,
            "error": reading.error,
            "digits": quoted.digits,
        }
    return found
