"""Rebuilding figures whenever a file that they depend on is saved."""

import contextlib
import itertools
import sys
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import watchfiles
from tqdm import tqdm

from learndyn import paths, sources
from learndyn.exceptions import InputError
from learndyn.paths import published_path
from learndyn.pipeline.builds.builder import Builder, Result
from learndyn.pipeline.builds.configuration import Configuration
from learndyn.pipeline.builds.survey import USERS_RULES, Work
from learndyn.pipeline.cache.reads import BUILT
from learndyn.pipeline.jobs.task import Task
from learndyn.pipeline.jobs.workers import Workers

PACKAGE = (sources.ROOT / sources.PACKAGE).resolve()
PROJECT = ""
"""Stands among the figures for a mistake that stops them all."""
TIMES = {"step": 15, "debounce": 300, "rust_timeout": 30}
"""In ms: the quiet that ends a save, the longest wait for that, and between looks at a build."""
BUILDS_PER_SAVE = 2
"""How many of the builds that one save has caused run at once. Each may use all cores."""
STOP_SECONDS = 20
"""How long a build may take to cancel its jobs, before it is killed."""

Saves = Generator[set[tuple[watchfiles.Change, str]], None, None]


def _say(line: str) -> None:
    tqdm.write(line)  # above the bar
    sys.stdout.flush()


def _matters(_: object, path: str) -> bool:
    """Leave out editors' own files, and those that are half written."""
    name = Path(path).name
    return not (name.startswith((".#", "__pycache__")) or name.endswith(("~", ".swp", ".partial")))


@dataclass
class _Build:
    """One invocation of Snakemake, for one figure."""

    work: Work
    save: int
    """The number of the save that caused it."""
    task: Task
    result: Future[Result]
    is_outdated: bool = False
    """Whether a file of its figure may have changed since it began."""
    is_stopped: bool = False


