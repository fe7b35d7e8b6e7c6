"""Testing whether a figure's simulation agrees with its theory, at the points that it plots.

A marker is a simulated point, and its gap is |simulation - theory|. Two tests use Student's t:

1. The gap is significant if it exceeds what finite N, the numerical errors and chance explain, at
the level FALSE_ALARM for the whole figure. One such gap gives ``disagree``.

2. The gap is bounded from above, by adding the numerical errors and a confidence interval to it. If
every bound is within MARGIN of its value, the verdict is ``agree``. All markers must pass, so their
number needs no correction: this is an intersection-union test of equivalence.

Otherwise the verdict is ``inconclusive``. The theory of a data set is that of its Gaussian
equivalent. So if only simulations of real rows have a significant gap, it is ``not Gaussian``.
"""

import bisect
import functools
import math
from collections.abc import Mapping
from typing import Any

from learndyn.claims.markers import ROUNDING, Marker, markers_of
from learndyn.figures.layout import Layout
from learndyn.figures.plots.panels import module_of
from learndyn.figures.plots.series import Runs, Series

MARGIN = 0.1
FALSE_AGREEMENT = 0.01
"""The probability that the true gap between simulation and theory exceeds its confidence limit."""
FALSE_ALARM = 0.01
FINITE_SIZE = 5
"""A relative gap below FINITE_SIZE/N cannot give ``disagree``, but counts against ``agree``.
A theory at the simulation's own N gets no such allowance."""
FEWEST_RUNS = 4
"""Fewer runs estimate their variance too poorly to bound a gap, but can still show a large one."""
MOST_RUNS = 10**9


@functools.cache
def _quantile(runs: int, chance: float) -> float:
    """Return the t value that a mean of ``runs`` values exceeds with probability ``chance``."""
    from scipy import special  # slow to load, and a figure without markers does without

    return -float(special.stdtrit(runs - 1, chance))


def _z_score(marker: Marker) -> float:
    """Return the gap beyond finite-N and interpolation effects, in standard errors; at least 0."""
    allowed = marker.interpolation + FINITE_SIZE * abs(marker.theory) * marker.size_gap
    gap = abs(marker.simulation - marker.theory) - allowed
    distance = gap / math.hypot(
        marker.noise, 0 if math.isnan(marker.method_error) else marker.method_error
    )
    return distance if 0 < distance < math.inf else 0.0


def _relative(gap: float, marker: Marker) -> float:
    if gap == 0:
        return 0.0
    return gap / marker.scale if marker.scale and math.isfinite(gap) else math.inf


def _bound(marker: Marker) -> float:
    """Return the upper confidence limit of the gap, as a fraction of the marker's scale."""
    if marker.runs < FEWEST_RUNS:
        return math.inf
    chance = _quantile(marker.runs, FALSE_AGREEMENT) * marker.stderr
    gap = abs(marker.simulation - marker.theory)
    return _relative(gap + marker.method_error + marker.interpolation + chance, marker)


def _runs_needed(marker: Marker, alarm: float) -> int | None:
    """Return the number of runs that would give a verdict; None if more runs would not help.

    ``alarm`` is the accepted probability of a false ``disagree`` at this point.
    """
    if marker.runs == 1:
        return FEWEST_RUNS
    allowed = MARGIN - _relative(marker.method_error + marker.interpolation, marker)
    deviation = _relative(marker.stderr * math.sqrt(marker.runs), marker)

    def decides(runs: int) -> bool:
        errors = _quantile(runs, FALSE_AGREEMENT) + _quantile(runs, alarm)
        return errors * deviation / math.sqrt(runs) <= allowed

    needed = bisect.bisect_left(range(MOST_RUNS), True, lo=FEWEST_RUNS, key=decides)
    return needed if marker.runs < needed < MOST_RUNS else None


