"""How the examples are drawn from a fixed training set, and how many make up one update."""

import math
from typing import Annotated, Any, Literal

from pydantic import Field

from learndyn.exceptions import Conflict
from learndyn.models.base import AnyCase, ByForm, Count, Frozen, Positive


class Batch(Frozen):
    """A batch that grows with the number of inputs."""

    fraction: Annotated[Positive, Field(le=1e4)]
    """An update takes round(fraction N) examples."""


BatchForms = Annotated[Count | Batch | Literal["full"], ByForm]
Order = Annotated[Literal["random", "shuffle", "cycle"], AnyCase]


def check(model: Any) -> None:
    """Raise `Conflict` if `order` or `batch` does not fit the size of the training set."""
    if not model.restricted and (model.order != "random" or model.batch == "full"):
        key = "batch" if model.batch == "full" else "order"
        raise Conflict(f"{getattr(model, key)} needs a fixed training set: give alpha", key)
    if model.order != "random" and model.fraction:
        count = model.alpha / model.fraction
        if not math.isclose(count, round(count), rel_tol=1e-9):
            cause = f"should divide alpha = {model.alpha:g}, so that an epoch has whole batches"
            raise Conflict(cause, "batch", "fraction")
