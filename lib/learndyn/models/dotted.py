"""Setting one value in nested dictionaries through a dotted key, such as ``teacher.flip``."""

from collections.abc import Mapping, Sequence
from typing import Any

from learndyn.exceptions import InputError

RATES = "eta", "gamma", "eta_w", "gamma_w", "eta_bias", "dropout"
SHORTHAND = {"rule": "name", "optimiser": "name", **dict.fromkeys(RATES, "initial")}
"""The key that a bare value stands for: ``rule: hebb`` means ``rule: {name: hebb}``."""


def of_phase(path: Sequence[str]) -> tuple[int, str]:
    """Split ``2.eta`` into the phase's index, 1, and its key. A lone ``eta`` has the index 0."""
    if path[0].isdecimal():
        return int(path[0]) - 1, ".".join(path[1:])
    return 0, ".".join(path)


def _assign_in_phase(phases: Sequence[Any], path: Sequence[str], leaf: Any) -> list[Any]:
    """Return the phases with ``leaf`` set at ``path``, such as 2.teacher.flip, in one of them."""
    index, key = of_phase(path)
    if not 0 <= index < len(phases):
        raise InputError(f"names no phase: the model has {len(phases)} here, counted from 1")
    if len(phases) > 1 and not path[0].isdecimal():
        raise InputError(f"should name one of the {len(phases)} phases, as in phases.1.{key}")
    if key and isinstance(phases[index], Mapping):
        remaining = {k: v for k, v in phases[index].items() if not f"{k}.".startswith(f"{key}.")}
        head, _, rest = key.partition(".")
        inside = rest and isinstance(remaining.get(head), Mapping)
        leaf = assign(remaining, key.split("."), leaf) if inside else remaining | {key: leaf}
    elif key:
        raise InputError(f"phase {index + 1} should be keys and values, such as {{from: 10}}")
    return [*phases[:index], leaf, *phases[index + 1 :]]


def assign(values: Mapping[str, Any], path: Sequence[str], leaf: Any) -> dict[str, Any]:
    """Return a copy of ``values`` with the value at ``path`` set, expanding any shorthand."""
    head, *rest = path
    if not rest:
        return {**values, head: leaf}
    inner = values.get(head)
    if head == "phases":
        phases = inner if isinstance(inner, list | tuple) else [inner] if inner else []
        return {**values, head: _assign_in_phase(phases, rest, leaf)}
    if inner is None:
        inner = {}
    elif not isinstance(inner, Mapping):
        inner = {SHORTHAND[head]: inner} if head in SHORTHAND else {}
    return {**values, head: assign(inner, rest, leaf)}
