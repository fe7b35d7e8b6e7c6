"""Holding a whole figure to the limits, as its panels are added up."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.catalogue import requests
from learndyn.exceptions import Key
from learndyn.models.limits import Limits
from learndyn.pipeline.experiment import Order


class Sizes:
    """The totals of a figure so far, by the names of their limits."""

    def __init__(self, limits: Limits) -> None:
        self._limits, self._totals = limits, Counter[str]()

    def add(self, name: str, amount: int, where: Key) -> None:
        self._totals[name] += amount
        self._limits.check(name, self._totals[name], *where)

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
