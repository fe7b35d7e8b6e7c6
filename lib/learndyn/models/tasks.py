"""Several tasks for one committee, each with its own teacher."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from learndyn.exceptions import Conflict, InputError
from learndyn.models.base import AnyCase, Count, Frozen, Number
from learndyn.models.matrices import Matrix, plain
from learndyn.models.schedules.best_at import BestAt
from learndyn.models.schedules.forms import Rate
from learndyn.models.schedules.shares import is_scheduled

MAX_TASKS = 100


def _summing_to_one(probabilities: tuple[Any, ...]) -> tuple[Any, ...]:
    if not is_scheduled(probabilities) and abs(sum(probabilities) - 1) > 1e-3:
        raise InputError(f"the probabilities should sum to 1, not {sum(probabilities):g}")
    return probabilities


def form_of(value: Any) -> str:
    """Return the tag of a key that takes one number, a list, or `best_at`."""
    if isinstance(value, Mapping | BestAt):
        return "<best>"
    return "<all>" if isinstance(value, list | tuple) else "<one>"


Task = Annotated[
    Annotated[Count, Tag("<one>")]
    | Annotated[tuple[Rate, ...], AfterValidator(_summing_to_one), Tag("<all>")]
    | Annotated[BestAt, Tag("<best>")],
    Discriminator(form_of),
    BeforeValidator(plain),
]


class Tasks(Frozen):
    """Several tasks. Each has its own M teacher units, whose overlaps with one another are T."""

    count: Annotated[Count, Field(le=MAX_TASKS)]
    """The number of tasks."""
    similarity: Annotated[Number, Field(ge=-1, le=1)] = 0
    """The overlaps between the teacher units of two different tasks are this number times T."""
    v: Matrix | None = None
    """The teacher's output weights, a row for each task; by default the model's `v`."""
    heads: Annotated[Literal["shared", "separate"], AnyCase] = "shared"
    """Whether the tasks use `shared` output weights w, or each trains a `separate` set."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if 1 + (self.count - 1) * self.similarity < -1e-12:
            cause = f"should be at least {-1 / (self.count - 1):.4g} for {self.count} tasks"
            raise Conflict(cause, "similarity")
        return self


ONE_TASK = Tasks(count=1)
