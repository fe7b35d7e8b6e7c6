"""A figure's layout: all that drawing needs from its figure file, with overrides applied."""

import contextlib
from typing import Annotated, Any, Literal, Self, TypedDict

from pydantic import BeforeValidator, Field, JsonValue, PlainValidator, TypeAdapter, model_validator

from learndyn.exceptions import InputError
from learndyn.models.base import AnyCase, Count, Frozen, Number, Text, as_list, choose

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


def _legend(*words: str) -> Any:
    """Return a validator for the key `legend`, which takes true, false, or one of these words."""
    truth = TypeAdapter(bool)

    def read(value: Any) -> Any:
        with contextlib.suppress(ValueError):
            return truth.validate_python(value)
        word = " ".join(str(value).lower().replace("centre", "center").split())
        word = choose("legend", word, [*words, "true", "false"])
        return {"best": True, "right": "center right"}.get(word, word)

    return PlainValidator(read, json_schema_input_type=bool | Literal[words])


class Mark(Frozen):
    """A line across a panel at `x` or at `y`, or a text at both."""

    x: Number | None = None
    """Its position on the x axis."""
    y: Number | None = None
    """Its position on the y axis."""
    label: Text = ""
    """The text, or the name beside the line."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.x is None and self.y is None:
            raise InputError("needs x or y for a line, or both for a text")
        if None not in (self.x, self.y) and not self.label:
            raise InputError("is required, since x and y together place a text", "label")
        return self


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
    """Lines and texts to add."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for key in "xlim", "ylim":
            bounds, scale = getattr(self, key), getattr(self, f"{key[0]}scale")
            ends = [end for end in bounds if end is not None]
            if len(ends) == 2 and ends[0] >= ends[1]:
                raise InputError("should be [low, high]", key)
            if scale == "log" and min(ends, default=1) <= 0:
                raise InputError("must be positive on a log scale", key)
            for i, mark in enumerate(self.marks):
                if (at := getattr(mark, key[0])) is not None and scale == "log" and at <= 0:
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
    difference: bool
    summary: str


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

    @property
    def derived(self) -> dict[str, tuple[str, list[str]]]:
        """The quantities that are formulas, each with its text and its arguments."""
        listed: Any = self.options.get("derived") or ()
        return {name: (text, used) for name, text, used in listed}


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
