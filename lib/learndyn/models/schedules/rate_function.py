"""A rate that the user gives as a function of time."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Any

from learndyn import usercode
from learndyn.exceptions import FunctionError
from learndyn.models.functions.evaluation import evaluate_at
from learndyn.models.functions.function import Function
from learndyn.models.schedules.base import Constant, Schedule, Spliced, clipped

MAX_RATE = 1e150
"""The largest rate allowed, since the square of a larger one overflows."""
ROUNDING = 1e-12
"""A rate within this of 0 may be negative and counts as 0, as 0.3 - 0.1*t does at t = 3."""
NEGLIGIBLE = 1e-24
"""Values below this fraction of min(the function's peak, 1) need not be resolved."""
EVEN_STEPS, EARLY_STEPS = 2**18, 2**10
"""Sample spacing for a Python function: t/EARLY_STEPS at early times t, then end/EVEN_STEPS."""


class RateFunction(Schedule, Function):
    """A rate given as your function of the time `t`. It may jump, and must not be negative."""

    takes = ("t",)

    @property
    def constant(self) -> bool:
        return self.formula is not None and "t" not in self.parsed.used

    def at(self, t: Any) -> Any:
        return ClippedFunction(self).at(t)


@dataclass(frozen=True)
class ClippedFunction(Schedule):
    """A user's rate function, evaluated at t clipped to the interval [since, until]."""

    function: RateFunction
    since: float = 0.0
    until: float = math.inf
    key: str = ""

    @property
    def _keys(self) -> tuple[str, ...]:
        return (self.key,) if self.key else ()

    def at(self, t: Any) -> Any:
        import numpy as np

        t = np.asarray(clipped(t, self.since, self.until), float)
        values = evaluate_at(self.function, t, *self._keys)
        valid = (values >= -ROUNDING) & (values <= MAX_RATE)
        if not valid.all():
            i = np.argmin(np.where(valid, np.inf, t))
            raise FunctionError(
                f"{self.function.name} is {values.flat[i]:.6g} at t = {t.flat[i]:.6g}, but a rate "
                f"is a number from 0 to {MAX_RATE:g}",
                *self._keys,
            )
        return np.maximum(values, 0) if t.ndim else max(float(values), 0.0)

    @property
    def time_scale(self) -> float:
        return 1.0

    def peak(self, end: float, start: float = 0.0) -> float:
        import numpy as np

        if self.function.formula is None:
            return 1.0
        start, end = (clipped(t, self.since, self.until) for t in (start, end))
        return float(self.at(np.linspace(start, end, 1001)).max())

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        since, until = (clipped(t, self.since, self.until) for t in (since, until))
        return dataclasses.replace(self, since=since, until=until, key=key or self.key)

    def fitted(self, end: float, *, planning: bool = False) -> Schedule:
        if planning and self.function.formula is None:
            return Constant(1.0)
        end = float(min(end, self.until))
        if end <= self.since:
            return Constant(self.at(end))
        return usercode.cached((repr(self), end), lambda: self._fit(end))

    def _fit(self, end: float) -> Schedule:
        from learndyn.models.functions import piecewise

        try:
            grid = functools.partial(_sample_times, end)
            samples = piecewise.sample(self.function, self.at, self.since, end, grid, NEGLIGIBLE)
            fits = piecewise.fit_piecewise(self.at, samples)
        except piecewise.Unresolved as cause:
            message = f"up to t = {end:g}, {self.function.name} {cause}"
            raise FunctionError(message, *self._keys) from None
        parts = [
            FittedPart(self.function, *piecewise.inset_ends(fit.low, fit.high), self.key, fit)
            if len(fit.series) > 1
            else Constant(fit.series[0], fit.error / (fit.high - fit.low))
            for fit in fits
        ]
        starts = [0.0, *(fit.low for fit in fits[1:])]
        return Spliced.of(list(zip(starts, parts, strict=True)))


def _sample_times(end: float) -> Any:
    import numpy as np

    step = end / EVEN_STEPS
    first, last = min(step, 1e-3), step * EARLY_STEPS
    early = np.exp(np.arange(math.log(first), math.log(last), 1 / EARLY_STEPS))
    return np.concatenate([early, (np.arange(EARLY_STEPS, EVEN_STEPS) + 1 / math.pi) * step])


@dataclass(frozen=True)
class FittedPart(ClippedFunction):
    """A user's rate function on an interval where it is smooth. `fit` supplies its integral."""

    fit: Any = None

    @property
    def error(self) -> float:
        return float(self.fit.error / (self.fit.high - self.fit.low))

    def integral(self, start: Any, span: Any) -> Any:
        from learndyn.models.functions import piecewise

        return piecewise.integral(self.fit, start, span)

    @property
    def time_scale(self) -> float:
        return self.until - self.since

    def peak(self, end: float, start: float = 0.0) -> float:
        import numpy as np

        return float(self.at(np.linspace(start, end, 65)).max())

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        return self

    def fitted(self, end: float, *, planning: bool = False) -> Schedule:
        return self