def _why_undecidable(marker: Marker) -> str:
    """Return why more runs would show neither agreement nor disagreement at a marker."""
    if not math.isfinite(marker.simulation):
        return "the simulation has no finite value there"
    if not marker.scale or _relative(marker.stderr, marker) > 1:
        return "the theory is too near 0 there to measure a relative gap"
    if (
        _relative(marker.method_error, marker) > MARGIN / 10
        and not marker.method_error < marker.interpolation
    ):
        return "the stated error of the method is too large; lower its tolerance"
    if _relative(marker.interpolation, marker) > MARGIN / 10:
        return "the line has too few points around it; raise the grid's points"
    return f"N = {marker.N} is too small to tell the gap from a finite-size effect; raise N"


def _entry(marker: Marker) -> dict[str, Any]:
    """Return the JSON entries that a figure's record stores for the point deciding the verdict."""
    names = "panel", "curve", "quantity", "x", "theory", "runs", "simulation_run", "theory_run"
    simulation = marker.simulation if math.isfinite(marker.simulation) else None
    found = {"simulation": simulation, "standard_errors": _z_score(marker)}
    return {name: getattr(marker, name) for name in names} | found


def _undecided(markers: list[Marker], alarm: float) -> dict[str, Any]:
    """Return `_entry` of the point furthest from a verdict, with ``runs_needed`` or ``reason``."""
    needs = [(_runs_needed(marker, alarm), marker) for marker in markers]
    if undecidable := [marker for needed, marker in needs if needed is None]:
        worst = max(undecidable, key=_bound)
        return _entry(worst) | {"reason": _why_undecidable(worst)}
    needed, worst = max(needs, key=lambda pair: pair[0] or 0)
    return _entry(worst) | {"runs_needed": needed}


def judge(layout: Layout, series: Mapping[str, list[Series]], runs: Runs) -> dict[str, Any]:
    """Return a figure's ``verdict`` on whether simulation agrees with theory, and the evidence.

    ``series`` holds the plotted data by panel letter, and ``runs`` the stored results by cache key.
    """
    markers = list(markers_of(layout, series, runs))
    tested = [marker for marker in markers if math.isfinite(marker.stderr)]
    if not tested:
        return {"verdict": "not checked", "reason": "no line has markers of two or more runs"}
    alarm = FALSE_ALARM / (2 * len(tested))
    if shown := [each for each in tested if _z_score(each) > _quantile(each.runs, alarm)]:
        faults = [each for each in shown if runs[each.simulation_run].attrs.get("inputs") != "rows"]
        worst = max(faults or shown, key=_z_score)
        counts = {"markers": len(tested), "threshold": _quantile(worst.runs, alarm)}
        return {"verdict": "disagree" if faults else "not Gaussian", **counts, **_entry(worst)}
    visible = [marker for marker in markers if marker.needs_bound]
    if not any(
        marker.stderr > ROUNDING * marker.scale or _bound(marker) > MARGIN for marker in visible
    ):
        reason = "the runs differ at none of the visible markers"
        return {"verdict": "not checked", "reason": reason}
    worst = max(visible, key=_bound)
    summary = {
        "markers": len(visible),
        "near_zero": sum(marker.scale > abs(marker.theory) for marker in visible),
        "margin": MARGIN,
        "bound": _bound(worst) if _bound(worst) < math.inf else None,
    }
    if undecided := [marker for marker in visible if _bound(marker) > MARGIN]:
        return {"verdict": "inconclusive", **summary, **_undecided(undecided, alarm)}
    return {"verdict": "agree", **summary, **_entry(worst)}


def examine(panels: list[Mapping[str, Any]], runs: Runs) -> dict[str, Any]:
    """Return `judge`'s verdict on these panels, for results/claims.json, without drawing them."""
    layout = Layout(page={}, panels=panels)
    lettered = layout.by_letter.items()
    series = {key: module_of(panel).tabulate(panel, panel.options, runs) for key, panel in lettered}
    return judge(layout, series, runs)
