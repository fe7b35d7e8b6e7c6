"""The numbers that a paper quotes: reading them from the plotted values, and checking digits."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from learndyn.exceptions import InputError, errors_under
from learndyn.figures.export.rounding import last_place
from learndyn.figures.layout import Layout, Panel, Quoted
from learndyn.figures.plots.panels import module_of
from learndyn.figures.plots.series import Array, Runs, Series, quantiles
from learndyn.figures.symbols import LEVELS, NO_VALUE, summarised
from learndyn.notices import DIVERGED

PART = re.compile(rf"(.+)_({'|'.join(LEVELS)}|run\d+)(\[[\d,]+\])?")
"""A quantile or a single run of a simulated quantity, such as ``R_median[1,2]``."""
ROUNDING = 1e-13
"""A standard error below this fraction of the mean is only rounding, and is set to 0."""
INTERPOLATION_MARGIN = 2
"""A safety factor on the error of interpolation, which is only an estimate."""
WITH_TOLERANCE = ("mean-field", "quadrature", "early_stopping")
"""The methods whose numerical error can be lowered with the option ``tolerance``."""


class Reading(NamedTuple):
    """A value read from a plotted series, with its standard error and its numerical errors."""

    value: float
    stderr: float | None
    stated: float | None
    """The method's own estimate of its numerical error, or None if it has none."""
    interpolation: float = 0.0

    @property
    def error(self) -> float | None:
        """The bound on the numerical error, without the standard error; None if it is unknown."""
        if self.stated is None:
            return None
        total = self.stated + INTERPOLATION_MARGIN * self.interpolation
        return total if math.isfinite(total) else None


def _supported(value: float, error: float, most: int) -> int:
    """Return the most significant digits, up to ``most``, whose last unit is >= 2 ``error``."""
    counts = range(1, most + 1)
    return max((n for n in counts if error <= 0.5 * 10.0 ** last_place(value, n)), default=0)


def _check_digits(quoted: Quoted, reading: Reading, method: str, is_one_run: bool) -> None:
    """Raise `InputError`, with a remedy, unless every digit that would be printed is accurate."""
    if quoted.source == "simulation":
        if reading.stderr is None and not is_one_run:
            raise InputError(
                f"a single run has no standard error, so no digit of {quoted.quantity} is assured. "
                "Set simulation.runs to 2 or more, or quote that run itself, as in quantity: "
                "E_g_run0"
            )
        if reading.stderr or reading.stated is None:  # it is printed with its standard error
            return
    error = reading.error
    if error is None and math.isfinite(reading.interpolation):
        cause = f"'{method}' states no error for {quoted.quantity} there"
        raise InputError(f"{cause}, so none of its digits is assured", "quantity")
    if error is not None and reading.value == reading.interpolation == 0:  # printed as 0 +- error
        return
    error = math.inf if error is None else error
    digits = _supported(reading.value, error, quoted.digits) if reading.value else 0
    if digits == quoted.digits:
        return
    found = f"{quoted.quantity} is {reading.value:.{quoted.digits}g} to within {error:.1e}"
    remedies = [f"set digits: {digits}"] * bool(digits)
    if INTERPOLATION_MARGIN * reading.interpolation > (reading.stated or 0):
        cause = f"the line has no point at {quoted.at[0]:g}, and too few around it"
        remedy = ", or ".join([*remedies, "raise the grid's points"])
        raise InputError(f"{cause} for {quoted.digits} digits ({found}): {remedy}", "at")
    remedies += ["set a smaller tolerance"] * (method in WITH_TOLERANCE)
    remedy = ", or ".join(remedies) or "quote a value that is further from 0"
    supports = f"only {digits} of {quoted.digits} digits" if digits else "no digit"
    raise InputError(f"'{method}' supports {supports}, since {found}: {remedy}", "digits")


def _matching(quoted: Quoted, series: Sequence[Series]) -> list[Series]:
    own = [each for each in series if each.number in (quoted.curve, -1)]
    return [s for s in own if (s.use.source, s.quantity) == (quoted.source, quoted.quantity)]


def _tabulated(quoted: Quoted, panel: Panel, runs: Runs) -> list[Series]:
    """Return the series that the panel would draw for a quantity, with single runs as `parts`."""
    if panel.plot == "matrix" and "[" not in quoted.quantity:
        return []
    view = panel.options | {
        "show": quoted.quantity if panel.plot == "map" else [quoted.quantity],
        "matrix": quoted.quantity.partition("[")[0],
        "source": quoted.source,
        "curve": quoted.curve,
        "summary": "runs",
    }
    return _matching(quoted, module_of(panel).tabulate(panel, view, runs))


def _part(whole: Series, part: str) -> Series:
    """Return the series of one run, or of a quantile with its order-statistic standard error."""
    if part not in LEVELS:
        return replace(
            whole, x=whole.part_x.get(part, whole.x), value=whole.parts[part], stderr=None
        )
    level, found = LEVELS[part], []
    for values in np.transpose(list(whole.parts.values())):
        values = values if np.isnan(values).all() else values[~np.isnan(values)]
        step = math.sqrt(level * (1 - level) / len(values))
        found.append(quantiles(values, np.clip([level - step, level, level + step], 0, 1)))
    low, value, high = np.transpose(found)
    value = np.where(np.isnan(whole.value), np.nan, value)  # some run has no value there
    value[np.isinf(high) | np.isinf(low)] = np.nan  # too many runs have not passed their level
    spread = np.subtract(high, low, out=0 * value, where=~np.isnan(value)) / 2
    return replace(whole, value=value, stderr=None if whole.stderr is None else spread)


