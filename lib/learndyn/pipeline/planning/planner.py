"""Planning the figures of one build. A figure is planned only once Snakemake needs it."""

import functools
import time
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from learndyn import paths
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.style import check_style
from learndyn.paths import DRAFTS, FORMATS
from learndyn.pipeline.cache import manifests, recipes
from learndyn.pipeline.cache.records import FigureRecipe, LedgerRecipe, key_of
from learndyn.pipeline.planning import (
    command_line,
    flags,
    input_files,
    job_files,
    messages,
    stored_keys,
)
from learndyn.pipeline.planning.plan import FigurePlan, Run, is_overridden, ledger_parts, plan
from learndyn.pipeline.processes import job_tasks


def _check_style_once(recipe: FigureRecipe) -> None:
    """Validate a style with matplotlib only the first time, since it is slow to import."""
    key = key_of({"style": recipe["style"], "libraries": recipe["libraries"]})
    if not (checked := paths.job_folder("styles") / key).exists():
        check_style(paths.STYLE, recipe["style"])
        flags.set_flag(checked, True)


class Planner:
    """Writes each job's recipe and flag files, given Snakemake's workflow and checkpoints.

    A method that must wait for a checkpoint raises Snakemake's exception for an incomplete one.
    """

    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        self._workflow, self._checkpoints = workflow, checkpoints
        self._written: set[str] = set()
        self._untimed: dict[str, Run] = {}
        self.titles: dict[str, str] = {}
        self.files = functools.cache(self._files)
        self.plan = functools.cache(self._plan)
        self.unchanged_key = functools.cache(self._unchanged_key)

    @property
    def config_files(self) -> list[Path]:
        return list(map(Path, self._workflow.configfiles))

    def other_rule_makes(self, path: object, *rules: str) -> bool:
        """Tell whether a Snakemake rule, other than ``rules`` and explain_target, makes a path."""
        ignored = *rules, "explain_target"
        return any(
            rule.is_producer(str(path)) for rule in self._workflow.rules if rule.name not in ignored
        )

    @functools.cached_property
    def project(self) -> Project:
        """The project, as configured once all of the user's Snakefile has been read."""
        files, on_command_line = self.config_files, command_line.config_keys()
        declared = {key for file in files for key in YAML(typ="safe").load(file) or ()}
        names = [file.name if file.is_absolute() else str(file) for file in files]
        origin = " or ".join([*["--config"] * bool(on_command_line), *names]) or "config"
        return Project(self._workflow.config, origin, on_command_line - declared)

    def refuse_overrides(self, target: str) -> None:
        """Raise `InputError` in draft mode, or if --config changes the figures' settings.

        ``target`` names what needs the unchanged figures: the gallery, or the ledger of claims.
        """
        overridden = {key.partition(".")[0] for key in self.project.override}
        on_command_line = {key.partition(".")[0] for key in command_line.config_keys()}
        if self.project.draft or overridden & on_command_line:
            raise InputError(f"{target} is made from the project's files alone: leave out --config")

    def _files(self, name: str) -> list[Path]:
        """Return the files that a figure reads, and create its flag files-ready if all exist."""
        files = [] if self.unchanged_key(name) else input_files.files_read(self.project, name)
        if files:
            flags.set_flag(flags.files_ready(name), all(map(Path.exists, files)), time.time())
        return files

    @functools.cached_property
    def _needs_all_jobs(self) -> bool:
        """Whether Snakemake is to force, list, report or delete jobs, and not only to update files.

        A build with drafts or overrides on its command line is planned too, for its messages.
        """
        asked = self._workflow.dag_settings
        return bool(
            self._workflow.execution_settings is None
            or any((asked.forceall, asked.forcerun, asked.forcetargets))
            or command_line.has("--report")
            or self.project.draft
            or (command_line.config_keys() and self.project.override)
        )

    def _unchanged_key(self, name: str) -> str | None:
        """Return a figure's cache key if it needs no planning: its plot and its runs are valid."""
        key = None if self._needs_all_jobs else stored_keys.load(self.project, name)
        if not (key and manifests.is_valid(paths.plot_manifest(name, key))):
            return None
        flags.set_flag(flags.valid(key, name), True)
        flags.clamp_times_to_now(paths.plot_path(name, key, extension) for extension in FORMATS)
        return key

    def key(self, name: str) -> str:
        return self.unchanged_key(name) or self.plan(name).key

    def _plan(self, name: str) -> FigurePlan:
        if self.project.draft and not name.startswith(DRAFTS):
            draft = paths.published_path(DRAFTS + name, "pdf")
            raise InputError(f"with draft=true, ask for {draft}")
        if self.files(name):
            self._checkpoints.await_files.get(name=name)
        figure = plan(self.project, name)
        manifest = paths.plot_manifest(name, figure.key)
        _check_style_once(figure.recipe)
        has_overrides = command_line.config_keys() and self.project.override
        if has_overrides and not is_overridden(self.project, figure):
            cause = "the file has these values, or its panels set their own"
            messages.warn(f"{name}: --config changes nothing: {cause}")
        self.titles = job_tasks.titles(figure) | self.titles
        for key in figure.runs.keys() - self._written:
            self._write_run(key, figure.runs[key])
        plots = [paths.plot_path(name, figure.key, extension) for extension in FORMATS]
        job_files.write_job(figure.recipe, name, manifest, plots)
        stored_keys.store(self.project, name, figure.key)
        return figure

    def _write_run(self, key: str, run: Run) -> None:
        self._written.add(key)
        blocks, title = job_files.write_run(run, self.project.config.limits), self.titles[key]
        if blocks is None:
            self._untimed[key] = run
            flags.set_flag(paths.job_folder(key) / "started", False)
        elif blocks:
            unit = "points" if run.request.over else "runs"
            for block_key, block in blocks.items():
                self.titles[block_key] = f"{title}, {unit} {block[0]} to {block[-1]}"
            self.titles[key] = title.replace(": ", f": joining {len(blocks)} blocks of ", 1)

    def blocks_of(self, key: str) -> list[str]:
        """Return the cache keys of a result's blocks. A user-written simulator is timed first."""
        if key in self._untimed:
            self._checkpoints.start_experiment.get(key=key)
            self._write_run(key, self._untimed.pop(key))
            self._untimed.pop(key, None)  # a result that is stale at once is not timed again
        return job_files.details(key).get("blocks", [])

    @functools.cached_property
    def ledger_parts(self) -> dict[str, LedgerRecipe]:
        self.refuse_overrides("the ledger")
        parts = ledger_parts({name: self.plan(name) for name in self.project.figures()})
        for key, recipe in parts.items():
            manifest = paths.manifest_path("claims", key)
            job_files.write_job(recipe, "claims", manifest, [paths.part_path(key)])
            self.titles[key] = f"{recipe['name']}: checking {recipe['type']}"
        job_files.write_recipe(recipes.for_ledger("ledger", parts=parts))
        return parts
