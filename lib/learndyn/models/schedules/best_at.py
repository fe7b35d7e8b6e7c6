"""`BestAt`, the value of a key that asks for a search for its optimal schedule."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from learndyn.models.base import ByForm, Count, Frozen, NonNegative, Number
from learndyn.models.dotted import RATES
from learndyn.models.functions.function import OneLine
from learndyn.models.network import Model
from learndyn.models.schedules.forms import RateForms, Schedule
from learndyn.models.schedules.shares import unequal

AnyModel = TypeVar("AnyModel", bound=Model)

Horizon = Annotated[Number, Field(ge=1e-9, le=1e12)]
Pieces = Annotated[Count, Field(le=1000)]
Highest = Annotated[Number, Field(ge=1e-9, le=1e9)]

LISTS = {"task": "task_probability", "mixture.weights": "cluster_probability"}
"""The keys that hold a list of probabilities, and the name of each in a result."""
HIGHEST = dict.fromkeys(RATES, 10.0) | {"dropout": 0.9} | dict.fromkeys(LISTS, 1.0)
"""The keys whose schedule can be searched for, each with its default upper bound."""

Found = Mapping[str, Sequence[float]]
"""Each key's value in each piece. For a list, all its entries in one piece follow each other."""


class BestAt(Schedule, Frozen):
    """The piecewise constant schedule that minimises E_g, or another objective, at a given time."""

    best_at: Horizon
    """The time at which the objective is minimised. After it, the last value stays in force."""
    pieces: Pieces = 40
    """The number of equal intervals of time, on each of which the value is constant."""
    lowest: NonNegative = 0
    """The smallest value that the search may choose."""
    highest: Highest | None = None
    """The largest value: by default 10, or 0.9 for `dropout`, or 1 for a probability."""
    objective: OneLine = "E_g"
    """A formula of the quantities at that time, such as `E_task[1] + E_task[2]`."""

    @property
    def constant(self) -> bool:
        return False


SearchedRate = Annotated[RateForms | BestAt, ByForm]


def value_at(values: Any, key: str) -> Any:
    """Return the value of a dotted key in a model or in its JSON form, or None."""
    for name in key.split("."):
        values = values.get(name) if isinstance(values, Mapping) else getattr(values, name, None)
    return values


def searched(model: Model) -> dict[str, BestAt]:
    """Return the model's keys that hold a `BestAt`."""
    return {key: given for key in HIGHEST if isinstance(given := value_at(model, key), BestAt)}


def entry_count(model: Any, key: str) -> int:
    """Return the number of values that a key takes in one piece."""
    return len(model.components) if key in LISTS else 1


def without_schedules(model: AnyModel, keys: Iterable[str]) -> AnyModel:
    """Return the model with a fixed value, which is not 0, at each key that is to be searched."""
    values: dict[str, Any] = {key: 0.5 if key == "dropout" else 1 for key in keys}
    values |= {key: unequal(entry_count(model, key)) for key in values.keys() & LISTS}
    return model.replace(**values)


def starts(horizon: float, pieces: int, batch: float = 0) -> list[float]:
    """Return the start times of equal intervals, delayed to whole updates of a batch fraction."""
    times = [horizon * piece / pieces for piece in range(pieces)]
    return [batch * math.ceil(t / batch - 1e-9) for t in times] if batch else times


def following(model: AnyModel, horizon: float, found: Found) -> AnyModel:
    """Return the model whose keys take these values, on equal intervals up to the horizon."""

    def steps(values: Sequence[float]) -> dict[str, Any]:
        times = starts(horizon, len(values), getattr(model, "fraction", 0))
        return {"steps": list(dict(zip(times, values, strict=True)).items())}

    schedules: dict[str, Any] = {}
    for key, values in found.items():
        count = entry_count(model, key)
        entries = [steps(values[n::count]) for n in range(count)]
        schedules[key] = entries if key in LISTS else entries[0]
    return model.replace(**schedules)
