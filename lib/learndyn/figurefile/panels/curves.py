"""Quantities against time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from learndyn.exceptions import InputError, Key
from learndyn.figurefile.panelspec import CurveSpec, Names, PanelSpec, shown
from learndyn.figurefile.requester import CurveRequest, Requester

if TYPE_CHECKING:
    from learndyn.plots.curves import View


class CurvesPanel(PanelSpec):
    """Quantities against time: theory as lines, simulation as means with standard errors."""

    show: Names = ("E_g",)
    """The quantities to draw."""
    difference: bool = False
    """Draw each later curve minus the first."""

    def requests(self, requester: Requester, curve: CurveSpec) -> list[CurveRequest]:
        requester.grid()
        return requester.line() + requester.markers() + requester.guides()

    def views(self, curves: Sequence[Sequence[CurveRequest]], where: Key) -> "list[View]":
        if self.difference:
            shapes = {
                tuple(
                    (
                        request.source,
                        *(getattr(request.options, k, None) for k in ("t", "runs")),
                    )
                    for request in requests
                )
                for requests in curves
            }
            guided = any(request.source == "guide" for request in curves[0])
            if len(curves) < 2 or len(shapes) > 1 or guided:
                cause = "needs two or more curves with the same times and runs, and no guides"
                raise InputError(cause, *where, "difference")
        return [{"show": shown(self.show, curves, *where, "show"), "difference": self.difference}]


PANEL = CurvesPanel
