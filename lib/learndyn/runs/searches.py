"""With ``eta: {best_at: T}``, a separate search finds the schedule that solvers then use."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.exceptions import InputError
from learndyn.models.network import Model
from learndyn.models.options import Options
from learndyn.models.schedules.best_at import Highest, Horizon, Pieces, best_at, following, with_eta
from learndyn.runs.request import Request

SEARCH = "optimal_schedule"
"""The name of the search in the table of analyses."""

Schedules = Mapping[str, Sequence[float]]
"""The rates that searches found, by their `search_key`."""


class SearchOptions(Options):
    horizon: Horizon
    """The time at which E_g is minimised."""
    pieces: Pieces = 40
    """The number of equal intervals of time, on each of which the rate is constant."""
    highest: Highest = 10
    """The largest rate allowed."""


def search_for(model: Model) -> Request | None:
    """Return the `Request` that finds the schedule for ``eta: {best_at: T}``; otherwise None."""
    if (wanted := best_at(model)) is None:
        return None
    options = SearchOptions(horizon=wanted.best_at, pieces=wanted.pieces, highest=wanted.highest)
    return Request("analysis", SEARCH, with_eta(model, 1), options)


def search_key(model: Model, options: Options) -> str:
    return json.dumps([model.describe(), options.describe()], default=id)


def reads_searches(model: Mapping[str, Any], linked: Mapping[str, Sequence[Any]]) -> bool:
    """Tell from the JSON form of a `Request` whether any of its points has ``best_at``."""
    rates = [model.get("eta"), *linked.get("model.eta", ())]
    return any(isinstance(eta, Mapping) and "best_at" in eta for eta in rates)


def searches(request: Request) -> list[Request]:
    """Return the distinct searches for a schedule that the points of a `Request` need."""
    if not reads_searches(request.model.describe(), request.linked):
        return []
    found = filter(None, (search_for(point.model) for point in request.points()))
    return list({search_key(each.model, each.options): each for each in found}.values())


def with_found_schedule(model: Model, schedules: Schedules) -> Model:
    """Return the model with any ``best_at`` replaced by the schedule that its search found."""
    if (search := search_for(model)) is None:
        return model
    options = search.options.describe()
    rates = schedules.get(search_key(search.model, search.options), ())
    if len(rates) != options["pieces"]:
        raise InputError("the result of its search is missing", "eta", "best_at")
    return following(model, options["horizon"], rates)
