"""The keys of a panel that shows how a quantity is distributed over the runs."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import HistogramView, Span
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.quantities import Quantities, QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.models.base import Count


class HistogramPanel(PanelSpec):
    """The fraction of the simulated runs in each bin of a quantity; the theory is a vertical line.

    A theory at a finite N is a line of its own fractions. The runs that diverge, or never pass a
    level, get bars of their own. It refuses several quantities, `guides`, `data`, and a curve's
    `marker`. At least one curve must be simulated.
    """

    refused_curve_keys = ("marker",)

    show: Quantities = ("E_g",)
    """The one quantity: a name or `{formula, label}`, at `time.stop`."""
    bins: Annotated[Count, Field(ge=2, le=1000)] = 20
    """The number of bins, which are equally wide on the scale of the x axis."""
    range: Span | None = None
    """The ends of the first and the last bin; by default those of the runs."""

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        if builder.sections["guides"]:
            raise InputError("must be null in a histogram; use marks", *builder.where, "guides")
        t = builder.listed_times()[-1:]
        found = builder.theory_requests(t) + builder.simulation_requests(t)
        return [replace(request, may_diverge=True) for request in found]

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[HistogramView]:
        if all(request.source != "simulation" for requests in curves for request in requests):
            raise InputError("a histogram needs a simulation, to count its runs", *where, "plot")
        show = shown.resolve(self.show, *where, "show")
        if len(show) > 1 or (
            "_std" in show[0] and show[0] not in dict(d[:2] for d in shown.derived)
        ):
            raise InputError("should be one quantity that each run has", *where, "show")
        if self.range and self.xscale == "log" and self.range[0] <= 0:
            raise InputError("must be positive on a log scale", *where, "range")
        ends = None if self.range is None else list(self.range)
        return [{"show": show, "derived": shown.derived, "bins": self.bins, "range": ends}]
