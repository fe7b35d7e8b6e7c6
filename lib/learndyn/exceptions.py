"""The exceptions that are shown to users as plain messages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

Key = tuple[str | int, ...]
"""The path to a value in nested input, such as ``("panels", 0, "show")``."""


def format_key(key: Key) -> str:
    """Return a path into the input as text, counting list items from 1: ``panels[1].show``."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key)
    return "".join(parts).removeprefix(".")


class InputError(ValueError):
    """The input is invalid or exceeds a limit. ``key`` is the path to it, and ``cause`` why."""

    invalid_alone = False
    """Whether the value is invalid whatever the other keys are."""

    def __init__(self, cause: str, *key: str | int) -> None:
        super().__init__(cause, *key)
        self.cause = cause
        self.key: Key = key

    def __str__(self) -> str:
        return f"{format_key(self.key)}: {self.cause}" if self.key else self.cause

    def at(self, *key: str | int) -> "InputError":
        """Return a copy of this exception, with ``key`` as its path in the input."""
        moved = type(self)(self.cause, *key)
        moved.invalid_alone = self.invalid_alone
        return moved

    def under(self, *parents: str | int) -> "InputError":
        """Return a copy of this exception, with ``parents`` put before its path in the input."""
        return self.at(*parents, *self.key)

    def report(self) -> str:
        """Return the message for a terminal, with "error: " before each line."""
        return "\n".join(f"error: {line}" for line in str(self).splitlines())


@contextmanager
def errors_under(*parents: str | int) -> Iterator[None]:
    """Put ``parents`` before the input path of any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise error.under(*parents) from None


def collect_errors(attempts: Iterable[Callable[[], object]]) -> None:
    """Call every function, and then raise one `InputError` with the messages of all that failed."""
    messages = []
    for attempt in attempts:
        try:
            attempt()
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError("\n".join(dict.fromkeys(messages)))


class Conflict(InputError):
    """Each value is valid alone, but their combination is incomplete or impossible."""


class SolverError(RuntimeError):
    """A computation failed, or could not reach its accuracy."""

    model: dict[str, Any] | None = None
    """In a scan or a map, the model's parameters at the point that failed."""


class DivergenceError(SolverError):
    """The student's weights grew without bound."""


class FunctionError(InputError, SolverError):
    """A learning rule, or another function in a model, proved unusable when it was evaluated."""
