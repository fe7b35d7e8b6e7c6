"""Rebuilding figures whenever a file that they depend on is saved."""

import contextlib
import sys
import time
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import watchfiles
from tqdm import tqdm

from learndyn import paths, sources
from learndyn.builds.direct import Round, identity, look
from learndyn.builds.survey import Work
from learndyn.builds.voice import Voice
from learndyn.cache.reads import BUILT
from learndyn.exceptions import InputError
from learndyn.jobs.task import JobFailed, Task
from learndyn.jobs.workers import Workers
from learndyn.paths import published_path

PACKAGE = (sources.ROOT / sources.PACKAGE).resolve()
PROJECT = ""
"""Stands among the figures for a mistake that stops them all."""
TIMES = {"step": 15, "debounce": 300, "rust_timeout": 100}
"""In ms: the quiet that ends a save, the longest wait for that, and between looks at a build."""

Saves = Generator[set[tuple[watchfiles.Change, str]], None, None]


def _say(line: str) -> None:
    tqdm.write(line)  # above the bar
    sys.stdout.flush()


def _matters(_: object, path: str) -> bool:
    """Leave out editors' own files, and those that are half written."""
    name = Path(path).name
    return not (name.startswith((".#", "__pycache__")) or name.endswith(("~", ".swp", ".partial")))


class Watch:
    """The figures that some words select, in the project at ``root``."""

    def __init__(self, root: Path, words: Sequence[str], draft: bool) -> None:
        self._root, self._words, self._draft = root, words, draft
        self._workers = Workers(root)
        self._known: dict[str, Work] = {}
        """Each figure as it was last surveyed, without the jobs that have ended since."""
        self._saved: set[str] = set()
        """The figures of which a file was saved since."""
        self._stirred: set[str] = set()
        """Those that may have read some other file that changed."""
        self._errors: dict[str, str] = {}
        self._warm: set[tuple[tuple[str, ...], bool]] = set()
        self._files = {root / paths.CONFIG, root / paths.FIGURE_FILES}
        self._pending = self._announced = False
        self._saves: Saves | None = None
        self._round: Round | None = None
        self._building: Future[None] | None = None

    def run(self) -> None:
        """Watch until interrupted."""
        with ThreadPoolExecutor(1) as self._thread:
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
                self._pending = True
                self._saved |= self._known.keys() - self._errors.keys()
            if changed := {Path(path) for _, path in changes}:
                self._notice(changed)
            ended = self._building is not None and self._building.done()
            if ended:
                self._conclude()
            if self._pending and not self._building:
                self._begin()
            if changed & folders or (ended and self._folders() - folders):
                return

    def _hand_over(self, saves: Saves | None) -> None:
        """Close the earlier listener. It stayed open, so that no save falls between the two."""
        if self._saves:
            self._saves.close()
        self._saves = saves

    def _notice(self, changed: set[Path]) -> None:
        self._pending = True
        if any(path.suffix == ".py" and path.is_relative_to(PACKAGE) for path in changed):
            _say("learndyn itself was edited, and is loaded again")
            self._stop()
            self._workers, self._warm = Workers(self._root), set()
            self._saved |= self._known.keys()
        self._saved |= {name for name, work in self._known.items() if work.files & changed}
        self._stirred |= {name for name, work in self._known.items() if work.reads_more}
        if self._round and self._building and not self._building.done():
            with contextlib.suppress(InputError):
                self._overtake(self._round, self._look(self._due()))

    def _due(self) -> set[str]:
        return self._saved | self._stirred | {n for n, work in self._known.items() if work.then}

    def _look(self, names: set[str]) -> list[Work]:
        """Survey these figures, and any that are new."""
        skip = self._known.keys() - names
        works = look(self._workers, self._words, self._draft, skip)
        self._files.update(*(work.files for work in works))
        for name in self._known.keys() - {work.name for work in works}:
            del self._known[name]
        return [work for work in works if work.name not in skip]

    def _overtake(self, round_: Round, works: Sequence[Work]) -> None:
        """Cut a round short if a figure is now another. The runs that are still wanted go on."""
        if any(work.recipe != self._known.get(work.name, Work("")).recipe for work in works):
            round_.stop(sparing={identity(task) for work in works for task in work.runs})

    def _begin(self) -> None:
        start, due, self._pending = time.monotonic(), self._due(), False
        self._errors |= dict.fromkeys(self._saved & self._errors.keys(), "")  # to be said again
        try:
            works = self._look(due)
        except InputError as error:
            if self._round is None:
                raise
            self._complain(PROJECT, str(error))
            return
        self._errors.pop(PROJECT, None)
        self._saved, self._stirred = set(), set()
        for work in works:
            self._known[work.name] = work
            if work.error:
                self._complain(work.name, work.error)
            elif not work.then and work.name in self._errors:
                del self._errors[work.name]
                _say(f"{time.strftime('%X')} {published_path(work.name, 'png')} is current")
        voice = Voice(_say)
        self._round = Round(self._workers, [work for work in works if work.then], voice)
        self._building = self._thread.submit(self._build, self._round, voice, start)

    def _build(self, round_: Round, voice: Voice, start: float) -> None:
        def published(work: Work) -> None:
            runs = f"{len(work.runs)} run{'s' * (len(work.runs) != 1)}"
            took = f"{runs}, {time.monotonic() - start:.1f} s"
            _say(f"{time.strftime('%X')} {published_path(work.name, 'png')} ({took})")

        round_.carry_out(published, disable=None, leave=False, delay=2)
        voice.conclude()

    def _conclude(self) -> None:
        assert self._round
        assert self._building
        self._building.result()
        self._building = None
        for name, error in self._round.ended.items():
            if name in self._known:
                self._known[name] = self._known[name]._replace(runs=(), then=())
            if error is None:
                self._errors.pop(name, None)
            elif not self._complain(name, error):
                self._stirred.discard(name)  # or code that writes a file and fails would never rest
        with contextlib.suppress(InputError, JobFailed):
            if own := {
                n for n, work in self._known.items() if n in self._round.ended and work.reads_more
            }:
                self._look(own)  # for the files that their jobs turned out to read
            self._warm_up()

    def _warm_up(self) -> None:
        """Load what the next save may need, also for figures that had nothing to do."""
        wanted = {each for work in self._known.values() for each in work.preloads}
        for modules, apart in sorted(wanted - self._warm):
            self._workers.run(Task("os.getpid", preload=modules, apart=apart), _say)
        self._warm |= wanted
        if not self._announced:
            self._announced = True
            names = (
                ", ".join(self._known) if len(self._known) < 7 else f"{len(self._known)} figures"
            )
            _say(f"watching {names or 'for a first figure'}; Ctrl-C stops")

    def _complain(self, name: str, error: str) -> bool:
        """Show a mistake, unless nothing was saved since the same one. Return whether it is new."""
        new, self._errors[name] = self._errors.get(name) != error, error
        if new:
            _say(f"{time.strftime('%X')} error: {error}")
        return new

    def _stop(self) -> None:
        if self._round:
            self._round.stop()
        self._workers.close()
