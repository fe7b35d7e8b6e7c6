"""The keys of a panel that shows the flow of two order parameters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from learndyn.exceptions import InputError, Key, errors_under
from learndyn.figures.layout import FlowView, Span
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.panel import CurveSpec, PanelSpec, Summary
from learndyn.figures.spec.quantities import QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.figures.spec.sampling import for_summary
from learndyn.models.base import Count, choose
from learndyn.models.grid import Grid
from learndyn.runs.registry import lookup

FLOW = "flow"
"""The analysis that computes the field."""
START = {"Q0", "R0", "perturbation", "w0", "bias0", "start"}
ORDER_PARAMETERS = "R", "Q", "w"

Axis = Annotated[dict[str, Span], Field(min_length=1, max_length=1)]


class FlowPanel(PanelSpec):
    """Streamlines of two order parameters, with the fixed points. With `time`, also trajectories.

    The field is that of the first curve's model; see [flow fields](figures.md#flow-fields). It
    refuses curves whose models differ in more than their start, a log scale, `guides`, `analysis`
    and `data`.
    """

    takes_formulas = False

    across: Axis
    """The order parameter on the x axis, and its range: `{'R[1,1]': [0, 1]}`."""
    up: Axis
    """The order parameter on the y axis, and its range."""
    points: Annotated[Count, Field(ge=4, le=200)] = 31
    """The number of points along each axis at which the velocity is computed."""
    summary: Summary = "mean"
    """As in a panel of curves."""

    def _names(self, quantities: Sequence[str], where: Key) -> list[str]:
        known = [name for name in quantities if name.partition("[")[0] in ORDER_PARAMETERS]
        names = []
        for key in "across", "up":
            with errors_under(*where, key):
                (given,) = getattr(self, key)
                names.append(choose("order parameter", given.replace(" ", ""), known))
        if names[0] == names[1]:
            raise InputError("should be another order parameter than across", *where, "up")
        return names

    def _grids(self) -> list[list[float]]:
        ends = [*self.across.values(), *self.up.values()]
        return [list(Grid(start=a, stop=b, points=self.points).spread()) for a, b in ends]

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        for key in (key for key in ("analysis", "guides") if builder.sections[key]):
            raise InputError("must be null in a flow field", *builder.where, key)
        for key in (key for key in ("xscale", "yscale") if getattr(self, key) != "linear"):
            raise InputError("must be linear for a flow field", *builder.panel, key)
        found = []
        if builder.sections["time"]:
            builder = replace(builder, sampling=for_summary(self.summary))
            found = builder.theory_requests() + builder.simulation_requests()
        known = lookup.network(builder.network).quantities(builder.model)
        names = self._names(known, builder.panel)
        options = dict(zip(("across", "up", "x", "y"), [*names, *self._grids()], strict=True))
        with errors_under(*builder.panel, "plot"):
            field = lookup.analysis(builder.model, FLOW, options, builder.limits)
        return [*found, CurveRequest(**vars(field), source="theory")]

    def without_repeats(self, curves: list[list[CurveRequest]]) -> list[list[CurveRequest]]:
        """Keep the field of the first curve alone."""
        return [curves[0], *(requests[:-1] for requests in curves[1:])]

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[FlowView]:
        first, *others = (requests[-1] for requests in curves)
        for field in others:
            own, wanted = field.model.describe(), first.model.describe()
            if keys := [key for key in own if own[key] != wanted[key] and key not in START]:
                cause = f"the curves share one field, but differ in {', '.join(keys)}"
                raise InputError(f"{cause}. Give each its own panel", *where)
        across, up = (dict(first.options)[key] for key in ("across", "up"))
        view = FlowView(
            show=[up],
            derived=[],
            abscissa=across,
            parametric=True,
            difference=False,
            ratio=False,
            summary=self.summary,
            spread=False,
            grids=self._grids(),
        )
        return [view]
