"""A learning rate that stands for the best schedule."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from learndyn.models.base import Count, Frozen, Number
from learndyn.models.network import Model
from learndyn.models.schedules.forms import Schedule

Some = TypeVar("Some", bound=Model)

Horizon = Annotated[Number, Field(ge=1e-9, le=1e12)]
Pieces = Annotated[Count, Field(le=1000)]
Highest = Annotated[Number, Field(ge=1e-9, le=1e9)]


class BestAt(Schedule, Frozen):
    """The rate, constant on equal stretches, that makes E_g least at a time."""

    best_at: Horizon
    """That time. Past it, the last rate holds."""
    pieces: Pieces = 40
    """The number of stretches."""
    highest: Highest = 10
    """The largest rate allowed."""

    @property
    def constant(self) -> bool:
        return False


def best_at(model: Model) -> BestAt | None:
    """Return the model's rate, if that has yet to be searched for."""
    eta = getattr(model, "eta", None)
    return eta if isinstance(eta, BestAt) else None


def with_eta(model: Some, eta: Any) -> Some:
    return model.parse(model.describe() | {"eta": eta})


def starts(horizon: float, pieces: int) -> list[float]:
    """Return the time at which each stretch begins."""
    return [horizon * piece / pieces for piece in range(pieces)]


def following(model: Some, horizon: float, rates: Sequence[float]) -> Some:
    """Return the model whose eta takes these rates, on equal stretches up to the horizon."""
    times = starts(horizon, len(rates))
    if batch := getattr(model, "fraction", 0):  # the search gives each batch the rate at its start
        times = [batch * math.ceil(t / batch - 1e-9) for t in times]
    return with_eta(model, {"steps": list(dict(zip(times, rates, strict=True)).items())})
