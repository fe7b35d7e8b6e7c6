"""The keys of a panel that shows the density of the student's field (its weighted input)."""

from dataclasses import replace
from typing import Annotated, Literal

from pydantic import Field

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import FieldsView
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.panel import CurveSpec, PanelSpec, require_theory_or_simulation
from learndyn.figures.spec.quantities import QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.models.base import Count, Frozen, Increasing, Number, Numeric, OneOrMore, Positive
from learndyn.models.grid import Grid


class Given(Frozen):
    """The condition of a conditional density: one value of the teacher's field, and one label."""

    y: Number
    """The teacher's field."""
    T: Annotated[Literal[-1, 1], Numeric]
    """The label."""
    width: Positive = 0.2
    """The width of a simulation's bin around `y`."""


class FieldsCurve(CurveSpec):
    """One entry of the `curves` of a panel of fields."""

    given: Given | None = None
    """Draw the conditional density, among these examples alone."""


class FieldsPanel(PanelSpec):
    """The density of the student's field over the training set: a line over a histogram.

    It becomes one subplot for each of `time.values`, or a single subplot at `time.stop`. It
    refuses a committee, `analysis`, `guides`, `experiment`, `data`, and a curve's `marker`.
    """

    takes_formulas = False
    refused_curve_keys = ("marker",)

    range: Annotated[tuple[Number, Number], Increasing] = (-10, 10)
    """The lowest and highest field."""
    bins: Annotated[Count, Field(ge=2)] = 50
    """The bins of the histogram."""
    aligned: bool = False
    """Draw the density of the field times the label, which is negative for a mistake."""
    curves: Annotated[tuple[FieldsCurve, ...], OneOrMore] = ({},)  # type: ignore[assignment]
    """The curves; each may have [`given`](#a-curves-given), for the density among some examples."""

    def requests(self, builder: RequestBuilder, curve: FieldsCurve) -> list[CurveRequest]:
        if builder.network != "perceptron":
            raise InputError("only a perceptron has one field to draw", *builder.panel, "plot")
        require_theory_or_simulation(builder, "fields")
        builder.limits.check("points", self.bins, *builder.panel, "bins")
        low, high = self.range
        half = (high - low) / self.bins / 2
        line = Grid(start=low, stop=high, points=401).spread()
        centres = Grid(start=low + half, stop=high - half, points=self.bins).spread()
        t = builder.listed_times()
        if self.aligned and (curve.given or not getattr(builder.model, "restricted", False)):
            raise InputError("needs a finite alpha, and no given", *builder.panel, "aligned")
        if not (given := curve.given):
            return builder.theory_requests(t, x=line) + builder.simulation_requests(t, x=centres)
        found = builder.theory_requests(t, x=line, y=given.y)
        found += builder.simulation_requests(t, x=centres, y=(given.y, given.y + given.width))
        return [replace(each, constants=given.describe()) for each in found]

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[FieldsView]:
        options = [request.options.describe() for requests in curves for request in requests]
        if any(each["x"] is None for each in options):
            raise InputError("x cannot be null in a panel of fields", *where)
        if any(each["t"] != options[0]["t"] for each in options):
            cause = "all curves need the same times, and each must be a whole number of steps, t N"
            raise InputError(cause, *where)
        return [{"t": t, "aligned": self.aligned} for t in options[0]["t"]]
