"""What methods know of a value in time, and the parts of which schedules are built."""

import bisect
import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any


class Schedule:
    """All that methods know of a value in time. A form gives `at`, `integral` and `pace`.

    Times may be numbers or arrays. A schedule is false if it is always 0. One that holds a user's
    function knows its integral and all its jumps only once it is `surveyed`.
    """

    def at(self, t: Any) -> Any:
        raise NotImplementedError

    def integral(self, start: Any, span: Any) -> Any:
        """Return the integral from ``start`` over ``span``, keeping the digits of a short span."""
        raise NotImplementedError

    def log_at(self, t: Any) -> Any:
        import numpy as np

        with np.errstate(divide="ignore"):
            return np.log(self.at(t))

    @property
    def pace(self) -> float:
        """The shortest time over which it changes appreciably, between its jumps."""
        return math.inf

    @property
    def error(self) -> float:
        """Of a smooth part that was fitted to a function: a bound on its mean absolute error."""
        return 0.0

    def perturbed(self) -> "Schedule":
        """Return a surveyed schedule with each part raised by its `error`."""
        return Raised(self) if self.error else self

    @property
    def jumps(self) -> tuple[float, ...]:
        """The times at which an integrator must start again."""
        return ()

    def jumps_between(self, since: float, until: float) -> tuple[float, ...]:
        jumps = self.jumps
        return jumps[bisect.bisect_right(jumps, since) : bisect.bisect_left(jumps, until)]

    def from_jump(self, since: float) -> "Schedule":
        """Return the smooth schedule that holds from a jump up to and at the next."""
        return self

    @property
    def constant(self) -> bool:
        return self.pace == math.inf and not self.jumps

    def peak(self, end: float, start: float = 0.0) -> float:
        """Return its largest value between two times. Of a user's function it is an estimate."""
        return max(self.at(start), self.at(end))

    def during(self, since: float, until: float, key: str = "") -> "Schedule":
        """Return it with any function read only between these times, and blamed on ``key``."""
        return self

    def surveyed(self, end: float, *, planning: bool = False) -> "Schedule":
        """Return it with any function cut into smooth parts, up to a time.

        While ``planning``, no code of the user's may run, and so 1 stands for such a function.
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
    """A plain number."""

    value: float
    error: float = field(default=0.0, compare=False)

    def at(self, t: Any) -> Any:
        return self.value + 0 * t

    def integral(self, start: Any, span: Any) -> Any:
        return self.value * span


@dataclass(frozen=True)
class Raised(Schedule):
    """A smooth part plus its error, with which a solver measures what that error does."""

    part: Schedule

    def at(self, t: Any) -> Any:
        return self.part.at(t) + self.part.error

    def integral(self, start: Any, span: Any) -> Any:
        return self.part.integral(start, span) + self.part.error * span

    @property
    def pace(self) -> float:
        return self.part.pace


@dataclass(frozen=True)
class Line(Schedule):
    """A value that goes steadily from what ``first`` is at one time to what ``last`` is later."""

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
    def pace(self) -> float:
        return self.until - self.since

    def peak(self, end: float, start: float = 0.0) -> float:
        return super(Line, self.surveyed(end, planning=True)).peak(end, start)

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        first, last = (each.during(0, math.inf, key) for each in (self.first, self.last))
        return Line(self.since, self.until, first, last)

    def surveyed(self, end: float, *, planning: bool = False) -> "Line":
        first, last = (e.surveyed(self.until, planning=planning) for e in (self.first, self.last))
        return Line(self.since, self.until, first, last)


Parts = Sequence[tuple[float, Schedule]]


class Piecewise(Schedule):
    """A schedule made of others. A form gives `parts`."""

    @property
    def parts(self) -> Parts:
        """Each part, after the time from which it holds; the first is 0."""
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
    """Smooth parts, each holding from its start to the next."""

    starts: tuple[float, ...]
    parts: tuple[Schedule, ...]

    @classmethod
    def of(cls, parts: Parts) -> Schedule:
        """Join schedules. One that is spliced itself gives the parts that fall within its turn."""
        flat, ends = [], [*(since for since, _ in parts[1:]), math.inf]
        for (since, whole), until in zip(parts, ends, strict=True):
            if since < until:
                part = whole.during(since, until)
                starts = since, *part.jumps_between(since, until)
                flat += [(float(t), part.from_jump(t)) for t in starts]
        kept = [next(alike) for _, alike in itertools.groupby(flat, lambda part: part[1])]
        return cls(*zip(*kept, strict=True)) if kept[1:] else kept[0][1]

    def _turns(self) -> Iterator[tuple[float, float, Schedule]]:
        return zip(self.starts, (*self.starts[1:], math.inf), self.parts, strict=True)

    @functools.cached_property
    def _starts(self) -> Any:
        import numpy as np

        return np.array(self.starts)

    def _index(self, t: Any) -> Any:
        import numpy as np

        return np.searchsorted(self._starts[1:], t, "right")

    def _by_part(self, which: Any, call: Callable[..., Any], *arrays: Any) -> Any:
        """Call each part once, with the entries of the arrays that belong to it."""
        import numpy as np

        flat, found = [each.ravel() for each in arrays], np.empty(which.size)
        order = np.argsort(which, axis=None, kind="stable")
        used, firsts = np.unique(which.ravel()[order], return_index=True)
        for i, own in zip(used, np.split(order, firsts[1:]), strict=False):
            found[own] = call(self.parts[i], *(each[own] for each in flat))
        return found.reshape(which.shape)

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
        """The integral up to each start, and what rounding has taken from it.

        Without the second row, a small pulse after a large integral would be lost.
        """
        import numpy as np

        whole = np.array(
            [0.0, *(p.integral(a, b - a) for a, b, p in self._turns() if b < math.inf)]
        )
        totals = np.cumsum(whole)
        return np.array([totals, np.cumsum(whole - np.diff(totals, prepend=0))])

    def integral(self, start: Any, span: Any) -> Any:
        import numpy as np

        def own(part: Schedule, start: Any, span: Any) -> Any:
            return part.integral(start, span)

        start, span = np.broadcast_arrays(np.asarray(start, float), np.asarray(span, float))
        starts, first, last = self._starts, self._index(start), self._index(start + span)
        after = np.minimum(first + 1, last)
        head = np.where(first == last, span, starts[after] - start)
        tail = np.where(first == last, 0, np.maximum(span - (starts[last] - start), 0))
        ends = self._by_part(first, own, start, head) + self._by_part(last, own, starts[last], tail)
        return (ends + (self._totals[:, last] - self._totals[:, after]).sum(axis=0))[()]

    @functools.cached_property
    def pace(self) -> float:
        return min(part.pace for part in self.parts)

    @functools.cached_property
    def jumps(self) -> tuple[float, ...]:
        return self.starts[1:]

    def perturbed(self) -> Schedule:
        return Spliced(self.starts, tuple(part.perturbed() for part in self.parts))

    def from_jump(self, since: float) -> Schedule:
        return self.parts[max(bisect.bisect_right(self.starts, since) - 1, 0)]

    def peak(self, end: float, start: float = 0.0) -> float:
        turns = (turn for turn in self._turns() if turn[0] <= end and turn[1] > start)
        return max(part.peak(min(b, end), max(a, start)) for a, b, part in turns)

    def during(self, since: float, until: float, key: str = "") -> Schedule:
        turns = [turn for turn in self._turns() if turn[0] < until and turn[1] > since]
        parts = (part.during(max(a, since), min(b, until), key) for a, b, part in turns)
        return Spliced((0.0, *(a for a, _, _ in turns[1:])), tuple(parts))

    def surveyed(self, end: float, *, planning: bool = False) -> Schedule:
        turns = (turn for turn in self._turns() if turn[0] < end or not turn[0])
        return Spliced.of([(a, part.surveyed(end, planning=planning)) for a, _, part in turns])
