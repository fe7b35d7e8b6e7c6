"""Planning the figures of one build, each only once a target needs it."""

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
from learndyn.pipeline.builds import command_line, flags, inputs, jobfiles, messages, tasks
from learndyn.pipeline.cache.plan import (
    Recipes,
    Run,
    is_overridden,
    ledger_parts,
    ledger_recipe,
    plan,
)
from learndyn.pipeline.cache.records import FigureRecipe, LedgerRecipe, key_of


def _check_style_once(recipe: FigureRecipe) -> None:
    """Have matplotlib, which is slow to load, check each style once."""
    key = key_of({"style": recipe["style"], "libraries": recipe["libraries"]})
    if not (checked := paths.job_folder("styles") / key).exists():
        check_style(paths.STYLE, recipe["style"])
        flags.set_flag(checked, True)


class Planner:
    """Writes each job's recipe and flags. The arguments are Snakemake's objects of those names.

    Where a method must wait for a checkpoint, it raises Snakemake's exception for that.
    """

    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        self._workflow, self._checkpoints = workflow, checkpoints
        self._written: set[str] = set()
        self._untimed: dict[str, Run] = {}
        self.titles: dict[str, str] = {}
        self.files = functools.cache(self._files)
        self.plan = functools.cache(self._plan)

    @property
    def config_files(self) -> list[Path]:
        return list(map(Path, self._workflow.configfiles))

    def others_make(self, path: object, *rules: str) -> bool:
        """Tell whether any rule but these and `explain_target` has an output that matches."""
        ours = *rules, "explain_target"
        return any(
            each.is_producer(str(path)) for each in self._workflow.rules if each.name not in ours
        )

    @functools.cached_property
    def project(self) -> Project:
        """The project, as configured once all of the user's Snakefile has been read."""
        files, typed = self.config_files, command_line.config_keys()
        declared = {key for file in files for key in YAML(typ="safe").load(file) or ()}
        names = [file.name if file.is_absolute() else str(file) for file in files]
        origin = " or ".join([*["--config"] * bool(typed), *names]) or "config"
        return Project(self._workflow.config, origin, typed - declared)

    def refuse_overrides(self, target: str) -> None:
        """Refuse a target that would pass drafts or overridden figures off as the real ones."""
        overridden = {key.partition(".")[0] for key in self.project.override}
        typed = {key.partition(".")[0] for key in command_line.config_keys()}
        if self.project.draft or overridden & typed:
            raise InputError(f"{target} is made from the project's files alone: leave out --config")

    def _files(self, name: str) -> list[Path]:
        """Return the files that a figure reads. If all exist, only a rule can make it wait."""
        found = inputs.files_read(self.project, name)
        if found:
            flags.set_flag(flags.files_ready(name), all(map(Path.exists, found)), time.time())
        return found

    def _plan(self, name: str) -> Recipes:
        if self.project.draft and not name.startswith(DRAFTS):
            draft = paths.published_path(DRAFTS + name, "pdf")
            raise InputError(f"with draft=true, ask for {draft}")
        if self.files(name):
            self._checkpoints.await_files.get(name=name)
        found = plan(self.project, name)
        manifest = paths.plot_manifest(name, found.key)
        _check_style_once(found.recipe)
        if command_line.config_keys() and self.project.override:
            self._warn_unless_overridden(found)
        self.titles = tasks.titles(found) | self.titles
        for key in found.runs.keys() - self._written:
            self._write_run(key, found.runs[key])
        plots = [paths.plot_path(name, found.key, each) for each in FORMATS]
        jobfiles.write_job(found.recipe, name, manifest, plots)
        return found

    def _warn_unless_overridden(self, found: Recipes) -> None:
        if not is_overridden(self.project, found):
            cause = "the file has these values, or its panels set their own"
            messages.warn(f"{found.recipe['name']}: --config changes nothing: {cause}")

    def _write_run(self, key: str, run: Run) -> None:
        self._written.add(key)
        blocks, title = jobfiles.write_run(run, self.project.config.limits), self.titles[key]
        if blocks is None:
            self._untimed[key] = run
            flags.set_flag(paths.job_folder(key) / "started", False)
        elif blocks:
            what = "points" if run.request.over else "runs"
            for each, block in blocks.items():
                self.titles[each] = f"{title}, {what} {block[0]} to {block[-1]}"
            self.titles[key] = title.replace(": ", f": joining {len(blocks)} blocks of ", 1)

    def blocks_of(self, key: str) -> list[str]:
        """Return the keys of a run's blocks. An experiment is timed first."""
        if key in self._untimed:
            self._checkpoints.start_experiment.get(key=key)
            self._write_run(key, self._untimed.pop(key))
            self._untimed.pop(key, None)  # a result that is stale at once is not timed again
        return jobfiles.details(key).get("blocks", [])

    @functools.cached_property
    def ledger_parts(self) -> dict[str, LedgerRecipe]:
        self.refuse_overrides("the ledger")
        parts = ledger_parts({name: self.plan(name) for name in self.project.figures()})
        for key, recipe in parts.items():
            manifest = paths.manifest_path("claims", key)
            jobfiles.write_job(recipe, "claims", manifest, [paths.part_path(key)])
            self.titles[key] = f"{recipe['name']}: checking {recipe['type']}"
        jobfiles.write_recipe(ledger_recipe(parts))
        return parts
