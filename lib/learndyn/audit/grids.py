"""Finding the grid of a figure file that gives recorded times or parameter values."""

from collections.abc import Sequence
from typing import Any

from learndyn.models.grid import Grid

Keys = dict[str, Any]
MAX_POINTS_TRIED = 1002
"""The limit on the value of ``points`` that is tried, to reproduce a grid of rounded times."""


def grid_of(
    line: Sequence[float], markers: Sequence[float] = (), steps: tuple[float, float] = (0, 0)
) -> Keys:
    """Return a figure file's grid (start, stop, ...) that reproduces recorded positions.

    ``line`` has those of the theory and ``markers`` those of the simulation. They were rounded to
    multiples of ``steps[0]`` and ``steps[1]``, where 0 means no rounding.
    """
    known = list(line or markers)

    def reproduces(points: Sequence[float], wanted: Sequence[float], step: float) -> bool:
        rounded, target = (
            [round(t / step) if step else t for t in times] for times in (points, wanted)
        )
        return not wanted or list(dict.fromkeys(rounded)) == target

    def with_count(keys: Keys, key: str, wanted: Sequence[float], step: float) -> Keys | None:
        counts = range(
            len(wanted), min(10 * len(wanted), MAX_POINTS_TRIED) if step else len(wanted) + 1
        )
        tried = (keys | extra for extra in [{}, *({key: count} for count in counts if count)])
        return next(
            (k for k in tried if reproduces(Grid(**k).spread(key == "markers"), wanted, step)), None
        )

    listed = len(known) < 4 and reproduces(known, markers, steps[1])
    spacings = ("linear", "log") if known[0] > 0 else ("linear",)
    for spacing in () if listed or known[0] >= known[-1] else spacings:
        keys = with_count(
            {"start": known[0], "stop": known[-1], "spacing": spacing}, "points", line, steps[0]
        )
        if keys := keys and with_count(keys, "markers", markers, steps[1]):
            return Grid(**keys).model_dump(exclude_defaults=True)
    return {"values": known}
