"""A choice by name with options of its own, as a learning rule or an optimiser is."""

from collections.abc import Callable, Mapping
from typing import Any

from learndyn.exceptions import InputError
from learndyn.models.base import choose


def with_defaults(
    kind: str,
    values: Any,
    offered: Mapping[str, Mapping[str, Any]],
    misplaced: Callable[[str, str], str],
) -> Any:
    """Return a name, or a mapping with a ``name``, as a mapping with that name's default options.

    An option of another name raises InputError with the text ``misplaced(its owner, name)``.
    """
    values = {"name": values} if isinstance(values, str) else values
    if not isinstance(values, Mapping) or "name" not in values:
        return values
    name = choose(kind, values["name"], offered)
    given = {key: value for key, value in values.items() if value is not None}
    for owner, options in offered.items():
        for key in sorted(given.keys() & options.keys() - offered[name].keys()):
            raise InputError(misplaced(owner, name), key)
    return {**offered[name], **given}
