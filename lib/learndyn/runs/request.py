"""`Request`: everything that determines the result of one solution, simulation or analysis."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from learndyn.models.dotted import assign
from learndyn.models.limits import Cost
from learndyn.models.network import Model
from learndyn.models.options import Options

Kind = Literal["theory", "simulation", "analysis"]

Axis = tuple[str, tuple[float, ...]]
"""An axis of a grid: a dotted key such as ``model.teacher.flip``, and its values."""


class Described(TypedDict):
    """The JSON form of a `Request`, with all defaults."""

    kind: Kind
    network: str
    method: str
    model: dict[str, Any]
    options: dict[str, Any]
    over: list[tuple[str, list[float]]]
    linked: NotRequired[dict[str, list[Any]]]
    may_diverge: NotRequired[bool]


@dataclass(frozen=True)
class Request:
    """A model, the method to apply, and its options; with ``over``, on a grid of parameters."""

    kind: Kind
    method: str
    model: Model
    options: Options
    over: tuple[Axis, ...] = ()
    linked: Mapping[str, list[Any]] = field(default_factory=dict)
    """If formulas tie model keys or options to the grid's parameters: their values by point."""
    cost: Cost = field(default=Cost(), compare=False)
    """The estimated cost of the whole grid, which was checked against the limits."""
    run: str = ""
    """The dotted name of the function that computes the result, from `Method.run`."""
    may_diverge: bool = False
    """Whether a divergence is recorded in the result, as it always is on a grid, and not raised."""

    def describe(self) -> Described:
        """Return the canonical JSON form."""
        options = self.options.describe()
        options.pop("method", None)
        described: Described = {
            "kind": self.kind,
            "network": self.model.network,
            "method": self.method,
            "model": self.model.describe(),
            "options": options,
            "over": [(key, list(values)) for key, values in self.over],
        }
        if self.linked:
            described["linked"] = dict(self.linked)
        if self.may_diverge:
            described["may_diverge"] = True
        return described

    @property
    def size(self) -> int:
        """The number of independent parts: the points of a grid, or else a simulation's runs."""
        if self.over:
            return math.prod(len(values) for _, values in self.over)
        return getattr(self.options, "runs", 1) if self.kind == "simulation" else 1

    def points(self, block: range | None = None) -> Iterator["Request"]:
        """Yield a `Request` for each point of the grid, or of ``block``; last axis fastest."""
        start = {"model": self.model.describe(), "options": self.options.describe()}
        keys = list(self.linked) or [key for key, _ in self.over]
        grid = itertools.product(*(values for _, values in self.over))
        points = zip(*self.linked.values(), strict=True) if self.linked else grid
        for point in itertools.islice(points, block.start, block.stop) if block else points:
            parts = start
            for key, value in zip(keys, point, strict=True):
                part, *path = key.split(".")
                unset = path[:1] == ["N"] and start["options"].get("N") is None  # N -> infinity
                if part == "model" or (
                    part == "options" and path[0] in start["options"] and not unset
                ):
                    parts = assign(parts, [part, *path], value)
            model = type(self.model).parse(parts["model"])
            options = type(self.options).parse(parts["options"])
            yield replace(self, model=model, options=options, over=(), linked={})
