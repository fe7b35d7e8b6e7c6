"""Values that change in time: the forms of a schedule, and a model's timeline of them."""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, field_validator

from learndyn.exceptions import InputError
from learndyn.models.base import ByForm, Fraction, Frozen, Listed, NonNegative, Number, Positive
from learndyn.models.schedules.base import Constant as Constant
from learndyn.models.schedules.base import Line, Parts, Piecewise, Spliced
from learndyn.models.schedules.base import Schedule as Schedule
from learndyn.models.schedules.rate_function import HIGHEST, RateFunction, Reading

MOST_PARTS = 10_000


def _has_a_square(rate: float) -> float:
    if rate > HIGHEST:
        raise InputError(f"should be at most 1e150, or its square overflows, not {rate:g}")
    return rate


Size = Annotated[NonNegative, AfterValidator(_has_a_square)]


class PowerLaw(Schedule, Frozen):
    """A rate that follows initial / (1 + t/timescale)^power."""

    initial: Size
    """The value at t = 0."""
    timescale: Positive = 1
    """The time over which it starts to fall."""
    power: Annotated[Number, Field(ge=-10, le=10)] = 1
    """The exponent of the fall; a negative one makes the rate grow."""

    def at(self, t: Any) -> Any:
        return self.initial * (1 + t / self.timescale) ** -self.power

    def integral(self, start: Any, span: Any) -> Any:
        import numpy as np

        log, rest = np.log1p(span / (self.timescale + start)), 1 - self.power
        shape = np.expm1(np.minimum(rest * log, 700)) / rest if rest else log
        return self.at(start) * (self.timescale + start) * shape

    def log_at(self, t: Any) -> Any:
        import numpy as np

        return math.log(self.initial) - self.power * np.log1p(t / self.timescale)

    @property
    def pace(self) -> float:
        return self.timescale / max(abs(self.power), 1) if self.power and self.initial else math.inf


Value = Annotated[Size | PowerLaw | RateFunction, ByForm]
Pairs = Annotated[tuple[tuple[NonNegative, Value], ...], Field(max_length=MOST_PARTS), Listed]


def _increase(pairs: Sequence[tuple[float, Any]]) -> bool:
    return all(a < b for (a, _), (b, _) in itertools.pairwise(pairs))


class RateSteps(Piecewise, Frozen):
    """A rate that jumps."""

    steps: Pairs
    """Pairs of a time, at first 0, and the number, power law or function that holds from it."""

    @field_validator("steps")
    @classmethod
    def _check_times(cls, steps: Sequence[tuple[float, Any]]) -> Any:
        if not (steps and steps[0][0] == 0 and _increase(steps)):
            raise InputError("the times should start at 0 and increase")
        return steps

    @property
    def parts(self) -> Parts:
        return [(since, as_schedule(value)) for since, value in self.steps]


class Steps(RateSteps):
    """A noise level that jumps."""

    steps: tuple[tuple[NonNegative, Fraction], ...]
    """Pairs of the time from which a level holds, and that level; the first time is 0."""

    @property
    def constant(self) -> bool:
        return False


class Points(Piecewise, Frozen):
    """A rate that follows straight lines between points, and is constant past the ends."""

    points: Pairs
    """Pairs of a time and the value then; a function gives its own value at that time."""

    @field_validator("points")
    @classmethod
    def _check_times(cls, points: Sequence[tuple[float, Any]]) -> Any:
        if not (points and _increase(points)):
            raise InputError("should be one or more pairs [t, value], whose times increase")
        return points

    @property
    def parts(self) -> Parts:
        points = [(t, _held(value, t)) for t, value in self.points]
        lines = [
            (since, a if a == b else Line(since, until, a, b))
            for (since, a), (until, b) in itertools.pairwise(points)
        ]
        return [(0.0, points[0][1]), *lines, points[-1]]


def _held(value: float | Schedule, t: float) -> Schedule:
    """Return the schedule that keeps the value of one moment, without running any function."""
    schedule = as_schedule(value).during(t, t)
    return schedule if isinstance(schedule, Reading) else Constant(schedule.at(t))


RateForms = Size | PowerLaw | RateSteps | Points | RateFunction
"""The forms in which a user may give a rate."""
Rate = Annotated[RateForms, ByForm]


def as_schedule(value: float | Schedule) -> Schedule:
    """Return what methods work with, for a value in any form that a user may give."""
    if not isinstance(value, Schedule):
        return Constant(value)
    value = value.spliced if isinstance(value, Piecewise) else value
    if value.constant:
        return Constant(value.at(0.0))
    return Reading(value) if isinstance(value, RateFunction) else value


class Timeline(NamedTuple):
    """All of a model that changes in time, for either network."""

    eta: Schedule
    gamma: Schedule
    eta_w: Schedule = Constant(0.0)
    gamma_w: Schedule = Constant(0.0)
    eta_bias: Schedule = Constant(0.0)
    flip: Schedule = Constant(0.0)
    stage: Schedule = Constant(0.0)
    """In a timeline that runs through phases: the number of the stage, so that each is a jump."""

    @classmethod
    def joined(cls, stages: Sequence[tuple[float, "Timeline"]]) -> "Timeline":
        """Return the timeline that follows each of these from its time on."""
        starts = [since for since, _ in stages]
        own = (each._replace(stage=Constant(n)) for n, (_, each) in enumerate(stages))
        keys = zip(*own, strict=True)
        return cls(*(Spliced.of(list(zip(starts, key, strict=True))) for key in keys))

    def during(self, since: float, until: float) -> "Timeline":
        """Return it with functions that are read only between these times, and know their keys."""
        named = zip(self._fields, self, strict=True)
        return Timeline(*(schedule.during(since, until, key) for key, schedule in named))

    def surveyed(self, end: float, *, planning: bool = False) -> "Timeline":
        """Return it with every schedule `Schedule.surveyed`."""
        return Timeline(*(schedule.surveyed(end, planning=planning) for schedule in self))

    def perturbed(self) -> "Timeline":
        return Timeline(*(schedule.perturbed() for schedule in self))

    def spans(self, end: float, start: float = 0.0) -> Iterator[tuple[float, float, "Timeline"]]:
        """Cut the time up to ``end`` into smooth parts. Yield each one's ends and timeline."""
        return self.surveyed(end).between_jumps(end, start)

    def between_jumps(
        self, end: float, start: float = 0.0
    ) -> Iterator[tuple[float, float, "Timeline"]]:
        """Do the same without surveying any function, which may then still jump within a part."""
        since = start
        jumps = heapq.merge(*(schedule.jumps_between(start, end) for schedule in self), [end])
        for until in jumps:
            if until <= since:
                continue
            yield since, until, Timeline(*(schedule.from_jump(since) for schedule in self))
            since = until
