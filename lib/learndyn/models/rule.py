"""A perceptron's learning rule: one of ours, or the user's own."""

import ast
import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from learndyn import sources
from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import Fraction, Frozen, NonNegative, Number, Positive, choose, unknown

OPTIONS: dict[str, dict[str, Any]] = {
    "hebb": {},
    "perceptron": {},
    "adatron": {},
    "optimal": {"assumed_flip": None, "adaptation_rate": 0, "overlap": "known"},
    "cutoff": {"width": 1},
}
"""Each rule's options and their defaults. Its formula has the same name in core/rules.py."""

SCALE_FREE = ("adatron", "optimal", "cutoff")
"""Rules whose step is proportional to the student's length."""

MAX_PARAMETERS = 8
UNNAMED = "should name all its arguments, without *args or **kwargs"

Inputs = Annotated[
    tuple[Annotated[str, BeforeValidator(lambda path: Path(str(path)).as_posix())], ...],
    BeforeValidator(lambda v: v if isinstance(v, list | tuple) else [] if v is None else [v]),
]


class NamedRule(Frozen):
    """One of the rules of the lectures. A bare name stands for `{name: ...}`."""

    name: Annotated[str, BeforeValidator(lambda name: choose("rule", name, OPTIONS))]
    """`hebb`, `perceptron`, `adatron`, `optimal` or `cutoff`."""
    assumed_flip: Fraction | None = None
    """Of `optimal`: the output noise that it expects; by default the true one."""
    adaptation_rate: NonNegative | None = None
    """Of `optimal`: how fast `assumed_flip` follows the rate of mistakes; by default 0."""
    overlap: (
        Annotated[
            Literal["known", "sqrtQ"],
            BeforeValidator(lambda name: choose("overlap", name, ["known", "sqrtQ"])),
        ]
        | None
    ) = None
    """Of `optimal`: it is told the true rho (`known`, the default), or takes sqrt(Q) for it."""
    width: Positive | None = None
    """Of `cutoff`: mistakes beyond this many tan(theta) are ignored; by default 1."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        values = {"name": values} if isinstance(values, str) else values
        if not isinstance(values, Mapping) or "name" not in values:
            return values
        name = choose("rule", values["name"], OPTIONS)
        given = {key: value for key, value in values.items() if value is not None}
        for owner, options in OPTIONS.items():
            for key in sorted(given.keys() & options.keys() - OPTIONS[name].keys()):
                raise InputError(f"is an option of the rule '{owner}', not of '{name}'", key)
        return OPTIONS[name] | given

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        usual = {f"{within}.{k}" for k, v in OPTIONS[self.name].items() if getattr(self, k) == v}
        yield from (key for key in super().keys_in_use(within) if key not in usual)


class OwnRule(Frozen):
    """The user's function f(h, Q, rho, ...) of the aligned field h = x T."""

    file: str | None = None
    """The Python file that defines it, from the project's root."""
    function: Any
    """Its name in that file; in Python, the function itself will do."""
    parameters: Annotated[dict[str, Number], Field(max_length=MAX_PARAMETERS)] = {}  # noqa: RUF012
    """Values for its further arguments."""
    inputs: Inputs = ()
    """Files or folders that it reads in a way that [cannot be observed](cache.md#your-own-code)."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and isinstance(values.get("file"), str | Path):
            return {**values, "file": Path(values["file"]).as_posix()}
        return {"function": values} if callable(values) else values

    @model_validator(mode="after")
    def _check_arguments(self) -> Self:
        if callable(self.function) and self.file is None:
            try:
                signature = inspect.signature(getattr(self.function, "py_func", self.function))
            except ValueError:
                raise InputError("should be a function written in Python", "function") from None
            given = signature.parameters.values()
            if any(each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD) for each in given):
                raise InputError(UNNAMED, "function")
            needed = {each.name: each.default is each.empty for each in given}
        elif isinstance(self.function, str) and self.file is not None:
            needed = arguments_of(Path(self.file), self.function)
        else:
            raise Conflict("give a file and the name of a function in it", "function")
        own = list(needed)[3:]
        if len(needed) < 3 or len(own) > MAX_PARAMETERS:
            cause = f"should take h, Q, rho and at most {MAX_PARAMETERS} parameters"
            raise InputError(f"{cause}, but takes ({', '.join(needed)})", "function")
        for name in sorted(self.parameters.keys() - own):
            raise InputError(unknown("parameter", name, own), "parameters", name)
        for name in own:
            if needed[name] and name not in self.parameters:
                raise Conflict("is required by the function", "parameters", name)
        return self

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        yield f"{within}.function"

    @property
    def name(self) -> str:
        """How messages refer to it; never the name of one of our rules."""
        if self.file is None:
            return f"{getattr(self.function, '__name__', 'function')}()"
        return f"{self.function}() of {self.file}"


def arguments_of(path: Path, function: str) -> dict[str, bool]:
    """Return a function's arguments and whether each is required, without running its file."""
    try:
        tree = ast.parse(sources.read(path), path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", "file") from None
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path} is not valid Python: {error}", "file") from None
    defined = {node.name: node.args for node in tree.body if isinstance(node, ast.FunctionDef)}
    if function not in defined:
        raise InputError(f"{path}: {unknown('function', function, defined)}", "function")
    found = defined[function]
    if found.vararg or found.kwarg:
        raise InputError(UNNAMED, "function")
    names = [argument.arg for argument in found.posonlyargs + found.args]
    keywords = zip(found.kwonlyargs, found.kw_defaults, strict=True)
    needed = {name: i < len(names) - len(found.defaults) for i, name in enumerate(names)}
    return needed | {argument.arg: default is None for argument, default in keywords}


def _tag(rule: Any) -> str:
    mapped = isinstance(rule, Mapping) and bool(rule.keys() & {"file", "function"})
    return "<own>" if mapped or callable(rule) or isinstance(rule, OwnRule) else "<named>"


Rule = Annotated[
    Annotated[NamedRule, Tag("<named>")] | Annotated[OwnRule, Tag("<own>")], Discriminator(_tag)
]
