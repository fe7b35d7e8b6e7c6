"""Quantities against time."""

from typing import TYPE_CHECKING

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import Guide
from learndyn.figures.spec.guides import own_guides
from learndyn.figures.spec.panel import CurveSpec, PanelSpec, Summary, check_summary
from learndyn.figures.spec.quantities import Quantities, Requests, Shown
from learndyn.figures.spec.requests import CurveRequest, Requester

if TYPE_CHECKING:
    from learndyn.figures.plots.panels.curves import View


class InTime(PanelSpec):
    """A panel whose runs are learning curves."""

    takes_data = True

    show: Quantities = ("E_g",)
    """The quantities to draw: names, or `{formula, label}`."""

    def requests(self, requester: Requester, curve: CurveSpec) -> list[CurveRequest]:
        return requester.line() + requester.markers() + requester.guides()

    def own_guides(self, requester: Requester, curve: CurveSpec) -> list[Guide]:
        timed = requester.sections["guides"] and requester.sections["time"]
        return own_guides([requester], "t", requester.grid().spread() if timed else ())

    def view(self, curves: Requests, where: Key) -> "View":
        shown, table = Shown(curves), self.curves[0].data if self.only_data else None
        named = [table.label("y")] if table and "show" not in self.model_fields_set else self.show
        return {
            "show": shown.spelt(named, *where, "show"),
            "derived": shown.derived,
            "abscissa": table.label("x") if table else "t",
            "difference": False,
            "summary": "mean",
        }


class CurvesPanel(InTime):
    """Quantities against time: theory as lines, simulation as means with standard errors."""

    difference: bool = False
    """Draw each later curve minus the first."""
    summary: Summary = "mean"
    """Draw a simulation's `mean`, its `median` with a band between the quartiles, or its `runs`."""

    def requests(self, requester: Requester, curve: CurveSpec) -> list[CurveRequest]:
        if not curve.data:
            requester.grid()
        return super().requests(requester, curve)

    def own_guides(self, requester: Requester, curve: CurveSpec) -> list[Guide]:
        if self.difference and requester.sections["guides"]:
            raise InputError("cannot be drawn with guides", *requester.where[:2], "difference")
        return super().own_guides(requester, curve)

    def views(self, curves: Requests, where: Key) -> "list[View]":
        if self.difference:
            shapes = {
                tuple(
                    (r.source, *(getattr(r.options, k, None) for k in ("t", "runs")))
                    for r in requests
                )
                for requests in curves
            }
            if len(curves) < 2 or len(shapes) > 1 or not curves[0]:
                cause = "needs two or more curves with the same times and runs, and no data"
                raise InputError(cause, *where, "difference")
        view = self.view(curves, where)
        check_summary(self.summary, view["show"], curves, where)
        return [{**view, "difference": self.difference, "summary": self.summary}]


PANEL = CurvesPanel
