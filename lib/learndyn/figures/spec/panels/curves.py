"""The keys of a panel of quantities against time."""

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import CurvesView, Guide
from learndyn.figures.spec.guides import own_guides
from learndyn.figures.spec.panel import CurveSpec, PanelSpec, Summary, check_summary
from learndyn.figures.spec.quantities import Quantities, QuantityNames, Requests
from learndyn.figures.spec.requests import CurveRequest, RequestBuilder


def _shape(request: CurveRequest) -> tuple[object, ...]:
    return request.source, *(getattr(request.options, key, None) for key in ("t", "runs"))


class TimePanel(PanelSpec):
    """The base of the panels that draw quantities against time."""

    takes_data = True

    show: Quantities = ("E_g",)
    """The quantities to draw: names, or `{formula, label}`."""

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        return builder.theory_requests() + builder.simulation_requests() + builder.guide_requests()

    def own_guides(self, builder: RequestBuilder, curve: CurveSpec) -> list[Guide]:
        timed = builder.sections["guides"] and builder.sections["time"]
        return own_guides([builder], "t", builder.grid().spread() if timed else ())

    def view(self, curves: Requests, where: Key) -> CurvesView:
        shown = QuantityNames(curves)
        column = "show" not in self.model_fields_set and self.data_label("y")
        return {
            "show": shown.resolve([column] if column else self.show, *where, "show"),
            "derived": shown.derived,
            "abscissa": self.data_label("x") or "t",
            "difference": False,
            "summary": "mean",
        }


class CurvesPanel(TimePanel):
    """Quantities against time: theory as lines, simulation as means with standard errors."""

    difference: bool = False
    """Draw each later curve minus the first."""
    summary: Summary = "mean"
    """Draw a simulation's `mean`, its `median` with a band between the quartiles, or its `runs`."""

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        if not curve.data:
            builder.grid()
        return super().requests(builder, curve)

    def own_guides(self, builder: RequestBuilder, curve: CurveSpec) -> list[Guide]:
        if self.difference and builder.sections["guides"]:
            raise InputError("cannot be drawn with guides", *builder.where[:2], "difference")
        return super().own_guides(builder, curve)

    def views(self, curves: Requests, where: Key) -> list[CurvesView]:
        if self.difference:
            shapes = {tuple(map(_shape, requests)) for requests in curves}
            if len(curves) < 2 or len(shapes) > 1 or not curves[0]:
                cause = "needs two or more curves with the same times and runs, and no data"
                raise InputError(cause, *where, "difference")
        view = self.view(curves, where)
        check_summary(self.summary, view["show"], curves, where)
        return [{**view, "difference": self.difference, "summary": self.summary}]
