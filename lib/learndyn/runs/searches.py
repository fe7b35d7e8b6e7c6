"""With ``{best_at: T}`` at some keys, a separate search finds the schedules that solvers use."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.exceptions import Conflict, InputError
from learndyn.models.network import Model
from learndyn.models.options import Options
from learndyn.models.schedules import best_at
from learndyn.models.schedules.best_at import HIGHEST, LISTS, Found, value_at
from learndyn.models.schedules.search import SearchOptions
from learndyn.runs.request import Request

SEARCH = "optimal_schedule"
"""The name of the search in the table of analyses."""

Schedules = Mapping[str, Found]
"""What searches found, by their `search_key`."""


def search_for(model: Model) -> Request | None:
    """Return the `Request` that finds the schedules of all keys with ``best_at``; else None."""
    if not (wanted := best_at.searched(model)):
        return None
    (name, first), *_ = wanted.items()
    for key, each in wanted.items():
        for option in ("best_at", "pieces", "objective"):
            if getattr(each, option) != getattr(first, option):
                cause = f"should be {getattr(first, option)}, as for {name}: one search finds both"
                raise Conflict(cause, *key.split("."), option)
        try:
            SearchOptions(horizon=1, keys=key, lowest=each.lowest, highest=each.highest)
        except InputError as error:
            raise error.under(*key.split(".")) from None
    options = SearchOptions(
        horizon=first.best_at,
        pieces=first.pieces,
        keys=list(wanted),
        lowest={key: each.lowest for key, each in wanted.items()},
        highest={key: each.highest or HIGHEST[key] for key, each in wanted.items()},
        objective=first.objective,
    )
    return Request("analysis", SEARCH, best_at.without_schedules(model, wanted), options)


def search_key(model: Model, options: Options) -> str:
    return json.dumps([model.describe(), options.describe()], default=id)


def reads_searches(model: Mapping[str, Any], linked: Mapping[str, Sequence[Any]]) -> bool:
    """Tell from the JSON form of a `Request` whether any of its points has ``best_at``."""
    heads = {key.partition(".")[0] for key in HIGHEST}
    models = [model, *({head: each} for head in heads for each in linked.get(f"model.{head}", ()))]
    values = (value_at(each, key) for each in models for key in HIGHEST)
    return any(isinstance(value, Mapping) and "best_at" in value for value in values)


def searches(request: Request) -> list[Request]:
    """Return the distinct searches for a schedule that the points of a `Request` need."""
    if not reads_searches(request.model.describe(), request.linked):
        return []
    found = filter(None, (search_for(point.model) for point in request.points()))
    return list({search_key(each.model, each.options): each for each in found}.values())


def found_in(result: Any) -> dict[str, list[float]]:
    """Return the schedules in the dataset of a search, by the model's keys."""
    names = {key: LISTS.get(key, key) for key in HIGHEST}
    return {key: result[n].values.ravel().tolist() for key, n in names.items() if n in result}


def found_in_record(record: Mapping[str, Any]) -> dict[str, list[float]]:
    """Return the schedules in the record of a search."""
    numbers = record.get("numbers", {})
    return {key: numbers[key].get("values", []) for key in HIGHEST if key in numbers}


def with_found_schedule(model: Model, schedules: Schedules) -> Model:
    """Return the model with each ``best_at`` replaced by the schedule that its search found."""
    if (search := search_for(model)) is None:
        return model
    options, found = (
        vars(search.options),
        schedules.get(search_key(search.model, search.options), {}),
    )
    for key in options["keys"]:
        if len(found.get(key, ())) != options["pieces"] * best_at.entry_count(model, key):
            raise InputError("the result of its search is missing", *key.split("."), "best_at")
    return best_at.following(
        model, options["horizon"], {key: found[key] for key in options["keys"]}
    )
