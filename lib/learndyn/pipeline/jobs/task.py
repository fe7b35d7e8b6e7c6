"""What is asked of a server, and what comes back."""

from pathlib import Path
from typing import Any, NamedTuple


class Task(NamedTuple):
    """A call of one function, in a process of its own."""

    function: str
    """Its dotted name."""
    arguments: tuple[Any, ...] = ()
    title: str = ""
    log: Path | None = None
    preload: tuple[str, ...] = ()
    """The modules that the server loads first, and keeps for later tasks."""
    apart: bool = False
    """Whether it watches its own imports, and so needs a server that has loaded nothing else."""
    borrows: bool = False
    """Whether it is a build, whose own jobs may use the other servers of its client."""


MOST_FILES = 200
"""The descriptors in one message to a server."""
BORROWED: dict[tuple[str, ...], int] = {}
"""In the process of a task that borrows servers, the descriptor of each one's socket by name."""


class Outcome(NamedTuple):
    value: Any = None
    error: str | None = None
    seconds: float = 0.0
    """Of CPU time."""


class JobFailed(Exception):
    """A task ended without its result. The text says why."""


class Interrupted(JobFailed):
    """A task was stopped on purpose."""
