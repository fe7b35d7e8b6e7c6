"""Formulas outside the sections, as in ``xlim`` or a grid, and the use made of parameters."""

from collections.abc import Iterator, Mapping
from typing import Any

from learndyn.exceptions import InputError, Key
from learndyn.figures.spec.requests import Requester
from learndyn.figures.spec.sections import Layer
from learndyn.models.base import as_list, nearest, unknown
from learndyn.models.functions import formula as formulas

AS_THEY_ARE = ("show", "against", "sweep", "panels", "curves", "data")
"""Keys whose formulas are resolved for each curve, or that hold further layers."""
GRIDS = ("vary", "across", "up")


def _in_layer(key: str) -> bool:
    return key.partition(".")[0] in Layer.model_fields


def _layer(data: Mapping[str, Any], where: Key) -> Layer:
    try:
        return Layer.parse({key: value for key, value in data.items() if _in_layer(key)})
    except InputError as error:
        raise error.under(*where) from None


def _changing(data: Mapping[str, Any], requester: Requester, where: Key) -> Iterator[Key]:
    """Yield the keys that differ from curve to curve, or from point to point, within a panel."""
    for grid in (data.get(key) for key in ("sweep", *GRIDS)):
        yield from map(requester.path_of, grid if isinstance(grid, Mapping) else ())
    for i, curve in enumerate(as_list(data.get("curves"))):
        if isinstance(curve, Mapping):
            yield from (path for path, _, _ in _layer(curve, (*where, "curves", i)).changes())
            yield from _changing({**curve, "curves": None}, requester, where)


def settled(data: Any, above: Requester, override: Layer | None = None, where: Key = ()) -> Any:
    """Return a figure, a panel or a curve with numbers for the formulas outside its sections."""
    if not (isinstance(data, Mapping) and formulas.within(data)):
        return data
    requester = above.under(_layer(data, where), where)
    requester = requester.under(override, ("--config",)) if override else requester
    result = dict(data)
    for key, value in data.items():
        if key in ("panels", "curves") and value:
            items = enumerate(as_list(value))
            result[key] = [settled(item, requester, None, (*where, key, i)) for i, item in items]
        elif not (_in_layer(key) or key in AS_THEY_ARE) and formulas.within(value):
            result[key], used = requester.number_of(value, *where, key)
            for path in _changing(data, requester, where):
                for name in (each for each in used if each[: len(path)] == path != ("simulation",)):
                    cause = f"needs one value, but {'.'.join(map(str, name))} changes in this panel"
                    raise InputError(cause, *where, key)
    return result


def mentioned(data: Any) -> set[str]:
    """Return the names in all the formulas of a file."""
    if isinstance(data, Mapping):
        own = formulas.mentioned(str(data["formula"])) if "formula" in data else set()
        return own.union(*map(mentioned, data.values()))
    return set().union(*map(mentioned, data)) if isinstance(data, list) else set()


def for_figure(override: Mapping[str, Any], used: set[str], data: Any) -> Layer | None:
    """Return the command line's overrides, without the parameters that belong to other figures."""
    try:
        layer = Layer.parse(override)
        declared = list(_layer(data, ()).parameters or ()) if isinstance(data, Mapping) else []
    except InputError:
        return None  # the file's own mistake, which is named when it is read
    for name in (layer.parameters or {}).keys() - used - {*declared}:
        if nearest(name, declared, 0.7):
            raise InputError(unknown("parameter", name, declared), "--config", "parameters", name)
    kept = {name: value for name, value in (layer.parameters or {}).items() if name in used}
    if not override:
        return None
    return layer.model_construct(
        layer.model_fields_set, **dict(layer) | {"parameters": kept or None}
    )
