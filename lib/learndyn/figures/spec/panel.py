"""What all kinds of panel have in common."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from learndyn.exceptions import InputError, Key
from learndyn.figures.layout import Frame, Guide, Line
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.data import DataSpec
from learndyn.figures.spec.parameter_grid import VariedKey
from learndyn.figures.spec.quantities import Derived, QuantityNames, Requests
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.figures.spec.sections import Layer
from learndyn.figures.spec.style import any_backend
from learndyn.models.base import AnyCase, OneOrMore, Text, choose, unknown
from learndyn.models.grid import Grid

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
    takes_formulas: ClassVar[bool] = True
    grid_keys: ClassVar[tuple[str, ...]] = ()
    """The panel's keys, such as ``vary``, that each map one varied key to its grid."""
    refused_curve_keys: ClassVar[tuple[str, ...]] = ()

    plot: str
    """The kind of panel."""
    curves: Annotated[tuple[CurveSpec, ...], OneOrMore] = ({},)  # type: ignore[assignment]
    """The curves, each with its own overrides; by default there is one."""
    sweep: Sweep = {}  # noqa: RUF012
    """Dotted keys, each with a list of values: every curve is drawn for every combination."""
    inset: dict[str, Any] | None = None
    """A small panel inside this one: the keys in which it differs, and perhaps its `place`."""

    @property
    def only_data(self) -> bool:
        return all(curve.data for curve in self.curves)

    def formulas(self, where: Key) -> list[tuple[Key, str]]:
        """Return the place in the file and the text of each formula in `show` and `against`."""
        named: dict[Key, Any] = {("show", i): e for i, e in enumerate(getattr(self, "show", ()))}
        named["against",] = getattr(self, "against", None)
        found = ((key, each) for key, each in named.items() if isinstance(each, Derived))
        return [((*where, *key, "formula"), each.formula) for key, each in found]

    def data_label(self, key: str) -> str | None:
        """In a panel of data alone, return the name of the first curve's ``x`` or ``y``."""
        return table.label(key) if self.only_data and (table := self.curves[0].data) else None

    def grids(self, curve: CurveSpec) -> list[tuple[str, str, Grid]]:
        """Return a curve's grids as triples such as ("vary", "alpha", the grid of alpha)."""
        given = {name: getattr(curve, name, None) or getattr(self, name) for name in self.grid_keys}
        return [(name, key, axis[key]) for name, axis in given.items() for key in axis or ()]

    def varied(self, curve: CurveSpec) -> list[str]:
        """Return the dotted keys that a scan or a map varies along a curve."""
        return [key for _, key, _ in self.grids(curve)]

    def axes(self, builder: RequestBuilder, curve: CurveSpec) -> list[VariedKey]:
        """Return each key that varies along a curve, with its grid and its place in the file."""
        where = builder.where if getattr(curve, "vary", None) else builder.panel
        grids = self.grids(curve)
        return [VariedKey(key, grid, (*where, name, key), builder) for name, key, grid in grids]

    def own_guides(self, builder: RequestBuilder, curve: Any) -> list[Guide]:
        """Return the guides of a curve that are the user's functions."""
        return []

    def requests(self, builder: RequestBuilder, curve: Any) -> list[CurveRequest]:
        """Return the computations (theory, simulation or analysis) that one curve needs."""
        raise NotImplementedError

    def without_repeats(self, curves: list[list[CurveRequest]]) -> list[list[CurveRequest]]:
        """Return each curve's computations, without those that another curve already draws."""
        return curves

    def views(
        self, shown: QuantityNames, curves: Requests, where: Key
    ) -> Sequence[Mapping[str, object]]:
        """Return the drawing options of each subplot that this panel is split into."""
        raise NotImplementedError


def require_theory_or_simulation(builder: RequestBuilder, what: str) -> None:
    """Raise `InputError` if `analysis`, `guides` or `experiment` is set.

    ``what`` names the kind of panel, for the message.
    """
    for section in ("analysis", "guides", "experiment"):
        if builder.sections[section]:
            raise InputError(f"must be null in a panel of {what}", *builder.where, section)


def check_summary(summary: str, show: Sequence[str], curves: Requests, where: Key) -> None:
    """Raise `InputError` if medians or single runs are asked of a statistic such as Q_std."""
    simulated = [r for requests in curves for r in requests if r.source == "simulation"]
    built_in = any(request.method != "experiment" for request in simulated)
    for name in show if summary != "mean" and built_in else ():
        if "_std" in name or name in ("E_g_min", "t_min"):
            raise InputError(f"must be mean, as single runs have no {name}", *where, "summary")
