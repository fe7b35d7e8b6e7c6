"""The key `optimiser` of a committee or a `Learner`, and the keys that it and `dropout` exclude."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from learndyn.exceptions import Conflict
from learndyn.models.base import ByForm, Frozen, NonNegative, Positive, choose
from learndyn.models.functions.function import functions
from learndyn.models.input_checks import changed
from learndyn.models.named import with_defaults
from learndyn.models.schedules.best_at import BestAt
from learndyn.models.schedules.forms import check_dropout

OPTIONS: dict[str, dict[str, Any]] = {
    "sgd": {},
    "momentum": {"momentum_time": None},
    "adam": {"momentum_time": 0, "variance_time": 1},
    "sign": {},
}
"""Each optimiser's options and defaults. `numerics.optimisers` has a file for each."""
EXCLUDED = "batch", "normalise", "natural", "drift", "dataset", "tasks"


class NamedOptimiser(Frozen):
    """How a gradient becomes a step. A bare name stands for `{name: ...}`."""

    name: Annotated[str, BeforeValidator(lambda name: choose("optimiser", name, OPTIONS))]
    """`sgd`, `momentum`, `adam` or `sign`."""
    momentum_time: Annotated[NonNegative, Field(le=1e9)] | None = None
    """The time over which gradients are averaged: beta1 = 1 - 1/(momentum_time N). `momentum`
    needs it. For `adam` the default is 0, which is RMSProp."""
    variance_time: Annotated[Positive, Field(le=1e9)] | None = None
    """The same for `adam`'s squared gradients, and beta2; by default 1."""

    @classmethod
    def expand(cls, values: Any) -> Any:
        found = with_defaults("optimiser", values, OPTIONS, "is not an option of '{1}'".format)
        named = isinstance(found, Mapping) and "name" in found
        if named and found.get("momentum_time", 0) is None:  # only `momentum` has no default
            raise Conflict("is required, as in {name: momentum, momentum_time: 1}", "momentum_time")
        return found


OptimiserForms = Annotated[
    NamedOptimiser | Literal["sgd"],
    ByForm,
    AfterValidator(lambda given: "sgd" if getattr(given, "name", None) == "sgd" else given),
]


def check(model: Any) -> None:
    """Raise InputError for a dropout of 1 or more, or a key that it or the optimiser excludes."""
    for own in changed(model, "optimiser", "dropout"):
        for key in [*changed(model, *EXCLUDED), *["eta"] * model.local]:
            raise Conflict(f"cannot be combined with {key}{': local' * (key == 'eta')}", own)
    given, rate = model.dropout, model.timeline.dropout
    if isinstance(given, BestAt):
        largest = given.highest or 0
    else:
        largest = 0 if any(functions(given)) else rate.peak(max(rate.jumps, default=0))
    check_dropout(largest)
