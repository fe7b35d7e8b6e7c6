"""Snakemake's logger for learndyn: a line for each of its jobs, then the warnings and errors.

The user's own rules are shown as Snakemake shows them. Snakemake imports every plugin in every
workflow, so this does not import learndyn. `messages.py` sends the records that
have the attribute ``learndyn``.
"""

import logging
import sys
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase

CLIENT = "learndyn/pipeline/processes/client.py"
"""Part of the shell command of each learndyn job."""
ROUTINE_EVENTS = {"workflow_started", "run_info", "job_started", "job_finished", "progress"}
ROUTINE_MESSAGES = (
    "Building DAG of jobs",
    "Using shell:",
    "Rules claiming more threads",
    "Select jobs to execute",
    "Shutting down, this might",
    "Shell command: None",
    "Touching output file results/jobs/",
    "DAG of jobs will be updated",
    "Updating checkpoint dependencies",
)


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        self._stream = sys.stdout if settings.stdout else sys.stderr
        self._is_brief = not (settings.dryrun or settings.verbose or settings.debug_dag)
        self._started = self._total = 0
        self._titles: dict[str, str] = {}
        self._reported_logs: set[str] = set()
        self._failed: dict[str, str] = {}
        """The command of each learndyn job that failed, by its log."""
        self._is_interrupted = False
        self._deferred: list[str] = []

    def handle(self, record: logging.LogRecord) -> bool:
        """Count jobs before --quiet filters their records. learndyn's own are never filtered."""
        fields: dict[str, Any] = vars(record)
        text, event, when = record.getMessage(), str(fields.get("event")), fields.get("learndyn")
        if when == "now":
            self._print(text)
        elif when == "last":
            self._deferred.append(text)
            self._reported_logs.add(fields.get("job_log", ""))
        else:
            self._is_interrupted |= text.startswith("Terminating processes on user request")
            self._count(event, fields)
            return bool(super().handle(record))
        return True

    def _count(self, event: str, fields: dict[str, Any]) -> None:
        if event in ("run_info", "progress"):
            self._total = fields.get("stats", fields).get("total", self._total)
        elif event == "job_info":
            self._started += 1
            self._titles.update(dict.fromkeys(fields["log"], fields["rule_msg"]))
        elif event == "job_error" and _is_learndyn_job(fields):
            self._failed[fields["log"][0]] = fields["shellcmd"]

    def _failure_from_log(self, log: str) -> str:
        text = Path(log).read_text("utf-8", "replace") if Path(log).is_file() else ""
        cause = text.partition("\nerror: ")[2].strip() or "the job ended without its result"
        return f"error: {cause}\n  in {self._titles.get(log, log)}; see {log}"

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = vars(record)
        event, text = str(fields.get("event")), record.getMessage()
        if self._is_brief:
            if event == "job_info" and (_is_learndyn_job(fields) or not fields["output"]):
                title = fields["rule_msg"] or fields["rule_name"]
                self._print(f"[{self._started}/{max(self._started, self._total)}] {title}")
                return
            if event == "job_error" and _is_learndyn_job(fields) and not fields["rule_msg"]:
                return  # a record with a message holds the cluster's explanation, and is shown
            routine = event in ROUTINE_EVENTS or text.startswith(ROUTINE_MESSAGES)
            if routine or (event == "error" and CLIENT in text):
                return
        if (line := self.format(record)) not in ("", "None", None):
            self._print("\n" * (event == "job_info") + line)

    def _print(self, line: str) -> None:
        print(line, file=self._stream, flush=True)

    def close(self) -> None:
        """Print each warning once, and then the errors."""
        for log, command in () if self._is_interrupted else self._failed.items():
            if not any(reported and reported in command for reported in self._reported_logs):
                self._deferred.append(self._failure_from_log(log))
        lines, self._deferred, self._failed = dict.fromkeys(filter(None, self._deferred)), [], {}
        for line in sorted(lines, key=lambda line: line.startswith("error")):
            print(line, file=sys.stderr, flush=True)
        super().close()


def _is_learndyn_job(job: dict[str, Any]) -> bool:
    outputs = job.get("output", ())
    return CLIENT in str(job.get("shellcmd")) or any("results/jobs/" in path for path in outputs)
