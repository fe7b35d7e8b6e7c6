"""Requests over a grid of parameters, for scans and maps."""

import contextlib
import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import PlainValidator

from learndyn.exceptions import InputError, Key
from learndyn.figures.spec.requests import CurveRequest, Requester
from learndyn.figures.spec.sections import SECTIONS, Path
from learndyn.models.base import as_number
from learndyn.models.grid import Grid
from learndyn.runs.registry import lookup

PARTS = {"model": "model", "analysis": "options", "simulation": "options"}
"""The part of a request that a section's keys go into."""
MOST_COMPARED = 20


class Names(Grid):
    """Words in the place of a grid's numbers. They stand at 1, 2, and so on."""

    names: tuple[str, ...]


def _is_word(value: Any) -> bool:
    with contextlib.suppress(InputError):
        return as_number(value) is None
    return isinstance(value, str) and value[:1].isalpha()


def _grid_or_names(value: Any) -> Grid:
    listed = value["values"] if isinstance(value, dict) and value.keys() == {"values"} else value
    if not (isinstance(listed, list) and listed and all(map(_is_word, listed))):
        return Grid.parse(value)
    names = [name.strip().lower() for name in listed]
    if len(set(names)) < len(names):
        raise InputError("holds a name twice")
    return Names(values=list(range(1, len(names) + 1)), names=names)


GridOrNames = Annotated[Grid, PlainValidator(_grid_or_names, json_schema_input_type=Grid)]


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
        """The key as a request has it; for names, the parameter that counts them."""
        if isinstance(self.grid, Names):
            return ".".join(["parameters", *self.path[1:]])
        return ".".join([PARTS.get(self.path[0], self.path[0]), *self.path[1:]])

    def values(self, simulated: bool = False) -> tuple[float, ...]:
        self.curve.limits.check("points", self.grid.size(simulated), *self.where)
        is_N = self.path[1:] == ("N",) and self.path[0] != "parameters"
        if len(self.path) < 2 or (self.path[0] in ("time", "theory", "simulation") and not is_N):
            cause = "only N, a parameter, or a key of the model, the analysis or the experiment"
            raise InputError(f"{cause} can be varied", *self.where)
        if isinstance(self.grid, Names) and self.path[0] != "model":
            raise InputError("should be numbers: only a key of the model takes names", *self.where)
        values = self.grid.spread(simulated)
        return tuple(dict.fromkeys(float(round(value)) for value in values)) if is_N else values

    @functools.cached_property
    def _whole(self) -> bool:
        return all(value.is_integer() for value in map(float, self.grid.spread(simulated=True)))

    def applied(self, requester: Requester, value: float) -> Requester:
        if isinstance(self.grid, Names):
            return requester.set(self.path, self.grid.names[int(value) - 1], self.where)
        if self.path[0] != "experiment":
            return requester.set(self.path, value, self.where)
        if requester.sections["experiment"] is None:
            return requester
        return requester.set(self.path, int(value) if self._whole else value, self.where)


class _Mixed(InputError):
    """The points of a grid would get different solvers."""

    methods: tuple[str, ...] = ()


def over_grid(requester: Requester, axes: Sequence[Varied]) -> list[CurveRequest]:
    """Request the line and the guides, each as one run over the grid, checking every point.

    A line has one solver: where its points would get two, the one that covers them all.
    """
    try:
        return _over_grid(requester, axes)
    except _Mixed as mixed:
        for method in mixed.methods:
            with contextlib.suppress(InputError):
                return _over_grid(requester.set(("theory", "method"), method, axes[0].where), axes)
        raise InputError(mixed.cause, *mixed.key) from None


def _later(points: Sequence[CurveRequest]) -> tuple[str, ...]:
    """Return the quantities that the first point lacks, as it may a bias or a unit."""
    sampled = points if len(points) <= MOST_COMPARED else (points[len(points) // 2], points[-1])
    found = dict.fromkeys(name for point in sampled for name in lookup.quantities(point))
    first = set(lookup.quantities(points[0]))
    return tuple(name for name in found if name not in first)


def _over_grid(requester: Requester, axes: Sequence[Varied]) -> list[CurveRequest]:
    grids, limits = [axis.values() for axis in axes], requester.limits
    limits.check("points", math.prod(map(len, grids)), *axes[0].where[:-1])
    timed = bool(requester.sections["time"])
    linked = any(isinstance(axis.grid, Names) for axis in axes)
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
        linked = linked or bool(points[-1] and point.whole_batch)
        if len({tuple(each.method for each in points[i]) for i in (0, -1)}) > 1:
            methods = points[-1][0].method, points[0][0].method
            cause = "the points need different solvers, and neither {} nor {} covers them all"
            error = _Mixed(f"{cause.format(*methods)}: set theory.method", *axes[0].where)
            error.methods = methods
            raise error
    over = tuple((axis.axis, grid) for axis, grid in zip(axes, grids, strict=True))
    try:
        return [
            replace(
                lookup.joined(same, over, limits, linked),
                constants={name: [p.constants[name] for p in same] for name in same[0].constants},
                later=_later(same),
            )
            for same in zip(*points, strict=True)
        ]
    except InputError as error:
        raise error.under(*axes[0].where) from None
