"""A function that the user gives, in any of its forms, and the walk that finds all of them."""

import ast
import inspect
import keyword
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from learndyn import sources
from learndyn.exceptions import Conflict, InputError, Key
from learndyn.models.base import Frozen, Number, as_list, unknown
from learndyn.models.functions import formula as formulas

MAX_PARAMETERS = 8
UNNAMED = "should name all its arguments, without *args or **kwargs"

PosixPath = Annotated[
    str, BeforeValidator(lambda v: Path(v).as_posix() if isinstance(v, str | Path) else v)
]
OneLine = Annotated[
    str,
    BeforeValidator(lambda v: " ".join(str(v).split()) if isinstance(v, str | int | float) else v),
]


def check_braces(values: Any, *key: str | int) -> None:
    """Refuse a formula of which YAML has made several keys."""
    text = str(values.get("formula")) if isinstance(values, Mapping) else ""
    if text.count("(") > text.count(")") and any(")" in str(name) for name in values):
        raise InputError("inside YAML's braces a comma ends the formula: put it in quotes", *key)


class Function(Frozen):
    """A formula, a function in a file or, in Python, the function itself."""

    takes: ClassVar[tuple[str, ...]]
    """The arguments that learndyn passes. Each key that takes a function sets them."""

    formula: OneLine | None = None
    """The function as a [formula](own-rule.md#formulas), in place of `file` and `function`."""
    file: PosixPath | None = None
    """The Python file that defines it, from the project's root."""
    function: Any = None
    """Its name in that file; in Python, the function itself will do."""
    parameters: Annotated[dict[str, Number], Field(max_length=MAX_PARAMETERS)] = {}  # noqa: RUF012
    """Values for its further arguments."""
    inputs: Annotated[
        tuple[PosixPath, ...],
        BeforeValidator(as_list),
    ] = ()
    """Files or folders that it reads in a way that [cannot be observed](cache.md#your-own-code)."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        check_braces(values)
        return {"function": values} if callable(values) else values

    @classmethod
    def takes_in(cls, formula: str) -> tuple[str, ...]:
        """Return the arguments that learndyn would pass to this formula."""
        return cls.takes

    @property
    def given(self) -> tuple[str, ...]:
        """The arguments that learndyn passes to this function."""
        return self.takes

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = self._names_in_formula() if self.formula is not None else self.signature()
        own = list(needed)[len(self.given) :]
        if len(needed) < len(self.given) or len(own) > MAX_PARAMETERS:
            cause = f"should take {', '.join(self.given)} and at most {MAX_PARAMETERS} parameters"
            raise InputError(f"{cause}, but takes ({', '.join(needed)})", "function")
        for name in sorted(self.parameters.keys() - own):
            raise InputError(unknown("parameter", name, own), "parameters", name)
        for name in own:
            if needed[name] and name not in self.parameters:
                raise Conflict("is required by the function", "parameters", name)
        return self

    def _names_in_formula(self) -> dict[str, bool]:
        for key in filter(self.__dict__.get, ("file", "function", "inputs")):
            raise InputError("belongs to a function in Python, not to a formula", key)
        for name in self.parameters:
            if name in (*self.given, *formulas.RESERVED) or keyword.iskeyword(name):
                raise InputError("this name is taken in a formula: use another", "parameters", name)
        try:
            return dict.fromkeys([*self.given, *sorted(self.parsed.used)], True)
        except InputError as error:
            raise error.under("formula") from None

    def signature(self) -> dict[str, bool]:
        """Return the function's arguments and whether each is required, without running it."""
        if isinstance(self.function, str) and self.file is not None:
            return _arguments_in(Path(self.file), self.function)
        if not callable(self.function) or self.file is not None:
            raise Conflict("give a file and the name of a function in it", "function")
        try:
            given = inspect.signature(getattr(self.function, "py_func", self.function)).parameters
        except ValueError:
            raise InputError("should be a function written in Python", "function") from None
        if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in given.values()):
            raise InputError(UNNAMED, "function")
        return {name: each.default is each.empty for name, each in given.items()}

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield f"{within}.function"

    @property
    def parsed(self) -> formulas.Formula:
        """The formula, whose variables are the arguments and then the parameters, sorted."""
        return formulas.parse(str(self.formula), (*self.given, *sorted(self.parameters)))

    @property
    def name(self) -> str:
        """How messages refer to it; never a name of one of ours."""
        if self.formula is not None:
            return f"the formula '{self.formula}'"
        if self.file is None:
            return f"{getattr(self.function, '__name__', 'function')}()"
        return f"{self.function}() of {self.file}"


def definition_in(path: Path, function: str) -> ast.FunctionDef:
    """Return a function's definition, without running its file."""
    try:
        tree = ast.parse(sources.read(path), path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "file") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}", "file") from None
    defined = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if function not in defined:
        raise InputError(f"{path}: {unknown('function', function, defined)}", "function")
    return defined[function]


def _arguments_in(path: Path, function: str) -> dict[str, bool]:
    found = definition_in(path, function).args
    if found.vararg or found.kwarg:
        raise InputError(UNNAMED, "function")
    names = [argument.arg for argument in found.posonlyargs + found.args]
    keywords = zip(found.kwonlyargs, found.kw_defaults, strict=True)
    needed = {name: i < len(names) - len(found.defaults) for i, name in enumerate(names)}
    return needed | {argument.arg: default is None for argument, default in keywords}


def functions(value: Any, *key: str | int) -> Iterator[tuple[Key, Any]]:
    """Yield each user's function in a description or in its JSON form, after its key."""
    parts = vars(value) if isinstance(value, Frozen) else value
    if isinstance(parts, Mapping) and parts.keys() & {"formula", "file", "function"}:
        yield key, value
    elif isinstance(parts, Mapping | list | tuple):
        for name, part in parts.items() if isinstance(parts, Mapping) else enumerate(parts):
            if not isinstance(part, str | float | int):
                yield from functions(part, *key, name)


def in_files(described: Any) -> list[dict[str, Any]]:
    """Return the functions in a JSON form that are Python, and so are more than the data shows."""
    return [each for _, each in functions(described) if each.get("function") or each.get("file")]
