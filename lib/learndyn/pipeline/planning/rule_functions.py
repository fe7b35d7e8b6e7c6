"""The input and parameter functions of the Snakemake rules in workflow/rules/."""

import atexit
import contextlib
import functools
import gc
import json
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any, ClassVar, ParamSpec, TypeVar

from snakemake.io import ancient

from learndyn import paths, sources
from learndyn.exceptions import InputError, collect_errors
from learndyn.figures.spec.project import Project
from learndyn.models.base import unknown
from learndyn.paths import DRAFTS, EXPORTS, FORMATS
from learndyn.pipeline import filesystem
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.planning import blocks, command_line, flags, job_files, messages, profile
from learndyn.pipeline.planning.plan import ledger_key, plan
from learndyn.pipeline.planning.planner import Planner
from learndyn.pipeline.processes.job_socket import JobSocket
from learndyn.pipeline.publishing import (
    latexmk,
    ledger,
    numbers,
    published_figures,
    report,
    user_files,
)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _exits_on_error(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Wrap a function to log an `InputError` or `OSError` and exit, without a traceback."""

    @functools.wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except InputError as error:
            messages.error(error.report())
        except OSError as error:
            messages.error(f"error: {filesystem.explain(error)}")
        sys.exit(1)

    return wrapper


def _methods_exit_on_error(cls: type[Result]) -> type[Result]:
    """Apply `_exits_on_error` to every method of a class."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType):
            setattr(cls, name, _exits_on_error(member))
    return cls


def _one_of(names: Iterable[str]) -> str:
    """Return a regular expression that matches any of these names."""
    return f"(?:{'|'.join(map(re.escape, names)) or '(?!)'})"


def _ancient(files: Iterable[Path]) -> list[str]:
    return [ancient(str(file)) for file in files]


@_methods_exit_on_error
class Build:
    """One invocation of Snakemake. The rules call the methods that take ``wildcards``.

    Snakemake reruns a job whose parameters have changed, except for parameters whose function also
    takes ``output``. So the functions for titles and commands take it, without using it.
    """

    FORMATS = FORMATS
    EXPORTS = _one_of(EXPORTS)
    NUMBERS = tuple(map(str, numbers.FILES))
    LEDGER = tuple(map(str, ledger.FILES.values()))
    KEY = "[0-9a-f]{20}"
    current: ClassVar["Build | None"] = None
    """The build of this process, once the Snakefile has been read."""
    only_inspecting: ClassVar[bool] = False
    """Whether this is the dry run of `learndyn status` etc., where a file may be missing."""

    def __init__(self, workflow: Any, checkpoints: Any) -> None:
        gc.freeze()  # or each garbage collection would traverse all of Snakemake's objects
        filesystem.prepare_output_folders()
        self.planner = Planner(workflow, checkpoints)
        self._job_socket, self._user_files = JobSocket(), user_files.UserFileGuard()
        Build.current = self
        atexit.register(self.close)
        lists = {k: v for k, v in workflow.config.items() if k == "lists"}
        self.list_names = ["draft", *Project(lists).config.lists]
        names = filter(paths.NAME.fullmatch, paths.figure_names())
        self.name_pattern = f"(?:{DRAFTS})?{_one_of(names)}"
        here = Path("lib", sources.PACKAGE)
        if here.is_dir() and not here.samefile(sources.ROOT / sources.PACKAGE):
            messages.warn(f"the code in use is in {sources.ROOT}, not ./lib")
        if profile.is_outdated():
            messages.warn(profile.UPGRADE_MESSAGE)

    def close(self) -> None:
        self._user_files.restore()
        self._job_socket.close()

    @property
    def project(self) -> Project:
        return self.planner.project

    def run_script(self, wildcards: Any, output: Any) -> str:
        return self._job_socket.command

    def title_from(self, template: str) -> Callable[[Any, Any], str]:
        return lambda wildcards, output: template.format(**wildcards)

    # Targets

    def figures_in(self, group: str) -> Callable[[Any], list[str]]:
        """Return an input function that lists the files in figures/ of a named list, or "all"."""

        def check(name: str) -> None:
            if not self.planner.files(name):
                self.planner.key(name)

        @_exits_on_error
        def targets(wildcards: Any) -> list[str]:
            prefix = DRAFTS * self.project.draft
            names = [prefix + name.removeprefix(prefix) for name in self.project.figures(group)]
            collect_errors(functools.partial(check, name) for name in names)
            return [str(path) for name in names for path in paths.published_paths(name)]

        return targets

    def figures_of_gallery(self, wildcards: Any) -> list[str]:
        self.planner.refuse_overrides("the gallery")
        return self.figures_in("all")(wildcards)

    def settings_of_gallery(self, wildcards: Any) -> str:
        return json.dumps(self.project.config.model_dump(include={"lists", "list_titles"}))

    @property
    def unknown_target_pattern(self) -> str:
        """A regex for possible typos: unknown files in figures/, and command-line arguments."""
        words = filter(paths.NAME.fullmatch, sys.argv[1:])
        figures = rf"figures/{self.name_pattern}\.{_one_of([*FORMATS, *EXPORTS])}"
        return rf"(?!(?:{figures}|{_one_of(self.NUMBERS)})$)figures/.+|{_one_of(words)}"

    def explain_target(self, wildcards: Any) -> str:
        """Raise `InputError`, listing the figures, if no Snakemake rule makes the wanted path.

        For the user's own files, return an input that does not exist, so that Snakemake ignores
        this rule.
        """
        target, project = Path(wildcards.target), self.project
        # A published figure whose figure file was deleted may be stale, so it is refused too.
        is_available = target.exists() or self.planner.other_rule_makes(target)
        if is_available and not published_figures.was_published(target):
            return f"(no figure of learndyn is {target})"
        figures = [str(paths.published_path(name, "pdf")) for name in project.figures()]
        known = [*figures, *self.NUMBERS, "all", *self.list_names, "claims", "gallery"]
        meant = str(paths.published_path(target.stem, "pdf"))
        cause = unknown("target", wildcards.target, known, meant if meant in figures else None)
        raise InputError(f"{cause}. Each figure also comes as .png, .svg, .csv, .eps and .tiff")

    # The files that a figure reads

    def files_read(self, wildcards: Any) -> list[str]:
        """Return the files that a figure reads. One dated in the future is marked ``ancient``."""
        files = self.planner.files(wildcards.name)
        return [ancient(str(path)) if flags.is_in_future(path) else str(path) for path in files]

    def flag_of_files(self, wildcards: Any) -> list[str]:
        name = wildcards.name
        return _ancient([flags.files_ready(name)] if self.planner.files(name) else [])

    def flags_of_all_files(self, wildcards: Any) -> list[str]:
        ready = []
        for name in filter(paths.NAME.fullmatch, self.project.figures()):
            with contextlib.suppress(InputError):  # planning the figure reports it
                if self.planner.files(name):
                    ready.append(str(flags.files_ready(name)))
        return ready

    def refuse_missing_file(self, wildcards: Any) -> str:
        if self.only_inspecting:
            return "a file is missing"
        plan(self.project, wildcards.name)  # this normally raises, with the line number
        missing = (path for path in self.planner.files(wildcards.name) if not path.exists())
        figure_file = self.project.figure_file(wildcards.name)
        raise InputError(f"{figure_file}: the file {', '.join(map(str, missing))} is missing")

    # Runs

    def resource(self, name: str) -> Callable[[Any], int]:
        details = functools.cache(job_files.details)  # the scheduler asks again after every job
        return lambda wildcards: details(wildcards.key).get(name, 1)

    def title(self, wildcards: Any, output: Any) -> str:
        """Return a job's title, or its cache key on a cluster node, where no titles are known."""
        return self.planner.titles.get(wildcards.key, wildcards.key)

    def job_seconds(self, wildcards: Any) -> float:
        return self.project.config.limits.job_seconds

    def runs_read(self, wildcards: Any) -> list[str]:
        kinds = job_files.runs_read_by(wildcards.key)
        return _ancient(paths.run_path(kind, key) for key, kind in kinds.items())

    def blocks_of_run(self, wildcards: Any) -> list[str]:
        keys = self.planner.blocks_of(wildcards.key)
        return _ancient(paths.manifest_path(blocks.KIND, key) for key in keys)

    def flags_of_runs_read(self, wildcards: Any) -> list[str]:
        kinds = job_files.runs_read_by(wildcards.key)
        kinds |= dict.fromkeys(job_files.details(wildcards.key).get("blocks", ()), blocks.KIND)
        return [str(flags.valid(key, kind)) for key, kind in kinds.items()]

    # Figures

    def key_of_plot(self, wildcards: Any, output: Any) -> str:
        return self.planner.key(wildcards.name)

    def runs_of_plot(self, wildcards: Any) -> list[str]:
        """Return the runs that a plot reads.

        For an unchanged figure, return an input that does not exist. Snakemake then takes the plot
        as it is, and spends no time on the jobs of its runs.
        """
        if wildcards.key == self.planner.unchanged_key(wildcards.name):
            return [f"({wildcards.name} is already drawn)"]
        if wildcards.key != self.planner.key(wildcards.name):
            cause = f"{wildcards.key} is not the key of {wildcards.name} now"
            raise InputError(f"{cause}; ask for figures/{wildcards.name}.pdf")
        return self.runs_read(wildcards)

    def plot_to_publish(self, wildcards: Any) -> Mapping[str, Any]:
        """Return the inputs of the rule `publish`, so that it runs unless figures/ is current."""
        name, key = wildcards.name, self.planner.key(wildcards.name)
        files = paths.published_paths(name)
        valid = flags.valid(key, name)
        current = valid.exists() and published_figures.is_published(name, key)
        self._user_files.remember(
            files, lambda data: current or published_figures.is_unedited(name, data)
        )
        return {
            "plots": _ancient(paths.plot_path(name, key, extension) for extension in FORMATS),
            "valid": str(valid),
            "outdated": flags.outdated(files, current),
        }

    def export_to_publish(self, wildcards: Any) -> str:
        """Return the flag file that runs `publish_export` unless the EPS or TIFF is current."""
        name, extension = wildcards.name, wildcards.extension
        target = paths.published_path(name, extension)
        if self.planner.other_rule_makes(target, "publish_export"):
            return f"(another rule makes {target})"
        key = self.planner.key(name)
        self._user_files.remember([target], lambda data: published_figures.is_unedited(name, data))
        return flags.outdated([target], published_figures.is_exported(name, key, extension))

    def commands_to_draw_exports(self, wildcards: Any, output: Any) -> str:
        """Return shell commands that draw the wanted EPS or TIFF, or else those in figures/.

        They are not separate jobs, because a new input would make Snakemake publish again.
        """
        name, key, commands = wildcards.name, self.planner.key(wildcards.name), ""
        requested = wildcards.get("extension")
        for extension in [requested] if requested else published_figures.exports_of(name):
            manifest = paths.export_manifest(name, key, extension)
            if not manifests.is_valid(manifest):
                log = paths.LOGS / "exports" / extension / f"{name}-{key}.log"
                files = paths.recipe_path(key), manifest, paths.export_path(name, key, extension)
                words = f"{name}: drawing as {extension}", log, "draw.py", *files
                self.planner.plan(name)  # which writes the recipe
                commands += f"{self._job_socket.command} {shlex.join(map(str, words))}\n"
        return commands

    def caption_of_figure(self, wildcards: Any, output: Any) -> report.Caption:
        return report.Caption(lambda: report.describe(self.planner.plan(wildcards.name)))

    # Numbers and manuscripts

    def figures_with_numbers(self, wildcards: Any) -> Mapping[str, Any]:
        """Return the inputs of `write_numbers`, which runs unless the numbers are current."""
        names = numbers.figures(self.project)
        made_by_user = any(
            self.planner.other_rule_makes(path, "write_numbers") for path in numbers.FILES
        )
        written_by_hand = any(map(Path.exists, numbers.FILES)) and not numbers.are_published()
        if not names and (made_by_user or written_by_hand):
            return {"figures": "(no figure of learndyn has numbers)"}
        self._user_files.remember(numbers.FILES, numbers.is_unedited)
        return {
            "figures": [str(paths.published_path(name, "png")) for name in names],
            "outdated": flags.outdated(numbers.FILES, numbers.are_current(self.project)),
        }

    def numbers_if_any(self, wildcards: Any) -> list[str]:
        wanted = numbers.figures(self.project) or numbers.are_published()
        return list(self.NUMBERS) if wanted and not self.project.draft else []

    @property
    def manuscripts(self) -> str:
        return _one_of(latexmk.manuscripts())

    def changes_to_manuscript(self, wildcards: Any) -> str:
        """Return the flag file that recompiles a paper if any file that LaTeX read has changed."""
        tex, pdf = (Path(f"{wildcards.manuscript}.{suffix}") for suffix in ("tex", "pdf"))
        latexmk.check_installed(tex)
        self._user_files.remember([pdf], lambda data: latexmk.was_compiled(tex))
        return flags.outdated([pdf], latexmk.is_current(tex))

    # The ledger

    def caption_of_ledger(self, wildcards: Any) -> report.Caption:
        return report.Caption(report.describe_ledger)

    def ledger_if_reporting(self, wildcards: Any) -> list[str]:
        return list(self.LEDGER) if command_line.has("--report") else []

    def parts_of_ledger(self, wildcards: Any) -> Mapping[str, Any]:
        """Return the inputs of `compile_ledger`, so that it runs if results/claims.* are stale."""
        parts, files = self.planner.ledger_parts, list(ledger.FILES.values())
        valid = [flags.valid(key, "claims") for key in parts]
        self._user_files.remember(files, user_files.is_registered_output)
        current = all(map(Path.exists, valid)) and ledger.is_published(parts)
        flags.clamp_times_to_now(files)
        return {
            "parts": _ancient(map(paths.part_path, parts)),
            "valid": list(map(str, valid)),
            "outdated": flags.outdated(files, current),
        }

    def recipe_of_ledger(self, wildcards: Any) -> str:
        return str(paths.recipe_path(ledger_key(self.planner.ledger_parts)))

    def checked_ledger(self, wildcards: Any) -> str:
        return str(paths.part_path(ledger_key(self.planner.ledger_parts)).with_suffix(".passed"))
