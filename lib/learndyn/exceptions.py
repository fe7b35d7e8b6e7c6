"""The errors that users meet."""

Key = tuple[str | int, ...]
"""The way to a value in nested input, such as ``("panels", 0, "show")``."""


def spell(key: Key) -> str:
    """Write a key as users read it, counting list items from 1: ``panels[1].show``."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key)
    return "".join(parts).removeprefix(".")


class InputError(ValueError):
    """The input is invalid, or past a limit. ``key`` says where, and ``cause`` why."""

    def __init__(self, cause: str, *key: str | int) -> None:
        super().__init__(cause, *key)
        self.cause = cause
        self.key: Key = key

    def __str__(self) -> str:
        return f"{spell(self.key)}: {self.cause}" if self.key else self.cause

    def under(self, *parents: str | int) -> "InputError":
        """Return this error as seen from further out."""
        return type(self)(self.cause, *parents, *self.key)


class Conflict(InputError):
    """Values that are valid one by one, but missing or impossible together."""


class SolverError(RuntimeError):
    """A computation failed, or could not reach its accuracy."""


class RuleError(InputError, SolverError):
    """A learning rule turned out to be unusable once it was run."""
