"""Running the project's Snakefile in this process, a fork of a server that has Snakemake loaded.

This calls `snakemake.cli.main`, because `snakemake.api` does not read profiles.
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
from learndyn.pipeline.cache import recipes
from learndyn.pipeline.cache.records import key_of
from learndyn.pipeline.planning.rule_functions import Build
from learndyn.pipeline.runner.configuration import Configuration

PROGRESS_EVENTS = "job_info", "run_info", "progress"


def preload() -> None:
    """Import and warm up Snakemake and the planner in the server. No project file is read."""
    for name in "snakemake.workflow", "snakemake.executors.local", "smart_open", "yte":
        importlib.import_module(name)
    snakemake.cli.get_argument_parser()  # which loads the plugins
    example = STARTER / "config/figures/first.yaml"
    layout = resolve(example, Limits(), lambda run: key_of(recipes.for_run(run.describe())))
    recipes.for_figure("first", layout.describe(), {}, {}, {})


def _run_snakemake(arguments: Sequence[str], keep: Callable[[logging.LogRecord], bool]) -> bool:
    """Run Snakemake, and tell whether it succeeded. ``keep`` filters its log records."""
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
        return record.levelno > logging.INFO or str(getattr(record, "event", "")) in PROGRESS_EVENTS

    return _run_snakemake(arguments, keep)


def inspect(flags: Sequence[str]) -> Configuration:
    """Return the configuration, from a dry run of the rule ``figure_files``."""
    jobs: list[dict[str, Any]] = []
    errors: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if str(getattr(record, "event", "")) == "job_info":
            jobs.append(vars(record))
        elif record.levelno >= logging.ERROR:
            errors.append(record.getMessage().removeprefix("error: "))
        return False

    Build.only_inspecting = True
    succeeded = _run_snakemake(["figure_files", "--dry-run", *flags], collect)
    if not (succeeded and Build.current):
        raise InputError("\n".join(errors) or "Snakemake cannot start; snakemake -n shows why")
    planner = Build.current.planner
    rule_of = {Path(_logged_path(file)): job["rule_name"] for job in jobs for file in job["output"]}
    waiting = {}
    for name in (job["wildcards"]["name"] for job in jobs if job["rule_name"] == "await_files"):
        if made := [path for path in planner.files(name) if path in rule_of]:
            waiting[name] = [f"rule {rule_of[path]} must first make {path}" for path in made]
    read = {Path(_logged_path(file)) for job in jobs for file in job["input"]}
    files = {*Configuration().files, *planner.config_files, *(read - rule_of.keys())}
    return Configuration(planner.project.given, waiting, frozenset(files))


def _logged_path(shown: str) -> str:
    """Remove the remarks that Snakemake's log adds to a path."""
    return re.sub(r"( \([a-z][^()/]*\))+$", "", shown)
