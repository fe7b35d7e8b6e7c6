"""What all kinds of panel have in common."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import Frame, Guide, Line
from learndyn.figures.spec.data import DataSpec
from learndyn.figures.spec.quantities import Derived, Requests
from learndyn.figures.spec.requests import CurveRequest, Requester
from learndyn.figures.spec.sections import Layer
from learndyn.figures.spec.style import any_backend
from learndyn.models.base import AnyCase, OneOrMore, Text, choose, unknown
from learndyn.models.functions import formula as formulas

Sweep = dict[str, Annotated[tuple[Any, ...], OneOrMore]]
Summary = Annotated[Literal["mean", "median", "runs"], AnyCase]
MARKERS = "osDd^v<>pPXx+*hH."


def _colour(value: Any) -> str:
    if value is None:
        raise InputError("needs a value; a # starts a comment, so write '#0072B2' in quotes")
    text = str(value).strip().lower()
    if re.fullmatch(r"c\d+", text):
        return text.upper()
    if re.fullmatch(r"#?[0-9a-f]{6}", text):
        return f"#{text[-6:]}"
    with any_backend():  # slow to load, so only for a name
        from matplotlib import colors

    if text == "none" or not colors.is_color_like(text):
        cause = unknown("colour", value, colors.CSS4_COLORS).partition(" Known:")[0]
        raise InputError(f"{cause} Give a name, C0, C1, ... of the style, or '#rrggbb'")
    return text


class CurveSpec(Layer):
    """One entry of a panel's `curves`."""

    label: Text | None = None
    """Its name in the legend; by default, what it overrides."""
    name: Text | None = None
    """Its name in the CSV; by default its label."""
    line: Line | None = None
    """The dashes of its theory."""
    color: Annotated[str | None, BeforeValidator(_colour), Field(validate_default=False)] = None
    """`C0`, `C1`, ... for a colour of the style, a name such as `black`, or `'#0072B2'`."""
    marker: Annotated[str, BeforeValidator(lambda v: choose("marker", v, MARKERS))] | None = None
    """One of matplotlib's: `o s D d ^ v < > p P X x + * h H .`"""
    data: DataSpec | None = None
    """Columns of a data file, in place of theory and simulation."""
    sweep: Sweep = {}  # noqa: RUF012
    """As a panel's `sweep`, for this entry alone."""


class PanelSpec(Layer, Frame):
    """The keys of every panel."""

    takes_data: ClassVar[bool] = False

    plot: str
    """The kind of panel."""
    curves: Annotated[tuple[CurveSpec, ...], OneOrMore] = ({},)  # type: ignore[assignment]
    """The curves, each with its own overrides; by default there is one."""
    sweep: Sweep = {}  # noqa: RUF012
    """Dotted keys, each with a list of values: every curve is drawn for every combination."""

    @property
    def only_data(self) -> bool:
        return all(curve.data for curve in self.curves)

    def mentions(self) -> frozenset[str]:
        """Return the names in the formulas of its quantities."""
        named = *getattr(self, "show", ()), getattr(self, "against", None)
        texts = (each.text for each in named if isinstance(each, Derived))
        return frozenset().union(*map(formulas.mentioned, texts))

    def varied(self, curve: Any) -> list[str]:
        """Return the keys that change along a curve."""
        return []

    def first_point(self, requester: Requester, curve: Any) -> Requester:
        """Return a curve with its varied keys at their first values."""
        return requester

    def own_guides(self, requester: Requester, curve: Any) -> list[Guide]:
        """Return the guides of a curve that are the user's functions."""
        return []

    def cells(self, curve: Any) -> int:
        """Return the points of parameters at which one curve is computed, if it has a grid."""
        return 0

    def requests(self, requester: Requester, curve: Any) -> list[CurveRequest]:
        """Return the runs that one curve needs."""
        raise NotImplementedError

    def views(self, curves: Requests, where: Key) -> Sequence[Mapping[str, object]]:
        """Return the options for drawing, once for each pair of axes that this panel becomes."""
        raise NotImplementedError


def check_summary(summary: str, show: Sequence[str], curves: Requests, where: Key) -> None:
    """Refuse a summary of runs where a panel has no value of each run."""
    simulated = [r for requests in curves for r in requests if r.source == "simulation"]
    ours = any(request.method != "experiment" for request in simulated)
    for name in show if summary != "mean" and ours else ():
        if "_std" in name or name in ("E_g_min", "t_min"):
            raise InputError(f"must be mean, as single runs have no {name}", *where, "summary")
