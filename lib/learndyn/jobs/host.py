"""All that learndyn takes from Snakemake beyond its documented interface, each with its reason."""

import inspect
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any


class Unrecorded:
    """Text for a rule's command. As a string, a change in it would rerun all the rule's jobs."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return "learndyn"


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
        self._settle_cores(cores)

    def _settle_cores(self, available: int) -> None:
        """Use all cores by default. Said in a profile, that would overrule -j and other profiles.

        The profile of the first release does say so, and then -j is given its meaning back.
        """
        settings, resources = self.workflow.resource_settings, self.workflow.global_resources
        local = getattr(self._arguments, "executor", None) == "local"
        if local and settings.cores == available and settings.nodes:
            settings.cores = min(settings.cores, settings.nodes)
            settings.nodes = resources["_nodes"] = None
        settings.cores = resources["_cores"] = settings.cores or available

    def ignore_times(self, paths: Iterable[Path]) -> None:
        """Give cached files one time, since times say nothing after a clone, a copy or an undo.

        With `ancient` instead, a forced job would not rerun those after it, the user's included.
        """
        self.workflow.iocache.mtime.update(dict.fromkeys(map(str, paths), self._long_ago))

    def force(self, paths: Iterable[Path]) -> None:
        """Have these files made again, as --forcerun would: Snakemake cannot judge by content."""
        self.workflow.dag.forcefiles.update(map(str, paths))

    def others_make(self, path: str, rule: str) -> bool:
        """Tell whether any rule but this one has an output that matches a path."""
        return any(each.name != rule and each.is_producer(path) for each in self.workflow.rules)

    def config_files(self) -> list[str]:
        return [os.path.relpath(path) for path in self.workflow.configfiles]

    def typed_config(self) -> list[str]:
        """Return the keys that were given with --config."""
        return list(self.workflow.config_settings.config)
