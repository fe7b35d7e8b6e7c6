"""The times that are computed beyond those of ``time``, for markers and for time functions."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Literal

from learndyn.exceptions import InputError, Key
from learndyn.figures import time_functions
from learndyn.figures.spec.scope import Scope
from learndyn.figures.time_functions import Call
from learndyn.models.functions.formula import mentioned
from learndyn.models.grid import Grid

Sampling = Literal["markers", "spaced", "all"]
"""A simulation's times: the grid's markers, also `between_markers`, or all the grid's points."""

EARLY = (0.1, 0.2, 0.3, 0.4, 0.7)
"""Times in the first interval between markers, where a learning curve usually falls fastest. With
the default `points`, the theory is solved at these times too."""
WINDOW_POINTS = 201
"""The times within the window of ``mean`` or ``exponent``."""
PASSAGE_POINTS, PASSAGE_RATIO, PASSAGE_EARLIEST = 501, 1.025, 1e-4
"""``passage`` searches this many equally spaced times. Before these are as close as the ratio, it
searches times with that ratio, back to this fraction of the last time."""


def for_summary(summary: str) -> Sampling:
    """Return the `Sampling` of a panel that draws a simulation in time with this `summary`."""
    return "all" if summary == "runs" else "spaced"


def between_markers(grid: Grid) -> list[float]:
    """Return more times to simulate, from which markers can be spaced along the drawn curve."""
    count = grid.size(simulated=True)
    if grid.values or grid.markers or grid.points <= count:
        return []
    halves = Grid(
        start=grid.start, stop=grid.stop, spacing=grid.spacing, points=2 * count - 1
    ).spread()
    resolved = (part for part in EARLY if part * (grid.points - 1) >= count - 1)  # by the theory
    early = [grid.start + part * (halves[2] - grid.start) for part in resolved]
    return [*halves[1::2], *early * (grid.spacing == "linear")]


def calls_in(formulas: Sequence[tuple[Key, str]]) -> list[tuple[Key, Call]]:
    """Return the time functions in (place in the file, text) of formulas, each with that place."""
    found = []
    for key, text in formulas:
        with contextlib.suppress(InputError):  # reported when the quantities are known
            formula = time_functions.parse(text, tuple(sorted(mentioned(text))))
            found += [(key, call) for call in formula.all_calls()]
    return found


def needed_by(call: Call, key: Key, scope: Scope, stop: float, points: int) -> Iterator[float]:
    """Yield the times that a time function needs. Raise `InputError` for one past ``stop``."""
    bounds = call.arguments[1:]
    if call.function == "passage" or any(b.calls or b.used - scope.names.keys() for b in bounds):
        count = max(points, PASSAGE_POINTS) - 1
        yield from (stop * i / count for i in range(count))
        t = min(1 / count / (PASSAGE_RATIO - 1), 1)
        while (t := t / PASSAGE_RATIO) > PASSAGE_EARLIEST:
            yield t * stop
        return
    times = [b.value({name: scope.value(name, *key) for name in b.used}) for b in bounds]
    for t in (t for t in times if not 0 <= t <= stop * (1 + 1e-9)):
        cause = f"{call.function}() asks for t = {t:g}, but learning runs from 0 to {stop:g}"
        raise InputError(cause, *key)
    if call.function == "at":
        yield times[0]
        return
    if times[0] >= times[1] or (call.function == "exponent" and not times[0]):
        least = "0 < " * (call.function == "exponent")
        raise InputError(f"{call.function}() needs {least}start < stop", *key)
    spacing = "log" if call.function == "exponent" else "linear"
    count = max(points, WINDOW_POINTS)
    yield from Grid(start=times[0], stop=times[1], points=count, spacing=spacing).spread()


def merged(times: Sequence[float], more: Sequence[float], step: float) -> tuple[float, ...]:
    """Return increasing times with ``more`` added, which are rounded to multiples of ``step``."""
    if step > 1e-9 * times[-1]:
        more = [math.floor(t / step + 0.5) * step for t in more]
    rounded = {float(f"{t:.12g}"): t for t in times}
    added = {float(f"{t:.12g}") for t in more} - rounded.keys()
    return tuple(sorted([*times, *(t for t in added if t < times[-1])]))