class Watch:
    """The figures that some words select, in the project at ``root``.

    Each figure has builds of its own, so that a long run holds up only those that need it.
    """

    def __init__(self, root: Path, words: Sequence[str], draft: bool, profile: str | None) -> None:
        self._root, self._words, self._draft = root, words, draft
        self._builder = Builder(Workers(root), profile)
        self._configuration: Configuration | None = None
        """None if it must be read again."""
        self._overrides: Mapping[str, Any] = {}
        self._known: dict[str, Work] = {}
        """Each figure as it was last surveyed."""
        self._due: set[str] | None = set()
        """The figures to survey next, beside any new ones. None if there is no need."""
        self._waiting: dict[str, int] = {}
        """The figures whose builds have not started, each with the number of its save."""
        self._builds: dict[str, _Build] = {}
        self._errors: dict[str, str] = {}
        self._files = {root / paths.CONFIG, root / paths.FIGURE_FILES}
        self._save_numbers, self._announced = itertools.count(), False
        self._saves: Saves | None = None

    def run(self) -> None:
        """Watch until interrupted."""
        with ThreadPoolExecutor(64) as self._threads:
            try:
                while True:
                    self._watch(self._folders())
            finally:
                self._stop()
                self._hand_over(None)

    def _folders(self) -> set[Path]:
        """Return the folders to watch, each without those in it: a .venv would hold thousands."""
        found = {self._root, *self._files, *(path.parent for path in self._files)}
        found |= {path.parent for path in PACKAGE.rglob("__init__.py")}
        if any(self._known[name].reads_more for name in self._errors.keys() & self._known.keys()):
            # A job that failed has not said what it read.
            near = (path for depth in (1, 2) for path in self._root.glob("[!.]*/" * depth))
            found |= {path for path in near if path.relative_to(self._root).parts[0] not in BUILT}
        return set(filter(Path.is_dir, found))

    def _watch(self, folders: set[Path]) -> None:
        """Follow these folders until there are others to follow."""
        saves = watchfiles.watch(
            *folders,
            watch_filter=_matters,
            recursive=False,
            yield_on_timeout=True,
            ignore_permission_denied=True,
            **TIMES,  # type: ignore[arg-type]
        )
        for number, changes in enumerate(saves):
            if number == 0:  # it is listening only now
                changes |= next(self._saves, set()) if self._saves else set()
                self._hand_over(saves)
                self._look_again(self._known.keys() - self._errors.keys())
            if changed := {Path(path) for _, path in changes}:
                self._notice(changed)
            ended = [name for name, build in self._builds.items() if build.result.done()]
            for name in ended:
                self._conclude(name)
            surveyed = self._due is not None
            if surveyed:
                self._survey()
            self._start_builds()
            if not (self._announced or self._builds):
                self._announce()
            if changed & folders or ((ended or surveyed) and self._folders() - folders):
                return

    def _hand_over(self, saves: Saves | None) -> None:
        """Close the earlier listener. It stayed open, so that no save falls between the two."""
        if self._saves:
            self._saves.close()
        self._saves = saves

    def _look_again(self, names: set[str]) -> None:
        self._due = names | (self._due or set())

    def _notice(self, changed: set[Path]) -> None:
        saved = {name for name, work in self._known.items() if work.files & changed}
        if any(path.suffix == ".py" and path.is_relative_to(PACKAGE) for path in changed):
            _say("learndyn itself was edited, and is loaded again")
            self._stop()
            self._builder.workers, saved = Workers(self._root), set(self._known)
        if any(path.parent != self._root / paths.FIGURE_FILES for path in changed):
            self._configuration = None
        self._errors |= dict.fromkeys(saved & self._errors.keys(), "")  # to be said again
        self._look_again(saved | {name for name, work in self._known.items() if work.reads_more})

    def _look(self, names: set[str]) -> list[Work]:
        """Survey these figures, any that are new, and any that wait for a rule of the user's."""
        is_fresh = self._configuration is None
        found = self._configuration = self._configuration or self._builder.configuration(True)
        if found.overrides != self._overrides:
            names, self._overrides = set(self._known), found.overrides
        skip = self._known.keys() - names - found.waiting.keys()
        works = self._builder.survey(found, self._words, self._draft, skip)
        for name in self._known.keys() - {work.name for work in works}:
            del self._known[name]
            self._waiting.pop(name, None)
        works = [work for work in works if work.name not in skip]
        if not is_fresh and any(w.named - self._known.get(w.name, Work("")).named for w in works):
            self._configuration = None  # a rule may make a file that is now named
            return self._look(names)
        self._known |= {work.name: work for work in works}
        self._files.update(*(work.files for work in works))
        return works

    def _survey(self) -> None:
        names, self._due, save = self._due or set(), None, next(self._save_numbers)
        try:
            works = self._look(names)
        except InputError as error:
            if not (self._announced or self._known):
                raise
            self._complain(PROJECT, str(error))
            self._known = {n: work._replace(reads_more=True) for n, work in self._known.items()}
            return
        self._errors.pop(PROJECT, None)
        for work in works:
            earlier = self._waiting.pop(work.name, save)
            if work.name in self._builds:
                self._reconsider(self._builds[work.name], work)
            elif work.error:
                self._complain(work.name, work.error)
            elif work.is_due:
                self._waiting[work.name] = save if work.name in names else earlier
            elif self._errors.pop(work.name, None) is not None:
                _say(f"{time.strftime('%X')} {published_path(work.name, 'png')} is current")

    def _reconsider(self, build: _Build, now: Work) -> None:
        """Stop a build if it computes a run that is no longer wanted. Its finished jobs stay."""
        build.is_outdated = True
        if now.recipe and build.work.recipe and USERS_RULES not in build.work.missing:
            dropped = build.work.recipe["kinds"].keys() - now.recipe["kinds"].keys()
            if dropped & build.work.missing:
                build.is_stopped = True
                self._builder.workers.interrupt(build.task)

    def _start_builds(self) -> None:
        """Two builds that share a job would delete each other's outputs, so they take turns."""
        for name, save in list(self._waiting.items()):
            work, running = self._known[name], self._builds.values()
            is_full = sum(build.save == save for build in running) >= BUILDS_PER_SAVE
            if not (is_full or any(work.missing & build.work.missing for build in running)):
                del self._waiting[name]
                task = self._builder.task(name)
                result = self._threads.submit(self._build, work, task)
                self._builds[name] = _Build(work, save, task, result)

    def _build(self, work: Work, task: Task) -> Result:
        start = time.monotonic()
        self._builder.warm_up(work)
        result = self._builder.build(task, desc=work.name, disable=None, leave=False, delay=2)
        if not result.error:
            runs = f"{len(work.missing)} run{'s' * (len(work.missing) != 1)}"
            what = "after your rules" if USERS_RULES in work.missing else runs
            took = f"{what}, {time.monotonic() - start:.1f} s"
            _say(f"{time.strftime('%X')} {published_path(work.name, 'png')} ({took})")
        for warning in result.warnings:
            _say(f"warning: {warning}")
        return result

    def _conclude(self, name: str) -> None:
        build = self._builds.pop(name)
        error = None if build.is_stopped else build.result.result().error
        if error is None:
            self._errors.pop(name, None)
        elif not self._complain(name, error):
            build.is_outdated = False  # or code that writes a file and fails would never rest
        succeeded = not build.result.result().error
        if succeeded and USERS_RULES in build.work.missing and self._configuration:
            waiting = {k: v for k, v in self._configuration.waiting.items() if k != Path(name).name}
            self._configuration = self._configuration._replace(waiting=waiting)
        if build.is_outdated or build.is_stopped:
            self._look_again({name})
        elif build.work.reads_more:  # for the files that its jobs turned out to read
            with contextlib.suppress(InputError):
                self._look({name})

    def _announce(self) -> None:
        """Load what the next save may need, also for figures that had nothing to do."""
        self._announced = True
        for work in self._known.values():
            self._builder.warm_up(work)
        names = ", ".join(self._known) if len(self._known) < 7 else f"{len(self._known)} figures"
        _say(f"watching {names or 'for a first figure'}; Ctrl-C stops")

    def _complain(self, name: str, error: str) -> bool:
        """Show a mistake, unless nothing was saved since the same one. Return whether it is new."""
        new, self._errors[name] = self._errors.get(name) != error, error
        if new:
            _say(f"{time.strftime('%X')} error: {error}")
        return new

    def _stop(self) -> None:
        for build in self._builds.values():
            build.is_stopped = True
            self._builder.workers.interrupt(build.task)
        wait([build.result for build in self._builds.values()], STOP_SECONDS)
        self._builder.workers.close()
