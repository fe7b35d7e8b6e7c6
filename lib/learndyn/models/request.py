"""A complete order for one run."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from learndyn.models.dotted import assign
from learndyn.models.limits import Cost
from learndyn.models.network import Model
from learndyn.models.options import Options

Kind = Literal["theory", "simulation", "analysis"]

Axis = tuple[str, tuple[float, ...]]
"""A key such as ``model.teacher.flip``, or ``options.N`` if the method has it, and its values."""


def module_of(kind: str, network: str, method: str) -> str:
    """Return the name of the module whose ``run`` carries out a method."""
    folder = "simulators" if kind == "simulation" else "theory"
    return f"learndyn.{folder}.{network}.{method.replace('-', '_')}"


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

    @property
    def module(self) -> str:
        return module_of(self.kind, self.model.network, self.method)

    def describe(self) -> dict[str, Any]:
        """Return the canonical JSON form."""
        options = self.options.describe()
        options.pop("method", None)
        return {
            "kind": self.kind,
            "network": self.model.network,
            "method": self.method,
            "model": self.model.describe(),
            "options": options,
            "over": [[key, list(values)] for key, values in self.over],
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