def _series(quoted: Quoted, panel: Panel, drawn: list[Series], runs: Runs) -> tuple[Series, bool]:
    """Return the series that holds a quoted number, and whether it is one run, as E_g_run0 is."""
    gaps = [
        replace(s, quantity=summarised(s.quantity, k), value=v, stderr=e, error=0 * v, gaps={})
        for s in drawn
        for k, (v, e) in s.gaps.items()
    ]
    found = _matching(quoted, [*drawn, *gaps]) or _tabulated(quoted, panel, runs)
    if not found and (named := PART.fullmatch(quoted.quantity)):
        whole = quoted.model_copy(update={"quantity": named[1] + (named[3] or "")})
        for each in _tabulated(whole, panel, runs):
            if each.parts and named[2] in (*LEVELS, *each.parts):
                return _part(each, named[2]), named[2] not in LEVELS
    if len(found) != 1:
        cause = "has several guides of" if found else f"has no {quoted.source} of"
        raise InputError(f"the curve {cause} {quoted.quantity} in this panel", "quantity")
    return found[0], False


def _interpolate(x: Array, values: Array, errors: Array | None, at: float) -> Reading:
    """Return the value at ``at`` of a cubic through the two points on each side of it.

    The interpolation error is the largest difference from any other parabola or cubic through
    consecutive points around ``at``. Those four alone could miss a kink, by lying on one parabola.
    """
    order = np.flatnonzero(np.isfinite(x))
    order = order[::-1] if order.size and x[order[0]] > x[order[-1]] else order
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
    value, *alternatives = (
        float(np.dot(weights(each), values[each])) for each in (nearest, *others)
    )
    spread = max(
        (abs(each - value) for each in alternatives if math.isfinite(each)), default=math.inf
    )
    stated = None if errors is None else float(np.abs(weights(nearest)) @ errors[order][nearest])
    return Reading(value, None, stated, spread)


def _finite(values: Array | None, i: int) -> float | None:
    return float(values[i]) if values is not None and np.isfinite(values[i]) else None


def _read(quoted: Quoted, each: Series) -> Reading:
    places = [each.x] if each.y is None else [each.x, each.y][-len(quoted.at) :]
    if each.use.source == "guide" and each.y is each.value:  # a boundary that gives y for each x
        places = [each.x]
    is_formula = each.use.source == "guide" and not each.use.run
    errors = np.zeros(len(each.x)) if is_formula else each.error
    here = np.ones(len(each.x), bool)
    for at, along in zip(quoted.at, places, strict=False):
        here &= np.isclose(along, at, rtol=1e-9, atol=0)
    if not here.any():
        if quoted.source in ("theory", "guide") and len(places) == 1:
            return _interpolate(places[0], each.value, errors, quoted.at[0])
        i = np.argmin(sum(np.abs(along - at) for at, along in zip(quoted.at, places, strict=True)))
        nearest = ", ".join(f"{along[i]:.12g}" for along in places)
        raise InputError(f"the {quoted.source} has no point there; the nearest is {nearest}", "at")
    if len(np.unique(each.value[here])) > 1:
        cause = "several values lie there" if quoted.at else "is required, as the value changes"
        raise InputError(cause, "at")
    first = int(np.argmax(here))
    for reason, (fraction, _) in each.gaps.items():
        if fraction[first] and (reason == DIVERGED or not np.isfinite(each.value[first])):
            runs = f" in {fraction[first]:.0%} of the runs" * (quoted.source == "simulation")
            raise InputError(f"{quoted.quantity} has no value there: {NO_VALUE[reason]}{runs}")
    value, stderr = float(each.value[first]), _finite(each.stderr, first)
    if quoted.source == "simulation" and stderr and stderr < ROUNDING * abs(value):
        stderr = 0.0
    return Reading(value, stderr, None if errors is None else float(errors[here].max()))


def quote(
    layout: Layout, series: Mapping[str, list[Series]], runs: Runs, check: bool = True
) -> dict[str, Any]:
    """Return the figure's caption, its settings, and each quoted number with errors and digits.

    With ``check``, raise `InputError` if a number's numerical error is too large for its digits.
    """
    found: dict[str, Any] = {"caption": {"text": layout.page.caption}}
    found["settings"] = {"text": layout.settings}
    for name, quoted in (layout.numbers or {}).items():
        drawn = list(series.values())[quoted.panel]
        with errors_under("numbers", name):
            each, is_one_run = _series(quoted, layout.panels[quoted.panel], drawn, runs)
            reading = _read(quoted, each)
            if not math.isfinite(reading.value):
                raise InputError(f"{quoted.quantity} has no finite value there")
            if check and quoted.source != "data":
                method = runs[each.use.run].attrs.get("method", "") if each.use.run else "guide"
                _check_digits(quoted, reading, method, is_one_run)
        errors = {"stderr": reading.stderr, "error": reading.error}
        found[name] = {"value": reading.value, **errors, "digits": quoted.digits}
    return found
