"""All that is asked of one run."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from typing_extensions import TypedDict

from learndyn.models.dotted import assign
from learndyn.models.network import Model
from learndyn.requests.limits import Cost
from learndyn.requests.options import Options

Kind = Literal["theory", "simulation", "analysis"]

Axis = tuple[str, tuple[float, ...]]
"""A key such as ``model.teacher.flip``, or ``options.N`` if the method has it, and its values."""


class Described(TypedDict):
    """The JSON form of a request, with all defaults."""

    kind: Kind
    network: str
    method: str
    model: dict[str, Any]
    options: dict[str, Any]
    over: list[tuple[str, list[float]]]


@dataclass(frozen=True)
class Request:
    """A model, the method to apply, and its options; with ``over``, on a grid of parameters."""

    kind: Kind
    method: str
    model: Model
    options: Options
    over: tuple[Axis, ...] = ()
    cost: Cost = field(default=Cost(), compare=False)
    """The estimate for the whole grid, with which it was admitted."""
    run: str = ""
    """The function that carries it out, from the catalogue."""

    def describe(self) -> Described:
        """Return the canonical JSON form."""
        options = self.options.describe()
        options.pop("method", None)
        return {
            "kind": self.kind,
            "network": self.model.network,
            "method": self.method,
            "model": self.model.describe(),
            "options": options,
            "over": [(key, list(values)) for key, values in self.over],
        }

    def points(self) -> Iterator["Request"]:
        """Yield the plain request at each point of the grid, the last axis fastest."""
        start = {"model": self.model.describe(), "options": self.options.describe()}
        for point in itertools.product(*(values for _, values in self.over)):
            parts = start
            for (key, _), value in zip(self.over, point, strict=True):
                part, *path = key.split(".")
                if part == "model" or path[0] in start["options"]:
                    parts = assign(parts, [part, *path], value)
            model = type(self.model).parse(parts["model"])
            options = type(self.options).parse(parts["options"])
            yield replace(self, model=model, options=options, over=())
