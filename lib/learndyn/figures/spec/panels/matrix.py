"""Matrices as heat maps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from learndyn.exceptions import InputError, Key
from learndyn.figures.spec.panel import CurveSpec, PanelSpec
from learndyn.figures.spec.requests import CurveRequest, Requester
from learndyn.models.base import OneOrMore, choose
from learndyn.runs.registry import lookup

if TYPE_CHECKING:
    from learndyn.figures.plots.panels.matrix import View


class MatrixPanel(PanelSpec):
    """Matrices at the last time, as heat maps; of a simulation, their mean over runs.

    It becomes one pair of axes for each curve, each of its theory and simulation, and each matrix.
    """

    show: Annotated[tuple[str, ...], OneOrMore] = ("R",)
    """The matrices to draw."""

    def requests(self, requester: Requester, curve: CurveSpec) -> list[CurveRequest]:
        for section in ("analysis", "guides", "experiment"):
            if requester.sections[section]:
                raise InputError("must be null in a panel of matrices", *requester.where, section)
        for key in ("xscale", "yscale"):
            if getattr(self, key) != "linear":
                raise InputError("must be linear for a matrix", *requester.where[:2], key)
        # At all the times, so that the runs are shared with a panel of curves.
        return requester.line() + requester.markers()

    def views(self, curves: Sequence[Sequence[CurveRequest]], where: Key) -> "list[View]":
        key = (*where, "show")
        return [
            {"curve": number, "source": request.source, "matrix": _matrix(name, request, key)}
            for number, requests in enumerate(curves)
            for request in requests
            for name in self.show
        ]


def _matrix(name: str, request: CurveRequest, key: Key) -> str:
    offered = lookup.quantities(request)
    known = [each.removesuffix("[1,1]") for each in offered if each.endswith("[1,1]")]
    try:
        return choose("matrix", name, known)
    except InputError as error:
        raise error.under(*key) from None


PANEL = MatrixPanel
