"""A panel that the user's own function draws."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from learndyn.exceptions import InputError, Key
from learndyn.figurefile.panelspec import CurveSpec, Names, PanelSpec, shown
from learndyn.figurefile.requester import CurveRequest, Requester
from learndyn.models.function import Function

if TYPE_CHECKING:
    from learndyn.plots.own import View


class OwnPlot(Function):
    """The user's function of `(axes, curves)`."""

    takes = "axes", "curves"

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and "formula" in values:
            raise InputError("a formula cannot draw: give a file and a function", "formula")
        return values


class OwnPanel(PanelSpec):
    """With `plot: {file, function}`, your own function draws the runs of a `curves` panel."""

    plot: OwnPlot  # type: ignore[assignment]
    """Your function."""
    show: Names = ("E_g",)
    """The quantities, against time, that go into the CSV."""

    def requests(self, requester: Requester, curve: CurveSpec) -> list[CurveRequest]:
        return requester.line() + requester.markers() + requester.guides()

    def views(self, curves: Sequence[Sequence[CurveRequest]], where: Key) -> "list[View]":
        show = shown(self.show, curves, *where, "show")
        return [cast("View", {"show": show, "difference": False, **self.plot.describe()})]


PANEL = OwnPanel
