"""The input and parameter functions of the workflow's rules."""

import atexit
import contextlib
import functools
import gc
import json
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, ParamSpec, TypeVar

from snakemake.io import ancient

from learndyn import paths, sources
from learndyn.exceptions import InputError, gathered
from learndyn.figures.spec.project import Project
from learndyn.models.base import unknown
from learndyn.paths import DRAFTS, EXPORTS, FORMATS
from learndyn.pipeline.builds import command_line, flags, jobfiles, messages, profile
from learndyn.pipeline.builds.planner import Planner
from learndyn.pipeline.builds.service import Service
from learndyn.pipeline.cache import blocks, manifests
from learndyn.pipeline.cache.plan import ledger_recipe, plan
from learndyn.pipeline.cache.records import key_of
from learndyn.pipeline.jobs import folders
from learndyn.pipeline.outputs import keeping, latexmk, ledger, numbers, publishing, report
from learndyn.pipeline.outputs.publishing import (
    exports_of,
    is_exported,
    is_published,
    was_published,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _stops_cleanly(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Exit with the bare message of bad input, which Snakemake would bury in a traceback."""

    @functools.wraps(function)
    def wrapped(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except InputError as error:
            messages.error(error.report())
        except OSError as error:
            messages.error(f"error: {folders.explain(error)}")
        sys.exit(1)

    return wrapped


def _one_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, names)) or '(?!)'})"


def _ancient(files: Iterable[Path]) -> list[str]:
    return [ancient(str(file)) for file in files]


class Build:
    """One invocation of Snakemake. Methods that take ``wildcards`` are functions for the rules.

    Snakemake reruns a job whose parameters have changed, except for those whose function also takes
    ``output``. So the functions for titles and commands take it, without using it.
    """

    FORMATS = FORMATS
    EXPORTS = _one_of(EXPORTS)
    NUMBERS = tuple(map(str, numbers.FILES))
    LEDGER = tuple(map(str, ledger.FILES.values()))
    KEY = "[0-9a-f]{20}"
    current: ClassVar["Build | None"] = None
    """That of this process, once its Snakefile has been read."""
    only_inspecting: ClassVar[bool] = False
    """Whether this is a dry run for `learndyn status` and the like, which report missing files."""

    @_stops_cleanly
    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        gc.freeze()  # or each collection while planning would search all of Snakemake
        folders.prepare()
        self.planner = Planner(workflow, checkpoints)
        self._service, self._user_files = Service(), keeping.UserFiles()
        Build.current = self
        atexit.register(self.close)
        lists = {k: v for k, v in workflow.config.items() if k == "lists"}
        self.groups = ["draft", *Project(lists).config.lists]
        self.names = f"(?:{DRAFTS})?{_one_of(filter(paths.NAME.fullmatch, paths.figure_names()))}"
        here = Path("lib", sources.PACKAGE)
        if here.is_dir() and not here.samefile(sources.ROOT / sources.PACKAGE):
            messages.warn(f"the code in use is in {sources.ROOT}, not ./lib")
        if profile.is_outdated():
            messages.warn(profile.UPGRADE)
        if latexmk.has_outdated_rule(Path("Snakefile")):
            messages.warn(latexmk.UPGRADE)

    def close(self) -> None:
        self._user_files.restore()
        self._service.close()

    @property
    def project(self) -> Project:
        return self.planner.project

    def python(self, wildcards: Any, output: Any) -> str:
        return self._service.command

    def titled(self, template: str) -> Callable[[Any, Any], str]:
        return lambda wildcards, output: template.format(**wildcards)

    # Targets

    def figures_in(self, group: str) -> Callable[[Any], list[str]]:
        """Return the function that gives the published files of all figures, or of a list."""

        def check(name: str) -> None:
            if not self.planner.files(name):
                self.planner.plan(name)

        @_stops_cleanly
        def targets(wildcards: Any) -> list[str]:
            prefix = DRAFTS * self.project.draft
            names = [prefix + name.removeprefix(prefix) for name in self.project.figures(group)]
            gathered(functools.partial(check, name) for name in names)
            return [str(paths.published_path(name, each)) for name in names for each in FORMATS]

        return targets

    @_stops_cleanly
    def figures_of_gallery(self, wildcards: Any) -> list[str]:
        self.planner.refuse_overrides("the gallery")
        return self.figures_in("all")(wildcards)

    def settings_of_gallery(self, wildcards: Any) -> str:
        return json.dumps(self.project.config.model_dump(include={"lists", "list_titles"}))

    @property
    def strays(self) -> str:
        """The paths that may be a mistyped figure: in figures/, or a word on the command line."""
        words = filter(paths.NAME.fullmatch, sys.argv[1:])
        ours = rf"figures/{self.names}\.{_one_of([*FORMATS, *EXPORTS])}|{_one_of(self.NUMBERS)}"
        return rf"(?!(?:{ours})$)figures/.+|{_one_of(words)}"

    @_stops_cleanly
    def explain_target(self, wildcards: Any) -> str:
        """Refuse a path that nothing makes, with the list of figures.

        For the user's own files, return an input that does not exist, so that Snakemake passes on.
        """
        target, project = Path(wildcards.target), self.project
        # A figure whose file is gone can no longer be kept current, so it is no source for a paper.
        if (target.exists() or self.planner.others_make(target)) and not was_published(target):
            return f"(no figure of learndyn is {target})"
        figures = [str(paths.published_path(name, "pdf")) for name in project.figures()]
        known = [*figures, *self.NUMBERS, "all", *self.groups, "claims", "gallery"]
        meant = str(paths.published_path(target.stem, "pdf"))
        cause = unknown("target", wildcards.target, known, meant if meant in figures else None)
        raise InputError(f"{cause}. Each figure also comes as .png, .svg, .csv, .eps and .tiff")

    # The files that a figure reads

    @_stops_cleanly
    def files_read(self, wildcards: Any) -> list[str]:
        """A file that is dated in the future would otherwise always count as updated."""
        files = self.planner.files(wildcards.name)
        future = {path for path in files if path.exists() and path.stat().st_mtime > time.time()}
        return [ancient(str(path)) if path in future else str(path) for path in files]

    @_stops_cleanly
    def flag_of_files(self, wildcards: Any) -> list[str]:
        name = wildcards.name
        return _ancient([flags.files_ready(name)] if self.planner.files(name) else [])

    @_stops_cleanly
    def flags_of_all_files(self, wildcards: Any) -> list[str]:
        found = []
        for name in filter(paths.NAME.fullmatch, self.project.figures()):
            with contextlib.suppress(InputError):  # planning the figure reports it
                found += [str(flags.files_ready(name))] * bool(self.planner.files(name))
        return found

    @_stops_cleanly
    def refuse_missing_file(self, wildcards: Any) -> str:
        if self.only_inspecting:
            return "a file is missing"
        plan(self.project, wildcards.name)  # whose error also names the line
        missing = (path for path in self.planner.files(wildcards.name) if not path.exists())
        place = self.project.figure_file(wildcards.name)
        raise InputError(f"{place}: the file {', '.join(map(str, missing))} is missing")

    # Runs

    def resource(self, name: str) -> Callable[[Any], int]:
        details = functools.cache(jobfiles.details)  # the scheduler asks again after every job
        return lambda wildcards: details(wildcards.key).get(name, 1)

    def title(self, wildcards: Any, output: Any) -> str:
        """Name a job by its key. The Snakemake of a cluster's job has planned no figure."""
        return self.planner.titles.get(wildcards.key, wildcards.key)

    @_stops_cleanly
    def job_seconds(self, wildcards: Any) -> float:
        return self.project.config.limits.job_seconds

    def runs_read(self, wildcards: Any) -> list[str]:
        kinds = jobfiles.runs_read_by(wildcards.key)
        return _ancient(paths.run_path(kind, key) for key, kind in kinds.items())

    @_stops_cleanly
    def blocks_of_run(self, wildcards: Any) -> list[str]:
        keys = self.planner.blocks_of(wildcards.key)
        return _ancient(paths.manifest_path(blocks.KIND, key) for key in keys)

    def flags_of_runs_read(self, wildcards: Any) -> list[str]:
        kinds = jobfiles.runs_read_by(wildcards.key)
        kinds |= dict.fromkeys(jobfiles.details(wildcards.key).get("blocks", ()), blocks.KIND)
        return [str(flags.valid(key, kind)) for key, kind in kinds.items()]

    # Figures

    @_stops_cleanly
    def key_of_plot(self, wildcards: Any, output: Any) -> str:
        return self.planner.plan(wildcards.name).key

    @_stops_cleanly
    def runs_of_plot(self, wildcards: Any) -> list[str]:
        if wildcards.key != self.planner.plan(wildcards.name).key:
            cause = f"{wildcards.key} is not the key of {wildcards.name} now"
            raise InputError(f"{cause}; ask for figures/{wildcards.name}.pdf")
        return self.runs_read(wildcards)

    @_stops_cleanly
    def plot_to_publish(self, wildcards: Any) -> Mapping[str, Any]:
        """Return a figure's cached plot, and have it published unless figures/ holds just that."""
        name, key = wildcards.name, self.planner.plan(wildcards.name).key
        files = [paths.published_path(name, each) for each in FORMATS]
        valid = flags.valid(key, name)
        current = valid.exists() and is_published(name, key)
        self._user_files.remember(files, lambda data: current or publishing.is_ours(name, data))
        return {
            "plots": _ancient(paths.plot_path(name, key, each) for each in FORMATS),
            "valid": str(valid),
            "outdated": flags.outdated(files, current),
        }

    @_stops_cleanly
    def export_to_publish(self, wildcards: Any) -> str:
        """Do for an EPS or a TIFF what `plot_to_publish` does."""
        name, extension = wildcards.name, wildcards.extension
        target = paths.published_path(name, extension)
        if self.planner.others_make(target, "publish_export"):
            return f"(another rule makes {target})"
        key = self.planner.plan(name).key
        self._user_files.remember([target], lambda data: publishing.is_ours(name, data))
        return flags.outdated([target], is_exported(name, key, extension))

    @_stops_cleanly
    def commands_to_draw_exports(self, wildcards: Any, output: Any) -> str:
        """Return commands for the EPS or TIFF that is asked for, or else for those in figures/.

        They are no jobs of their own, since Snakemake would publish again for each new input.
        """
        name, key, commands = wildcards.name, self.planner.plan(wildcards.name).key, ""
        for each in [wildcards.extension] if "extension" in wildcards.keys() else exports_of(name):  # noqa: SIM118
            manifest = paths.export_manifest(name, key, each)
            if not manifests.is_sound(manifest):
                log = paths.LOGS / "exports" / each / f"{name}-{key}.log"
                files = paths.recipe_path(key), manifest, paths.export_path(name, key, each)
                words = f"{name}: drawing as {each}", log, "draw.py", *files
                commands += f"{self._service.command} {shlex.join(map(str, words))}\n"
        return commands

    def caption_of_figure(self, wildcards: Any, output: Any) -> report.Caption:
        return report.Caption(lambda: report.describe(self.planner.plan(wildcards.name)))

    # Numbers and manuscripts

    @_stops_cleanly
    def figures_with_numbers(self, wildcards: Any) -> Mapping[str, Any]:
        """Return their files, and have the numbers written unless they are those of figures/."""
        names = numbers.figures(self.project)
        made = any(self.planner.others_make(each, "write_numbers") for each in numbers.FILES)
        kept = any(map(Path.exists, numbers.FILES)) and not numbers.were_written()
        if not names and (made or kept):
            return {"figures": "(no figure of learndyn has numbers)"}
        self._user_files.remember(numbers.FILES, numbers.is_ours)
        return {
            "figures": [str(paths.published_path(name, "png")) for name in names],
            "outdated": flags.outdated(numbers.FILES, numbers.are_current(self.project)),
        }

    @_stops_cleanly
    def numbers_if_any(self, wildcards: Any) -> list[str]:
        wanted = numbers.figures(self.project) or numbers.were_written()
        return list(self.NUMBERS) if wanted and not self.project.draft else []

    @property
    def manuscripts(self) -> str:
        return _one_of(latexmk.manuscripts())

    @_stops_cleanly
    def changes_to_manuscript(self, wildcards: Any) -> str:
        """Only LaTeX knows which files it reads, and a failed job leaves the old PDF a new date."""
        tex, pdf = (Path(f"{wildcards.manuscript}.{each}") for each in ("tex", "pdf"))
        latexmk.check_installed(tex)
        self._user_files.remember([pdf], lambda data: latexmk.was_compiled(tex))
        return flags.outdated([pdf], latexmk.is_current(tex))

    # The ledger

    def caption_of_ledger(self, wildcards: Any) -> report.Caption:
        return report.Caption(report.describe_ledger)

    def ledger_if_reporting(self, wildcards: Any) -> list[str]:
        return list(self.LEDGER) if command_line.has_report() else []

    @_stops_cleanly
    def parts_of_ledger(self, wildcards: Any) -> Mapping[str, Any]:
        """Do for the ledger what `plot_to_publish` does for a figure."""
        parts, files = self.planner.ledger_parts, list(ledger.FILES.values())
        valid = [flags.valid(key, "claims") for key in parts]
        self._user_files.remember(files, keeping.was_written)
        current = all(map(Path.exists, valid)) and ledger.is_published(parts)
        flags.bring_back(files)
        return {
            "parts": _ancient(map(paths.part_path, parts)),
            "valid": list(map(str, valid)),
            "outdated": flags.outdated(files, current),
        }

    @_stops_cleanly
    def recipe_of_ledger(self, wildcards: Any) -> str:
        return str(paths.recipe_path(key_of(ledger_recipe(self.planner.ledger_parts))))

    @_stops_cleanly
    def checked_ledger(self, wildcards: Any) -> str:
        key = key_of(ledger_recipe(self.planner.ledger_parts))
        return str(paths.part_path(key).with_suffix(".passed"))
