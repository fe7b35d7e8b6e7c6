"""All that learndyn takes from Snakemake beyond its documented interface, each with its reason."""

import functools
import inspect
import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

UNCHANGED = {
    "has_metadata": True,
    "has_outdated_metadata": False,
    **{f"{what}_changed": () for what in ("params", "input", "code", "software_stack")},
}
"""What Snakemake asks of its own notes on a job, and the answers that rerun nothing."""


class Host:
    """The running Snakemake. ``long_ago`` is one of its file times, and ``cores`` the machine's."""

    def __init__(self, workflow: Any, long_ago: Any, cores: int) -> None:
        self.workflow, self._long_ago = workflow, long_ago
        # Snakemake's own reading of its command line and profiles. It acts on some of these only
        # after reading the Snakefile, and shows them to it in no other way.
        frames = (each.frame for each in inspect.stack(0) if each.function == "args_to_api")
        self._arguments = next((frame.f_locals["args"] for frame in frames), None)
        self.targets: list[str] = list(getattr(self._arguments, "targets", ()))
        self.reporting = bool(getattr(self._arguments, "report", None))
        if self.reporting:  # or else the report would show stale figures as they are
            self._arguments.report_after_run = True  # type: ignore[union-attr]
        self._is_local = getattr(self._arguments, "executor", None) == "local"
        self._settle_cores(cores)
        self._lift_rate_limit()
        self._before = {rule.name for rule in workflow.rules}
        self.ours: set[str] = set()
        """The names of the rules whose jobs go to our servers."""

    def adopt_rules(self) -> None:
        """Run the `run` blocks that were just read in threads, as Snakemake does with `shell`.

        It would start a Snakemake for each. --force-use-threads would do, but the profile of the
        first release lacks it, and it would change the user's rules too.
        """
        for rule in self.workflow.rules:
            if rule.name not in self._before and rule.is_run:
                self.ours.add(rule.name)
                if not getattr(self._arguments, "lint", None):
                    rule.__class__ = type("Rule", (type(rule),), {"is_shell": True})

    @functools.cache  # noqa: B019
    def ignore_notes(self) -> None:
        """Rerun none of our jobs for what Snakemake noted of it: `watch` builds without it."""
        notes = self.workflow.persistence

        def answer(usual: Any, ours: Any, job: Any, **options: Any) -> Any:
            return ours if job.rule.name in self.ours else usual(job, **options)

        for name, ours in UNCHANGED.items():
            setattr(notes, name, functools.partial(answer, getattr(notes, name), ours))

    def filter_screen(self, keep: Callable[[logging.LogRecord, bool], bool]) -> None:
        """Have each line for the terminal judged, along with whether --quiet lets it pass.

        Snakemake's log file, its logger plugins and --verbose get everything.
        """
        for handler in logging.getLogger("snakemake.logging").handlers:
            if handler.name == "DefaultStreamHandler":
                (usual,) = cast(list[logging.Filter], handler.filters)
                handler.filters[:] = [lambda record, f=usual: keep(record, bool(f.filter(record)))]

    @property
    def is_brief(self) -> bool:
        """Whether jobs will run, and no flag asks for their details."""
        flags = "dryrun", "verbose", "debug_dag"
        return not any(getattr(self.workflow.output_settings, flag) for flag in flags)

    def only_gathers(self, rule: str) -> bool:
        """Tell whether a rule has nothing to run, as `all` has not."""
        return self.workflow.get_rule(rule).norun

    def count_jobs(self) -> int:
        return len(self.workflow.dag)

    def _settle_cores(self, available: int) -> None:
        """Use all cores by default. Said in a profile, that would overrule -j and other profiles.

        The profile of the first release does say so, and then -j is given its meaning back.
        """
        settings, resources = self.workflow.resource_settings, self.workflow.global_resources
        if self._is_local and settings.cores == available and settings.nodes:
            settings.cores = min(settings.cores, settings.nodes)
            settings.nodes = resources["_nodes"] = None
        settings.cores = resources["_cores"] = settings.cores or available

    def _lift_rate_limit(self) -> None:
        """Drop the default limit of 100 jobs a second on this machine, where it protects nothing.

        For it, every job starts a timer that wakes the scheduler each second until the build ends.
        """
        limit = getattr(self._arguments, "max_jobs_per_timespan", None)
        if self._is_local and limit and (limit.max_jobs, limit.timespan) == (100, 1):
            self._arguments.max_jobs_per_timespan = None  # type: ignore[union-attr]

    def ignore_times(self, paths: Iterable[Path]) -> None:
        """Give cached files one time, since times say nothing after a clone, a copy or an undo.

        With `ancient` instead, a forced job would not rerun those after it, the user's included.
        """
        self.workflow.iocache.mtime.update(dict.fromkeys(map(str, paths), self._long_ago))

    def force(self, paths: Iterable[Path]) -> None:
        """Have these files made again, as --forcerun would: Snakemake cannot judge by content."""
        self.workflow.dag.forcefiles.update(map(str, paths))

    def others_make(self, path: str, *rules: str) -> bool:
        """Tell whether any rule but these has an output that matches a path."""
        others = (each for each in self.workflow.rules if each.name not in rules)
        return any(each.is_producer(path) for each in others)

    def config_files(self) -> list[str]:
        return [os.path.relpath(path) for path in self.workflow.configfiles]

    def typed_config(self) -> list[str]:
        """Return the keys that were given with --config."""
        return list(self.workflow.config_settings.config)
