"""A grid of times or of parameter values."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import AnyCase, Count, Frozen, Increasing, Number, Numbers

RANGE_KEYS = ("start", "stop", "points", "markers", "spacing")


class Grid(Frozen):
    """Either a range or a list of values. A bare list stands for `{values: [...]}`."""

    start: Number = 0
    """The first point of a range."""
    stop: Number | None = None
    """The last point of a range."""
    points: Count = 201
    """The number of points of the range at which the theory is solved."""
    markers: Count | None = None
    """The number of points of the range that are simulated; by default 21, or `points` if fewer."""
    spacing: Annotated[Literal["linear", "log"], AnyCase] = "linear"
    """Whether neighbouring points have equal differences (`linear`) or equal ratios (`log`)."""
    values: Annotated[Numbers, Increasing] | None = None
    """An increasing list of points in place of a range, for both theory and simulation."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, list):
            return {"values": values}
        for key in RANGE_KEYS if isinstance(values, Mapping) and "values" in values else ():
            if key in values:
                raise InputError("give either a range or values, not both", key)
        return values

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.values is None:
            if self.stop is None:
                raise Conflict("is required, unless values are given", "stop")
            if self.stop <= self.start:
                raise Conflict(f"should be greater than start, which is {self.start:g}", "stop")
            if self.spacing == "log" and self.start <= 0:
                raise Conflict("must be positive for log spacing", "start")
        return self

    def size(self, simulated: bool = False) -> int:
        if self.values is not None:
            return len(self.values)
        return (self.markers or min(self.points, 21)) if simulated else self.points

    def spread(self, simulated: bool = False) -> tuple[float, ...]:
        """Return the points, rounded to 12 digits so that 0.3 is 0.3."""
        if self.values is not None or self.stop is None:
            return self.values or ()
        start, stop, last = self.start, self.stop, self.size(simulated) - 1
        inner = (
            start * (stop / start) ** (i / last)
            if self.spacing == "log"
            else (start * (last - i) + stop * i) / last
            for i in range(last)
        )
        return (*(float(f"{point:.12g}") for point in inner), stop)
