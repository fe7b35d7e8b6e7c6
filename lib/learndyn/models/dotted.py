"""Changing one leaf of a nested description, named by a dotted key."""

from collections.abc import Mapping, Sequence
from typing import Any


def assign(values: Mapping[str, Any], path: Sequence[str], leaf: Any) -> dict[str, Any]:
    """Return a copy of ``values`` with one leaf set.

    Shorthand on the way is spelt out first: a name becomes ``{name}``, and a rate ``{initial}``.
    """
    head, *rest = path
    if not rest:
        return {**values, head: leaf}
    inner = values.get(head)
    if inner is None:
        inner = {}
    elif not isinstance(inner, Mapping):
        inner = {"name" if head == "rule" else "initial": inner}
    return {**values, head: assign(inner, rest, leaf)}
