"""The keys of a panel that shows a quantity over a plane of two parameters."""

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import MapView
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.parameter_grid import OneAxis, over_grid
from learndyn.figures.spec.quantities import Quantities, QuantityNames, Requests
from learndyn.figures.spec.requests import CurveRequest, RequestBuilder, is_function
from learndyn.models.base import Frozen, Number, Text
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

    A guide is computed for each value of `up`. Each of its quantities is a value of `across`, and
    is drawn as a boundary line.
    """

    grid_keys = "up", "across"

    show: Quantities = ("E_g",)
    """The one quantity to draw: of an analysis, or of the theory at `time.stop`."""
    across: OneAxis
    """The dotted key of the x axis, and its grid."""
    up: OneAxis
    """The dotted key of the y axis, and its grid."""
    regions: tuple[Region, ...] = ()
    """Names to write on the map."""

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        where = builder.where[:2]
        if builder.simulated:
            raise InputError("must be null in a map", *where, "simulation")
        if any(map(is_function, builder.sections["guides"] or ())):
            raise InputError("must be analyses in a map", *where, "guides")
        up, across = self.axes(builder, curve)
        if across.axis == up.axis or min(across.grid.size(), up.grid.size()) < 2:
            raise InputError("a map needs two different keys, each with two or more values", *where)
        for axis, scale in (across, self.xscale), (up, self.yscale):
            if scale == "log" and axis.values()[0] <= 0:
                raise InputError("must be positive on a log scale", *axis.where)
        colour = builder.set(("guides",), None, where)
        edge = across.applied(builder, across.values()[0])
        boundaries = edge.set(("theory",), None, where).set(("analysis",), None, where)
        return over_grid(colour, [up, across]) + over_grid(boundaries, [up])

    def views(self, curves: Requests, where: Key) -> list[MapView]:
        if len(curves) > 1 or len(self.show) > 1:
            raise InputError("a map shows one quantity of one model", *where)
        colour, *guides = curves[0]
        shown = QuantityNames([[colour]])
        show, *others = shown.resolve(self.show, *where, "show")
        if others:
            raise InputError(f"should be one entry, such as {show}", *where, "show")
        (up, _), (across, _) = colour.over
        boundaries = [list(lookup.quantities(guide)) for guide in guides]
        regions = [region.describe() for region in self.regions]
        view = MapView(
            show=show,
            derived=shown.derived,
            boundaries=boundaries,
            regions=regions,
            across=across,
            up=up,
        )
        return [view]
