"""Describing the computations over a grid of parameters, for scans and maps."""

import contextlib
import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from learndyn.exceptions import InputError, Key, errors_under
from learndyn.figures.spec.curve_request import CurveRequest
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.figures.spec.sections import SECTIONS, Path
from learndyn.models.base import as_number
from learndyn.models.grid import Grid
from learndyn.runs.registry import lookup

PARTS = {"model": "model", "analysis": "options", "simulation": "options"}
"""For each top-level key of a figure file, the attribute of `Request` that holds its values."""
MOST_COMPARED = 20
"""On a grid with more points, `show` accepts the quantities of only the first, middle and last."""


class Names(Grid):
    """A grid of names instead of numbers. They are drawn at 1, 2, and so on."""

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
OneAxis = Annotated[dict[str, GridOrNames], Field(min_length=1, max_length=1)]


def name_of(key: str) -> str:
    """Return a dotted key without a prefix such as ``model.`` or ``experiment.parameters.``."""
    section, dot, rest = key.partition(".")
    return rest.removeprefix("parameters.") if dot and section in SECTIONS else key


@dataclass(frozen=True)
class VariedKey:
    """One key of a ``vary``, its grid, its place in the file, and the curve that it belongs to."""

    key: str
    grid: Grid
    where: Key
    curve: RequestBuilder

    @functools.cached_property
    def path(self) -> Path:
        return self.curve.checked_path(self.key, self.where)

    @property
    def axis(self) -> str:
        """The key's name in `Request.over`. For a grid of names, it starts with ``parameters.``."""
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
    def _is_integer(self) -> bool:
        return all(value.is_integer() for value in map(float, self.grid.spread(simulated=True)))

    def applied(self, builder: RequestBuilder, value: float) -> RequestBuilder:
        if isinstance(self.grid, Names):
            return builder.set(self.path, self.grid.names[int(value) - 1], self.where)
        if self.path[0] != "experiment":
            return builder.set(self.path, value, self.where)
        if builder.sections["experiment"] is None:
            return builder
        return builder.set(self.path, int(value) if self._is_integer else value, self.where)


class _MixedSolvers(Exception):
    """The points of a grid would get different solvers. The arguments are two solvers' names."""


def over_grid(
    builder: RequestBuilder, axes: Sequence[VariedKey], simulated: bool = False
) -> list[CurveRequest]:
    """Return one `Request` over the whole grid for the theory, and one for each guide.

    If ``simulated``, return instead one for the simulation, over the grid's markers.

    Every grid point is validated. If ``method: auto`` would pick different solvers at different
    points, use whichever of the two covers them all.
    """
    key = "simulation" if simulated else "theory", "method"
    try:
        return _over_grid(builder, axes, simulated)
    except _MixedSolvers as mixed:
        for method in mixed.args:
            with contextlib.suppress(InputError):
                return _over_grid(builder.set(key, method, axes[0].where), axes, simulated)
        cause = "the points need different solvers, and neither {} nor {} covers them all"
        message = f"{cause.format(*mixed.args)}: set {'.'.join(key)}"
        raise InputError(message, *axes[0].where) from None


def _later_quantities(points: Sequence[CurveRequest]) -> tuple[str, ...]:
    """Return the quantities that a grid's first point lacks, such as R[3,1] as K grows."""
    sampled = points if len(points) <= MOST_COMPARED else (points[len(points) // 2], points[-1])
    found = dict.fromkeys(name for point in sampled for name in lookup.quantities(point))
    first = set(lookup.quantities(points[0]))
    return tuple(name for name in found if name not in first)


def _over_grid(
    builder: RequestBuilder, axes: Sequence[VariedKey], simulated: bool
) -> list[CurveRequest]:
    grids, limits = [axis.values(simulated) for axis in axes], builder.limits
    limits.check("points", math.prod(map(len, grids)), *axes[0].where[:-1])
    timed = bool(builder.sections["time"])
    linked = simulated or bool(builder.calls) or any(isinstance(a.grid, Names) for a in axes)
    has_formulas = builder.sections.has_formulas
    t = builder.listed_times()[-1:] if timed and not has_formulas else None
    points: list[list[CurveRequest]] = []
    for values in itertools.product(*map(builder.points_to_check, grids)):
        point = builder
        for axis, value in zip(axes, values, strict=True):
            point = axis.applied(point, value)
        t = point.listed_times()[-1:] if timed and has_formulas else t
        if simulated:
            points.append(point.simulation_requests(t))
        else:
            points.append(point.theory_requests(t) + point.guide_requests(t))
        linked = linked or (has_formulas and bool(point.scope.touched))
        linked = linked or bool(points[-1] and point.integer_batch)
        if len({tuple(each.method for each in points[i]) for i in (0, -1)}) > 1:
            raise _MixedSolvers(points[-1][0].method, points[0][0].method)
    over = tuple((axis.axis, grid) for axis, grid in zip(axes, grids, strict=True))
    with errors_under(*axes[0].where):
        return [
            replace(
                lookup.joined(same, over, limits, linked),
                constants={name: [p.constants[name] for p in same] for name in same[0].constants},
                later_quantities=_later_quantities(same),
                warnings=next((point.warnings for point in same if point.warnings), ()),
            )
            for same in zip(*points, strict=True)
        ]
