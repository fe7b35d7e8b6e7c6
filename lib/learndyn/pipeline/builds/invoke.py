"""Running the project's Snakefile in this process, a fork of a server that has Snakemake loaded.

`snakemake.cli.main` reads the profiles, which `snakemake.api` does not, and then calls that.
"""

import importlib
import logging
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import snakemake.cli
from snakemake.logging import logger

from learndyn.exceptions import InputError
from learndyn.figures.spec.figure import resolve
from learndyn.models.limits import Limits
from learndyn.paths import STARTER
from learndyn.pipeline.builds.build import Build
from learndyn.pipeline.builds.configuration import Configuration
from learndyn.pipeline.cache import recipes
from learndyn.pipeline.cache.records import key_of

PROGRESS = "job_info", "run_info", "progress"


def warm_up() -> None:
    """Do in the server what each of its forks would repeat. It reads no file of the project."""
    for name in "snakemake.workflow", "snakemake.executors.local", "yte":
        importlib.import_module(name)
    snakemake.cli.get_argument_parser()  # which loads the plugins
    example = STARTER / "config/figures/first.yaml"
    layout = resolve(example, Limits(), lambda run: key_of(recipes.for_run(run.describe())))
    recipes.for_figure("first", layout.describe(), {}, {}, {})


def _snakemake(arguments: Sequence[str], keep: Callable[[logging.LogRecord], bool]) -> bool:
    """Tell whether Snakemake succeeded. ``keep`` sees each log record, and may drop it."""
    sys.argv[:] = "snakemake", *arguments
    signal.signal(signal.SIGINT, signal.default_int_handler)
    logger.addFilter(keep)
    try:
        snakemake.cli.main()
    except SystemExit as end:
        return not end.code
    except KeyboardInterrupt:
        pass
    finally:
        if Build.current:
            Build.current.close()
    return False


def build(arguments: Sequence[str]) -> bool:
    """Run Snakemake without its routine messages, and tell whether it succeeded."""

    def keep(record: logging.LogRecord) -> bool:
        return record.levelno > logging.INFO or str(getattr(record, "event", "")) in PROGRESS

    return _snakemake(arguments, keep)


def inspect(flags: Sequence[str]) -> Configuration:
    """Return the configuration, from a dry run of the rule ``figure_files``."""
    jobs: list[dict[str, Any]] = []
    errors: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        if str(getattr(record, "event", "")) == "job_info":
            jobs.append(vars(record))
        elif record.levelno >= logging.ERROR:
            errors.append(record.getMessage().removeprefix("error: "))
        return False

    Build.only_inspecting = True
    succeeded = _snakemake(["figure_files", "--dry-run", *flags], note)
    if not (succeeded and Build.current):
        raise InputError("\n".join(errors) or "Snakemake cannot start; snakemake -n shows why")
    planner = Build.current.planner
    makers = {Path(_path(each)): job["rule_name"] for job in jobs for each in job["output"]}
    waiting = {}
    for name in (job["wildcards"]["name"] for job in jobs if job["rule_name"] == "await_files"):
        if made := [path for path in planner.files(name) if path in makers]:
            waiting[name] = [f"rule {makers[path]} must first make {path}" for path in made]
    read = {Path(_path(each)) for job in jobs for each in job["input"]}
    files = {*Configuration().files, *planner.config_files, *(read - makers.keys())}
    return Configuration(planner.project.given, waiting, frozenset(files))


def _path(shown: str) -> str:
    """Remove the remarks that Snakemake's log adds to a path."""
    return re.sub(r"( \([a-z][^()/]*\))+$", "", shown)
