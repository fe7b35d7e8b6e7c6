"""Whether a figure's simulation is shown to agree with its theory, in the numbers that it plots.

Two tests are made at every marker, both by Student's t:

- A gap is shown if it exceeds what finite N, the stated errors and chance can explain. The chance
  of a false alarm is FALSE_ALARM for the whole figure. One such gap gives ``disagree``.
- The gap is bounded from above, by adding the stated errors and a confidence interval to it. If
  every bound is within MARGIN of its value, the verdict is ``agree``. All markers must pass, so
  their number needs no correction: this is an intersection-union test of equivalence.

Otherwise the verdict is ``inconclusive``.
"""

import bisect
import functools
import importlib
import math
import string
from collections.abc import Mapping
from typing import Any

from learndyn.claims.markers import SAME, Marker, markers_of
from learndyn.figures.layout import Layout
from learndyn.figures.plots.series import Runs, Series

MARGIN = 0.1
FALSE_AGREEMENT = 0.01
"""The chance that a gap exceeds its bound."""
FALSE_ALARM = 0.01
FINITE_SIZE = 5
"""A gap of this many times 1/N of the value is no disagreement. It still counts in the bound."""
FEWEST_RUNS = 4
"""Fewer say too little about their scatter to bound a gap, though they can show a gross one."""
MOST_RUNS = 10**9


@functools.cache
def _quantile(runs: int, chance: float) -> float:
    """Return the number of standard errors that a mean of so many runs exceeds by this chance."""
    from scipy import special  # slow to load, and a figure without markers does without

    return -float(special.stdtrit(runs - 1, chance))


def _distance(marker: Marker) -> float:
    """Return the unexplained gap in standard errors, or 0 if that cannot be told."""
    allowed = marker.reading + FINITE_SIZE * abs(marker.theory) / marker.N
    gap = abs(marker.simulation - marker.theory) - allowed
    distance = gap / math.hypot(marker.scatter, 0 if math.isnan(marker.stated) else marker.stated)
    return distance if 0 < distance < math.inf else 0.0


def _share(gap: float, marker: Marker) -> float:
    """Return a gap as a share of the marker's value; inf if it is unknown."""
    if gap == 0:
        return 0.0
    return gap / marker.size if marker.size and math.isfinite(gap) else math.inf


def _bound(marker: Marker) -> float:
    """Return the share of the value within which the gap is shown to be."""
    if marker.runs < FEWEST_RUNS:
        return math.inf
    chance = _quantile(marker.runs, FALSE_AGREEMENT) * marker.stderr
    gap = abs(marker.simulation - marker.theory)
    return _share(gap + marker.stated + marker.reading + chance, marker)


def _runs_needed(marker: Marker, alarm: float) -> int | None:
    """Return the runs at which any gap would be either shown or bounded, if more would help."""
    if marker.runs == 1:
        return FEWEST_RUNS
    room = MARGIN - _share(marker.stated + marker.reading, marker)
    deviation = _share(marker.stderr * math.sqrt(marker.runs), marker)

    def decides(runs: int) -> bool:
        errors = _quantile(runs, FALSE_AGREEMENT) + _quantile(runs, alarm)
        return errors * deviation / math.sqrt(runs) <= room

    needed = bisect.bisect_left(range(MOST_RUNS), True, lo=FEWEST_RUNS, key=decides)
    return needed if marker.runs < needed < MOST_RUNS else None


def _obstacle(marker: Marker) -> str:
    """Say why more runs would not decide a marker."""
    if not math.isfinite(marker.simulation):
        return "the simulation has no finite value there"
    if not marker.size or _share(marker.stderr, marker) > 1:
        return "the theory is too near 0 there for a share of it to be measured"
    if _share(marker.stated, marker) > MARGIN / 10 and not marker.stated < marker.reading:
        return "the stated error of the method is too large; lower its tolerance"
    if _share(marker.reading, marker) > MARGIN / 10:
        return "the line has too few points around it; raise the grid's points"
    return f"N = {marker.N} is too small to tell the gap from a finite-size effect; raise N"


def _entry(marker: Marker) -> dict[str, Any]:
    """Return what the record keeps of the marker that decides the verdict."""
    names = "panel", "curve", "quantity", "x", "theory", "runs", "simulation_run", "theory_run"
    simulation = marker.simulation if math.isfinite(marker.simulation) else None
    found = {"simulation": simulation, "standard_errors": _distance(marker)}
    return {name: getattr(marker, name) for name in names} | found


def _undecided(markers: list[Marker], alarm: float) -> dict[str, Any]:
    """Name the marker that is furthest from a decision, and what would decide it."""
    needs = [(_runs_needed(marker, alarm), marker) for marker in markers]
    if stuck := [marker for needed, marker in needs if needed is None]:
        worst = max(stuck, key=_bound)
        return _entry(worst) | {"reason": _obstacle(worst)}
    needed, worst = max(needs, key=lambda pair: pair[0] or 0)
    return _entry(worst) | {"runs_needed": needed}


def judge(layout: Layout, series: Mapping[str, list[Series]], runs: Runs) -> dict[str, Any]:
    """Return the verdict on the series of each panel, with the marker that decides it."""
    markers = list(markers_of(layout, series, runs))
    tested = [marker for marker in markers if math.isfinite(marker.stderr)]
    if not tested:
        return {"verdict": "not checked", "reason": "no line has markers of two or more runs"}
    alarm = FALSE_ALARM / (2 * len(tested))
    if shown := [each for each in tested if _distance(each) > _quantile(each.runs, alarm)]:
        worst = max(shown, key=_distance)
        counts = {"markers": len(tested), "threshold": _quantile(worst.runs, alarm)}
        return {"verdict": "disagree", **counts, **_entry(worst)}
    visible = [marker for marker in markers if marker.needs_bound]
    if not any(marker.stderr > SAME * marker.size or _bound(marker) > MARGIN for marker in visible):
        return {
            "verdict": "not checked",
            "reason": "the runs differ at none of the visible markers",
        }
    worst = max(visible, key=_bound)
    summary = {
        "markers": len(visible),
        "near_zero": sum(marker.size > abs(marker.theory) for marker in visible),
        "margin": MARGIN,
        "bound": _bound(worst) if _bound(worst) < math.inf else None,
    }
    if undecided := [marker for marker in visible if _bound(marker) > MARGIN]:
        return {"verdict": "inconclusive", **summary, **_undecided(undecided, alarm)}
    return {"verdict": "agree", **summary, **_entry(worst)}


def examine(panels: list[Mapping[str, Any]], runs: Runs) -> dict[str, Any]:
    """Return a figure's entry for the ledger, without drawing it."""
    layout = Layout(page={}, panels=panels)
    series = {
        letter: importlib.import_module(f"learndyn.figures.plots.panels.{panel.plot}").tabulate(
            panel, panel.options, runs
        )
        for letter, panel in zip(string.ascii_lowercase, layout.panels, strict=False)
    }
    return judge(layout, series, runs)
