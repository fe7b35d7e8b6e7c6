"""Rates that change in time."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from learndyn.exceptions import InputError
from learndyn.models.base import ByForm, Frozen, NonNegative, Number, Positive


def _has_a_square(rate: float) -> float:
    if rate > 1e150:
        raise InputError(f"should be at most 1e150, or its square overflows, not {rate:g}")
    return rate


Size = Annotated[NonNegative, AfterValidator(_has_a_square)]


class Schedule(Frozen):
    """A rate that follows initial / (1 + t/timescale)^power."""

    initial: Size
    """The value at t = 0."""
    timescale: Positive = 1
    """The time over which it starts to fall."""
    power: Annotated[Number, Field(ge=-10, le=10)] = 1
    """The exponent of the fall; a negative one makes the rate grow."""

    @classmethod
    def of(cls, rate: "float | Schedule") -> "Schedule":
        """View any rate as a schedule."""
        return rate if isinstance(rate, Schedule) else cls(initial=rate, power=0)

    @property
    def constant(self) -> bool:
        return self.power == 0 or self.initial == 0

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield from () if self.constant else [f"{within}(t)"]

    def at(self, t: Any) -> Any:
        """Return the rate at a time, or at an array of times."""
        return self.initial * (1 + t / self.timescale) ** -self.power


Forms = Size | Schedule
Rate = Annotated[Forms, ByForm]
