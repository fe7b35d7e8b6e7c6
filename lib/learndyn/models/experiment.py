"""A user-written simulator, which a figure file gives as `experiment` in place of a model."""

import ast
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import unknown
from learndyn.models.functions.function import Function, definition_in, with_defaults
from learndyn.models.network import Model

NUMBER = re.compile(r"[-+]?(\d[\d_]*\.?\d*|\.\d+)(e[-+]?\d+)?", re.I)


class Experiment(Function, Model):
    """A Python function of `(t, rng, ...)` that simulates one run and returns named arrays."""

    network = "experiment"
    takes = "t", "rng"

    parameters: dict[str, Any] = {}  # noqa: RUF012
    """The function's other arguments: numbers, text, `true` or `false`, or lists of them."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and values.get("formula") is not None:
            raise InputError("a formula cannot simulate: give a file and a function", "formula")
        return values

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is None or not isinstance(self.function, str):
            raise Conflict("give a file and the name of a function in it", "function")
        arguments = definition_in(Path(self.file), self.function).args
        if len(arguments.posonlyargs + arguments.args) < len(self.takes):
            raise InputError("should take t and rng, and then its parameters", "function")
        declared = {
            arg.arg: (arg.annotation, default) for arg, default in with_defaults(arguments)[2:]
        }
        for name in () if arguments.kwarg else sorted(self.parameters.keys() - declared):
            raise InputError(unknown("parameter", name, declared), "parameters", name)
        for name, (_, default) in declared.items():
            if default is None and name not in self.parameters:
                raise Conflict("is required by the function", "parameters", name)
        types = {name: _type_name(*hints) for name, hints in declared.items()}
        self.__dict__["parameters"] = {
            name: _converted(value, types.get(name, ""), "parameters", name)
            for name, value in self.parameters.items()
        }
        return self

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield from ()


def _type_name(annotation: ast.expr | None, default: ast.expr | None) -> str:
    """Return the name of an argument's type from its annotation or default; "" if unknown."""
    if annotation is not None:
        return ast.unparse(annotation)
    kind = type(default.value).__name__ if isinstance(default, ast.Constant) else ""
    return "" if kind == "int" else kind  # a default of 1 does not rule out 0.5


def _converted(value: Any, kind: str, *key: str | int) -> Any:
    """Return a figure file's value converted to the type named ``kind``, or raise InputError.

    If ``kind`` is "", the type is guessed from the text: 1e4 becomes an int, and 8.0 a float.
    """
    if isinstance(value, list | tuple):
        return [_converted(item, "", *key, i) for i, item in enumerate(value)]
    if isinstance(value, Mapping):
        return {name: _converted(item, "", *key, name) for name, item in value.items()}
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
        is_integer = number == int(number)
    except (ValueError, OverflowError):
        raise InputError(f"should be a finite number, not {value!r}", *key) from None
    if kind == "int" and not is_integer:
        raise InputError(f"should be a whole number, not {value}", *key)
    as_integer = kind == "int" or (kind != "float" and is_integer and "." not in text)
    return int(number) if as_integer else float(number)
