"""The functions of a two-layer network: its activations, its target and its loss."""

import functools
import math
import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from learndyn.exceptions import InputError
from learndyn.models.activations import ACTIVATIONS
from learndyn.models.activations.activation import Activation
from learndyn.models.base import AnyCase, Frozen, Numbers
from learndyn.models.functions import formula as formulas
from learndyn.models.functions.function import Function

MAX_DEGREE = 12
FIELD = re.compile(r"[xyw][1-9]\d{0,2}|[xyQR]\[[1-9]\d{0,2},[1-9]\d{0,2}\]")
"""Matches the name of a field, a scalar or an overlap in a formula: x1, y[1,2], w1 or Q[1,2]."""


def parse_field(name: str) -> tuple[str, tuple[int, ...]]:
    """Return the array and the indices, from 1, that a name such as ``x[1,2]`` stands for."""
    return name.rstrip("0123456789[,]"), tuple(map(int, re.findall(r"\d+", name)))


class Hermite(Frozen):
    """A polynomial activation, sum_k c_k He_k(x)/sqrt(k!), in the Hermite polynomials He_k."""

    hermite: Annotated[Numbers, Field(max_length=MAX_DEGREE + 1)]
    """The coefficients c_0, c_1, ..., up to c_12."""

    @field_validator("hermite")
    @classmethod
    def _check(cls, coefficients: tuple[float, ...]) -> tuple[float, ...]:
        if not any(coefficients[1:]):
            raise InputError("is a constant: the list starts with c_0, so x is [0, 1]")
        return coefficients


class OwnActivation(Function):
    """Your activation, a function of the field `x`. It may have kinks, and a teacher's may jump."""

    takes = ("x",)


class OwnLoss(Function):
    """Your loss, a function of the student's `output` and the `label`."""

    takes = "output", "label"


class Target(Function):
    """The label before any noise, as your function of the teacher's fields `y1` to `yM`.

    With `tokens`, a formula reads `y[n,l]`, and a Python function takes the array `y`.
    """

    takes = ("y1",)

    @classmethod
    def takes_in(cls, formula: str) -> tuple[str, ...]:
        names = [n for n in formulas.mentioned(formula) if n[0] == "y" and FIELD.fullmatch(n)]
        if any("[" in name for name in names):
            return tuple(sorted(names, key=lambda name: (parse_field(name), name)))
        return _fields(max((int(name[1:]) for name in names), default=1))

    @property
    def given(self) -> tuple[str, ...]:
        """The fields y1, y2, ...: as many as the formula names or the function's arguments need."""
        if self.formula is not None:
            return self.takes_in(self.formula)
        free = [need and name not in self.parameters for name, need in self.signature().items()]
        return _fields(max([*free, False].index(False), 1))


def _fields(count: int) -> tuple[str, ...]:
    return tuple(f"y{n + 1}" for n in range(count))


ActivationForms = Annotated[Literal[*ACTIVATIONS], AnyCase] | Hermite | OwnActivation  # type: ignore[valid-type]
LossForms = Annotated[Literal["square", "logistic", "correlation"], AnyCase] | OwnLoss


def record_of(activation: Any) -> Activation:
    """Return the `Activation` for this value of the key. Unless built in, its g and g' give NaN."""
    if isinstance(activation, str):
        return ACTIVATIONS[activation]
    unknown = functools.partial(Activation, g=lambda x: math.nan, slope=lambda x: math.nan)
    if isinstance(activation, OwnActivation):
        return unknown(parity=0)
    orders = [k for k, c in enumerate(activation.hermite) if c]
    signs = {(-1) ** k for k in orders}
    return unknown(
        parity=signs.pop() if len(signs) == 1 else 0, degree=orders[-1], linear=orders == [1]
    )
