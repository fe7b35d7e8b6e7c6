"""A quantity over a plane of two parameters."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from learndyn.exceptions import InputError, Key
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.panels.scan import OneAxis
from learndyn.figures.spec.parameter_grid import Varied, over_grid
from learndyn.figures.spec.quantities import Quantities, Shown
from learndyn.figures.spec.requests import CurveRequest, Requester, is_function
from learndyn.models.base import Frozen, Number, Text
from learndyn.runs.registry import lookup

if TYPE_CHECKING:
    from learndyn.figures.plots.panels.map import View


class Region(Frozen):
    """A name written on a map."""

    label: Text
    """The name."""
    x: Number
    """Where it stands on the abscissa."""
    y: Number
    """Where it stands on the ordinate."""


class MapPanel(PanelSpec):
    """A quantity as colour over two parameters: a phase diagram.

    A guide is computed along `up` alone, and each of its quantities is drawn as a boundary across.
    """

    show: Quantities = ("E_g",)
    """The one quantity to draw: of an analysis, or of the theory at `time.stop`."""
    across: OneAxis
    """The dotted key of the abscissa, and its grid."""
    up: OneAxis
    """The dotted key of the ordinate, and its grid."""
    regions: tuple[Region, ...] = ()
    """Names to write on the map."""

    def cells(self, curve: CurveSpec) -> int:
        return math.prod(grid.size() for axis in (self.across, self.up) for grid in axis.values())

    def varied(self, curve: CurveSpec) -> list[str]:
        return [*self.up, *self.across]

    def _axes(self, requester: Requester) -> list[Varied]:
        return [
            Varied(key, grid, (*requester.where[:2], side, key), requester)
            for side, axis in (("across", self.across), ("up", self.up))
            for key, grid in axis.items()
        ]

    def first_point(self, requester: Requester, curve: CurveSpec) -> Requester:
        for axis in self._axes(requester):
            requester = axis.applied(requester, axis.values()[0])
        return requester

    def requests(self, requester: Requester, curve: CurveSpec) -> list[CurveRequest]:
        where = requester.where[:2]
        if requester.simulated:
            raise InputError("must be null in a map", *where, "simulation")
        if any(map(is_function, requester.sections["guides"] or ())):
            raise InputError("must be analyses in a map", *where, "guides")
        across, up = self._axes(requester)
        if across.axis == up.axis or min(across.grid.size(), up.grid.size()) < 2:
            raise InputError("a map needs two different keys, each with two or more values", *where)
        for axis, scale in (across, self.xscale), (up, self.yscale):
            if scale == "log" and axis.values()[0] <= 0:
                raise InputError("must be positive on a log scale", *axis.where)
        colour = requester.set(("guides",), None, where)
        edge = across.applied(requester, across.values()[0])
        boundaries = edge.set(("theory",), None, where).set(("analysis",), None, where)
        return over_grid(colour, [up, across]) + over_grid(boundaries, [up])

    def views(self, curves: Sequence[Sequence[CurveRequest]], where: Key) -> "list[View]":
        if len(curves) > 1 or len(self.show) > 1:
            raise InputError("a map shows one quantity of one model", *where)
        colour, *guides = curves[0]
        shown = Shown([[colour]])
        show, *others = shown.spelt(self.show, *where, "show")
        if others:
            raise InputError(f"should be one entry, such as {show}", *where, "show")
        (up, _), (across, _) = colour.over
        boundaries = [list(lookup.quantities(guide)) for guide in guides]
        regions: Any = [region.describe() for region in self.regions]
        return [
            {
                "show": show,
                "derived": shown.derived,
                "boundaries": boundaries,
                "regions": regions,
                "across": across,
                "up": up,
            }
        ]


PANEL = MapPanel
