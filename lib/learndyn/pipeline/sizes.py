"""Holding a whole figure to the limits, as its panels are added up."""

import contextlib
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from learndyn.catalogue import requests
from learndyn.exceptions import InputError, Key
from learndyn.models.limits import Limits
from learndyn.pipeline.experiment import Experiment, Order
from learndyn.pipeline.panelspec import PanelSpec


class Sizes:
    """The totals of a figure so far, by the names of their limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._totals = limits, Counter[str]()

    def add(self, name: str, amount: int, where: Key) -> None:
        self._totals[name] += amount
        self._limits.check(name, self._totals[name], *where)

    def foresee(self, panels: Sequence[PanelSpec], top: Experiment) -> None:
        """Count what the file states outright, since ordering all of it could take minutes."""
        least_rows = 0
        for i, panel in enumerate(panels):
            for curve in panel.curves:
                count = math.prod(map(len, (panel.sweep | curve.sweep).values()))
                self.add("curves", count, ("panels",))
                self.add("cells", count * panel.cells(curve), ("panels", i))
                if panel.plot == "curves":
                    settings = top.settings.under(panel, ()).under(curve, ())
                    with contextlib.suppress(InputError):  # it is named later, with its place
                        times = (
                            replace(top, settings=settings).grid().size(settings["theory"] is None)
                        )
                        least_rows += count * times * len(getattr(panel, "show", ()))
                    self._limits.check("rows", least_rows, "panels", i)

    def add_view(
        self, view: Mapping[str, Any], curves: Sequence[Sequence[Order]], where: Key
    ) -> None:
        """Count what one pair of axes draws."""
        if "matrix" in view:
            names = requests.quantities(curves[view["curve"]][0].request)
            self.add("cells", sum(name.startswith(f"{view['matrix']}[") for name in names), where)
        elif isinstance(view.get("show"), list):
            points = sum(_points(order) for orders in curves for order in orders)
            self.add("lines", len(view["show"]) * len(curves), (*where, "show"))
            self.add("rows", len(view["show"]) * points, (*where, "show"))


def _points(order: Order) -> int:
    if order.request.over:
        return math.prod(len(values) for _, values in order.request.over)
    return len(getattr(order.request.options, "t", "1")) if order.at is None else 1
