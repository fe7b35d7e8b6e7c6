"""The keys of a panel that shows matrices as heat maps."""

from dataclasses import replace
from typing import Annotated

from learndyn.exceptions import InputError, Key, errors_under
from learndyn.figures.layout import MatrixView
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.panel import CurveSpec, PanelSpec, require_theory_or_simulation
from learndyn.figures.spec.quantities import QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.models.base import OneOrMore, choose


class MatrixPanel(PanelSpec):
    """Matrices at the last time, as heat maps; of a simulation, their mean over runs.

    It becomes one subplot for each curve, each of its theory and simulation, and each matrix. It
    refuses a log scale, `analysis`, `guides`, `experiment`, `data`, and a curve's `line`, `color`
    and `marker`.
    """

    takes_formulas = False
    refused_curve_keys = "line", "color", "marker"

    show: Annotated[tuple[str, ...], OneOrMore] = ("R",)
    """The matrices to draw."""

    def requests(self, builder: RequestBuilder, curve: CurveSpec) -> list[CurveRequest]:
        require_theory_or_simulation(builder, "matrices")
        for key in ("xscale", "yscale"):
            if getattr(self, key) != "linear":
                raise InputError("must be linear for a matrix", *builder.panel, key)
        # At all the times, so that the runs are shared with a panel of curves.
        builder = replace(builder, sampling="spaced")
        return builder.theory_requests() + builder.simulation_requests()

    def views(self, shown: QuantityNames, curves: Requests, where: Key) -> list[MatrixView]:
        key = (*where, "show")
        return [
            {"curve": number, "source": request.source, "matrix": _matrix(name, request, key)}
            for number, requests in enumerate(curves)
            for request in requests
            for name in self.show
        ]


def _matrix(name: str, request: CurveRequest, key: Key) -> str:
    known = [each.removesuffix("[1,1]") for each in request.quantities if each.endswith("[1,1]")]
    with errors_under(*key):
        return choose("matrix", name, known)
