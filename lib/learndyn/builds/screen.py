"""Snakemake's output in brief: a line for each of our jobs, then the warnings and errors."""

import contextlib
import functools
import logging
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from learndyn.builds.host import Host
from learndyn.builds.voice import Voice, blame
from learndyn.jobs.task import Interrupted, JobFailed, Task

ROUTINE_EVENTS = {"workflow_started", "run_info", "job_started", "job_finished", "progress"}
ROUTINE = (
    "Building DAG of jobs",
    "Using shell:",
    "Rules claiming more threads",
    "Select jobs to execute",
    "Shutting down, this might",
    "Shell command: None",
)


def _say(line: str) -> None:
    sys.stderr.write(f"{line}\n")  # one write, since jobs speak from several threads
    sys.stderr.flush()


class Screen:
    """The user's own rules are shown as Snakemake shows them."""

    def __init__(self, host: Host) -> None:
        self._host, self._voice = host, Voice(_say)
        self._titles: dict[str, str] = {}
        self._failed_here: set[str] = set()
        self._started = 0
        self.conclude = self._voice.conclude
        host.filter_screen(self._keep)

    def warn(self, text: str) -> None:
        self._voice.warnings.append(text)

    def title_of(self, log: str) -> str:
        return self._titles.get(log, log)

    @contextlib.contextmanager
    def following(self, task: Task) -> Iterator[Callable[[str], None]]:
        """Yield what hears a task's output, and keep its failure for the end."""
        try:
            yield functools.partial(self._voice.hear, task)
        except JobFailed as failure:
            self._failed_here.add(str(task.log))
            if not isinstance(failure, Interrupted):
                self._voice.errors.append(blame(failure, task.title, task.log))
            raise JobFailed(task.title) from None

    def _keep(self, record: logging.LogRecord, allowed: bool) -> bool:
        told: dict[str, Any] = vars(record)
        event, ours = str(told.get("event")), told.get("rule_name") in self._host.ours
        if event == "job_info":
            self._started += 1
        if ours and event == "job_info":
            self._titles[told["log"][0]] = told["rule_msg"]
        elif ours and event == "job_error" and told["log"][0] not in self._failed_here:
            self._failed_elsewhere(told["log"][0])
            return allowed  # it holds the cluster's own account
        if not (allowed and self._host.is_brief):
            return allowed
        if event == "job_info" and (ours or self._host.only_gathers(told["rule_name"])):
            title = told["rule_msg"] or f"{told['rule_name']}: done"
            _say(f"[{self._started}/{self._host.count_jobs()}] {title}")
            return False
        text = str(record.msg)
        routine = event in ROUTINE_EVENTS or text.startswith(ROUTINE)
        return not (ours or routine or (event == "error" and f"{JobFailed.__name__} in " in text))

    def _failed_elsewhere(self, log: str) -> None:
        text = Path(log).read_text("utf-8", "replace") if Path(log).is_file() else ""
        cause = text.partition("\nerror: ")[2].strip() or "the job ended without its result"
        self._voice.errors.append(blame(cause, self.title_of(log), log))
