"""The errors that users meet."""

from collections.abc import Callable, Iterable
from typing import Any

Key = tuple[str | int, ...]
"""The way to a value in nested input, such as ``("panels", 0, "show")``."""


def spell(key: Key) -> str:
    """Write a key as users read it, counting list items from 1: ``panels[1].show``."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key)
    return "".join(parts).removeprefix(".")


class InputError(ValueError):
    """The input is invalid, or past a limit. ``key`` says where, and ``cause`` why."""

    by_itself = False
    """Whether the value would be wrong beside any others."""

    def __init__(self, cause: str, *key: str | int) -> None:
        super().__init__(cause, *key)
        self.cause = cause
        self.key: Key = key

    def __str__(self) -> str:
        return f"{spell(self.key)}: {self.cause}" if self.key else self.cause

    def at(self, *key: str | int) -> "InputError":
        """Return this error with another key."""
        moved = type(self)(self.cause, *key)
        moved.by_itself = self.by_itself
        return moved

    def under(self, *parents: str | int) -> "InputError":
        """Return this error as seen from further out."""
        return self.at(*parents, *self.key)

    def report(self) -> str:
        """Return the message for a terminal; several mistakes stand on a line each."""
        return "\n".join(f"error: {line}" for line in str(self).splitlines())


def gathered(attempts: Iterable[Callable[[], object]]) -> None:
    """Make every attempt, and then raise one error for all that failed."""
    messages = []
    for attempt in attempts:
        try:
            attempt()
        except InputError as error:
            messages.append(str(error))
    if messages:
        raise InputError("\n".join(dict.fromkeys(messages)))


class Conflict(InputError):
    """Values that are valid one by one, but missing or impossible together."""


class SolverError(RuntimeError):
    """A computation failed, or could not reach its accuracy."""

    model: dict[str, Any] | None = None
    """In a scan or a map, the description of the model at the point that failed."""


class RuleError(InputError, SolverError):
    """A learning rule turned out to be unusable once it was run."""
