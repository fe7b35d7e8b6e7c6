"""The forms in which a user gives a schedule, and the timeline of all a model's schedules."""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, Field, field_validator

from learndyn.exceptions import FunctionError, InputError
from learndyn.models.base import ByForm, Fraction, Frozen, Listed, NonNegative, Number, Positive
from learndyn.models.schedules.base import Constant as Constant
from learndyn.models.schedules.base import Parts, Piecewise, Ramp, Spliced
from learndyn.models.schedules.base import Schedule as Schedule
from learndyn.models.schedules.rate_function import MAX_RATE, ClippedFunction, RateFunction

MAX_PARTS = 10_000


def _check_square_is_finite(rate: float) -> float:
    if rate > MAX_RATE:
        raise InputError(f"should be at most 1e150, or its square overflows, not {rate:g}")
    return rate


RateValue = Annotated[NonNegative, AfterValidator(_check_square_is_finite)]


class PowerLaw(Schedule, Frozen):
    """A rate that follows initial / (1 + t/timescale)^power."""

    initial: RateValue
    """The value at t = 0."""
    timescale: Positive = 1
    """The time after which the rate starts to follow the power law."""
    power: Annotated[Number, Field(ge=-10, le=10)] = 1
    """The exponent of the decrease. A negative one makes the rate grow."""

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
    def time_scale(self) -> float:
        return self.timescale / max(abs(self.power), 1) if self.power and self.initial else math.inf


PartForms = Annotated[RateValue | PowerLaw | RateFunction, ByForm]
Pairs = Annotated[tuple[tuple[NonNegative, PartForms], ...], Field(max_length=MAX_PARTS), Listed]


def _times_increase(pairs: Sequence[tuple[float, Any]]) -> bool:
    return all(a < b for (a, _), (b, _) in itertools.pairwise(pairs))


class RateSteps(Piecewise, Frozen):
    """A rate that jumps at given times."""

    steps: Pairs
    """Pairs of a start time (the first is 0) and the number, power law or function from then on."""

    @field_validator("steps")
    @classmethod
    def _check_times(cls, steps: Sequence[tuple[float, Any]]) -> Any:
        if not (steps and steps[0][0] == 0 and _times_increase(steps)):
            raise InputError("the times should start at 0 and increase")
        return steps

    @property
    def parts(self) -> Parts:
        return [(since, as_schedule(value)) for since, value in self.steps]


class Steps(RateSteps):
    """A probability of label flips that jumps at given times."""

    steps: tuple[tuple[NonNegative, Fraction], ...]
    """Pairs of a start time (the first is 0) and the noise level from then on."""

    @property
    def constant(self) -> bool:
        return False


class Points(Piecewise, Frozen):
    """A rate that is interpolated linearly between points, and is constant beyond them."""

    points: Pairs
    """Pairs of a time and the rate at that time. A function is evaluated at that time."""

    @field_validator("points")
    @classmethod
    def _check_times(cls, points: Sequence[tuple[float, Any]]) -> Any:
        if not (points and _times_increase(points)):
            raise InputError("should be one or more pairs [t, value], whose times increase")
        return points

    @property
    def parts(self) -> Parts:
        points = [(t, _frozen_at(value, t)) for t, value in self.points]
        lines = [
            (since, a if a == b else Ramp(since, until, a, b))
            for (since, a), (until, b) in itertools.pairwise(points)
        ]
        return [(0.0, points[0][1]), *lines, points[-1]]


def _frozen_at(value: float | Schedule, t: float) -> Schedule:
    """Return a constant schedule with the value at time t, without yet calling any function."""
    schedule = as_schedule(value).during(t, t)
    return schedule if isinstance(schedule, ClippedFunction) else Constant(schedule.at(t))


RateForms = RateValue | PowerLaw | RateSteps | Points | RateFunction
"""The forms in which a user may give a rate."""
Rate = Annotated[RateForms, ByForm]


def as_schedule(value: float | Schedule) -> Schedule:
    """Return a `Schedule` for a rate in any form that a user may give."""
    if not isinstance(value, Schedule):
        return Constant(value)
    value = value.spliced if isinstance(value, Piecewise) else value
    if value.constant:
        return Constant(value.at(0.0))
    return ClippedFunction(value) if isinstance(value, RateFunction) else value


def check_dropout(largest: float) -> None:
    if largest >= 1:
        cause = f"should stay below 1, or no unit is left, but reaches {largest:g}"
        raise FunctionError(cause, "dropout")


class Timeline(NamedTuple):
    """All the schedules of a perceptron or a committee."""

    eta: Schedule
    gamma: Schedule
    eta_w: Schedule = Constant(0.0)
    gamma_w: Schedule = Constant(0.0)
    eta_bias: Schedule = Constant(0.0)
    dropout: Schedule = Constant(0.0)
    flip: Schedule = Constant(0.0)
    stage: Schedule = Constant(0.0)
    """The index of the current phase of training, so that the start of each counts as a jump."""
    shares: Schedule = Constant(0.0)
    """The `Shares` of the tasks or the clusters, if they follow schedules."""

    @classmethod
    def joined(cls, stages: Sequence[tuple[float, "Timeline"]]) -> "Timeline":
        """Return one timeline from the (start time, timeline) pairs of the phases of training."""
        starts = [since for since, _ in stages]
        numbered = (timeline._replace(stage=Constant(n)) for n, (_, timeline) in enumerate(stages))
        keys = zip(*numbered, strict=True)
        return cls(*(Spliced.of(list(zip(starts, key, strict=True))) for key in keys))

    def during(self, since: float, until: float) -> "Timeline":
        """Return the timeline with any user's function evaluated only between these times."""
        named = zip(self._fields, self, strict=True)
        return Timeline(*(schedule.during(since, until, key) for key, schedule in named))

    def fitted(self, end: float, *, planning: bool = False) -> "Timeline":
        fitted = Timeline(*(schedule.fitted(end, planning=planning) for schedule in self))
        if not planning:
            check_dropout(fitted.dropout.peak(end))
        return fitted

    def perturbed(self) -> "Timeline":
        return Timeline(*(schedule.perturbed() for schedule in self))

    def spans(self, end: float, start: float = 0.0) -> Iterator[tuple[float, float, "Timeline"]]:
        """Do as `between_jumps`, after fitting any user's functions to find their jumps too."""
        return self.fitted(end).between_jumps(end, start)

    def between_jumps(
        self, end: float, start: float = 0.0
    ) -> Iterator[tuple[float, float, "Timeline"]]:
        """Yield the start, the end and the timeline of each interval between known jumps."""
        since = start
        jumps = heapq.merge(*(schedule.jumps_between(start, end) for schedule in self), [end])
        for until in jumps:
            if until <= since:
                continue
            yield since, until, Timeline(*(schedule.from_jump(since) for schedule in self))
            since = until
