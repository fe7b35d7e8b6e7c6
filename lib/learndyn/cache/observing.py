"""Observing what the user's code reads and imports while a job runs it.

Python's audit events tell of each file and folder that is opened, and the stack tells on whose
behalf. A module that is imported already raises no event, so a job with the user's code in it must
have a process to itself.
"""

import contextlib
import functools
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar

from learndyn import sources
from learndyn.cache import reads
from learndyn.cache.records import FigureRecipe, RunRecipe, own_functions
from learndyn.exceptions import InputError

Result = TypeVar("Result")

OURS = f"{sources.ROOT / sources.PACKAGE}{os.sep}"
EVENTS = {
    **dict.fromkeys(("open", "ctypes.dlopen", "sqlite3.connect"), "file"),
    **dict.fromkeys(("os.listdir", "os.scandir"), "folder"),
    "learndyn.getenv": "variable",
    "learndyn.import": "module",
}
SYSTEM = ("/dev/", "/proc/", "/sys/")
PER_JOB = re.compile(r"(SLURM|NUMBA)_.*|.*_THREADS|MPLBACKEND|TE?MP(DIR)?")
"""Variables that are set for each job, and say where it runs rather than what it computes."""


class _Environ(type(os.environ)):  # type: ignore[misc]
    def __getitem__(self, name: str) -> str:
        sys.audit("learndyn.getenv", name)
        return super().__getitem__(name)


class _Imports:
    """A finder that finds nothing, since `importlib.import_module` raises no event of its own."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None, /) -> None:
        sys.audit("learndyn.import", name)


class _Observer:
    def __init__(self, outermost: FrameType) -> None:
        self.outermost, self.root = outermost, os.getcwd()
        self.found: dict[str, str] = {}
        self.written: set[str] = set()
        self.modules: set[str] = set()
        self.busy = threading.local()

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if getattr(self.busy, "now", False) or isinstance(arguments[0], int):
            return
        self.busy.now = True
        try:
            place, between = os.fsdecode(arguments[0] or "."), self._between()
            if EVENTS[event] == "module":
                self._module(place, between)
            elif EVENTS[event] == "variable":
                self._variable(place, between)
            else:
                self._path(event, os.path.abspath(place), arguments, between)
        finally:
            self.busy.now = False

    def _between(self) -> set[str] | None:
        """Return what lies between the user's code and the event; None if theirs is not running."""
        frame: FrameType | None = sys._getframe()
        found = set()
        while frame and frame is not self.outermost:
            file, name = frame.f_code.co_filename, frame.f_code.co_name
            if file.startswith(OURS):
                found |= set() if file == __file__ else {"learndyn"}
            elif file.startswith("<"):
                found |= {"import"} if "importlib" in file else set()
            elif sources.is_library(file):
                found |= {"library", "library's import"} if name == "<module>" else {"library"}
            else:
                return found
            frame = frame.f_back
        return None

    def _module(self, name: str, between: set[str] | None) -> None:
        ours = name.startswith(f"{sources.PACKAGE}.")
        if between is not None and (ours or "learndyn" not in between):
            self.modules.add(name)

    def _variable(self, name: str, between: set[str] | None) -> None:
        if between == set() and not PER_JOB.fullmatch(name):
            self._note(f"variable {name}")

    def _path(
        self, event: str, path: str, arguments: tuple[Any, ...], between: set[str] | None
    ) -> None:
        compiled = os.path.abspath(os.environ.get("NUMBA_CACHE_DIR", os.devnull))
        if sources.is_library(path) or path.startswith((OURS, compiled, *SYSTEM)):
            return
        if between is not None and path.endswith(".pyc") and "__pycache__" in path:
            raise FileNotFoundError(path)  # Python then reads the source, which is what counts
        name = f"{EVENTS[event]} {self.place(path)}"
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self.written.add(name)
        inside, exists = Path(path).is_relative_to(self.root), os.path.exists(path)
        asked = between is not None and not between & {"learndyn", "library's import"}
        if EVENTS[event] == "folder":
            counts = asked and "import" not in (between or ())
        elif exists:  # a library may open the project's file long after it was told to
            counts = os.path.isfile(path) and (asked or inside)
        else:  # `os.open`, which gives no mode, may have meant another folder
            counts = asked and inside and event == "open" and arguments[1] is not None
        if counts:
            self._note(name)

    def place(self, path: str) -> str:
        """Name a file from the project's root, unless it lies elsewhere."""
        return os.path.relpath(path, self.root) if Path(path).is_relative_to(self.root) else path

    def _note(self, name: str) -> None:
        if name not in self.found:
            kind, _, place = name.partition(" ")
            at_root = f"{kind} {os.path.join(self.root, place)}"  # the code may have moved away
            moved = kind != "variable" and os.getcwd() != self.root
            self.found[name] = reads.state(at_root if moved else name)


_observers: list[_Observer] = []


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if _observers and event in EVENTS:
        _observers[-1].hear(event, arguments)


_add_hook = functools.cache(sys.addaudithook)  # a hook cannot be removed


@contextlib.contextmanager
def _listening(observer: _Observer) -> Iterator[None]:
    _add_hook(_hook)
    usual, os.environ.__class__ = type(os.environ), _Environ
    _observers.append(observer)
    sys.meta_path.insert(0, _Imports)
    try:
        with contextlib.chdir(observer.root):
            yield
    finally:
        sys.meta_path.remove(_Imports)
        _observers.pop()
        os.environ.__class__ = usual


def _imported(observer: _Observer, files: list[str]) -> Iterator[str]:
    """Name the package's modules and the libraries that these files name, or that they loaded."""
    names = set(observer.modules)
    for file in files:
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            names |= sources.analyse(Path(file), "").imports
    ours = sources.closure(names)
    yield from (f"module {name}" for name in ours)
    yield from (f"library {name}" for name in reads.libraries_of(ours.values()))
    distributions = functools.cache(metadata.packages_distributions)
    for top in {name.partition(".")[0] for name in names} - sys.stdlib_module_names:
        if top in sys.modules and top != sources.PACKAGE:
            if top in distributions():
                yield from (f"library {name}" for name in distributions()[top])
            elif place := getattr(sys.modules[top], "__file__", None):
                yield f"file {observer.place(place)}"


def observed(
    work: Callable[[], Result], recipe: RunRecipe | FigureRecipe
) -> tuple[Result, dict[str, str]]:
    """Do a job's work, and return the state of all that it read beyond its recipe, by name."""
    if not own_functions(recipe):
        return work(), {}
    observer, variables = _Observer(sys._getframe()), dict(os.environ)
    with _listening(observer):
        result = work()
    os.environ.clear()
    os.environ.update(variables)
    found = {}
    for name, before in observer.found.items():
        now = reads.state(name)
        if name in observer.written or (now == reads.ABSENT != before):  # its own scratch files
            continue
        if now != before and name.startswith("file"):
            raise InputError(f"the {name} changed during the build. Build again")
        found[name] = now if name.startswith("variable") else before
    names = [*recipe["code"], *(name.removeprefix("file ") for name in found)]
    files = [name for name in names if name.endswith(".py")]
    found = {name: reads.state(name) for name in _imported(observer, files)} | found
    in_recipe = [*recipe["code"], *recipe["libraries"]]
    return result, {k: v for k, v in sorted(found.items()) if k.partition(" ")[2] not in in_recipe}
