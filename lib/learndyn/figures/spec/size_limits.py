"""Holding a whole figure to the limits, as its panels are added up."""

import contextlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from learndyn.exceptions import InputError, Key
from learndyn.figures.spec.panel import PanelSpec
from learndyn.figures.spec.requests import CurveRequest, Requester
from learndyn.models.limits import Limits
from learndyn.runs.registry import lookup


class Sizes:
    """The totals of a figure so far, by the names of their limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._totals = limits, Counter[str]()

    def add(self, name: str, amount: int, where: Key) -> None:
        self._totals[name] += amount
        self._limits.check(name, self._totals[name], *where)

    def foresee(self, panels: Sequence[PanelSpec], top: Requester) -> None:
        """Count what the file states outright, since requesting all of it could take minutes."""
        least_rows = 0
        for i, panel in enumerate(panels):
            for curve in panel.curves:
                count = math.prod(map(len, (panel.sweep | curve.sweep).values()))
                count = 1 if curve.data else count
                self.add("curves", count, ("panels",))
                self.add("cells", count * panel.cells(curve), ("panels", i))
                if panel.plot == "curves" and not curve.data:
                    with contextlib.suppress(InputError):  # it is named later, with its place
                        sections = top.sections.under(panel, ()).under(curve, ())
                        times = (
                            replace(top, sections=sections).grid().size(sections["theory"] is None)
                        )
                        least_rows += count * times * len(getattr(panel, "show", ()))
                    self._limits.check("rows", least_rows, "panels", i)

    def add_view(
        self, view: Mapping[str, Any], curves: Sequence[Sequence[CurveRequest]], where: Key
    ) -> None:
        """Count what one pair of axes draws."""
        if "matrix" in view:
            names = lookup.quantities(curves[view["curve"]][0])
            self.add("cells", sum(name.startswith(f"{view['matrix']}[") for name in names), where)
        elif isinstance(view.get("show"), list):
            points = sum(
                _points(request) * (1 + (view.get("summary") == "runs") * _runs(request))
                for requests in curves
                for request in requests
            )
            self.add("lines", len(view["show"]) * len(curves), (*where, "show"))
            self.add("rows", len(view["show"]) * points, (*where, "show"))


def _runs(request: CurveRequest) -> int:
    return getattr(request.options, "runs", 0)


def _points(request: CurveRequest) -> int:
    if request.over:
        return math.prod(len(values) for _, values in request.over)
    return len(getattr(request.options, "t", "1")) if request.at is None else 1
