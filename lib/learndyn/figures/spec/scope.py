"""Formulas in the place of numbers, and the names that they may use."""

import functools
import inspect
import keyword
import math
import typing
from collections.abc import Iterator, Mapping
from typing import Any

from learndyn.exceptions import Conflict, InputError, Key, errors_under
from learndyn.figures.spec.sections import SECTIONS, Path, Sections
from learndyn.models.base import Frozen, as_number
from learndyn.models.dotted import SHORTHAND
from learndyn.models.functions import formula as formulas
from learndyn.models.functions.function import Function, OneLine, check_braces
from learndyn.runs.registry import lookup

OF_SIMULATION = ("N", "runs", "seed", "inputs")
"""The keys of `simulation` that a sweep or scan may name without the prefix ``simulation.``."""
RESERVED_NAMES = {*OF_SIMULATION, *SECTIONS, *formulas.RESERVED, "t", "formula", "file", "function"}
MOST_FILLED = 600
"""A formula fills at most this many rows, which is more than a model may have."""


class Expression(Frozen):
    """A formula that stands for a number."""

    formula: OneLine
    """Arithmetic on the figure's `parameters`, the model's numeric keys and `N`."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        check_braces(values)
        return values


def parts(annotation: Any) -> Iterator[Any]:
    """Yield a type annotation and, recursively, its type arguments."""
    yield annotation
    for inner in typing.get_args(annotation):
        yield from parts(inner)


@functools.cache
def _keys(description: type[Frozen], *within: str) -> tuple[tuple[Path, Any], ...]:
    """Return (path, `float` or a `Function` class) for each key that takes a number or function."""
    found: list[tuple[Path, Any]] = []
    for name, field in description.model_fields.items():
        for part in parts(field.annotation):
            if part in (int, float):
                found.append(((*within, name), float))
            elif inspect.isclass(part) and issubclass(part, Function):
                found.append(((*within, name), part))
            elif inspect.isclass(part) and issubclass(part, Frozen):
                found += _keys(part, *within, name)
    return tuple(dict.fromkeys(found))


def _model_path(key: Key) -> Path:
    """Return the model's key that a path sets, without indices, a phase, `test` or a name."""
    names = [part for name in key if isinstance(name, str) for part in name.split(".")]
    if names[:2] in (["model", "phases"], ["model", "test"]):
        return "model", *names[2:]
    return tuple(names[:2] + names[3:] if names[:2] == ["model", "measure"] else names)


def check_name(name: str, network: str) -> None:
    """Raise `InputError` if a parameter's name is no identifier, is reserved, or is a model key."""
    if not (name.isascii() and name.isidentifier()):
        raise InputError("a parameter's name has only the letters a to z, digits and _", name)
    if name in lookup.network(network).model.model_fields:
        raise InputError("is a key of the model; a parameter needs a name of its own", name)
    if name in RESERVED_NAMES or keyword.iskeyword(name):
        raise InputError("this name is taken in a formula: use another", name)


def _value_at(values: Any, path: Key) -> Any:
    for i, name in enumerate(path):
        if isinstance(values, Mapping) and "formula" not in values:
            values = values.get(name)
        elif SHORTHAND.get(str(path[i - 1])) != name:
            return values.get(name) if isinstance(values, Mapping) else None
    return values


def _as_int_if_whole(number: float) -> float:
    """Return a whole number as an integer, even if rounding has missed it, as in 0.1*30."""
    whole = abs(number) < 2**53 and math.isclose(number, round(number), rel_tol=1e-14)
    return round(number) if whole else number


