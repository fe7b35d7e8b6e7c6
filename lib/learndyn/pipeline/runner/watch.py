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
from learndyn.pipeline.processes.pool import ServerPool
from learndyn.pipeline.processes.task import Task
from learndyn.pipeline.runner.builder import Builder, BuildResult
from learndyn.pipeline.runner.configuration import Configuration
from learndyn.pipeline.runner.figure_state import USERS_RULES, FigureState
from learndyn.pipeline.tracking.reads import BUILD_FOLDERS

PACKAGE = (sources.ROOT / sources.PACKAGE).resolve()
WHOLE_PROJECT = ""
"""The key, in place of a figure's name, for an error message that concerns all figures."""
WATCH_TIMES = {"step": 15, "debounce": 300, "rust_timeout": 30}
"""In ms: the pause that ends a save, the longest wait for it, and the polling interval."""
BUILDS_PER_SAVE = 2
"""How many of the builds that one save has caused run at once. Each may use all cores."""
STOP_SECONDS = 20
"""How long a build may take to cancel its jobs, before it is killed."""

Listener = Generator[set[tuple[watchfiles.Change, str]], None, None]


def _print(line: str) -> None:
    tqdm.write(line)  # above the progress bar
    sys.stdout.flush()


def _is_relevant(_: object, path: str) -> bool:
    """Return False for editors' temporary files and for partly written files."""
    name = Path(path).name
    return not (name.startswith((".#", "__pycache__")) or name.endswith(("~", ".swp", ".partial")))


@dataclass
class _RunningBuild:
    """One invocation of Snakemake, for one figure."""

    state: FigureState
    save: int
    """A serial number of the file save that caused this build."""
    task: Task
    result: Future[BuildResult]
    is_outdated: bool = False
    """Whether a file of its figure may have changed since it began."""
    is_stopped: bool = False


