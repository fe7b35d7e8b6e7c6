"""Sorting what jobs print into what is shown at once, and what is kept for the end."""

import threading
from collections.abc import Callable

from learndyn.jobs.task import Task
from learndyn.text.notices import COMPILING

WARNING = "warning: "


def blame(cause: object, title: str, log: object) -> str:
    return f"{cause}\n  in {title}; see {log}"


class Voice:
    """Speaks for all the jobs of a build, through ``say``."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.warnings: list[str] = []
        self.errors: list[str] = []
        self._say, self._compiling = say, threading.Lock()

    def hear(self, task: Task, line: str) -> None:
        if line.startswith(WARNING):
            self.warnings.append(line.removeprefix(WARNING))
        elif line != COMPILING:
            self._say(f"{task.title} | {line}")
        elif self._compiling.acquire(blocking=False):
            self._say(line)

    def conclude(self) -> None:
        """Say each warning once, and then the errors."""
        for kind, lines in (WARNING, self.warnings), ("error: ", self.errors):
            for line in dict.fromkeys(lines):
                self._say(kind + line)
