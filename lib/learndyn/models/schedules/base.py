"""The interface of a schedule, and the parts from which schedules are built."""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any


class Schedule:
    """A value that depends on time. A subclass defines `at`, `integral` and `time_scale`.

    Times may be numbers or arrays. A schedule is false if it is always 0. If it contains a user's
    function, its integral and its jumps are known only in the schedule that `fitted` returns.
    """

    def at(self, t: Any) -> Any:
        raise NotImplementedError

    def integral(self, start: Any, span: Any) -> Any:
        """Integrate from ``start`` over the duration ``span``, accurately even if that is short."""
        raise NotImplementedError

    def log_at(self, t: Any) -> Any:
        import numpy as np

        with np.errstate(divide="ignore"):
            return np.log(self.at(t))

    @property
    def time_scale(self) -> float:
        """The shortest time over which the value changes appreciably, apart from jumps."""
        return math.inf

    @property
    def error(self) -> float:
        """A bound on the mean absolute error of a fit to a user's function; otherwise 0."""
        return 0.0

    def perturbed(self) -> "Schedule":
        """Return the schedule raised by its `error` bound, to measure that error's effect."""
        return PlusError(self) if self.error else self

    @property
    def jumps(self) -> tuple[float, ...]:
        """The times at which a new smooth part begins, and an integrator must restart."""
        return ()

    def jumps_between(self, since: float, until: float) -> tuple[float, ...]:
        jumps = self.jumps
        return jumps[bisect.bisect_right(jumps, since) : bisect.bisect_left(jumps, until)]

    def from_jump(self, since: float) -> "Schedule":
        """Return the smooth part that applies from ``since`` up to and including the next jump."""
        return self

    @property
    def constant(self) -> bool:
        return self.time_scale == math.inf and not self.jumps

    def peak(self, end: float, start: float = 0.0) -> float:
        """Return the largest value between two times; for a user's function, an estimate."""
        return max(self.at(start), self.at(end))

    def during(self, since: float, until: float, key: str = "") -> "Schedule":
        """Return the schedule with any user's function evaluated only between these times.

        An exception from that function names the model's key ``key``.
        """
        return self

    def fitted(self, end: float, *, planning: bool = False) -> "Schedule":
        """Return the schedule with any user's function fitted by smooth parts, up to ``end``.

        No code of the user's may run while ``planning``, so a Python function is then taken as 1.
        """
        return self

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield from () if self.constant else [f"{within}(t)"]

    def __bool__(self) -> bool:
        return not self.constant or bool(self.at(0.0))


def clipped(t: Any, since: float, until: float) -> Any:
    return t.clip(since, until) if getattr(t, "ndim", 0) else min(max(t, since), until)


@dataclass(frozen=True)
class Constant(Schedule):
    """A schedule that does not change."""

    value: float
    error: float = field(default=0.0, compare=False)

    def at(self, t: Any) -> Any:
        return self.value + 0 * t

    def integral(self, start: Any, span: Any) -> Any:
        return self.value * span


@dataclass(frozen=True)
class PlusError(Schedule):
    """A fit to a user's function, raised by its error bound to measure that error's effect."""

    part: Schedule

    def at(self, t: Any) -> Any:
        return self.part.at(t) + self.part.error

    def integral(self, start: Any, span: Any) -> Any:
        return self.part.integral(start, span) + self.part.error * span

    @property
    def time_scale(self) -> float:
        return self.part.time_scale


@dataclass(frozen=True)
class Ramp(Schedule):
    """A linear ramp from the value of ``first`` at ``since`` to that of ``last`` at ``until``."""

    since: float
    until: float
    first: Schedule
    last: Schedule

    def at(self, t: Any) -> Any:
        since, until, t = self.since, self.until, clipped(t, self.since, self.until)
        a, b = self.first.at(since), self.last.at(until)
        return a * ((until - t) / (until - since)) + b * ((t - since) / (until - since))

    def integral(self, start: Any, span: Any) -> Any:
        return span * self.at(start + span / 2)

    @property
    def time_scale(self) -> float:
        return self.until - self.since

    def peak(self, end: float, start: float = 0.0) -> float:
        return super(Ramp, self.fitted(end, planning=True)).peak(end, start)

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        first, last = (value.during(0, math.inf, key) for value in (self.first, self.last))
        return Ramp(self.since, self.until, first, last)

    def fitted(self, end: float, *, planning: bool = False) -> "Ramp":
        first, last = (e.fitted(self.until, planning=planning) for e in (self.first, self.last))
        return Ramp(self.since, self.until, first, last)


Parts = Sequence[tuple[float, Schedule]]


class Piecewise(Schedule):
    """A schedule given as a list, such as `steps` or `points`. A subclass defines `parts`."""

    @property
    def parts(self) -> Parts:
        """Pairs of a start time and the schedule from then on. The first start time is 0."""
        raise NotImplementedError

    @property
    def spliced(self) -> Schedule:
        return Spliced.of(self.parts)

    @property
    def constant(self) -> bool:
        return self.spliced.constant

    def at(self, t: Any) -> Any:
        return self.spliced.at(t)


