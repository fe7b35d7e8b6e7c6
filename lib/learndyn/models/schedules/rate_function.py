"""A rate that the user gives as a function of time."""

import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from learndyn import usercode
from learndyn.exceptions import RuleError
from learndyn.models.functions import formula as formulas
from learndyn.models.functions.function import Function
from learndyn.models.functions.literals import python_of
from learndyn.models.schedules.base import Constant, Schedule, Spliced, clipped

HIGHEST = 1e150
"""The square of a larger rate overflows."""
ROUNDING = 1e-12
"""A rate this little below 0, as 0.3 - 0.1*t is at t = 3, counts as 0."""
NEGLIGIBLE = 1e-24
"""A part of a formula below this fraction of its peak, and of 1, need not be resolved."""
EVEN, EARLY = 2**18, 2**10
"""Python is read in steps of the last time over the first, or of the time over the second."""


class RateFunction(Schedule, Function):
    """Your function of the time `t`. It may jump, and must not be negative."""

    takes = ("t",)

    @property
    def constant(self) -> bool:
        return self.formula is not None and "t" not in self.parsed.used

    def at(self, t: Any) -> Any:
        return Reading(self).at(t)


@dataclass(frozen=True)
class Reading(Schedule):
    """A user's function between two times, beyond which it is not asked."""

    function: RateFunction
    since: float = 0.0
    until: float = math.inf
    key: str = ""

    def _failure(self, cause: str) -> RuleError:
        return RuleError(cause, *[self.key] * bool(self.key))

    def _python(self, times: list[float]) -> list[float]:
        given, found = self.function, list[float]()
        try:
            call = functools.partial(python_of(given), **given.parameters)
            found.extend(map(float, map(call, times)))
        except (Exception, SystemExit) as error:
            cause = usercode.explain_failure(Path(given.file or given.name), error)
            raise self._failure(f"{cause}, at t = {times[len(found)]:.6g}") from None
        return found

    @functools.cached_property
    def _formula(self) -> Callable[[Any], Any]:
        values = [value for _, value in sorted(self.function.parameters.items())]
        evaluate = formulas.on_arrays(self.function.parsed)
        return lambda t: evaluate(t, *values)

    def at(self, t: Any) -> Any:
        import numpy as np

        t = np.asarray(clipped(t, self.since, self.until), float)
        if self.function.formula is None:
            values = np.reshape(self._python(t.ravel().tolist()), t.shape)
        else:
            values = self._formula(t) + 0 * t
        right = (values >= -ROUNDING) & (values <= HIGHEST)
        if not right.all():
            i = np.argmin(np.where(right, np.inf, t))
            raise self._failure(
                f"{self.function.name} is {values.flat[i]:.6g} at t = {t.flat[i]:.6g}, but a rate "
                f"is a number from 0 to {HIGHEST:g}"
            )
        return np.maximum(values, 0) if t.ndim else max(float(values), 0.0)

    @property
    def pace(self) -> float:
        return 1.0

    def peak(self, end: float, start: float = 0.0) -> float:
        import numpy as np

        if self.function.formula is None:
            return 1.0
        ends = (clipped(t, self.since, self.until) for t in (start, end))
        return float(self.at(np.linspace(next(ends), next(ends), 1001)).max())

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        since, until = (clipped(t, self.since, self.until) for t in (since, until))
        return dataclasses.replace(self, since=since, until=until, key=key or self.key)

    def surveyed(self, end: float, *, planning: bool = False) -> Schedule:
        if planning and self.function.formula is None:
            return Constant(1.0)
        end = float(min(end, self.until))
        if end <= self.since:
            return Constant(self.at(end))
        return usercode.once_per_request((repr(self), end), lambda: self._cut(end))

    def _cut(self, end: float) -> Schedule:
        from learndyn.models.functions import piecewise

        try:
            grid = functools.partial(_grid, end)
            seen = piecewise.sample(self.function, self.at, self.since, end, grid, NEGLIGIBLE)
            found = piecewise.cut(self.at, seen)
        except piecewise.Unresolved as cause:
            raise self._failure(f"up to t = {end:g}, {self.function.name} {cause}") from None
        parts = [
            Arc(self.function, *piecewise.inner(fit.low, fit.high), self.key, fit)
            if len(fit.series) > 1
            else Constant(fit.series[0], fit.error / (fit.high - fit.low))
            for fit in found
        ]
        starts = [0.0, *(fit.low for fit in found[1:])]
        return Spliced.of(list(zip(starts, parts, strict=True)))


def _grid(end: float) -> Any:
    import numpy as np

    step = end / EVEN
    early = np.exp(np.arange(math.log(min(step, 1e-3)), math.log(step * EARLY), 1 / EARLY))
    return np.concatenate([early, (np.arange(EARLY, EVEN) + 1 / math.pi) * step])


@dataclass(frozen=True)
class Arc(Reading):
    """A stretch on which the function is smooth, with the `Fit` that gives its integral."""

    fit: Any = None

    @property
    def error(self) -> float:
        return float(self.fit.error / (self.fit.high - self.fit.low))

    def integral(self, start: Any, span: Any) -> Any:
        from learndyn.models.functions import piecewise

        return piecewise.integral(self.fit, start, span)

    @property
    def pace(self) -> float:
        return self.until - self.since

    def peak(self, end: float, start: float = 0.0) -> float:
        import numpy as np

        return float(self.at(np.linspace(start, end, 65)).max())

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        return self

    def surveyed(self, end: float, *, planning: bool = False) -> Schedule:
        return self
