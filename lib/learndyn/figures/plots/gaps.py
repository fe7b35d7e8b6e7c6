"""Marking the points of a scan that diverged or did not pass their level, along its top."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from learndyn.figures.plots.markers import in_data_units
from learndyn.figures.plots.series import Array, LegendEntry, Series
from learndyn.figures.symbols import NO_VALUE

MARKERS = {"diverged": "x", "not_passed": "2"}
ROW = 0.04
"""The height of one curve's row of marks, as a fraction of the panel."""


def _marker(reason: str) -> dict[str, Any]:
    return {"marker": MARKERS[reason], "linestyle": "none", "markersize": 4.5}


def _write_percentages(axes: Axes, each: Series, fraction: Array, height: float) -> None:
    text: dict[str, Any] = {"xycoords": axes.get_xaxis_transform(), "textcoords": "offset points"}
    text |= {"size": "x-small", "ha": "center", "va": "top", "color": each.style["color"]}
    for x, share in zip(each.x, fraction, strict=True):
        if 0 < share < 1:
            axes.annotate(f"{100 * share:.3g}%", (x, height), (0, -4), **text)


def draw_gaps(axes: Axes, series: Sequence[Series]) -> list[LegendEntry]:
    """Draw a row of marks for each simulation with gaps, and a bar for each such theory."""
    gaps = [(s, reason, part) for s in series for reason, (part, _) in s.gaps.items() if part.any()]
    rows = list(dict.fromkeys((each.number, each.use.source) for each, *_ in gaps))
    for each, reason, fraction in gaps:
        if np.isnan(each.x[fraction > 0]).any():
            cause = "at points that have no place on the x axis"
            warnings.warn(f"{NO_VALUE[reason]} {cause}", stacklevel=2)
        height = 1 - ROW * (1 + rows.index((each.number, each.use.source)))
        look = _marker(reason) | {"color": each.style["color"]}
        if each.use.source == "theory":
            look |= {"linestyle": "solid", "linewidth": 2.5, "alpha": 0.45}
            look["markevery"] = 1 + len(fraction) // 20
            if (each.number, "simulation") in rows and np.count_nonzero(fraction) > 1:
                look["marker"] = "none"  # which would be taken for the simulation's
        y = np.where(fraction > 0, height, np.nan)
        axes.plot(each.x, y, transform=axes.get_xaxis_transform(), **look)
        _write_percentages(axes, each, fraction, height)
    if gaps:  # make room for the rows
        axes.autoscale_view()
        axes.set_ylim(None, in_data_units(axes, [0, 1.05 + ROW * len(rows)])[1])
    reasons = dict.fromkeys(reason for _, reason, _ in gaps)
    return [(Line2D([], [], color="0.3", **_marker(each)), NO_VALUE[each]) for each in reasons]
