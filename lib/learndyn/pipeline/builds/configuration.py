"""A project's configuration as `snakemake` sees it, which only its Snakefile can tell."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.files import as_committed
from learndyn.paths import PROFILE, SHIPPED, STARTER_SNAKEFILE
from learndyn.pipeline.jobs.task import JobFailed, Task
from learndyn.pipeline.jobs.workers import Workers

INVOKE = "learndyn.pipeline.builds.invoke"
SNAKEFILES = Path("Snakefile"), Path("workflow/Snakefile")


class Configuration(NamedTuple):
    overrides: Mapping[str, Any] = {}
    """Our keys in Snakemake's ``config``."""
    waiting: Mapping[str, list[str]] = {}
    """For each figure that reads a file which a rule of the user's must make first, the causes."""
    files: frozenset[Path] = frozenset([*SNAKEFILES, PROFILE])
    """What all this depends on."""

    def project(self) -> Project:
        return Project(self.overrides)


def snakemake_task(function: str, *arguments: Any) -> Task:
    """Return a task for the server that has Snakemake loaded."""
    return Task(
        function, arguments, preload=(INVOKE, "learndyn.pipeline.builds.survey"), apart=True
    )


def _text(path: Path) -> bytes:
    return as_committed(path.read_bytes()) if path.is_file() else b""


def _is_as_shipped(root: Path) -> bool:
    """Tell whether the Snakefile and the profile are ours, which configure nothing."""
    ours = b"", _text(STARTER_SNAKEFILE), _text(SHIPPED / "Snakefile")
    return (
        all(_text(root / each) in ours for each in SNAKEFILES)
        and _text(root / PROFILE) in (b"", _text(SHIPPED / PROFILE))
        and not os.environ.get("SNAKEMAKE_PROFILE")
    )


def inspect(workers: Workers, flags: Sequence[str] = (), all_files: bool = False) -> Configuration:
    """Read the Snakefile in a dry run. ``all_files`` also finds the inputs of the user's rules."""
    if not any((workers.root / each).is_file() for each in SNAKEFILES):
        return Configuration()
    if not flags and _is_as_shipped(workers.root):
        return Configuration()
    try:
        found = workers.run(snakemake_task(f"{INVOKE}.inspect", flags), lambda line: None)
        if all_files:
            forced = snakemake_task(f"{INVOKE}.inspect", [*flags, "--forceall"])
            found = found._replace(files=workers.run(forced, lambda line: None).files)
    except JobFailed as failure:
        raise InputError(str(failure)) from None
    return found


def _inspected(root: Path) -> Configuration:
    with Workers(root) as workers:
        return inspect(workers)


_inspected_once = functools.cache(_inspected)


def configured() -> Configuration:
    """Return the configuration of the project in the working folder."""
    return (_inspected_once if sources.is_pinned() else _inspected)(Path.cwd())
