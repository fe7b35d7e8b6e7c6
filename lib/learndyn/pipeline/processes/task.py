"""The function call that is sent to a server process, and the outcome that comes back."""

from pathlib import Path
from typing import Any, NamedTuple


class Task(NamedTuple):
    """A call of one function, in a process of its own."""

    function: str
    """The dotted name of the function."""
    arguments: tuple[Any, ...] = ()
    title: str = ""
    log: Path | None = None
    preload: tuple[str, ...] = ()
    """The modules that the server loads first, and keeps for later tasks."""
    isolated: bool = False
    """Whether the task records its imports, and so needs a server that has loaded nothing else."""
    borrows_servers: bool = False
    """Whether the task runs Snakemake, whose jobs may then use the caller's other servers."""


GC_THRESHOLD = 50_000
"""New objects between garbage collections. The default of 700 slows down imports and compiling."""
MAX_DESCRIPTORS = 200
"""The most file descriptors that one message to a server may carry."""
BORROWED_SOCKETS: dict[tuple[str, ...], int] = {}
"""In a task with `borrows_servers`, the socket descriptor of each lent server by its name."""


class TaskOutcome(NamedTuple):
    value: Any = None
    error: str | None = None
    seconds: float = 0.0
    """The CPU time that the task used."""


class JobFailed(Exception):
    """A `Task` raised an exception, or its process died. The message says why."""


class Interrupted(JobFailed):
    """A `Task` was stopped on purpose, as by Ctrl-C."""
