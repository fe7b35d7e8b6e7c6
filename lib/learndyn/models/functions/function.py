"""`Function`, which specifies a user's function, and listing a model's `Function`s."""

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
NO_STAR_ARGUMENTS = "should name all its arguments, without *args or **kwargs"

PosixPath = Annotated[
    str, BeforeValidator(lambda v: Path(v).as_posix() if isinstance(v, str | Path) else v)
]
OneLine = Annotated[
    str,
    BeforeValidator(lambda v: " ".join(str(v).split()) if isinstance(v, str | int | float) else v),
]


def check_braces(values: Any, *key: str | int) -> None:
    """Raise InputError if YAML has split an unquoted formula into several keys at its commas."""
    text = str(values.get("formula")) if isinstance(values, Mapping) else ""
    if text.count("(") > text.count(")") and any(")" in str(name) for name in values):
        raise InputError("inside YAML's braces a comma ends the formula: put it in quotes", *key)


class Function(Frozen):
    """A user's function: a formula, a file and a function name, or a Python callable."""

    takes: ClassVar[tuple[str, ...]]
    """The names of the arguments that learndyn passes. Each subclass sets them."""

    formula: OneLine | None = None
    """The function as a [formula](own-code.md#formulas), in place of `file` and `function`."""
    file: PosixPath | None = None
    """The path from the project's root to the Python file that defines the function."""
    function: Any = None
    """The function's name in that file. From Python you may pass the function itself."""
    parameters: Annotated[dict[str, Number], Field(max_length=MAX_PARAMETERS)] = {}  # noqa: RUF012
    """The values of the function's other arguments, by name."""
    inputs: Annotated[tuple[PosixPath, ...], BeforeValidator(as_list)] = ()
    """Further [files or folders](building.md#your-own-code) on which the function depends."""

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
        required = self._names_in_formula() if self.formula is not None else self.signature()
        parameter_names = self.parameter_names(required)
        if len(required) < len(self.given) or len(parameter_names) > MAX_PARAMETERS:
            cause = f"should take {', '.join(self.given)} and at most {MAX_PARAMETERS} parameters"
            raise InputError(f"{cause}, but takes ({', '.join(required)})", "function")
        for name in sorted(self.parameters.keys() - parameter_names):
            raise InputError(unknown("parameter", name, parameter_names), "parameters", name)
        for name in parameter_names:
            if required[name] and name not in self.parameters:
                raise Conflict("is required by the function", "parameters", name)
        return self

    def parameter_names(self, arguments: Mapping[str, bool]) -> list[str]:
        """Return those of the function's arguments that learndyn does not pass."""
        return list(arguments)[len(self.given) :]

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
            arguments = definition_in(Path(self.file), self.function).args
            if arguments.vararg or arguments.kwarg:
                raise InputError(NO_STAR_ARGUMENTS, "function")
            return {arg.arg: default is None for arg, default in with_defaults(arguments)}
        if not callable(self.function) or self.file is not None:
            raise Conflict("give a file and the name of a function in it", "function")
        try:
            plain = getattr(self.function, "py_func", self.function)
            declared = inspect.signature(plain).parameters
        except ValueError:
            raise InputError("should be a function written in Python", "function") from None
        if any(arg.kind in (arg.VAR_POSITIONAL, arg.VAR_KEYWORD) for arg in declared.values()):
            raise InputError(NO_STAR_ARGUMENTS, "function")
        return {name: arg.default is arg.empty for name, arg in declared.items()}

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield f"{within}.function"

    @property
    def parsed(self) -> formulas.Formula:
        """The formula, whose variables are the arguments and then the parameters, sorted."""
        return formulas.parse(str(self.formula), (*self.given, *sorted(self.parameters)))

    @property
    def parameter_values(self) -> tuple[float, ...]:
        """The values of the parameters, in the order in which `parsed` takes them."""
        return tuple(value for _, value in sorted(self.parameters.items()))

    @property
    def name(self) -> str:
        """The function's name in messages. It never equals the name of a built-in function."""
        if self.formula is not None:
            return f"the formula '{self.formula}'"
        if self.file is None:
            return f"{getattr(self.function, '__name__', 'function')}()"
        return f"{self.function}() of {self.file}"


def definition_in(path: Path, function: str) -> ast.FunctionDef:
    """Return the syntax tree of a function in a file, without running the file."""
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


def with_defaults(arguments: ast.arguments) -> list[tuple[ast.arg, ast.expr | None]]:
    """Pair each named argument of a definition with its default, or with None."""
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
    pairs = zip(positional + arguments.kwonlyargs, defaults + arguments.kw_defaults, strict=True)
    return list(pairs)


def functions(value: Any, *key: str | int) -> Iterator[tuple[Key, Any]]:
    """Yield (key path, function) for each user's function in a `Frozen` or in its JSON form."""
    parts = vars(value) if isinstance(value, Frozen) else value
    if isinstance(parts, Mapping) and parts.keys() & {"formula", "file", "function"}:
        yield key, value
    elif isinstance(parts, Mapping | list | tuple):
        for name, part in parts.items() if isinstance(parts, Mapping) else enumerate(parts):
            if name != "dataset" and not isinstance(part, str | float | int):  # its file is data
                yield from functions(part, *key, name)


def in_files(described: Any) -> list[dict[str, Any]]:
    """Return the user's functions in a model's JSON form that are Python code, not formulas."""
    return [keys for _, keys in functions(described) if keys.get("function") or keys.get("file")]
