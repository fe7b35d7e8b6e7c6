"""A figure's layout: all that drawing needs from its figure file, with overrides applied."""

import contextlib
import string
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    PlainValidator,
    Tag,
    TypeAdapter,
    model_validator,
)

from learndyn.exceptions import InputError
from learndyn.models.base import AnyCase, Count, Frozen, Increasing, Number, Text, as_list, choose
from learndyn.models.matrices import ONE_OR_LIST

COLUMN_WIDTHS = {"single": 86.0, "double": 178.0}

Source = Literal["theory", "simulation", "data", "guide"]
Line = Annotated[Literal["solid", "dashed", "dotted", "dashdot"], AnyCase]
Scale = Annotated[Literal["linear", "log"], AnyCase]
Bounds = tuple[Number | None, Number | None]
Millimetres = Annotated[Number, Field(ge=20, le=1000)]
Width = Annotated[Millimetres, BeforeValidator(lambda v: COLUMN_WIDTHS.get(str(v).lower(), v))]
PLACES = (
    *("upper right", "lower right", "upper left", "lower left", "center right", "center left"),
    *("upper center", "lower center", "center"),
)
"""The positions of a legend inside its panel, in order of preference."""


def spelt_as_place(value: Any) -> str:
    """Return a position such as "Upper  centre" as `PLACES` spells it."""
    return " ".join(str(value).lower().replace("centre", "center").split())


def _legend(*words: str) -> Any:
    """Return a validator for the key `legend`, which takes true, false, or one of these words."""
    truth = TypeAdapter(bool)

    def read(value: Any) -> Any:
        with contextlib.suppress(ValueError):
            return truth.validate_python(value)
        word = choose("legend", spelt_as_place(value), [*words, "true", "false"])
        return {"best": True, "right": "center right"}.get(word, word)

    return PlainValidator(read, json_schema_input_type=bool | Literal[words])


Span = Annotated[tuple[Number, Number], Increasing]
PointOrSpan = Annotated[
    Annotated[Number, Tag("<one>")] | Annotated[Span, Tag("<all>")], ONE_OR_LIST
]


class Mark(Frozen):
    """A line across a panel at `x` or at `y`, a shaded span, or a text or an arrow at both."""

    x: PointOrSpan | None = None
    """Its position on the x axis, or `[from, to]` for a span."""
    y: PointOrSpan | None = None
    """Its position on the y axis, or `[from, to]` for a span."""
    to: tuple[Number, Number] | None = None
    """The point `[x, y]` at which an arrow from `x` and `y` ends."""
    label: Text = ""
    """The text, or the name beside the line, the span or the arrow."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_point = isinstance(self.x, float) and isinstance(self.y, float)
        if self.x is None and self.y is None:
            raise InputError("needs x or y for a line, or both for a text")
        if self.to and not is_point:
            raise InputError("needs one x and one y, where the arrow starts", "to")
        if None not in (self.x, self.y) and not is_point:
            raise InputError("a span takes either x or y, not both")
        if is_point and not (self.label or self.to):
            raise InputError("is required, since x and y together place a text", "label")
        return self

    def along(self, axis: str) -> list[float]:
        """Return all its positions on the axis "x" or "y"."""
        given = getattr(self, axis)
        own = [] if given is None else list(given) if isinstance(given, tuple) else [given]
        return own + ([self.to["xy".index(axis)]] if self.to else [])


def check_bounds(bounds: Bounds, scale: str, key: str) -> None:
    """Raise `InputError` at ``key`` unless an axis of this scale can have these limits."""
    ends = [end for end in bounds if end is not None]
    if len(ends) == 2 and ends[0] >= ends[1]:
        raise InputError("should be [low, high]", key)
    if scale == "log" and min(ends, default=1) <= 0:
        raise InputError("must be positive on a log scale", key)


class Frame(Frozen):
    """The labels, limits and scales of a panel."""

    title: Text = ""
    """Text above the panel, after its letter."""
    xlabel: Text | None = None
    """The label of the x axis; by default its symbol."""
    ylabel: Text | None = None
    """The label of the y axis; by default the symbols shown."""
    xlim: Bounds = (None, None)
    """The range of the x axis; `null` leaves an end free."""
    ylim: Bounds = (None, None)
    """The range of the y axis; `null` leaves an end free."""
    xscale: Scale = "linear"
    """The scale of the x axis."""
    yscale: Scale = "linear"
    """The scale of the y axis."""
    legend: Annotated[bool | str, _legend("shared", "best", "right", *PLACES)] = True
    """`true` finds a clear place; or `false`, `shared`, or a place such as `upper left`."""
    marks: Annotated[tuple[Mark, ...], BeforeValidator(as_list)] = ()
    """Lines, spans, texts and arrows to add."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for key in "xlim", "ylim":
            scale = getattr(self, f"{key[0]}scale")
            check_bounds(getattr(self, key), scale, key)
            for i, mark in enumerate(self.marks):
                if scale == "log" and min(mark.along(key[0]), default=1) <= 0:
                    raise InputError("must be positive on a log scale", "marks", i, key[0])
        return self


