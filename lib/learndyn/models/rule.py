"""A perceptron's learning rule: a built-in one, or the user's function."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from learndyn.models.base import ByForm, Fraction, Frozen, NonNegative, Positive, choose
from learndyn.models.functions.function import Function
from learndyn.models.named import with_defaults

OPTIONS: dict[str, dict[str, Any]] = {
    "hebb": {},
    "perceptron": {},
    "adatron": {},
    "optimal": {"assumed_flip": None, "adaptation_rate": 0, "overlap": "known"},
    "cutoff": {"width": 1},
}
"""Each learning rule's options and defaults. `numerics.perceptron.rules` has the formulas."""

SCALE_FREE = ("adatron", "optimal", "cutoff")
"""The learning rules whose step is proportional to the student's length."""

_Overlap = BeforeValidator(lambda name: choose("overlap", name, ["known", "sqrtQ"]))


class NamedRule(Frozen):
    """A built-in learning rule. A bare name stands for `{name: ...}`."""

    name: Annotated[str, BeforeValidator(lambda name: choose("rule", name, OPTIONS))]
    """The rule: `hebb`, `perceptron`, `adatron`, `optimal` or `cutoff`."""
    assumed_flip: Fraction | None = None
    """The output noise that the rule `optimal` assumes; by default the teacher's true `flip`."""
    adaptation_rate: NonNegative | None = None
    """How fast `optimal` moves `assumed_flip` towards the student's error rate; by default 0."""
    overlap: Annotated[Literal["known", "sqrtQ"], _Overlap] | None = None
    """Whether `optimal` is given the true rho (`known`, the default) or uses sqrt(Q) (`sqrtQ`)."""
    width: Positive | None = None
    """`cutoff` ignores mistakes with |field|/sqrt(Q) above width tan(arccos rho); by default 1."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        misplaced = "is an option of the rule '{}', not of '{}'".format
        return with_defaults("rule", values, OPTIONS, misplaced)

    def keys_in_use(self, within: str = "") -> Iterator[str]:
        default = {f"{within}.{k}" for k, v in OPTIONS[self.name].items() if getattr(self, k) == v}
        yield from (key for key in super().keys_in_use(within) if key not in default)


class OwnRule(Function):
    """Your learning rule f(h, Q, rho, ...); h is the student's field times the label."""

    takes = "h", "Q", "rho"


Rule = Annotated[NamedRule | OwnRule, ByForm]
