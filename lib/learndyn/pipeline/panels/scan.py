"""Quantities against a parameter."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from learndyn.exceptions import InputError, Key
from learndyn.models.base import Number, OneOrMore, choose
from learndyn.models.grid import Grid
from learndyn.pipeline.experiment import Experiment, Order
from learndyn.pipeline.panelspec import CurveSpec, Names, PanelSpec, shown
from learndyn.pipeline.varying import Varied, over_grid

if TYPE_CHECKING:
    from learndyn.plots.scan import View

OF_MINIMUM = "E_g_min", "t_min"
OneAxis = Annotated[dict[str, Grid], Field(min_length=1, max_length=1)]


class ScanCurve(CurveSpec):
    """One entry of a scan's `curves`."""

    vary: OneAxis | None = None
    """As the panel's `vary`, for this entry alone."""


class ScanPanel(PanelSpec):
    """Quantities against a parameter: those of an analysis, or of learning up to `time.stop`.

    `E_g_min` and `t_min` are the lowest E_g and its time. Their theory is the analysis
    `early_stopping`, and a simulation finds them on its mean curve through all of `time`.
    """

    show: Names = ("E_g",)
    """The quantities to draw."""
    vary: OneAxis | None = None
    """One dotted key and its grid, as in `{alpha: {start: 0.1, stop: 10}}`."""
    against: str | None = None
    """A quantity to put on the abscissa, in place of the parameter."""
    power: Number = 1
    """Raise the abscissa to this power: -1 draws against 1/N."""
    time_power: Number = 0
    """Multiply the quantities by t to this power, to show the prefactor of a power law."""
    dots: bool = False
    """Draw the theory as a dot at each point of the grid, to compare it with a guide."""
    curves: Annotated[tuple[ScanCurve, ...], OneOrMore] = ({},)  # type: ignore[assignment]
    """The curves; each may have a `vary` of its own."""

    @property
    def at_minimum(self) -> bool:
        return any(self._of_minimum(name) for name in self.show)

    @staticmethod
    def _of_minimum(name: str) -> bool:
        return name.strip().lower() in map(str.lower, OF_MINIMUM)

    def _shown(
        self, names: Sequence[str], curves: Sequence[Sequence[Order]], *key: str | int
    ) -> list[str]:
        if not self.at_minimum:
            return shown(names, curves, *key)
        lines = [[order for order in orders if order.source != "simulation"] for orders in curves]
        if not all(map(self._of_minimum, names)):
            raise InputError("E_g_min and t_min cannot share a panel with other quantities", *key)
        if any(order.request.kind == "theory" for orders in lines for order in orders):
            raise InputError("needs analysis: early_stopping, or theory: null", *key)
        if any(order.source == "theory" for orders in lines for order in orders):
            return shown(names, lines, *key)
        return [choose("quantity", name, OF_MINIMUM) for name in names]

    def cells(self, curve: ScanCurve) -> int:
        return sum(grid.size() for grid in (curve.vary or self.vary or {}).values())

    def orders(self, experiment: Experiment, curve: ScanCurve) -> list[Order]:
        where = (*(experiment.where if curve.vary else experiment.where[:2]), "vary")
        vary = curve.vary or self.vary
        if vary is None:
            raise InputError("is required", *where)
        ((key, grid),) = vary.items()
        varied = Varied(key, grid, (*where, key), experiment.limits)
        orders = over_grid(experiment, [varied])
        if experiment.simulated:
            experiment.limits.check("curves", grid.size(simulated=True), *where, key)
            for value in experiment.visited(varied.values(simulated=True)):
                point = varied.applied(experiment, value)
                t = None if self.at_minimum else point.moments()[-1:]
                orders += [replace(order, at=value) for order in point.markers(t)]
        return orders

    def views(self, curves: Sequence[Sequence[Order]], where: Key) -> "list[View]":
        names = {
            Varied.name_of(key) for curve in self.curves for key in curve.vary or self.vary or ()
        }
        if self.against:
            abscissa, *others = self._shown([self.against], curves, *where, "against")
            if others:
                raise InputError(f"should be one entry, such as {abscissa}", *where, "against")
        elif len(names) > 1 and self.xlabel is None:
            raise InputError("is required, since the curves vary different keys", *where, "xlabel")
        else:
            abscissa = min(names)
        show = self._shown(self.show, curves, *where, "show")
        timed = all(hasattr(order.request.options, "t") for orders in curves for order in orders)
        if self.time_power and (self.at_minimum or not timed):
            raise InputError("an analysis here does not depend on time", *where, "time_power")
        return [
            {
                "show": show,
                "abscissa": abscissa,
                "parametric": bool(self.against),
                "power": self.power,
                "time_power": self.time_power,
                "dots": self.dots,
                "at_minimum": self.at_minimum,
            }
        ]


PANEL = ScanPanel
