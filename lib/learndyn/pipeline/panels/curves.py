"""Quantities against time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from learndyn.exceptions import InputError, Key
from learndyn.pipeline.experiment import Experiment, Order
from learndyn.pipeline.panelspec import CurveSpec, Names, PanelSpec, shown

if TYPE_CHECKING:
    from learndyn.plots.curves import View


class CurvesPanel(PanelSpec):
    """Quantities against time: theory as lines, simulation as means with standard errors."""

    show: Names = ("E_g",)
    """The quantities to draw."""
    difference: bool = False
    """Draw each later curve minus the first."""

    def orders(self, experiment: Experiment, curve: CurveSpec) -> list[Order]:
        experiment.grid()
        return experiment.line() + experiment.markers() + experiment.guides()

    def views(self, curves: Sequence[Sequence[Order]], where: Key) -> "list[View]":
        if self.difference:
            shapes = {
                tuple(
                    (
                        order.source,
                        *(getattr(order.request.options, k, None) for k in ("t", "runs")),
                    )
                    for order in orders
                )
                for orders in curves
            }
            guided = any(order.source == "guide" for order in curves[0])
            if len(curves) < 2 or len(shapes) > 1 or guided:
                cause = "needs two or more curves with the same times and runs, and no guides"
                raise InputError(cause, *where, "difference")
        return [{"show": shown(self.show, curves, *where, "show"), "difference": self.difference}]


PANEL = CurvesPanel
