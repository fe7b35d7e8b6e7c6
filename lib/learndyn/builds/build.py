"""What the workflow's rules ask of the package. A figure is read only once a target needs it."""

import atexit
import functools
import gc
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from learndyn import paths, sources
from learndyn.builds import needs, tasks
from learndyn.builds.host import Host
from learndyn.builds.preparing import leave_recipe, prepare, runs_read_by
from learndyn.builds.screen import Screen
from learndyn.cache import manifests
from learndyn.cache.plan import Recipes, is_overridden, ledger_parts, ledger_recipe
from learndyn.cache.records import LedgerRecipe, key_of
from learndyn.exceptions import InputError, gathered
from learndyn.figurefile.project import Project
from learndyn.jobs import folders
from learndyn.jobs.workers import Workers
from learndyn.models.base import unknown
from learndyn.outputs import keeping, latexmk, ledger, numbers, publishing, report
from learndyn.outputs.publishing import exports_of, is_exported, is_published, was_published
from learndyn.paths import DRAFTS, EXPORTS, FORMATS

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _stops_cleanly(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Exit with the bare message of bad input, which Snakemake would bury in a traceback."""

    @functools.wraps(function)
    def wrapped(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except InputError as error:
            sys.exit(error.report())
        except OSError as error:
            sys.exit(f"error: {folders.explain(error)}")

    return wrapped


def _one_of(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, names)) or '(?!)'})"


class Build:
    """One invocation of Snakemake. Methods that take ``wildcards`` are functions for the rules."""

    FORMATS = FORMATS
    EXPORTS = _one_of(EXPORTS)
    NUMBERS = tuple(map(str, numbers.FILES))
    LEDGER = tuple(map(str, ledger.FILES.values()))
    KEY = "[0-9a-f]{20}"

    @_stops_cleanly
    def __init__(self, host: Host, read_config: Callable[[str], Mapping[str, Any]]) -> None:
        gc.freeze()  # or each collection while planning would search all of Snakemake
        self._host, self._read_config = host, read_config
        self._plans: dict[str, Recipes] = {}
        self._is_sound = functools.cache(manifests.is_sound)
        self._exports = functools.cache(exports_of)
        self._titles: dict[str, str] = {}
        self._workers, self._screen = Workers(Path.cwd()), Screen(host)
        atexit.register(self._screen.conclude)
        atexit.register(self._workers.close)
        self._user_files = keeping.UserFiles()
        atexit.register(self._user_files.restore)
        self.adopt_rules = host.adopt_rules
        lists = {k: v for k, v in host.workflow.config.items() if k == "lists"}
        self.groups = ["draft", *Project(lists).config.lists]
        self.names = f"(?:{DRAFTS})?{_one_of(filter(paths.NAME.fullmatch, paths.figure_names()))}"
        folders.prepare()
        here = Path("lib", sources.PACKAGE)
        if here.is_dir() and not here.samefile(sources.ROOT / sources.PACKAGE):
            self._screen.warn(f"the code in use is in {sources.ROOT}, not ./lib")
        if latexmk.has_outdated_rule(Path("Snakefile")):
            self._screen.warn(latexmk.UPGRADE)

    @functools.cached_property
    def project(self) -> Project:
        """The project, as configured once all of the user's Snakefile has been read."""
        files, typed = self._host.config_files(), self._host.typed_config()
        declared = {key for file in files for key in self._read_config(file)}
        origin = " or ".join([*["--config"] * bool(typed), *files]) or "config"
        return Project(self._host.workflow.config, origin, set(typed) - declared)

    def _plan(self, name: str) -> Recipes:
        if name in self._plans:
            return self._plans[name]
        if self.project.draft and not name.startswith(DRAFTS):
            raise InputError(
                f"with draft=true, ask for {paths.published_path(DRAFTS + name, 'pdf')}"
            )
        found = prepare(self.project, name, self._host.workflow.cores)
        self._titles = tasks.titles(found) | self._titles
        if self.project.override and not is_overridden(self.project, found):
            cause = (
                "--config changes nothing: the file has these values, or its panels set their own"
            )
            self._screen.warn(f"{name}: {cause}")
        self._plans[name] = found
        return found

    def _cached(self, manifest: Path, files: Sequence[Path]) -> list[str]:
        """Return a result's files as a rule's inputs, and have it made again unless it is sound."""
        outputs = [manifest, *files]
        self._host.ignore_notes()
        self._host.ignore_times(outputs)
        if any(map(Path.exists, outputs)) and not self._is_sound(manifest):
            self._remake(outputs)
        return list(map(str, files))

    def _remake(self, outputs: Sequence[Path]) -> None:
        folders.take_over(outputs)
        self._host.force(outputs)

    def _runs(self, kinds: Mapping[str, str]) -> list[str]:
        return [
            file
            for key, kind in kinds.items()
            for file in self._cached(paths.manifest_path(kind, key), [paths.run_path(kind, key)])
        ]

    def figures_in(self, group: str) -> Callable[[Any], list[str]]:
        """Return the function that gives the published files of all figures, or of a list."""

        @_stops_cleanly
        def targets(wildcards: Any) -> list[str]:
            prefix = DRAFTS * self.project.draft
            names = [prefix + name.removeprefix(prefix) for name in self.project.figures(group)]
            gathered(functools.partial(self._plan, name) for name in names)
            return [str(paths.published_path(name, each)) for name in names for each in FORMATS]

        return targets

    def _as_in_the_files(self, target: str) -> None:
        """Refuse a target that would pass drafts or overridden figures off as the real ones."""
        if self.project.draft or self.project.override:
            raise InputError(f"{target} is made from the figure files alone: leave out --config")

    @_stops_cleanly
    def figures_of_gallery(self, wildcards: Any) -> list[str]:
        self._as_in_the_files("the gallery")
        return self.figures_in("all")(wildcards)

    def need(self, name: str) -> Callable[[Any], int]:
        return lambda wildcards: needs.of(wildcards.key, name)

    def title(self, wildcards: Any) -> str:
        """Name a job by its key. The Snakemake of a cluster's job has planned no figure."""
        return self._titles.get(wildcards.key, wildcards.key)

    def work(self, action: str, log: Sequence[str], *arguments: Any) -> None:
        """Have a server do a job."""
        task = tasks.task(action, arguments, self._screen.title_of(log[0]), Path(log[0]))
        with self._screen.following(task) as hear:
            self._workers.run(task, hear)

    @_stops_cleanly
    def searches_of_run(self, wildcards: Any) -> list[str]:
        return self._runs(runs_read_by(wildcards.key))

    @_stops_cleanly
    def key_of_plot(self, wildcards: Any) -> str:
        return self._plan(wildcards.name).key

    def exports_beside(self, wildcards: Any) -> list[str]:
        return self._exports(wildcards.name)

    @_stops_cleanly
    def runs_of_plot(self, wildcards: Any) -> list[str]:
        name, found = wildcards.name, self._plan(wildcards.name)
        if wildcards.key != found.key:
            cause = f"{wildcards.key} is not the key of {name} now"
            raise InputError(f"{cause}; ask for figures/{name}.pdf")
        return self._runs(found.recipe["kinds"])

    @_stops_cleanly
    def plot_to_publish(self, wildcards: Any) -> list[str]:
        """Return a figure's cached plot, and have it published unless figures/ holds just that."""
        name, key = wildcards.name, self._plan(wildcards.name).key
        manifest = paths.plot_manifest(name, key)
        files = [paths.published_path(name, each) for each in FORMATS]
        current = self._is_sound(manifest) and is_published(name, key)
        self._user_files.remember(files, lambda data: current or publishing.is_ours(name, data))
        if not current:
            self._remake(files)
        plots = self._cached(manifest, [paths.plot_path(name, key, each) for each in FORMATS])
        return plots + [self._cached_export(name, each) for each in self._exports(name)]

    def _cached_export(self, name: str, extension: str) -> str:
        place = name, self._plan(name).key, extension
        return self._cached(paths.export_manifest(*place), [paths.export_path(*place)])[0]

    @_stops_cleanly
    def export_to_publish(self, wildcards: Any) -> list[str]:
        """Do for an EPS or a TIFF what `plot_to_publish` does. The other formats come first."""
        name, extension = wildcards.name, wildcards.extension
        target = paths.published_path(name, extension)
        if self._host.others_make(str(target), "publish_export", "explain_target"):
            return [f"(another rule makes {target})"]
        self._user_files.remember([target], lambda data: publishing.is_ours(name, data))
        if not is_exported(name, self._plan(name).key, extension):
            self._remake([target])
        return [self._cached_export(name, extension), str(paths.published_path(name, "pdf"))]

    @_stops_cleanly
    def figures_with_numbers(self, wildcards: Any) -> list[str]:
        """Return their files, and have the numbers written unless they are those of figures/."""
        names = numbers.figures(self.project)
        theirs = any(
            self._host.others_make(each, "write_numbers", "explain_target") for each in self.NUMBERS
        )
        if not names and (
            theirs or (any(map(Path.exists, numbers.FILES)) and not numbers.were_written())
        ):
            return ["(no figure of learndyn has numbers)"]
        gathered(functools.partial(self._plan, name) for name in names)
        self._user_files.remember(numbers.FILES, numbers.is_ours)
        if not numbers.are_current(self.project):
            self._remake(numbers.FILES)
        return [str(paths.published_path(name, "png")) for name in names]

    @_stops_cleanly
    def numbers_if_any(self, wildcards: Any) -> list[str]:
        wanted = numbers.figures(self.project) or numbers.were_written()
        return list(self.NUMBERS) if wanted and not self.project.draft else []

    @property
    def manuscripts(self) -> str:
        return _one_of(latexmk.manuscripts())

    @_stops_cleanly
    def changes_to_manuscript(self, wildcards: Any) -> str:
        tex, pdf = (Path(f"{wildcards.manuscript}.{each}") for each in ("tex", "pdf"))
        self._user_files.remember([pdf], lambda data: latexmk.was_compiled(tex))
        return latexmk.trigger(tex)

    def caption_of_figure(self, wildcards: Any) -> report.Caption:
        return report.Caption(lambda: report.describe(self._plan(wildcards.name)))

    def caption_of_ledger(self, wildcards: Any) -> report.Caption:
        return report.Caption(report.describe_ledger)

    @functools.cached_property
    def _parts(self) -> dict[str, LedgerRecipe]:
        self._as_in_the_files("the ledger")
        parts = ledger_parts({name: self._plan(name) for name in self.project.figures()})
        for recipe in (*parts.values(), ledger_recipe(parts)):
            leave_recipe(key_of(recipe), recipe)
        self._titles |= {
            key: f"{each['name']}: checking {each['type']}" for key, each in parts.items()
        }
        return parts

    def ledger_if_reporting(self, wildcards: Any) -> list[str]:
        return list(self.LEDGER) if self._host.reporting else []

    @_stops_cleanly
    def runs_to_examine(self, wildcards: Any) -> list[str]:
        return self._runs(
            self._parts[wildcards.key]["kinds"] if wildcards.key in self._parts else {}
        )

    @_stops_cleanly
    def parts_of_ledger(self, wildcards: Any) -> list[str]:
        """Do for the ledger what `plot_to_publish` does for a figure."""
        parts = {paths.manifest_path("claims", key): paths.part_path(key) for key in self._parts}
        self._user_files.remember(ledger.FILES.values(), keeping.was_written)
        if not (all(map(self._is_sound, parts)) and ledger.is_published(self._parts)):
            self._remake(list(ledger.FILES.values()))
        return [file for manifest, part in parts.items() for file in self._cached(manifest, [part])]

    @_stops_cleanly
    def key_of_ledger(self, wildcards: Any) -> str:
        return key_of(ledger_recipe(self._parts))

    def checked_ledger(self, wildcards: Any) -> str:
        return str(paths.part_path(self.key_of_ledger(wildcards)).with_suffix(".passed"))

    @property
    def strays(self) -> str:
        """The paths that may be a mistyped figure: in figures/, or a word typed as a target."""
        words = [word for word in self._host.targets if paths.NAME.fullmatch(word)]
        ours = rf"figures/{self.names}\.{_one_of([*FORMATS, *EXPORTS])}|{_one_of(self.NUMBERS)}"
        return rf"(?!(?:{ours})$)figures/.+|{_one_of(words)}"

    @_stops_cleanly
    def explain_target(self, wildcards: Any) -> str:
        """Refuse a path that nothing makes, with the list of figures.

        For the user's own files, return an input that does not exist, so that Snakemake passes on.
        """
        target = Path(wildcards.target)
        present = target.exists() and wildcards.target not in self._host.targets
        theirs = present or self._host.others_make(wildcards.target, "explain_target")
        # A figure whose file is gone can no longer be kept current, so it is no source for a paper.
        if theirs and not was_published(target):
            return f"(no figure of learndyn is {target})"
        figures = [str(paths.published_path(name, "pdf")) for name in self.project.figures()]
        known = [
            *figures,
            *self.NUMBERS,
            "all",
            "draft",
            "claims",
            "gallery",
            *self.project.config.lists,
        ]
        meant = str(paths.published_path(target.stem, "pdf"))
        cause = unknown("target", wildcards.target, known, meant if meant in figures else None)
        raise InputError(f"{cause}. Each figure also comes as .png, .svg, .csv, .eps and .tiff")
