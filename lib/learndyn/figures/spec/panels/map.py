"""The keys of a panel that shows a quantity over a plane of two parameters."""

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import Bounds, Guide, MapView, Scale, check_bounds
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.guides import own_guides
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.parameter_grid import Names, OneAxis, VariedKey, name_of, over_grid
from learndyn.figures.spec.quantities import Quantities, QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder, is_function
from learndyn.models.base import Frozen, Increasing, Number, Text, as_list
from learndyn.models.functions.formula import mentioned
from learndyn.models.grid import Grid
from learndyn.runs.registry import lookup


class Region(Frozen):
    """A name written on a map."""

    label: Text
    """The name."""
    x: Number
    """Its position on the x axis."""
    y: Number
    """Its position on the y axis."""


class MapPanel(PanelSpec):
    """A quantity as colour over two parameters: a phase diagram.

    The theory fills the panel, and each simulated point is a disc on the same colour scale. Without
    a theory, the simulation fills the panel. Points that diverge get a colour of their own.

    A guide is a boundary line. A formula of one of the two keys gives the value of the other. An
    analysis is computed for each value of `up`, and each of its quantities is a value of `across`.

    It refuses several curves or quantities, `data`, and a curve's `line`, `color` and `marker`.
    """

    grid_keys = "up", "across"
    refused_curve_keys = "line", "color", "marker"

    show: Quantities = ("E_g",)
    """The one quantity to draw: of an analysis, or of learning up to `time.stop`."""
    across: OneAxis
    """The dotted key of the x axis, and its grid."""
    up: OneAxis
    """The dotted key of the y axis, and its grid."""
    cscale: Scale = "linear"
    """The scale of the colours."""
    clim: Bounds = (None, None)
    """The range of the colours; `null` leaves an end free."""
    contours: Annotated[tuple[Number, ...], BeforeValidator(as_list), Increasing] = ()
    """The values at which to draw contour lines."""
    regions: tuple[Region, ...] = ()
    """Names to write on the map."""

    @model_validator(mode="after")
    def _check_colours(self) -> Self:
        check_bounds(self.clim, self.cscale, "clim")
        if self.cscale == "log" and min(self.contours, default=1) <= 0:
            raise InputError("must be positive on a log scale", "contours")
        return self

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        where, (up, across) = builder.panel, self.axes(builder, curve)
        if across.axis == up.axis or min(across.grid.size(), up.grid.size()) < 2:
            raise InputError("a map needs two different keys, each with two or more values", *where)
        for axis, scale in (across, self.xscale), (up, self.yscale):
            if scale == "log" and axis.values()[0] <= 0:
                raise InputError("must be positive on a log scale", *axis.where)
            if builder.simulated and len(axis.values(simulated=True)) < 2:
                raise InputError("needs two or more markers", *axis.where)
        colour = builder.set(("guides",), None, where)
        found = over_grid(colour, [up, across])
        found += over_grid(colour, [up, across], simulated=True) if builder.simulated else []
        edge = across.applied(builder, across.values()[0])
        boundaries = edge.set(("theory",), None, where).set(("analysis",), None, where)
        return found + over_grid(boundaries, [up])

    def own_guides(self, builder: RequestBuilder, curve: CurveSpec) -> list[Guide]:
        up, across = self.axes(builder, curve)
        found = []
        for i, values in enumerate(builder.sections["guides"] or ()):
            if is_function(values):
                along, other = across, up
                if name_of(up.key) in mentioned(str(values.get("formula"))):
                    along, other = up, across
                found += _boundary(builder, i, along, other)
        return found

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[MapView]:
        if len(curves) > 1 or len(self.show) > 1:
            raise InputError("a map shows one quantity of one model", *where)
        shown.leave_out_guides()
        show, *others = shown.resolve(self.show, *where, "show")
        if others:
            raise InputError(f"should be one entry, such as {show}", *where, "show")
        (up, _), (across, _) = curves[0][0].over
        view = MapView(
            show=show,
            derived=shown.derived,
            boundaries=[list(lookup.quantities(r)) for r in curves[0] if r.source == "guide"],
            regions=[region.describe() for region in self.regions],
            across=across,
            up=up,
            cscale=self.cscale,
            clim=list(self.clim),
            contours=list(self.contours),
        )
        return [view]


def _boundary(builder: RequestBuilder, i: int, along: VariedKey, other: VariedKey) -> list[Guide]:
    """Return the i-th guide, as a function of the key ``along`` that gives the key ``other``."""
    first, *_, last = along.values()
    spacing = "log" if first > 0 and along.grid.spacing == "log" else "linear"
    x = builder.points_to_check(Grid(start=first, stop=last, spacing=spacing).spread())
    lines = [
        own_guides([along.applied(edge, value) for value in x], name_of(along.key), x, only=i)
        for edge in (other.applied(builder, other.values()[end]) for end in (0, -1))
        if not isinstance(along.grid, Names)
    ]
    if not lines or lines[0] != lines[1]:
        cause = "a boundary is a formula of one of the map's two keys, and gives the other"
        with builder.locate_errors("guides", i):
            raise InputError(cause)
    return lines[0]
