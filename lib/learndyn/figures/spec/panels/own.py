"""A panel that the user's own function draws."""

from collections.abc import Mapping
from typing import Any, cast

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import OwnView
from learndyn.figures.spec.panels.curves import TimePanel
from learndyn.figures.spec.quantities import Quantities, QuantityNames, Requests
from learndyn.models.functions.function import Function


class OwnPlot(Function):
    """The user's function of `(axes, curves)`."""

    takes = "axes", "curves"

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and "formula" in values:
            raise InputError("a formula cannot draw: give a file and a function", "formula")
        return values


class OwnPanel(TimePanel):
    """With `plot: {file, function}`, your own function draws the results of a `curves` panel."""

    plot: OwnPlot  # type: ignore[assignment]
    """Your function."""
    show: Quantities = ("E_g",)
    """The quantities, against time, that go into the CSV."""

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[OwnView]:
        return [cast(OwnView, {**self.view(shown, where), **self.plot.describe()})]
