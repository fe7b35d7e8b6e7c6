"""A project's configuration as `snakemake` sees it, found by a dry run of its Snakefile."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.files import read_or_empty
from learndyn.paths import DRAFTS, PROFILE, SHIPPED, STARTER_SNAKEFILE
from learndyn.pipeline.processes.pool import ServerPool
from learndyn.pipeline.processes.preloading import SNAKEMAKE_MAIN
from learndyn.pipeline.processes.task import JobFailed, Task

FIGURE_STATE = "learndyn.pipeline.runner.figure_state"
SNAKEFILES = Path("Snakefile"), Path("workflow/Snakefile")


class Configuration(NamedTuple):
    overrides: Mapping[str, Any] = {}
    """The keys of Snakemake's ``config`` that learndyn uses."""
    waiting: Mapping[str, list[str]] = {}
    """For each figure whose input a user's Snakemake rule must first make, messages on why."""
    files: frozenset[Path] = frozenset([*SNAKEFILES, PROFILE])
    """The files on which this configuration depends."""

    def project(self) -> Project:
        return Project(self.overrides)

    def pending_rules(self, figure: str) -> list[str]:
        """Return a message for each input of a figure that a user's Snakemake rule must make."""
        return self.waiting.get(figure.removeprefix(DRAFTS), [])


def snakemake_task(function: str, *arguments: Any) -> Task:
    """Return a `Task` that calls ``function`` on the server that has Snakemake loaded."""
    return Task(function, arguments, preload=(SNAKEMAKE_MAIN, FIGURE_STATE), isolated=True)


def _is_as_shipped(root: Path) -> bool:
    """Tell whether the Snakefile and the profile are unedited, so that no dry run is needed."""
    shipped = b"", read_or_empty(STARTER_SNAKEFILE), read_or_empty(SHIPPED / "Snakefile")
    return (
        all(read_or_empty(root / path) in shipped for path in SNAKEFILES)
        and read_or_empty(root / PROFILE) in (b"", read_or_empty(SHIPPED / PROFILE))
        and not os.environ.get("SNAKEMAKE_PROFILE")
    )


def inspect(
    servers: ServerPool, flags: Sequence[str] = (), all_files: bool = False
) -> Configuration:
    """Return the configuration from a dry run of the Snakefile.

    With ``all_files``, its ``files`` include the inputs of the user's rules that are up to date.
    """
    has_snakefile = any((servers.root / path).is_file() for path in SNAKEFILES)
    if not has_snakefile or (not flags and _is_as_shipped(servers.root)):
        return Configuration()
    try:
        config = servers.run(snakemake_task(f"{SNAKEMAKE_MAIN}.inspect", flags), lambda line: None)
        if all_files:
            forced = snakemake_task(f"{SNAKEMAKE_MAIN}.inspect", [*flags, "--forceall"])
            config = config._replace(files=servers.run(forced, lambda line: None).files)
    except JobFailed as failure:
        raise InputError(str(failure)) from None
    return config


@sources.cached_if_pinned
def _inspect_project(root: Path) -> Configuration:
    with ServerPool(root) as servers:
        return inspect(servers)


def configured() -> Configuration:
    """Return the configuration of the project in the working folder."""
    return _inspect_project(Path.cwd())
