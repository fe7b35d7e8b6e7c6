"""`BestAt`, the value of `eta` that asks for a search for the optimal schedule."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from learndyn.models.base import Count, Frozen, Number
from learndyn.models.network import Model
from learndyn.models.schedules.forms import Schedule

AnyModel = TypeVar("AnyModel", bound=Model)

Horizon = Annotated[Number, Field(ge=1e-9, le=1e12)]
Pieces = Annotated[Count, Field(le=1000)]
Highest = Annotated[Number, Field(ge=1e-9, le=1e9)]


class BestAt(Schedule, Frozen):
    """The piecewise constant learning rate that minimises E_g at a given time."""

    best_at: Horizon
    """The time at which E_g is minimised. After it, the last rate stays in force."""
    pieces: Pieces = 40
    """The number of equal intervals of time, on each of which the rate is constant."""
    highest: Highest = 10
    """The largest rate that the search may choose."""

    @property
    def constant(self) -> bool:
        return False


def best_at(model: Model) -> BestAt | None:
    """Return the model's eta if it is a `BestAt`, otherwise None."""
    eta = getattr(model, "eta", None)
    return eta if isinstance(eta, BestAt) else None


def with_eta(model: AnyModel, eta: Any) -> AnyModel:
    return model.parse(model.describe() | {"eta": eta})


def starts(horizon: float, pieces: int) -> list[float]:
    """Return the start times of ``pieces`` equal intervals between 0 and ``horizon``."""
    return [horizon * piece / pieces for piece in range(pieces)]


def following(model: AnyModel, horizon: float, rates: Sequence[float]) -> AnyModel:
    """Return the model whose eta takes these rates, on equal intervals up to the horizon."""
    times = starts(horizon, len(rates))
    if batch := getattr(model, "fraction", 0):  # the search gives each batch the rate at its start
        times = [batch * math.ceil(t / batch - 1e-9) for t in times]
    return with_eta(model, {"steps": list(dict(zip(times, rates, strict=True)).items())})