class Page(Frozen):
    """The caption and size of a figure."""

    caption: Text = ""
    """What the figure shows. It goes into the file's metadata and the gallery, not the picture."""
    width: Width | None = None
    """Millimetres, or a journal's `single` (86) or `double` (178) column; by default what fits."""
    height: Millimetres | None = None
    """Millimetres; by default it follows from the width."""
    columns: Annotated[Count, Field(le=8)] | None = None
    """Panels in a row."""
    legend: Annotated[bool | str, _legend("shared")] = True
    """`shared` makes one legend, below all panels that name no place for theirs; or `false`."""
    share: Annotated[Literal["x", "y", "both"], AnyCase] | None = None
    """Neighbours with the same scale share this axis: `x` in a column, `y` in a row, or `both`."""


class CurveRun(Frozen):
    """A curve's reference to a result. ``run`` is its cache key, or "" for data or a formula."""

    run: str
    source: Source
    label: str = ""
    """The legend's label, if the result is drawn as a guide (a thin line for comparison)."""
    at: float | None = None
    """In a scan, which simulates each value of its parameter separately, that value."""
    constants: dict[str, Any] = {}  # noqa: RUF012
    """The parameters in the panel's formulas, by name; a list for one that a scan or map varies."""
    accuracy: dict[str, tuple[float, float]] = {}  # noqa: RUF012
    """For an analysis: the relative and absolute numerical error of each quantity."""
    times: tuple[float, ...] = ()
    """The times to draw, if the result has more for the sake of time functions."""
    spaced: bool = False
    """Whether only some times get a marker, at equal distances along the curve."""


class Table(Frozen):
    """The points that a curve takes from the user's data file."""

    path: str
    digest: str
    keys: dict[str, JsonValue]
    """The options with which the file was read, such as its columns."""
    x: tuple[float, ...]
    y: tuple[float, ...]
    stderr: tuple[float, ...] | None = None


class Guide(Frozen):
    """A thin line for comparison, given by the user's formula or function of the x axis."""

    label: str
    of: dict[str, JsonValue]
    """The formula, or the Python file and the function's name."""
    variable: str
    """The formula's name for the position on the x axis, such as ``t``."""
    x: tuple[float, ...]
    """Where to compute it; if empty, across the panel."""
    constants: dict[str, Any]
    """The function's other arguments, each a number or a list with a number for each x."""


class Curve(Frozen):
    """One model's theory, simulation and guides."""

    label: str
    """Its name in the legend, which may hold $math$."""
    name: str
    """Its name in the CSV."""
    line: Line | None
    uses: tuple[CurveRun, ...]
    color: str | None = None
    marker: str | None = None
    data: Table | None = None
    guides: tuple[Guide, ...] = ()
    parameters: dict[str, Any] = {}  # noqa: RUF012
    """The figure file's `parameters`. This and the attributes below are not used for drawing."""
    time: dict[str, Any] = {}  # noqa: RUF012
    """The keys of `time`, if the times of the results do not reveal them."""
    links: tuple[tuple[tuple[str | int, ...], str], ...] = ()
    """(path in the figure file, formula) for each value that is given by a formula."""
    varied: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    """The path and digest of each data file from which the model takes numbers."""
    written: tuple[tuple[str, str], ...] = ()
    """(key, its JSON as the user wrote it), where numbers alone could not reproduce the key.

    These are keys that name a data file, and in a scan or a map `batch` and lists with formulas.
    """


