"""Changing one leaf of a nested description, named by a dotted key."""

from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.exceptions import InputError

RATES = "eta", "gamma", "eta_w", "gamma_w", "eta_bias"
SHORTHAND = {"rule": "name", **dict.fromkeys(RATES, "initial")}
"""The key that a bare value stands for."""


def of_phase(path: Sequence[str]) -> tuple[int, str]:
    """Return the place in the list, and the key there, that ``2.eta`` or a lone ``eta`` names."""
    if path[0].isdecimal():
        return int(path[0]) - 1, ".".join(path[1:])
    return 0, ".".join(path)


def _in_phase(phases: Sequence[Any], path: Sequence[str], leaf: Any) -> list[Any]:
    """A phase keeps its keys dotted, as it changes only those."""
    place, key = of_phase(path)
    if not 0 <= place < len(phases):
        raise InputError(f"names no phase: the model has {len(phases)} here, counted from 1")
    if len(phases) > 1 and not path[0].isdecimal():
        raise InputError(f"should name one of the {len(phases)} phases, as in phases.1.{key}")
    if key and isinstance(phases[place], Mapping):
        kept = {k: v for k, v in phases[place].items() if not f"{k}.".startswith(f"{key}.")}
        head, _, rest = key.partition(".")
        inside = rest and isinstance(kept.get(head), Mapping)
        leaf = assign(kept, key.split("."), leaf) if inside else kept | {key: leaf}
    elif key:
        raise InputError(f"phase {place + 1} should be keys and values, such as {{from: 10}}")
    return [*phases[:place], leaf, *phases[place + 1 :]]


def assign(values: Mapping[str, Any], path: Sequence[str], leaf: Any) -> dict[str, Any]:
    """Return a copy of ``values`` with one leaf set.

    Shorthand on the way is spelt out first.
    """
    head, *rest = path
    if not rest:
        return {**values, head: leaf}
    inner = values.get(head)
    if head == "phases":
        phases = inner if isinstance(inner, list | tuple) else [inner] if inner else []
        return {**values, head: _in_phase(phases, rest, leaf)}
    if inner is None:
        inner = {}
    elif not isinstance(inner, Mapping):
        inner = {SHORTHAND[head]: inner} if head in SHORTHAND else {}
    return {**values, head: assign(inner, rest, leaf)}
