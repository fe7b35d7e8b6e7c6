"""Requests over a grid of parameters, for scans and maps."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from learndyn.catalogue import lookup
from learndyn.exceptions import InputError, Key
from learndyn.figurefile.panelspec import path_of
from learndyn.figurefile.requester import CurveRequest, Requester
from learndyn.requests.grid import Grid
from learndyn.requests.limits import Limits


@dataclass(frozen=True)
class Varied:
    """One key of a ``vary``, its grid, and its place in the file."""

    key: str
    grid: Grid
    where: Key
    limits: Limits

    @staticmethod
    def name_of(key: str) -> str:
        """Return a key without its section."""
        return ".".join(path_of(key)[1:])

    @property
    def axis(self) -> str:
        """The key as a request has it."""
        part = "model" if path_of(self.key)[0] == "model" else "options"
        return f"{part}.{self.name_of(self.key)}"

    def values(self, simulated: bool = False) -> tuple[float, ...]:
        self.limits.check("points", self.grid.size(simulated), *self.where)
        if path_of(self.key)[0] not in ("model", "analysis") and self.name_of(self.key) != "N":
            cause = "only N, or a key of the model or the analysis, can be varied"
            raise InputError(cause, *self.where)
        values = self.grid.spread(simulated)
        if self.name_of(self.key) == "N":
            return tuple(dict.fromkeys(float(round(value)) for value in values))
        return values

    def applied(self, requester: Requester, value: float) -> Requester:
        return requester.set(path_of(self.key), value, self.where)


def over_grid(requester: Requester, axes: Sequence[Varied]) -> list[CurveRequest]:
    """Request the line and the guides, each as one run over the grid, checking every point."""
    grids, limits = [axis.values() for axis in axes], requester.limits
    limits.check("points", math.prod(map(len, grids)), *axes[0].where[:-1])
    t = requester.moments()[-1:] if requester.sections["time"] else None
    points: list[list[CurveRequest]] = []
    for values in itertools.product(*map(requester.visited, grids)):
        point = requester
        for axis, value in zip(axes, values, strict=True):
            point = axis.applied(point, value)
        points.append(point.line(t) + point.guides(t))
        if len({tuple(each.method for each in points[i]) for i in (0, -1)}) > 1:
            raise InputError("the points need different solvers: set theory.method", *axes[0].where)
    over = tuple((axis.axis, grid) for axis, grid in zip(axes, grids, strict=True))
    try:
        return [lookup.joined(same, over, limits) for same in zip(*points, strict=True)]
    except InputError as error:
        raise error.under(*axes[0].where) from None
