"""What the workflow's rules ask of the package. A figure is read only once a target needs it."""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn, ParamSpec, TypeVar

from learndyn import sources
from learndyn.catalogue import requests
from learndyn.exceptions import InputError
from learndyn.models.base import unknown
from learndyn.pipeline import ledger, report
from learndyn.pipeline import project as folders
from learndyn.pipeline.plan import Plan, Run, plan
from learndyn.pipeline.project import FORMATS, Project
from learndyn.pipeline.publishing import MANIFEST, is_published
from learndyn.pipeline.records import Record, encode, key_of, write_whole
from learndyn.pipeline.style import check_style

STAMP = folders.RESULTS / "stamp"
LONG_AGO = 4e8
WORTH_THREADS = 5e10
"""Operations above which a simulation gains more from threads than from other jobs beside it."""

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
    path, data = folders.recipe_path(key), encode(recipe).encode()
    if not path.is_file() or path.read_bytes() != data:
        write_whole(path, data)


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
    def __init__(self, overrides: Mapping[str, Any]) -> None:
        self.project = Project(overrides)
        self._plans: dict[str, Plan] = {}
        self._runs: dict[str, Run] = {}
        self._current: dict[str, bool] = {}
        self._ledger_current: bool | None = None
        if not STAMP.exists():  # Snakemake lists a folder only once, so it must be there already
            write_whole(STAMP, b"")
        here = Path("lib", sources.PACKAGE)
        if here.is_dir() and not here.samefile(sources.ROOT / sources.PACKAGE):
            print(f"warning: the code in use is in {sources.ROOT}, not ./lib", file=sys.stderr)

    def _plan(self, name: str) -> Plan:
        if name not in self._plans:
            self._plans[name] = found = plan(self.project, name)
            if not folders.plot_path(name, found.key, MANIFEST).exists():
                check_style(folders.STYLE, found.recipe["style"])
            self._runs |= found.runs
            _leave_recipe(found.key, found.recipe)
            for key, run in found.runs.items():
                _leave_recipe(key, run.recipe)
        return self._plans[name]

    @_stops_cleanly
    def targets(self, group: str) -> list[str]:
        """Return the published files of all figures, or of a list."""
        names = self.project.figures(group)
        for name in names:
            self._plan(name)
        return [str(folders.published_path(name, each)) for name in names for each in FORMATS]

    @_stops_cleanly
    def key(self, name: str) -> str:
        return self._plan(name).key

    def plots(self, name: str) -> list[str]:
        """Return the cached files of a figure's plot."""
        return [str(folders.plot_path(name, self.key(name), e)) for e in (*FORMATS, MANIFEST)]

    @_stops_cleanly
    def runs(self, name: str, key: str) -> list[str]:
        """Return the cached files of a figure's runs."""
        found = self._plan(name)
        if key != found.key:
            raise InputError(f"{key} is not the key of {name} now; ask for figures/{name}.pdf")
        return [str(folders.run_path(run.request.kind, key)) for key, run in found.runs.items()]

    def is_current(self, name: str) -> bool:
        """Tell whether the published figure is the right one; if not, make Snakemake see so."""
        if name not in self._current:
            self._current[name] = is_published(name, self.key(name))
            if not self._current[name]:
                published = [folders.published_path(name, each) for each in FORMATS]
                _outdate(published, map(Path, self.plots(name)))
        return self._current[name]

    def description(self, name: str) -> str:
        return report.describe(self._plan(name)) if report.is_wanted() else ""

    @functools.cached_property
    @_stops_cleanly
    def _parts(self) -> dict[str, Record]:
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

    def threads(self, key: str, cores: int) -> int:
        """Return the threads that a run can put to use."""
        run = self._runs.get(key)
        if run is None or run.request.kind != "simulation":
            return 1
        cost = requests.cost(run.request)
        wanted = min(cores, getattr(run.request.options, "runs", 1))
        return (
            self.project.config.limits.threads(cost, wanted)
            if cost.operations > WORTH_THREADS
            else 1
        )

    @_stops_cleanly
    def refuse(self, target: str) -> NoReturn:
        """Explain that there is no such target."""
        figures = [str(folders.published_path(name, "pdf")) for name in self.project.figures()]
        known = [*figures, "all", "claims", "gallery", *self.project.config.lists]
        meant = str(folders.published_path(Path(target).stem, "pdf"))
        cause = unknown("target", target, known)
        if meant in figures:
            cause = f"unknown target {target!r}; did you mean '{meant}'? Known: {', '.join(known)}"
        raise InputError(f"{cause}. Each figure also comes as .png, .svg and .csv")
