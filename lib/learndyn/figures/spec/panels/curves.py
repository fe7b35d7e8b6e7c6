"""The keys of a panel of quantities against time."""

from dataclasses import replace

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import CurvesView, Guide
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.guides import own_guides
from learndyn.figures.spec.panel import CurveSpec, PanelSpec, Summary, check_summary
from learndyn.figures.spec.quantities import Quantities, Quantity, QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.figures.spec.sampling import for_summary


def _shape(request: CurveRequest) -> tuple[object, ...]:
    """Return what two results must share in order to be compared time by time."""
    times = request.times or getattr(request.options, "t", None)
    # Markers that are spaced along the curve round to steps; those that both have are compared.
    return getattr(request.options, "runs", None), times[-1] if request.spaced and times else times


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

    def view(self, shown: QuantityNames, where: Key) -> CurvesView:
        column = "show" not in self.model_fields_set and self.data_label("y")
        return {
            "show": shown.resolve([column] if column else self.show, *where, "show"),
            "derived": shown.derived,
            "abscissa": self.data_label("x") or "t",
            "parametric": False,
            "difference": False,
            "ratio": False,
            "summary": "mean",
            "spread": True,
        }


class CurvesPanel(TimePanel):
    """Quantities against time: theory as lines, simulation as means with standard errors.

    It refuses `difference` with `ratio`, and either of them with `guides` or `data`. With
    `against`, it refuses a guide that is an analysis without times.
    """

    against: Quantity | None = None
    """A quantity or `{formula, label}` for the x axis, such as `eta*t`, in place of the time."""
    difference: bool = False
    """Draw each later curve minus the first. If that is not simulated, its theory is used."""
    ratio: bool = False
    """Draw each later curve divided by the first, in the same way."""
    summary: Summary = "mean"
    """Draw a simulation's `mean`, its `median` with a band between the quartiles, or its `runs`."""
    spread: bool = True
    """Shade one standard deviation between runs around a theory at a finite N."""

    @property
    def _comparison(self) -> str:
        return "difference" if self.difference else "ratio" if self.ratio else ""

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        if not curve.data:
            builder.grid()
        builder = replace(builder, sampling=for_summary(self.summary))
        found = super().requests(builder, curve)
        for request in (r for r in found if self.against and not hasattr(r.options, "t")):
            cause = f"needs learning curves, but '{request.method}' does not depend on time"
            raise InputError(cause, *builder.panel, "against")
        return found

    def own_guides(self, builder: RequestBuilder, curve: CurveSpec) -> list[Guide]:
        if self._comparison and builder.sections["guides"]:
            raise InputError("cannot be drawn with guides", *builder.panel, self._comparison)
        return own_guides([builder], "x") if self.against else super().own_guides(builder, curve)

    def _check_comparison(self, curves: Requests, where: Key) -> None:
        if self.difference and self.ratio:
            raise InputError("cannot be drawn together with difference", *where, "ratio")
        first = {request.source: request for request in curves[0]}
        fits = len(curves) > 1 and all(curves)
        for request in (request for requests in curves[1:] for request in requests):
            if request.source in first:
                fits &= _shape(request) == _shape(first[request.source])
            else:
                fits &= "theory" in first
        if not fits:
            cause = "needs two or more curves with the same times and runs, and no data"
            raise InputError(
                f"{cause}; the first needs a theory if any has", *where, self._comparison
            )

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[CurvesView]:
        if self._comparison:
            self._check_comparison(curves, where)
        view = self.view(shown, where)
        check_summary(self.summary, view["show"], curves, where)
        if self.against:
            view["abscissa"] = shown.abscissa(self.against, *where, "against")
            view["parametric"] = view["abscissa"] != "t"
        view.update({"difference": self.difference, "ratio": self.ratio, "summary": self.summary})
        view["spread"] = self.spread
        return [view]
