"""Running Snakemake on preloaded servers, for `learndyn watch` and `ld.build`."""

import contextlib
import os
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from tqdm import tqdm

from learndyn.exceptions import InputError
from learndyn.notices import WARNING
from learndyn.paths import published_path
from learndyn.pipeline.processes.pool import ServerPool
from learndyn.pipeline.processes.preloading import SNAKEMAKE_MAIN
from learndyn.pipeline.processes.task import JobFailed, Task
from learndyn.pipeline.runner import configuration
from learndyn.pipeline.runner.configuration import FIGURE_STATE, Configuration, snakemake_task
from learndyn.pipeline.runner.figure_state import FigureState

JOB_LINE = re.compile(r"\[(\d+)/(\d+)\] (.*)")
"""The line that the logger plugin prints when a job starts."""
HIDDEN_LINES = ("Using ", "Exiting because", "WorkflowError:", "At least one job did not")
"""Snakemake's lines about its profiles, and those that follow any failure."""
MAX_ERROR_LINES = 20


class BuildResult(NamedTuple):
    error: str | None
    warnings: list[str]


class Builder:
    """Runs Snakemake on ``servers``, with an optional ``profile``, to build or inspect figures."""

    def __init__(self, servers: ServerPool, profile: str | os.PathLike[str] | None) -> None:
        self.servers = servers
        self._flags = ["--profile", os.fspath(profile)] if profile else []

    def configuration(self, all_files: bool = False) -> Configuration:
        return configuration.inspect(self.servers, self._flags, all_files)

    def figure_states(
        self,
        config: Configuration,
        selection: Sequence[str],
        draft: bool,
        skip: Collection[str] = (),
    ) -> list[FigureState]:
        task = snakemake_task(f"{FIGURE_STATE}.figure_states", config, selection, draft, skip)
        try:
            return self.servers.run(task, tqdm.write)
        except JobFailed as failure:
            raise InputError(str(failure)) from None

    def preload(self, state: FigureState) -> None:
        """Import the modules that a figure's jobs need, on servers that outlast the build."""
        for modules, isolated in sorted(state.preloads):
            with contextlib.suppress(JobFailed):  # the job will fail too, and report it
                self.servers.run(Task("os.getpid", preload=modules, isolated=isolated), tqdm.write)

    def task(self, figure: str) -> Task:
        arguments = [str(published_path(figure, "pdf")), "--keep-going", *self._flags]
        return snakemake_task(f"{SNAKEMAKE_MAIN}.build", arguments)._replace(borrows_servers=True)

    def build(self, task: Task, **bar_options: Any) -> BuildResult:
        """Run a Snakemake `Task` with a progress bar, and return its error message and warnings."""
        warnings, errors, others = list[str](), list[str](), list[str]()

        def on_line(line: str) -> None:
            if job := JOB_LINE.fullmatch(line):
                bar.total = int(job[2])
                bar.set_postfix_str(job[3], refresh=False)
                bar.update(int(job[1]) - 1 - bar.n)
            elif line.startswith(WARNING):
                warnings.append(line.removeprefix(WARNING))
            elif errors or line.startswith("error: "):  # errors are printed last
                errors.append(line.removeprefix("error: "))
            elif not line.startswith(HIDDEN_LINES):
                others.append(line)
                tqdm.write(line)

        with tqdm(total=1, unit=" jobs", **bar_options) as bar:
            try:
                if self.servers.run(task, on_line):
                    bar.update(bar.total - bar.n)
                    return BuildResult(None, warnings)
            except JobFailed as failure:
                errors.append(str(failure))
        errors = errors or ["the build failed", *others[-MAX_ERROR_LINES:]]
        return BuildResult("\n".join(errors), warnings)
