"""Matrices as heat maps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from learndyn.catalogue import requests
from learndyn.exceptions import InputError, Key
from learndyn.models.base import choose
from learndyn.pipeline.experiment import Experiment, Order
from learndyn.pipeline.panelspec import CurveSpec, Names, PanelSpec

if TYPE_CHECKING:
    from learndyn.plots.matrix import View


class MatrixPanel(PanelSpec):
    """Matrices at the last time, as heat maps; of a simulation, their mean over runs.

    It becomes one pair of axes for each curve, each of its theory and simulation, and each matrix.
    """

    show: Names = ("R",)
    """The matrices to draw."""

    def orders(self, experiment: Experiment, curve: CurveSpec) -> list[Order]:
        for section in ("analysis", "guides"):
            if experiment.settings[section]:
                raise InputError("must be null in a panel of matrices", *experiment.where, section)
        for key in ("xscale", "yscale"):
            if getattr(self, key) != "linear":
                raise InputError("must be linear for a matrix", *experiment.where[:2], key)
        # At all the times, so that the runs are shared with a panel of curves.
        return experiment.line() + experiment.markers()

    def views(self, curves: Sequence[Sequence[Order]], where: Key) -> "list[View]":
        key = (*where, "show")
        return [
            {"curve": number, "source": order.source, "matrix": _matrix(name, order, key)}
            for number, orders in enumerate(curves)
            for order in orders
            for name in self.show
        ]


def _matrix(name: str, order: Order, key: Key) -> str:
    offered = requests.quantities(order.request)
    known = [each.removesuffix("[1,1]") for each in offered if each.endswith("[1,1]")]
    try:
        return choose("matrix", name, known)
    except InputError as error:
        raise error.under(*key) from None


PANEL = MatrixPanel