class Scope:
    """Evaluates formulas with the values that apply to one figure, panel or curve.

    Args:
        full_N: The N in the figure file, which formulas use even if a draft simulates less.
    """

    def __init__(self, network: str, sections: Sections, full_N: float | None = None) -> None:
        self._model, self._sections = lookup.network(network).model, sections
        self._keys = _keys(self._model, "model")
        self._known = {"N": full_N} if full_N else {}
        self._evaluating: list[str] = []
        self.touched: set[Key] = set()
        """The paths in the figure file of the values that formulas have read so far."""
        self.links: dict[Key, str] = {}
        """The text of each formula evaluated so far, by its path in the figure file."""

    @functools.cached_property
    def names(self) -> dict[str, Key]:
        """The path in the figure file of each name that a formula may use."""
        own = _value_at(self._sections.values, ("model", "rule", "parameters"))
        paths: list[tuple[str, ...]]
        paths = [("parameters", name) for name in self._sections["parameters"] or ()]
        paths += [path for path, kind in self._keys if kind is float]
        if isinstance(own, Mapping):
            paths += [("model", "rule", "parameters", name) for name in own]
        return {".".join(path[1:]): path for path in paths} | {"N": ("simulation", "N")}

    def value(self, name: str, *used_at: str | int) -> float:
        """Return the value of a name. ``used_at`` is the path of the formula that uses it."""
        path = self.names[name]
        self.touched.add(path)
        if name in self._evaluating:
            circle = " -> ".join([*self._evaluating[self._evaluating.index(name) :], name])
            raise Conflict(f"the formulas go round in a circle: {circle}", *used_at)
        if name not in self._known:
            self._evaluating.append(name)
            try:
                self._known[name] = self._look_up(name, path, used_at)
            finally:
                self._evaluating.pop()
        return self._known[name]

    def _look_up(self, name: str, path: Key, used_at: Key) -> float:
        given = _value_at(self._sections.values, path)
        if name == "N" and given is None:
            simulated = self._sections["simulation"]
            lacking = "simulation has no N" if simulated else "nothing is simulated"
            raise Conflict(f"uses N, but {lacking} here; make it one of the parameters", *used_at)
        if isinstance(given, Mapping) and "formula" in given:
            given = self.resolved(given, *path)
        try:
            return as_number(self._default(path) if given is None else given)
        except InputError as error:
            if path[0] != "model":
                raise error.at(*path) from None
            raise Conflict(f"uses {name}, which is not a single number here", *used_at) from None

    def _default(self, path: Key) -> Any:
        """Return a model key's default, or the value that the other model keys imply for it."""
        plain = {k: v for k, v in self._sections["model"].items() if not formulas.within(v)}
        default = self._model.model_fields[str(path[1])].default
        if isinstance(default, Frozen) and path[1] not in self._sections["model"]:
            default = default.describe()
        elif not isinstance(default, int | float) or len(path) > 2:
            default = self._model.parse(plain).describe()[str(path[1])]
            if path[1] in self._sections["model"].keys() - plain.keys():
                default = None
        return _value_at({"model": {path[1]: default}}, path)

    def formula(self, text: str, own: tuple[str, ...], *key: str | int) -> formulas.Formula:
        """Parse a formula that may use its ``own`` arguments, as well as the names in scope."""
        try:
            return formulas.parse(text, tuple(dict.fromkeys([*own, *self.names])))
        except InputError as error:
            raise Conflict(error.cause, *key, "formula") from None

    def resolved(self, value: Any, *key: str | int) -> Any:
        """Return the value at a key, with its formulas replaced by numbers."""
        if isinstance(value, list | tuple):
            return [self.resolved(item, *key, i) for i, item in enumerate(value)]
        if not isinstance(value, Mapping):
            return value
        if isinstance(value.get("formula"), list) and "gradient" in key:
            return value  # the model says how to write it
        function = self._function_at(key, str(value["formula"])) if "formula" in value else None
        if "formula" in value and function is None:
            return self._numbers(value, key)
        found = {name: self.resolved(item, *key, name) for name, item in value.items()}
        if function is None:
            return found
        return self._with_parameters(
            found, (*function.takes_in(str(value["formula"])), *function.takes), key
        )

    def _function_at(self, key: Key, text: str) -> type[Function] | None:
        """Return the `Function` subclass of the formula at this path; None if it is a number.

        Where both are allowed, as for a rate, it is a function only if it uses an argument such as
        t.
        """
        place = _model_path(key)
        kinds = [kind for path, kind in self._keys if path == place]
        function = next((kind for kind in kinds if kind is not float), None)
        if function and float in kinds and formulas.mentioned(text).isdisjoint(function.takes):
            return None
        return function

    def _numbers(self, value: Mapping[str, Any], key: Key) -> Any:
        """Return a formula's number. One of i, or of i and j, fills a list or a matrix."""
        with errors_under(*key):
            text = Expression.parse(value).formula
        section, *rest = _model_path(key) or ("",)
        is_whole_key = section == "model" and len(rest) == 1 and isinstance(key[-1], str)
        sizes = getattr(self._model, "shapes", {}).get(rest[0], "") if is_whole_key else ""
        indices = tuple(name for name in "ij"[: len(sizes)] if name not in self.names)
        formula = self.formula(text, indices, *key)
        used = sorted(formula.used - {*indices})
        values = {name: self.value(name, *key, "formula") for name in used}

        def filled(values: dict[str, float], axes: list[tuple[str, str]]) -> Any:
            if axes:
                (index, size), *inner = axes
                count = min(int(self.value(size, *key, "formula")), MOST_FILLED)
                return [filled({index: n + 1} | values, inner) for n in range(count)]
            number = formula.value(values)
            if not (math.isfinite(number) or number in values.values()):
                given = ", ".join(f"{name} = {each:g}" for name, each in values.items())
                cause = f"has no finite value{f' at {given}' * bool(given)}"
                raise Conflict(cause, *key, "formula")
            return _as_int_if_whole(number)

        axes = list(zip("ij", sizes, strict=False)) if formula.used & {*indices} else []
        found = filled(values, axes)
        self.links[key] = text
        return found

    def _with_parameters(
        self, function: dict[str, Any], takes: tuple[str, ...], key: Key
    ) -> dict[str, Any]:
        """Return a function's YAML data, adding the figure's values that it uses as parameters."""
        own, text = function.get("parameters") or {}, " ".join(str(function["formula"]).split())
        if not isinstance(own, Mapping):
            return function
        check_braces(function, *key)
        for name in sorted(self.formula(text, (*takes, *own), *key).used - own.keys()):
            if name not in takes:
                own = {**own, name: self.value(name, *key, "formula")}
                self.links[*key, "parameters", name] = name
            elif self.names.get(name, "-")[0] == "parameters":
                cause = f"{name} is its argument, and also a parameter: rename the parameter"
                raise InputError(cause, *key, "formula")
        return function | ({"parameters": own} if own else {})
