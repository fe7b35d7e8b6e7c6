"""Phases: changes to a model's keys from a given time on. Each adds to the earlier changes."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import Frozen, Positive, as_list, unknown
from learndyn.models.dotted import RATES, assign

MAX_PHASES = 1000
SECTIONS = ("teacher", "spectrum", "tasks", "mixture")
"""The nested keys whose entries a phase changes one by one. Other values are replaced whole."""

Phases = Annotated[
    tuple[dict[str, Any], ...], Field(max_length=MAX_PHASES), BeforeValidator(as_list)
]


class _Start(Frozen):
    since: Positive


def _start_time(phase: Mapping[str, Any], last: float) -> float:
    if "from" not in phase:
        raise InputError("is required: the time at which the phase begins", "from")
    try:
        since = _Start(since=phase["from"]).since
    except InputError as error:
        raise InputError(error.cause, "from") from None
    if since <= last:
        raise InputError(f"the times should increase, but {since:g} follows {last:g}", "from")
    return since


def _changes(phase: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in phase.items():
        if key in SECTIONS and isinstance(value, Mapping):
            yield from ((f"{key}.{name}", item) for name, item in value.items())
        elif key != "from":
            yield key, value


def _canonical_value(described: Any, key: str, given: Any) -> Any:
    for name in key.split("."):
        if not isinstance(described, Mapping) or name not in described:
            return given
        described = described[name]
    return described


def _canonical(described: Any, changes: Mapping[str, Any]) -> dict[str, Any]:
    return {key: _canonical_value(described, key, changes[key]) for key in sorted(changes)}


def _next_stage(
    model: Any, values: dict[str, Any], changes: Mapping[str, Any], place: str = "a phase"
) -> Any:
    for key, value in sorted(changes.items()):
        head, *rest = key.split(".")
        if head not in values:
            changeable = (name for name in values if not model.why_unchangeable(name))
            raise InputError(
                unknown("key", head, [*["from"] * (place == "a phase"), *changeable]), key
            )
        if cause := model.why_unchangeable(key):
            raise InputError(f"cannot change in {place}: {cause}", key)
        if {"formula", "file", "function", "inputs"} & set(rest):
            raise InputError(f"{place} must give the whole function, as in {{formula: ...}}", key)
        values = assign(values, [head, *rest], value)
    try:
        return model.followed_by(values)
    except InputError as error:
        failed_key = ".".join(map(str, error.key))
        if blamed := [key for key in changes if f"{failed_key}.".startswith(f"{key}.")]:
            raise error.at(blamed[0], *error.key[blamed[0].count(".") + 1 :]) from None
        raise Conflict(
            f"{'from here on' if place == 'a phase' else 'here'}, {failed_key}: {error.cause}"
        ) from None


def unfolded(model: Any) -> Iterator[tuple[dict[str, Any], Any]]:
    """Yield each entry of `phases` in canonical form, with the model that applies in that phase."""
    since, values = 0.0, model.describe() | {"phases": []} if model.phases else {}
    stage = model
    for number, phase in enumerate(model.phases):
        try:
            since, changes = _start_time(phase, since), dict(_changes(phase))
            stage = _next_stage(stage, values, changes)
        except InputError as error:
            raise error.under("phases", number) from None
        values = stage.describe()
        yield {"from": since} | _canonical(values, changes), stage


def for_test(model: Any) -> tuple[dict[str, Any], Any]:
    """Return the key `test` in canonical form, and the model in which its changes are in force."""
    changes = dict(_changes(model.test))
    fresh = model.describe() | {"phases": [], "test": None}
    fresh |= {"alpha": "inf", "order": "random", "batch": 1}
    try:
        for key in model.test:
            if key.partition(".")[0] in ("from", "drift", "gradient", *RATES):
                raise InputError("has no effect on how the errors are measured", key)
        tested = _next_stage(model.parse(fresh), fresh, changes, "test")
    except InputError as error:
        raise error.under("test") from None
    return _canonical(tested.describe(), changes), tested
