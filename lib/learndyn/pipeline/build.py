"""What the workflow's rules ask of the package. A figure is read only once a target needs it."""

import functools
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.models.base import unknown
from learndyn.pipeline import ledger, needs, receipts, report
from learndyn.pipeline import project as folders
from learndyn.pipeline.plan import Plan, is_overridden, plan
from learndyn.pipeline.project import DRAFTS, FORMATS, Project
from learndyn.pipeline.publishing import MANIFEST, is_published
from learndyn.pipeline.records import Record, encode, key_of, write_if_changed, write_whole
from learndyn.pipeline.style import check_style

STAMP = folders.RESULTS / "stamp"
LONG_AGO = 4e8
PLAIN_FLAG = re.compile(r"-[cjknpq]\w*|--(cores|jobs|dry-run|keep-going|quiet)(=.*)?")
"""Flags under which a current figure needs no jobs, and so no place in Snakemake's graph."""

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _stops_cleanly(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Exit with the bare message of bad input, which Snakemake would bury in a traceback."""

    @functools.wraps(function)
    def wrapped(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except InputError as error:
            sys.exit(f"error: {error}")

    return wrapped


def _leave_recipe(key: str, recipe: Record) -> None:
    write_if_changed(folders.recipe_path(key), encode(recipe).encode())


def _outdate(published: Iterable[Path], cached: Iterable[Path]) -> None:
    """Make Snakemake publish again, without making again what is cached.

    File times cannot tell what is stale after a clone, a checkout or an undo. Snakemake goes by
    them all the same, so the published files are backdated behind the stamp, and the cached ones
    dated after their inputs. It overlooks an input whose checksum it has seen, so the stamp
    changes too.
    """
    write_whole(STAMP, os.urandom(8).hex().encode())
    for path in filter(Path.exists, cached):
        os.utime(path)
    for path in filter(Path.exists, published):
        os.utime(path, (LONG_AGO, LONG_AGO))


class Build:
    """One invocation of Snakemake."""

    @_stops_cleanly
    def __init__(self, overrides: Mapping[str, Any], cores: Callable[[], int]) -> None:
        self._configured, self._cores = bool(overrides), cores
        self.project = Project(overrides)
        self._plans: dict[str, Plan] = {}
        self._current: dict[str, bool] = {}
        self._ledger_current: bool | None = None
        if not STAMP.exists():  # Snakemake lists a folder only once, so it must be there already
            write_whole(STAMP, b"")
        here = Path("lib", sources.PACKAGE)
        if here.is_dir() and not here.samefile(sources.ROOT / sources.PACKAGE):
            print(f"warning: the code in use is in {sources.ROOT}, not ./lib", file=sys.stderr)

    def _plan(self, name: str) -> Plan:
        if name in self._plans:
            return self._plans[name]
        if self.project.draft and not name.startswith(DRAFTS):
            raise InputError(
                f"with draft=true, ask for {folders.published_path(DRAFTS + name, 'pdf')}"
            )
        self._plans[name] = found = plan(self.project, name)
        if not folders.plot_path(name, found.key, MANIFEST).exists():
            check_style(folders.STYLE, found.recipe["style"])
        _leave_recipe(found.key, found.recipe)
        for key, run in found.runs.items():
            _leave_recipe(key, run.recipe)
            needs.leave(key, run.request, self.project.config.limits, self._cores())
        if not self._configured:
            receipts.leave(name, self.project.figure_file(name), found)
        elif self.project.override and not is_overridden(self.project, found):
            cause = (
                "--config changes nothing: the file has these values, or its panels set their own"
            )
            print(f"warning: {name}: {cause}", file=sys.stderr)
        return found

    def _needs_no_jobs(self, name: str) -> bool:
        flags = [
            word for word in sys.argv[1:] if word.startswith("-") and not PLAIN_FLAG.fullmatch(word)
        ]
        if flags or self._configured or "SNAKEMAKE_PROFILE" in os.environ:
            return False
        return receipts.is_settled(name, self.project.figure_file(name))

    @_stops_cleanly
    def targets(self, group: str) -> list[str]:
        """Return the published files of all figures or of a list, except the settled ones."""
        prefix = DRAFTS * self.project.draft
        names = [prefix + name.removeprefix(prefix) for name in self.project.figures(group)]
        names = [name for name in names if not self._needs_no_jobs(name)]
        for name in names:
            self._plan(name)
        paths = [str(folders.published_path(name, each)) for name in names for each in FORMATS]
        return paths or [str(STAMP)]  # a rule without any input would always run

    @_stops_cleanly
    def as_in_the_files(self, target: str) -> None:
        """Refuse a target that would pass drafts or overridden figures off as the real ones."""
        if self.project.draft or self.project.override:
            raise InputError(f"{target} is made from the figure files alone: leave out --config")

    @_stops_cleanly
    def key(self, name: str) -> str:
        return self._plan(name).key

    def plots(self, name: str) -> list[str]:
        """Return the cached files of a figure's plot."""
        return [str(folders.plot_path(name, self.key(name), e)) for e in (*FORMATS, MANIFEST)]

    @_stops_cleanly
    def runs(self, name: str, key: str) -> list[str]:
        """Return the cached files of the runs that a figure's plot waits for."""
        if key != self._plan(name).key:
            raise InputError(f"{key} is not the key of {name} now; ask for figures/{name}.pdf")
        return self._awaited(name)

    def missing_runs(self, name: str) -> list[str]:
        return [path for path in self._awaited(name) if not os.path.exists(path)]

    def _awaited(self, name: str) -> list[str]:
        """Leave a new draft's light runs to its plot's job: starting a job takes longer."""
        found = self._plan(name)
        if not name.startswith(DRAFTS) or folders.plot_path(name, found.key, MANIFEST).exists():
            return found.run_paths
        runs = zip(found.runs, found.run_paths, strict=True)
        return [path for key, path in runs if os.path.exists(path) or not needs.is_light(key)]

    def is_current(self, name: str) -> bool:
        """Tell whether the published figure is the right one; if not, make Snakemake see so."""
        if name not in self._current:
            self._current[name] = is_published(name, self.key(name)) and not self.missing_runs(name)
            if not self._current[name]:
                published = [folders.published_path(name, each) for each in FORMATS]
                _outdate(published, map(Path, self.plots(name)))
        return self._current[name]

    def caption(self, name: str) -> report.Caption:
        return report.Caption(lambda: report.describe(self._plan(name)))

    @functools.cached_property
    @_stops_cleanly
    def _parts(self) -> dict[str, Record]:
        self.as_in_the_files("the ledger")
        parts = ledger.parts({name: self._plan(name) for name in self.project.figures()})
        for recipe in (*parts.values(), ledger.recipe(parts)):
            _leave_recipe(key_of(recipe), recipe)
        return parts

    def parts(self) -> list[str]:
        """Return the cached files from which the ledger is made."""
        return [str(folders.part_path(key)) for key in self._parts]

    def ledger_key(self) -> str:
        return key_of(ledger.recipe(self._parts))

    def runs_to_examine(self, key: str) -> list[str]:
        """Return the runs that a part of the ledger reads, unless it is cached already."""
        kinds = {} if folders.part_path(key).exists() else self._parts.get(key, {}).get("kinds", {})
        return [str(folders.run_path(kind, run)) for run, kind in kinds.items()]

    @_stops_cleanly
    def is_ledger_current(self) -> bool:
        """Do for the ledger what `is_current` does for a figure."""
        if self._ledger_current is None:
            self._ledger_current = ledger.is_published(self._parts)
            if not self._ledger_current:
                _outdate(ledger.FILES.values(), ())
        return self._ledger_current

    @_stops_cleanly
    def refuse(self, target: str) -> NoReturn:
        """Explain that there is no such target."""
        figures = [str(folders.published_path(name, "pdf")) for name in self.project.figures()]
        known = [*figures, "all", "draft", "claims", "gallery", *self.project.config.lists]
        meant = str(folders.published_path(Path(target).stem, "pdf"))
        cause = unknown("target", target, known)
        if meant in figures:
            cause = f"unknown target {target!r}; did you mean '{meant}'? Known: {', '.join(known)}"
        raise InputError(f"{cause}. Each figure also comes as .png, .svg and .csv")
