"""Requests over a grid of parameters, for scans and maps."""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from learndyn.catalogue import lookup
from learndyn.exceptions import InputError, Key
from learndyn.figurefile.requester import CurveRequest, Requester
from learndyn.figurefile.sections import SECTIONS, Path
from learndyn.requests.grid import Grid

PARTS = {"model": "model", "analysis": "options", "simulation": "options"}
"""The part of a request that a section's keys go into."""


def name_of(key: str) -> str:
    """Return a key without its section."""
    section, dot, rest = key.partition(".")
    return rest.removeprefix("parameters.") if dot and section in SECTIONS else key


@dataclass(frozen=True)
class Varied:
    """One key of a ``vary``, its grid, its place in the file, and the curve that it belongs to."""

    key: str
    grid: Grid
    where: Key
    curve: Requester

    @functools.cached_property
    def path(self) -> Path:
        return self.curve.checked_path(self.key, self.where)

    @property
    def axis(self) -> str:
        """The key as a request has it."""
        return ".".join([PARTS.get(self.path[0], self.path[0]), *self.path[1:]])

    def values(self, simulated: bool = False) -> tuple[float, ...]:
        self.curve.limits.check("points", self.grid.size(simulated), *self.where)
        is_N = self.path[1:] == ("N",) and self.path[0] != "parameters"
        if len(self.path) < 2 or (self.path[0] in ("time", "theory", "simulation") and not is_N):
            cause = "only N, a parameter, or a key of the model, the analysis or the experiment"
            raise InputError(f"{cause} can be varied", *self.where)
        values = self.grid.spread(simulated)
        return tuple(dict.fromkeys(float(round(value)) for value in values)) if is_N else values

    @functools.cached_property
    def _whole(self) -> bool:
        return all(value.is_integer() for value in map(float, self.grid.spread(simulated=True)))

    def applied(self, requester: Requester, value: float) -> Requester:
        if self.path[0] != "experiment":
            return requester.set(self.path, value, self.where)
        if requester.sections["experiment"] is None:
            return requester
        return requester.set(self.path, int(value) if self._whole else value, self.where)


def over_grid(requester: Requester, axes: Sequence[Varied]) -> list[CurveRequest]:
    """Request the line and the guides, each as one run over the grid, checking every point."""
    grids, limits = [axis.values() for axis in axes], requester.limits
    limits.check("points", math.prod(map(len, grids)), *axes[0].where[:-1])
    timed, linked = bool(requester.sections["time"]), False
    following = requester.sections.has_formulas
    t = requester.moments()[-1:] if timed and not following else None
    points: list[list[CurveRequest]] = []
    for values in itertools.product(*map(requester.visited, grids)):
        point = requester
        for axis, value in zip(axes, values, strict=True):
            point = axis.applied(point, value)
        t = point.moments()[-1:] if timed and following else t
        points.append(point.line(t) + point.guides(t))
        linked = linked or (following and bool(point.scope.touched))
        if len({tuple(each.method for each in points[i]) for i in (0, -1)}) > 1:
            raise InputError("the points need different solvers: set theory.method", *axes[0].where)
    over = tuple((axis.axis, grid) for axis, grid in zip(axes, grids, strict=True))
    try:
        return [
            replace(
                lookup.joined(same, over, limits, linked),
                constants={name: [p.constants[name] for p in same] for name in same[0].constants},
            )
            for same in zip(*points, strict=True)
        ]
    except InputError as error:
        raise error.under(*axes[0].where) from None
