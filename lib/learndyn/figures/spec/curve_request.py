"""A `Request` as one of a figure's curves asks for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from learndyn.exceptions import Key
from learndyn.figures.layout import Source
from learndyn.notices import DIVERGED
from learndyn.runs.registry import lookup
from learndyn.runs.request import Request


@dataclass(frozen=True, kw_only=True)
class CurveRequest(Request):
    """A computation to run, with what its curve needs in order to draw the result."""

    source: Source
    label: str = ""
    at: float | None = None
    warnings: tuple[str, ...] = ()
    constants: Mapping[str, Any] = field(default_factory=dict)
    """The parameters in the formulas of ``show``, by name; in a scan or a map, a list for each."""
    in_scope: Mapping[str, Key] = field(default_factory=dict)
    """All the names that formulas in ``show`` may use, each with its path in the file."""
    later_quantities: tuple[str, ...] = ()
    """In a scan or a map, the quantities that exist only at parameter values after the first."""
    times: tuple[float, ...] = ()
    """The times to draw, if more are computed for the sake of time functions."""
    spaced: bool = False
    """As `CurveRun.spaced`."""

    @property
    def quantities(self) -> tuple[str, ...]:
        recorded = [DIVERGED] * bool(self.over or self.may_diverge) * (self.source != "guide")
        return (*lookup.quantities(self), *self.later_quantities, *recorded)
