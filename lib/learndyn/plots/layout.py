"""A figure with every override applied: all that drawing needs to know."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from learndyn.exceptions import InputError
from learndyn.models.base import AnyCase, Count, Frozen, Number, Text

COLUMN_WIDTHS = {"single": 86.0, "double": 178.0}

Source = Literal["theory", "simulation", "guide"]
Line = Annotated[Literal["solid", "dashed", "dotted", "dashdot"], AnyCase]
Scale = Annotated[Literal["linear", "log"], AnyCase]
Bounds = tuple[Number | None, Number | None]
Millimetres = Annotated[Number, Field(ge=20, le=1000)]


class Frame(Frozen):
    """The labels, limits and scales of a panel."""

    title: Text = ""
    """Text above the panel, after its letter."""
    xlabel: Text | None = None
    """The label of the abscissa; by default its symbol."""
    ylabel: Text | None = None
    """The label of the ordinate; by default the symbols shown."""
    xlim: Bounds = (None, None)
    """The range of the abscissa; `null` leaves an end free."""
    ylim: Bounds = (None, None)
    """The range of the ordinate; `null` leaves an end free."""
    xscale: Scale = "linear"
    """The scale of the abscissa."""
    yscale: Scale = "linear"
    """The scale of the ordinate."""
    legend: bool = True
    """Whether to draw a legend, where there is anything to tell apart."""

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for key, bounds, scale in (
            ("xlim", self.xlim, self.xscale),
            ("ylim", self.ylim, self.yscale),
        ):
            ends = [end for end in bounds if end is not None]
            if len(ends) == 2 and ends[0] >= ends[1]:
                raise InputError("should be [low, high]", key)
            if scale == "log" and min(ends, default=1) <= 0:
                raise InputError("must be positive on a log scale", key)
        return self


class Page(Frozen):
    """The caption and size of a figure."""

    caption: Text = ""
    """What the figure shows. It goes into the file's metadata and the gallery, not the picture."""
    width: (
        Annotated[Millimetres, BeforeValidator(lambda v: COLUMN_WIDTHS.get(str(v).lower(), v))]
        | None
    ) = None
    """Millimetres, or a journal's `single` (86) or `double` (178) column; by default what fits."""
    height: Millimetres | None = None
    """Millimetres; by default it follows from the width."""
    columns: Annotated[Count, Field(le=8)] | None = None
    """Panels in a row."""


class CurveRun(Frozen):
    """One run, as part of a curve."""

    run: str
    source: Source
    label: str = ""
    """Of a guide."""
    at: float | None = None
    """The value of the scanned parameter, where the run is a single point."""


class Curve(Frozen):
    """One model's theory, simulation and guides."""

    label: str
    """For the legend; it may hold $math$."""
    name: str
    """For the table."""
    line: Line | None
    uses: tuple[CurveRun, ...]


class Panel(Frozen):
    """One pair of axes."""

    plot: str
    frame: Frame
    options: dict[str, JsonValue]
    """What is particular to its kind: the `View` of that module in plots/."""
    curves: tuple[Curve, ...]


class Layout(Frozen):
    """A whole figure."""

    page: Page
    panels: tuple[Panel, ...]
    warnings: tuple[str, ...] = ()
    """Of where the figure cannot be quite what its file asks for."""