Formulas = list[tuple[str, str, list[str]]]
"""The name, the text and the arguments of each quantity that is a formula."""


class CurvesView(TypedDict):
    """The drawing options of a panel of curves. Record format 1 has ``show`` and ``difference``."""

    show: list[str]
    derived: Formulas
    abscissa: str
    parametric: bool
    """Whether ``abscissa`` is a quantity, in place of the time."""
    difference: bool
    ratio: bool
    summary: str
    spread: bool


class OwnView(CurvesView):
    file: str
    function: str
    parameters: dict[str, float]


class ScanView(TypedDict):
    show: list[str]
    names: list[str]
    """If the scan is over names instead of numbers, those drawn at x = 1, 2, and so on."""
    derived: Formulas
    summary: str
    spread: bool
    abscissa: str
    parametric: bool
    power: float
    time_power: float
    dots: bool
    at_minimum: bool


class MapView(TypedDict):
    show: str
    derived: Formulas
    boundaries: list[list[str]]
    regions: list[dict[str, Any]]
    across: str
    up: str
    cscale: str
    clim: list[float | None]
    contours: list[float]


class HistogramView(TypedDict):
    show: list[str]
    derived: Formulas
    bins: int
    range: list[float] | None


class FlowView(CurvesView):
    """The trajectories are ``show`` against ``abscissa``. The first curve also has the field."""

    grids: list[list[float]]


class MatrixView(TypedDict):
    curve: int
    source: str
    matrix: str


class FieldsView(TypedDict):
    t: float
    aligned: bool


class Panel(Frozen):
    """One subplot."""

    plot: str
    frame: Frame
    options: dict[str, JsonValue]
    """The drawing options of its kind of plot: one of the ``...View`` classes above."""
    curves: tuple[Curve, ...]
    inset_of: int | None = None
    """For an inset, the index of the panel that holds it. Insets come after all other panels."""
    place: str | tuple[float, ...] | None = None
    """An inset's corner, or its (left, bottom, width, height) as fractions of that panel."""

    @property
    def shown(self) -> list[str]:
        """The quantities under `show`. A map stores its one quantity without a list."""
        show: Any = self.options.get("show", [])
        return [show] if isinstance(show, str) else show

    @property
    def draws_last_time(self) -> bool:
        """Whether it draws only the last time, and marks the points that have no value."""
        return self.plot in ("scan", "map", "histogram")

    @property
    def derived(self) -> dict[str, tuple[str, list[str]]]:
        """The quantities that are formulas, each with its text and its arguments."""
        listed: Any = self.options.get("derived") or ()
        return {name: (text, used) for name, text, used in listed}


def letters(insets_of: Sequence[int | None]) -> list[str]:
    """Return the panels' names, such as ``a`` and ``a.inset``, given each one's `inset_of`."""
    alphabet = string.ascii_lowercase
    return [
        alphabet[i] if of is None else f"{alphabet[of]}.inset" for i, of in enumerate(insets_of)
    ]


class Quoted(Frozen):
    """Where in the figure to read a number that a paper quotes. Panels and curves count from 0."""

    panel: int
    curve: int
    source: Source
    quantity: str
    at: tuple[float, ...]
    digits: int


class Layout(Frozen):
    """A whole figure."""

    page: Page
    panels: tuple[Panel, ...]
    numbers: dict[str, Quoted] | None = None
    settings: str = ""
    """A sentence that states the models' parameters, N and the number of runs."""
    warnings: tuple[str, ...] = ()
    """Where the figure differs from what its file asks for, such as rounded times."""

    @property
    def by_letter(self) -> dict[str, Panel]:
        return dict(zip(letters([each.inset_of for each in self.panels]), self.panels, strict=True))