@dataclass(frozen=True)
class Spliced(Schedule):
    """A sequence of smooth parts, each of which applies from its start time to the next."""

    starts: tuple[float, ...]
    parts: tuple[Schedule, ...]

    @classmethod
    def of(cls, parts: Parts) -> Schedule:
        """Return one schedule from (start time, schedule) pairs, split at all their jumps."""
        flat, ends = [], [*(since for since, _ in parts[1:]), math.inf]
        for (since, schedule), until in zip(parts, ends, strict=True):
            if since < until:
                part = schedule.during(since, until)
                starts = since, *part.jumps_between(since, until)
                flat += [(float(t), part.from_jump(t)) for t in starts]
        distinct = [next(alike) for _, alike in itertools.groupby(flat, lambda part: part[1])]
        return cls(*zip(*distinct, strict=True)) if distinct[1:] else distinct[0][1]

    def _intervals(self) -> Iterator[tuple[float, float, Schedule]]:
        return zip(self.starts, (*self.starts[1:], math.inf), self.parts, strict=True)

    @functools.cached_property
    def _starts(self) -> Any:
        import numpy as np

        return np.array(self.starts)

    def _index(self, t: Any) -> Any:
        import numpy as np

        return np.searchsorted(self._starts[1:], t, "right")

    def _by_part(self, index: Any, call: Callable[..., Any], *arrays: Any) -> Any:
        """Return ``call(self.parts[i], *arrays)`` elementwise, with each i from ``index``."""
        import numpy as np

        flat, values = [array.ravel() for array in arrays], np.empty(index.size)
        order = np.argsort(index, axis=None, kind="stable")
        used, firsts = np.unique(index.ravel()[order], return_index=True)
        for i, entries in zip(used, np.split(order, firsts[1:]), strict=False):
            values[entries] = call(self.parts[i], *(array[entries] for array in flat))
        return values.reshape(index.shape)

    def at(self, t: Any) -> Any:
        if not getattr(t, "ndim", 0):
            return self.from_jump(t).at(t)
        return self._by_part(self._index(t), lambda part, t: part.at(t), t)

    def log_at(self, t: Any) -> Any:
        if not getattr(t, "ndim", 0):
            return self.from_jump(t).log_at(t)
        return self._by_part(self._index(t), lambda part, t: part.log_at(t), t)

    @functools.cached_property
    def _totals(self) -> Any:
        """The integral up to each start, and its rounding error, in shape (2, parts).

        Without the second row, a small pulse after a large integral would be lost.
        """
        import numpy as np

        finite = list(self._intervals())[:-1]
        integrals = np.array([0.0, *(part.integral(a, b - a) for a, b, part in finite)])
        totals = np.cumsum(integrals)
        return np.array([totals, np.cumsum(integrals - np.diff(totals, prepend=0))])

    def integral(self, start: Any, span: Any) -> Any:
        import numpy as np

        def integrate(part: Schedule, start: Any, span: Any) -> Any:
            return part.integral(start, span)

        start, span = np.broadcast_arrays(np.asarray(start, float), np.asarray(span, float))
        starts, first, last = self._starts, self._index(start), self._index(start + span)
        after = np.minimum(first + 1, last)
        head = np.where(first == last, span, starts[after] - start)
        tail = np.where(first == last, 0, np.maximum(span - (starts[last] - start), 0))
        ends = self._by_part(first, integrate, start, head)
        ends += self._by_part(last, integrate, starts[last], tail)
        return (ends + (self._totals[:, last] - self._totals[:, after]).sum(axis=0))[()]

    @functools.cached_property
    def time_scale(self) -> float:
        return min(part.time_scale for part in self.parts)

    @functools.cached_property
    def jumps(self) -> tuple[float, ...]:
        return self.starts[1:]

    def perturbed(self) -> Schedule:
        return Spliced(self.starts, tuple(part.perturbed() for part in self.parts))

    def from_jump(self, since: float) -> Schedule:
        return self.parts[max(bisect.bisect_right(self.starts, since) - 1, 0)]

    def peak(self, end: float, start: float = 0.0) -> float:
        intervals = ((a, b, part) for a, b, part in self._intervals() if a <= end and b > start)
        return max(part.peak(min(b, end), max(a, start)) for a, b, part in intervals)

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        intervals = [(a, b, part) for a, b, part in self._intervals() if a < until and b > since]
        parts = (part.during(max(a, since), min(b, until), key) for a, b, part in intervals)
        return Spliced((0.0, *(a for a, _, _ in intervals[1:])), tuple(parts))

    def fitted(self, end: float, *, planning: bool = False) -> Schedule:
        parts = ((a, part) for a, _, part in self._intervals() if a < end or not a)
        return Spliced.of([(a, part.fitted(end, planning=planning)) for a, part in parts])