class Watch:
    """Watches the selected figures of the project at ``root``.

    Each figure is built separately, so that a slow job delays only the figures that need it.
    """

    def __init__(
        self, root: Path, selection: Sequence[str], draft: bool, profile: str | None
    ) -> None:
        self._root, self._selection, self._draft = root, selection, draft
        self._builder = Builder(ServerPool(root), profile)
        self._configuration: Configuration | None = None
        """The project's Snakemake configuration; None if it must be read again."""
        self._overrides: Mapping[str, Any] = {}
        self._states: dict[str, FigureState] = {}
        """Each figure's dependencies and missing results, as of its last check."""
        self._to_check: set[str] | None = set()
        """The figures to check next, beside any new ones. None if no check is needed."""
        self._waiting: dict[str, int] = {}
        """The figures whose builds have not started, each with its `_RunningBuild.save`."""
        self._builds: dict[str, _RunningBuild] = {}
        self._errors: dict[str, str] = {}
        self._files = {root / paths.CONFIG, root / paths.FIGURE_FILES}
        self._save_numbers, self._announced = itertools.count(), False
        self._listener: Listener | None = None

    def run(self) -> None:
        """Watch until interrupted."""
        with ThreadPoolExecutor(64) as self._threads:
            try:
                while True:
                    self._watch(self._folders())
            finally:
                self._stop()
                self._replace_listener(None)

    def _folders(self) -> set[Path]:
        """Return the folders to watch. Watching is not recursive, since a .venv is huge."""
        folders = {self._root, *self._files, *(path.parent for path in self._files)}
        folders |= {path.parent for path in PACKAGE.rglob("__init__.py")}
        if any(
            self._states[name].may_read_any_file
            for name in self._errors.keys() & self._states.keys()
        ):
            # A job that failed has not recorded which files it read.
            near = (path for depth in (1, 2) for path in self._root.glob("[!.]*/" * depth))
            folders |= {
                path for path in near if path.relative_to(self._root).parts[0] not in BUILD_FOLDERS
            }
        return set(filter(Path.is_dir, folders))

    def _watch(self, folders: set[Path]) -> None:
        """Handle changes in these folders, and return when the set of folders must be renewed."""
        listener = watchfiles.watch(
            *folders,
            watch_filter=_is_relevant,
            recursive=False,
            yield_on_timeout=True,
            ignore_permission_denied=True,
            **WATCH_TIMES,  # type: ignore[arg-type]
        )
        for number, changes in enumerate(listener):
            if number == 0:  # the new listener is active only from here on
                changes |= next(self._listener, set()) if self._listener else set()
                self._replace_listener(listener)
                self._schedule_check(self._states.keys() - self._errors.keys())
            if changed := {Path(path) for _, path in changes}:
                self._on_change(changed)
            ended = [name for name, build in self._builds.items() if build.result.done()]
            for name in ended:
                self._finish_build(name)
            checked = self._to_check is not None
            if checked:
                self._check_figures()
            self._start_builds()
            if not (self._announced or self._builds):
                self._announce()
            if changed & folders or ((ended or checked) and self._folders() - folders):
                return

    def _replace_listener(self, listener: Listener | None) -> None:
        """Close the previous file watcher, which stayed open so that no save would be missed."""
        if self._listener:
            self._listener.close()
        self._listener = listener

    def _schedule_check(self, names: set[str]) -> None:
        self._to_check = names | (self._to_check or set())

    def _on_change(self, changed: set[Path]) -> None:
        saved = {name for name, state in self._states.items() if state.files & changed}
        if any(path.suffix == ".py" and path.is_relative_to(PACKAGE) for path in changed):
            _print("learndyn itself was edited, and is loaded again")
            self._stop()
            self._builder.servers, saved = ServerPool(self._root), set(self._states)
        if any(path.parent != self._root / paths.FIGURE_FILES for path in changed):
            self._configuration = None
        self._errors |= dict.fromkeys(saved & self._errors.keys(), "")  # so they print again
        self._schedule_check(
            saved | {name for name, state in self._states.items() if state.may_read_any_file}
        )

    def _update_states(self, names: set[str]) -> list[FigureState]:
        """Recheck and return these figures, new ones, and any awaiting a user's Snakemake rule."""
        was_reloaded = self._configuration is None
        config = self._configuration = self._configuration or self._builder.configuration(True)
        if config.overrides != self._overrides:
            names, self._overrides = set(self._states), config.overrides
        skip = self._states.keys() - names - config.waiting.keys()
        states = self._builder.figure_states(config, self._selection, self._draft, skip)
        for name in self._states.keys() - {state.name for state in states}:
            del self._states[name]
            self._waiting.pop(name, None)
        states = [state for state in states if state.name not in skip]
        if not was_reloaded and any(
            w.named - self._states.get(w.name, FigureState("")).named for w in states
        ):
            self._configuration = None  # a rule may make a file that is now named
            return self._update_states(names)
        self._states |= {state.name: state for state in states}
        self._files.update(*(state.files for state in states))
        return states

    def _check_figures(self) -> None:
        names, self._to_check, save = self._to_check or set(), None, next(self._save_numbers)
        try:
            states = self._update_states(names)
        except InputError as error:
            if not (self._announced or self._states):
                raise
            self._report_error(WHOLE_PROJECT, str(error))
            self._states = {
                n: state._replace(may_read_any_file=True) for n, state in self._states.items()
            }
            return
        self._errors.pop(WHOLE_PROJECT, None)
        for state in states:
            earlier = self._waiting.pop(state.name, save)
            if state.name in self._builds:
                self._stop_if_obsolete(self._builds[state.name], state)
            elif state.error:
                self._report_error(state.name, state.error)
            elif state.needs_build:
                self._waiting[state.name] = save if state.name in names else earlier
            elif self._errors.pop(state.name, None) is not None:
                _print(f"{time.strftime('%X')} {published_path(state.name, 'png')} is current")

    def _stop_if_obsolete(self, build: _RunningBuild, now: FigureState) -> None:
        """Mark a build as outdated, and interrupt it if it computes a result no longer needed."""
        build.is_outdated = True
        if now.recipe and build.state.recipe and USERS_RULES not in build.state.missing:
            dropped = build.state.recipe["kinds"].keys() - now.recipe["kinds"].keys()
            if dropped & build.state.missing:
                build.is_stopped = True
                self._builder.servers.interrupt(build.task)

    def _start_builds(self) -> None:
        """Start waiting builds, but never two that share a job: each would delete its outputs."""
        for name, save in list(self._waiting.items()):
            state, running = self._states[name], self._builds.values()
            is_full = sum(build.save == save for build in running) >= BUILDS_PER_SAVE
            if not (is_full or any(state.missing & build.state.missing for build in running)):
                del self._waiting[name]
                task = self._builder.task(name)
                result = self._threads.submit(self._build, state, task)
                self._builds[name] = _RunningBuild(state, save, task, result)

    def _build(self, state: FigureState, task: Task) -> BuildResult:
        start = time.monotonic()
        self._builder.preload(state)
        result = self._builder.build(task, desc=state.name, disable=None, leave=False, delay=2)
        if not result.error:
            runs = f"{len(state.missing)} run{'s' * (len(state.missing) != 1)}"
            what = "after your rules" if USERS_RULES in state.missing else runs
            took = f"{what}, {time.monotonic() - start:.1f} s"
            _print(f"{time.strftime('%X')} {published_path(state.name, 'png')} ({took})")
        for warning in result.warnings:
            _print(f"warning: {warning}")
        return result

    def _finish_build(self, name: str) -> None:
        build = self._builds.pop(name)
        error = None if build.is_stopped else build.result.result().error
        if error is None:
            self._errors.pop(name, None)
        elif not self._report_error(name, error):
            build.is_outdated = False  # or code that writes a file and fails would loop forever
        succeeded = not build.result.result().error
        if succeeded and USERS_RULES in build.state.missing and self._configuration:
            waiting = {k: v for k, v in self._configuration.waiting.items() if k != Path(name).name}
            self._configuration = self._configuration._replace(waiting=waiting)
        if build.is_outdated or build.is_stopped:
            self._schedule_check({name})
        elif build.state.may_read_any_file:  # learn which files its jobs read
            with contextlib.suppress(InputError):
                self._update_states({name})

    def _announce(self) -> None:
        """Preload the modules of all figures, and say that watching has begun."""
        self._announced = True
        for state in self._states.values():
            self._builder.preload(state)
        names = ", ".join(self._states) if len(self._states) < 7 else f"{len(self._states)} figures"
        _print(f"watching {names or 'for a first figure'}; Ctrl-C stops")

    def _report_error(self, name: str, error: str) -> bool:
        """Print an error unless it was printed since the last save. Return whether it is new."""
        new, self._errors[name] = self._errors.get(name) != error, error
        if new:
            _print(f"{time.strftime('%X')} error: {error}")
        return new

    def _stop(self) -> None:
        for build in self._builds.values():
            build.is_stopped = True
            self._builder.servers.interrupt(build.task)
        wait([build.result for build in self._builds.values()], STOP_SECONDS)
        self._builder.servers.close()
