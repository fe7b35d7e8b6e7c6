"""A perceptron's learning rule: one of ours, or the user's own."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from learndyn.exceptions import InputError
from learndyn.models.base import (
    ByForm,
    Fraction,
    Frozen,
    NonNegative,
    Positive,
    choose,
)
from learndyn.models.functions.function import Function

OPTIONS: dict[str, dict[str, Any]] = {
    "hebb": {},
    "perceptron": {},
    "adatron": {},
    "optimal": {"assumed_flip": None, "adaptation_rate": 0, "overlap": "known"},
    "cutoff": {"width": 1},
}
"""Each rule's options and their defaults. Its formula has the same name in `numerics`."""

SCALE_FREE = ("adatron", "optimal", "cutoff")
"""Rules whose step is proportional to the student's length."""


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


class OwnRule(Function):
    """The user's function f(h, Q, rho, ...) of the aligned field h = x T."""

    takes = "h", "Q", "rho"


Rule = Annotated[NamedRule | OwnRule, ByForm]
