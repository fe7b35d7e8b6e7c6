"""Checking the total size of a figure against the limits, panel by panel."""

import contextlib
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from learndyn.exceptions import InputError, Key
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.panel import PanelSpec
from learndyn.figures.spec.quantities import Requests
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.models.limits import Limits
from learndyn.runs.registry import lookup


class Sizes:
    """Running totals of a figure's curves, rows etc. One that exceeds its limit raises an error."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._totals = limits, Counter[str]()

    def add(self, name: str, amount: int, where: Key) -> None:
        self._totals[name] += amount
        self._limits.check(name, self._totals[name], *where)

    def add_estimates(self, panels: Mapping[Key, PanelSpec], top: RequestBuilder) -> None:
        """Add the curves and grid cells that the file implies, before the slow checks of each."""
        least_rows = 0
        for where, panel in panels.items():
            for curve in panel.curves:
                count = math.prod(map(len, (panel.sweep | curve.sweep).values()))
                count = 1 if curve.data else count
                self.add("curves", count, ("panels",))
                if sizes := [grid.size() for *_, grid in panel.grids(curve)]:
                    self.add("cells", count * math.prod(sizes), where)
                if panel.plot == "curves" and not curve.data:
                    with contextlib.suppress(InputError):  # reported later, with its line
                        sections = top.sections.with_layer(panel, ()).with_layer(curve, ())
                        grid = replace(top, sections=sections).grid()
                        times = grid.size(simulated=sections["theory"] is None)
                        least_rows += count * times * len(getattr(panel, "show", ()))
                    self._limits.check("rows", least_rows, *where)

    def add_view(self, view: Mapping[str, Any], curves: Requests, where: Key) -> None:
        """Add the plotted lines, CSV rows or matrix entries of one subplot to the totals."""
        if "matrix" in view:
            names = lookup.quantities(curves[view["curve"]][0])
            self.add("cells", sum(name.startswith(f"{view['matrix']}[") for name in names), where)
        elif isinstance(view.get("show"), list):
            each_run = view.get("summary") == "runs"
            points = sum(_points(request, each_run) for requests in curves for request in requests)
            self.add("lines", len(view["show"]) * len(curves), (*where, "show"))
            self.add("rows", len(view["show"]) * points, (*where, "show"))


def _points(request: CurveRequest, each_run: bool) -> int:
    """Return how many values are drawn for one quantity: of its mean, and perhaps of each run."""
    lines = 1 + each_run * getattr(request.options, "runs", 0)
    if request.over:
        return lines * math.prod(len(values) for _, values in request.over)
    return lines * (len(getattr(request.options, "t", "1")) if request.at is None else 1)
