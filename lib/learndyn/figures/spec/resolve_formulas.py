"""Evaluating the formulas in a panel's own keys, such as ``xlim`` or a scan's grid."""

from collections.abc import Iterator, Mapping
from typing import Any

from learndyn.exceptions import InputError, Key, errors_under
from learndyn.figures.spec.requests import RequestBuilder
from learndyn.figures.spec.sections import Layer
from learndyn.models.base import as_list, nearest, unknown
from learndyn.models.functions import formula as formulas

RESOLVED_LATER = ("show", "against", "sweep", "panels", "curves", "data", "quantity")
"""Keys whose formulas are evaluated later for each curve, or that hold panels or curves."""
GRIDS = ("vary", "across", "up")


def _in_layer(key: str) -> bool:
    return key.partition(".")[0] in Layer.model_fields


def _layer(data: Mapping[str, Any], where: Key) -> Layer:
    with errors_under(*where):
        return Layer.parse({key: value for key, value in data.items() if _in_layer(key)})


def _varying_keys(data: Mapping[str, Any], builder: RequestBuilder, where: Key) -> Iterator[Key]:
    """Yield the keys that differ from curve to curve, or along a scan or map, in a panel."""
    for grid in (data.get(key) for key in ("sweep", *GRIDS)):
        yield from map(builder.path_of, grid if isinstance(grid, Mapping) else ())
    for i, curve in enumerate(as_list(data.get("curves"))):
        if isinstance(curve, Mapping):
            yield from (path for path, _, _ in _layer(curve, (*where, "curves", i)).changes())
            yield from _varying_keys({**curve, "curves": None}, builder, where)


def resolved(
    data: Any, above: RequestBuilder, override: Layer | None = None, where: Key = ()
) -> Any:
    """Return a figure's, panel's or curve's data, with formulas in keys like ``xlim`` evaluated."""
    if not (isinstance(data, Mapping) and formulas.within(data)):
        return data
    builder = above.with_layer(_layer(data, where), where)
    builder = builder.with_layer(override, ("--config",)) if override else builder
    result = dict(data)
    for key, value in data.items():
        if key in ("panels", "curves") and value:
            items = enumerate(as_list(value))
            result[key] = [resolved(item, builder, None, (*where, key, i)) for i, item in items]
        elif key == "numbers" and isinstance(value, Mapping):
            result[key] = {n: resolved(item, builder, None, (key, n)) for n, item in value.items()}
        elif key == "inset":
            result[key] = resolved(value, builder, None, (*where, key))
        elif not (_in_layer(key) or key in RESOLVED_LATER) and formulas.within(value):
            result[key], used = builder.resolve_value(value, *where, key)
            for path in _varying_keys(data, builder, where):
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


def override_layer(override: Mapping[str, Any], used: set[str], data: Any) -> Layer | None:
    """Return the command line's overrides, without the parameters that belong to other figures."""
    try:
        layer = Layer.parse(override)
        declared = list(_layer(data, ()).parameters or ()) if isinstance(data, Mapping) else []
    except InputError:
        return None  # an error in the file itself, which is reported when the file is parsed
    for name in (layer.parameters or {}).keys() - used - {*declared}:
        if nearest(name, declared, 0.7):
            raise InputError(unknown("parameter", name, declared), "--config", "parameters", name)
    kept = {name: value for name, value in (layer.parameters or {}).items() if name in used}
    values = dict(layer) | {"parameters": kept or None}
    return layer.model_construct(layer.model_fields_set, **values) if override else None
