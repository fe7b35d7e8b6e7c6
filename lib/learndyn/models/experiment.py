"""The user's own simulator, in the place of a network."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import unknown
from learndyn.models.functions.function import Function, definition_in
from learndyn.models.network import Model

NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)


class Experiment(Function, Model):
    """A Python function of `(t, rng, ...)` that makes one run, and returns named arrays over t."""

    network = "experiment"
    takes = "t", "rng"

    parameters: dict[str, Any] = {}  # noqa: RUF012
    """Values for its further arguments: numbers, text, `true` or `false`, or lists of them."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and values.get("formula") is not None:
            raise InputError("a formula cannot simulate: give a file and a function", "formula")
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None or not isinstance(self.function, str):
            raise Conflict("give a file and the name of a function in it", "function")
        found = definition_in(Path(self.file), self.function).args
        leading = found.posonlyargs + found.args
        if len(leading) < len(self.takes):
            raise InputError("should take t and rng, and then its parameters", "function")
        defaults = [None] * (len(leading) - len(found.defaults)) + [*found.defaults]
        pairs = zip(leading + found.kwonlyargs, defaults + found.kw_defaults, strict=True)
        own = {each.arg: (each.annotation, default) for each, default in list(pairs)[2:]}
        for name in () if found.kwarg else sorted(self.parameters.keys() - own):
            raise InputError(unknown("parameter", name, own), "parameters", name)
        for name, (_, default) in own.items():
            if default is None and name not in self.parameters:
                raise Conflict("is required by the function", "parameters", name)
        self.__dict__["parameters"] = {
            name: _typed(value, _kind(*own.get(name, (None, None))), "parameters", name)
            for name, value in self.parameters.items()
        }
        return self

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield from ()


def _kind(annotation: ast.expr | None, default: ast.expr | None) -> str:
    """Return the name of an argument's type, as far as its annotation or its default tells."""
    if annotation is not None:
        return ast.unparse(annotation)
    kind = type(default.value).__name__ if isinstance(default, ast.Constant) else ""
    return "" if kind == "int" else kind  # a default of 1 does not rule out 0.5


def _typed(value: Any, kind: str, *key: str | int) -> Any:
    """Read a figure file's text. Without a ``kind``, 8 and 1e4 are integers, and 8.0 is not."""
    if isinstance(value, list | tuple):
        return [_typed(item, "", *key, i) for i, item in enumerate(value)]
    if isinstance(value, Mapping):
        return {name: _typed(item, "", *key, name) for name, item in value.items()}
    if value is None or kind == "str":
        return value
    text = str(value).strip().lower()
    if text in ("true", "false") and kind not in ("int", "float"):
        return text == "true"
    if not NUMBER.fullmatch(text) or kind == "bool":
        if kind in ("int", "float", "bool"):
            wanted = "true or false" if kind == "bool" else "a finite number"
            raise InputError(f"should be {wanted}, not {value!r}", *key)
        return value
    try:
        number = int(text) if text.lstrip("+-").isdigit() else float(text)
        whole = number == int(number)
    except (ValueError, OverflowError):
        raise InputError(f"should be a finite number, not {value!r}", *key) from None
    if kind == "int" and not whole:
        raise InputError(f"should be a whole number, not {value}", *key)
    as_whole = kind == "int" or (kind != "float" and whole and "." not in text)
    return int(number) if as_whole else float(number)
