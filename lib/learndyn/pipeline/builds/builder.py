"""Running Snakemake on warm servers, for `learndyn watch` and `ld.build`."""

import contextlib
import os
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from tqdm import tqdm

from learndyn.exceptions import InputError
from learndyn.paths import published_path
from learndyn.pipeline.builds import configuration
from learndyn.pipeline.builds.configuration import INVOKE, Configuration, snakemake_task
from learndyn.pipeline.builds.survey import Work
from learndyn.pipeline.jobs.task import JobFailed, Task
from learndyn.pipeline.jobs.workers import Workers

JOB = re.compile(r"\[(\d+)/(\d+)\] (.*)")
"""Our logger's line for a job that starts."""
HIDDEN = ("Using ", "Exiting because", "WorkflowError:", "At least one job did not")
"""Snakemake's lines about its profiles, and those that follow any failure."""
SHOWN_LINES = 20


class Result(NamedTuple):
    error: str | None
    warnings: list[str]


class Builder:
    """Builds and inspects the project of these ``workers``, with Snakemake's ``profile``."""

    def __init__(self, workers: Workers, profile: str | os.PathLike[str] | None) -> None:
        self.workers = workers
        self._flags = ["--profile", os.fspath(profile)] if profile else []

    def configuration(self, all_files: bool = False) -> Configuration:
        return configuration.inspect(self.workers, self._flags, all_files)

    def survey(
        self, found: Configuration, words: Sequence[str], draft: bool, skip: Collection[str] = ()
    ) -> list[Work]:
        task = snakemake_task("learndyn.pipeline.builds.survey.survey", found, words, draft, skip)
        try:
            return self.workers.run(task, tqdm.write)
        except JobFailed as failure:
            raise InputError(str(failure)) from None

    def warm_up(self, work: Work) -> None:
        """Load what a figure's jobs need, on servers that outlast the build."""
        for modules, apart in sorted(work.preloads):
            with contextlib.suppress(JobFailed):  # the job meets it too, and reports it
                self.workers.run(Task("os.getpid", preload=modules, apart=apart), tqdm.write)

    def task(self, figure: str) -> Task:
        arguments = [str(published_path(figure, "pdf")), "--keep-going", *self._flags]
        return snakemake_task(f"{INVOKE}.build", arguments)._replace(borrows=True)

    def build(self, task: Task, **bar_options: Any) -> Result:
        """Run a build with a progress bar, and show at once what its jobs print."""
        warnings, errors, others = list[str](), list[str](), list[str]()

        def hear(line: str) -> None:
            if job := JOB.fullmatch(line):
                bar.total = int(job[2])
                bar.set_postfix_str(job[3], refresh=False)
                bar.update(int(job[1]) - 1 - bar.n)
            elif line.startswith("warning: "):
                warnings.append(line.removeprefix("warning: "))
            elif errors or line.startswith("error: "):  # they come last
                errors.append(line.removeprefix("error: "))
            elif not line.startswith(HIDDEN):
                others.append(line)
                tqdm.write(line)

        with tqdm(total=1, unit=" jobs", **bar_options) as bar:
            try:
                if self.workers.run(task, hear):
                    bar.update(bar.total - bar.n)
                    return Result(None, warnings)
            except JobFailed as failure:
                errors.append(str(failure))
        return Result("\n".join(errors or ["the build failed", *others[-SHOWN_LINES:]]), warnings)
