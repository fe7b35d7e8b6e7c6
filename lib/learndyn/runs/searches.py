"""The search for the best schedule, as a run of its own that other runs read."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.exceptions import InputError
from learndyn.models.network import Model
from learndyn.models.options import Options
from learndyn.models.schedules.best_at import Highest, Horizon, Pieces, best_at, following, with_eta
from learndyn.runs.request import Request

SEARCH = "optimal_schedule"
"""Its name among the analyses."""

Schedules = Mapping[str, Sequence[float]]
"""The rates that searches found, by their `question`."""


class SearchOptions(Options):
    horizon: Horizon
    """The time at which E_g is to be least."""
    pieces: Pieces = 40
    """The number of equal stretches, on each of which the rate is constant."""
    highest: Highest = 10
    """The largest rate allowed."""


def search_for(model: Model) -> Request | None:
    """Return the search that a model's eta stands for. The search's own model has no such rate."""
    if (wanted := best_at(model)) is None:
        return None
    options = SearchOptions(horizon=wanted.best_at, pieces=wanted.pieces, highest=wanted.highest)
    return Request("analysis", SEARCH, with_eta(model, 1), options)


def question(model: Model, options: Options) -> str:
    """Return what tells one search from another."""
    return json.dumps([model.describe(), options.describe()], default=id)


def reads_searches(model: Mapping[str, Any], linked: Mapping[str, Sequence[Any]]) -> bool:
    """Tell from the JSON form of a request whether eta stands for a search at any point."""
    rates = [model.get("eta"), *linked.get("model.eta", ())]
    return any(isinstance(eta, Mapping) and "best_at" in eta for eta in rates)


def searches(request: Request) -> list[Request]:
    """Return the searches that a request reads, each once."""
    if not reads_searches(request.model.describe(), request.linked):
        return []
    found = filter(None, (search_for(point.model) for point in request.points()))
    return list({question(each.model, each.options): each for each in found}.values())


def settled(model: Model, schedules: Schedules) -> Model:
    """Return the model with the schedule that was found for it, if it asks for one."""
    if (search := search_for(model)) is None:
        return model
    options = search.options.describe()
    rates = schedules.get(question(search.model, search.options), ())
    if len(rates) != options["pieces"]:
        raise InputError("the schedule that it stands for is missing", "eta", "best_at")
    return following(model, options["horizon"], rates)
