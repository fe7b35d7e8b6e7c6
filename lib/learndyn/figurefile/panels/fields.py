"""The density of the student's field."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from learndyn.exceptions import InputError, Key
from learndyn.figurefile.panelspec import CurveSpec, PanelSpec
from learndyn.figurefile.requester import CurveRequest, Requester
from learndyn.models.base import Count, Increasing, Number
from learndyn.requests.grid import Grid

if TYPE_CHECKING:
    from learndyn.plots.fields import View


class FieldsPanel(PanelSpec):
    """The density of the student's field over the training set: a line over a histogram.

    It becomes one pair of axes for each of `time.values`, or a single one at `time.stop`.
    """

    range: Annotated[tuple[Number, Number], Increasing] = (-10, 10)
    """The lowest and highest field."""
    bins: Annotated[Count, Field(ge=2)] = 50
    """The bins of the histogram."""

    def requests(self, requester: Requester, curve: CurveSpec) -> list[CurveRequest]:
        if requester.network != "perceptron":
            raise InputError(
                "only a perceptron has one field to draw", *requester.where[:2], "plot"
            )
        for section in ("analysis", "guides", "experiment"):
            if requester.sections[section]:
                raise InputError("must be null in a panel of fields", *requester.where, section)
        requester.limits.check("points", self.bins, *requester.where[:2], "bins")
        low, high = self.range
        half = (high - low) / self.bins / 2
        line = Grid(start=low, stop=high, points=401).spread()
        centres = Grid(start=low + half, stop=high - half, points=self.bins).spread()
        t = requester.moments()
        return requester.line(t, x=line) + requester.markers(t, x=centres)

    def views(self, curves: Sequence[Sequence[CurveRequest]], where: Key) -> "list[View]":
        options = [request.options.describe() for requests in curves for request in requests]
        if any(each["x"] is None for each in options):
            raise InputError("x cannot be null in a panel of fields", *where)
        if any(each["t"] != options[0]["t"] for each in options):
            cause = "all curves need the same times, and each must be a whole number of steps, t N"
            raise InputError(cause, *where)
        return [{"t": t} for t in options[0]["t"]]


PANEL = FieldsPanel
