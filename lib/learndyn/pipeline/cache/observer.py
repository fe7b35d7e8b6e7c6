"""Noting what the user's code reads, writes, imports and starts, while a job runs it.

Audit events tell of each file and folder that is opened, and the stack tells on whose behalf. What
is imported depends on what was loaded before, so such a job must have a process to itself.
"""

import ast
import contextlib
import functools
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

from learndyn import sources
from learndyn.pipeline.cache import digests, hooks, reads, trees, unobserved, written
from learndyn.pipeline.cache.digests import ABSENT
from learndyn.pipeline.cache.hooks import Stack
from learndyn.pipeline.cache.unobserved import TRANSPARENT, Baseline

PER_JOB = re.compile(r"(SLURM|NUMBA)_.*|.*_THREADS|MPLBACKEND|TE?MP(DIR)?")
"""Variables that are set for each job, and say where it runs rather than what it computes."""
STARTS_PROCESS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn"),
    *("os.fork", "os.forkpty"),
)
STARTS_WORKERS = re.compile(r"multiprocessing\.popen_.*|_posixsubprocess")
"""What a pool imports to start its workers, which raises no event under spawn or forkserver."""
PATH_MODULES = {"os", "posixpath", "genericpath", "pathlib", "collections"}
"""Through these, the user's code still asks for a path or a variable itself."""
ASKS_FOR_CONTENT = {"getsize", "getmtime", "getctime", "stat", "lstat"}
INCIDENTAL = {"realpath", "makedirs", "mkdir"}
"""Functions that look at the folders on the way to a path."""


class Observer:
    """Files are named by their place: from the project's root, unless they lie elsewhere."""

    def __init__(self, code: Sequence[str], functions: Sequence[Mapping[str, Any]]) -> None:
        self.root, self.code, self.functions = os.getcwd(), code, functions
        self.found: dict[str, str] = {}
        """The state of each read, when it first happened."""
        self.origins: dict[str, str] = {}
        """The `updated` state of each file, before the job first read it or added to it."""
        self.wrote: set[str] = set()
        self.modules: set[str] = set()
        self.commands: set[str] = set()
        """The words of the commands that it ran, also as paths."""
        self.copied_environment = False
        self.baseline: Baseline | None = None
        self.is_blind = False
        """Whether it used another process or a compiled library, whose reads raise no event."""
        self.tree: str | None = None
        """What it depends on for that, unless `inputs` says."""
        self._replaced: set[str] = set()
        self._being_copied: set[str] = set()
        self._compiled = {
            name.partition(".")[0]
            for name, module in list(sys.modules.items())
            if str(getattr(module, "__dict__", {}).get("__file__")).endswith((*EXTENSION_SUFFIXES,))
        }

    def run(self, work: Callable[[], Any], cleanup: contextlib.ExitStack) -> Any:
        """Return what ``work`` does. The job counts as running until ``cleanup`` is closed."""
        self._outermost, self._cleanup = sys._getframe(), cleanup
        listeners: dict[str, hooks.Listener] = {
            "open": self._on_path(self._open),
            "os.listdir": self._on_path(self._list),
            "os.scandir": self._on_path(self._list),
            "os.mkdir": self._on_path(self._make_folder),
            "learndyn.stat": self._on_path(self._stat),
            "learndyn.lstat": self._on_path(self._stat),
            "learndyn.access": self._on_path(functools.partial(self._stat, gives_size=False)),
            "sqlite3.connect": self._on_path(self._open_in_c),
            "ctypes.dlopen": self._load_library,
            "import": self._load_extension,
            "learndyn.load": functools.partial(self._import, loading=True),
            "learndyn.import": self._import,
            "learndyn.getenv": self._variable,
            "learndyn.environ": self._environment,
            **dict.fromkeys(
                ("os.rename", "os.link", "os.symlink"), self._on_path(self._replace, 1)
            ),
            **dict.fromkeys(STARTS_PROCESS, self._start_process),
        }
        with contextlib.chdir(self.root), hooks.listening(listeners):
            return work()

    def files(self) -> set[str]:
        """Return the files that it was seen to read."""
        return {name.removeprefix("file ") for name in self.found if name.startswith("file ")}

    @property
    def python_files(self) -> list[str]:
        return [*self.code, *(file for file in self.files() if file.endswith(".py"))]

    def _asked(self) -> Stack | None:
        """Return the stack of an event, provided that the user's code is its cause."""
        stack = hooks.stack(self._outermost)
        return stack if stack and sources.PACKAGE not in stack.modules else None

    def _at_root(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext() if os.getcwd() == self.root else contextlib.chdir(self.root)

    def _on_path(self, listener: Callable[..., None], position: int = 0) -> hooks.Listener:
        """Wrap a listener, to be called at the root with the place in an event's arguments."""

        def wrapped(arguments: tuple[Any, ...]) -> None:
            given = arguments[position] or "."
            if not isinstance(given, str | bytes | os.PathLike):
                return
            path = os.path.abspath(os.fsdecode(given))
            compiled = os.path.abspath(os.environ.get("NUMBA_CACHE_DIR", os.devnull))
            if sources.is_library(path + os.sep) or "\0" in path:
                return
            if not path.startswith((hooks.OURS, compiled, *unobserved.SYSTEM)):
                with self._at_root():
                    listener(unobserved.place_of(path, self.root), *arguments[position + 1 :])

        return wrapped

    def _open(self, place: str, mode: str | None, flags: int) -> None:
        if place.endswith(".pyc") and "__pycache__" in place and hooks.stack(self._outermost):
            raise FileNotFoundError(place)  # Python then reads the source, which is what counts
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._replace(place)
            return
        if not flags & os.O_WRONLY and (not flags & os.O_APPEND or self._seeks):
            stack, inside = self._asked(), not os.path.isabs(place)
            asked = stack is not None and not stack.importing
            # A library may open the project's file long after it was told to. And `os.open`, which
            # gives no mode, may have meant a missing file in another folder.
            if (asked or inside) if os.path.exists(place) else (asked and inside and mode):
                self._read(place)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._keep_origin(place)
            self._write(place)

    @functools.cached_property
    def _seeks(self) -> bool:
        """Whether the code could read a file that it opens with "a+", and so at its end."""
        nodes = (node for _, node in unobserved.syntax_of(self.code))
        return any(isinstance(node, ast.Attribute) and node.attr == "seek" for node in nodes)

    def _keep_origin(self, place: str) -> None:
        if place not in self.origins:
            self.origins[place] = reads.state(f"updated {place}")

    def _read(self, place: str) -> None:
        if f"file {place}" in self.found or place in self._replaced or os.path.isdir(place):
            return
        if self.baseline and self.is_blind and os.path.isfile(place):
            self.baseline.add([place])
            if place not in self.wrote and self.baseline.has_changed(place, digests.stamp(place)):
                self.commands.add(place)  # it is the output of one, or was edited just now
                return
        self._keep_origin(place)
        self._note(f"file {place}")

    def _write(self, place: str) -> None:
        self.wrote.add(place)
        if not os.path.isabs(place):
            self._take_baseline()

    def _replace(self, place: str, *_: Any) -> None:
        self._replaced.add(place)
        self._write(place)

    def _make_folder(self, place: str, *_: Any) -> None:
        scratch = "__pycache__" in place or trees.BUILD_FILES.fullmatch(place)
        if not (os.path.isabs(place) or os.path.exists(place) or scratch):
            written.register_folder(place)
            self._write(place)

    def _list(self, place: str) -> None:
        stack = self._asked()
        if stack and not stack.importing and "importlib" not in stack.modules:
            self._note(f"folder {place}")

    def _stat(self, place: str, *_: Any, gives_size: bool = True) -> None:
        stack = self._asked()
        if not stack or stack.importing or INCIDENTAL.intersection(stack.functions):
            return
        if place in self.wrote or place in (".", *reads.BUILT):
            return
        itself = stack.modules <= PATH_MODULES
        wants_content = gives_size and set(stack.functions[-1:]) <= ASKS_FOR_CONTENT
        if itself and wants_content and os.path.isfile(place):
            if os.path.getsize(place) > trees.BUDGET:
                self._note(f"tree {place}")  # which goes by its size
            else:
                self._read(place)
        elif itself or not os.path.isabs(place):
            folder, name = os.path.split(place)
            if name.startswith(".") or f"folder {folder or '.'}" not in self.found:
                self._note(f"path {place}")

    def _note(self, name: str) -> None:
        if name not in self.found:
            self.found[name] = reads.state(name)

    def _variable(self, arguments: tuple[Any, ...]) -> None:
        (name,), stack = arguments, self._asked()
        if name in self._being_copied:
            self._being_copied.remove(name)
        elif stack and stack.modules <= PATH_MODULES and not PER_JOB.fullmatch(name):
            self._note(f"variable {name}")

    def _environment(self, arguments: tuple[Any, ...]) -> None:
        """A copy of the environment fetches each variable once, but that is not a use of them."""
        stack = self._asked()
        if stack and stack.modules <= PATH_MODULES:
            self._being_copied, self.copied_environment = set(arguments[0]), True

    def _import(self, arguments: tuple[Any, ...], loading: bool = False) -> None:
        name, stack = arguments[0], hooks.stack(self._outermost)
        if not stack or any(arguments[4:]):  # a relative import stays within its package
            return
        ours, by_us = name.startswith(f"{sources.PACKAGE}."), sources.PACKAGE in stack.modules
        if ours or (loading and not by_us) or stack.modules <= {"importlib"}:
            self.modules.add(name)
        if STARTS_WORKERS.fullmatch(name):
            self._start_process(())
        elif name.partition(".")[0] in self._compiled:
            self._use_compiled(name)

    def _load_extension(self, arguments: tuple[Any, ...]) -> None:
        if arguments[1]:
            self._use_compiled(arguments[0])

    def _use_compiled(self, name: str) -> None:
        standard = name.partition(".")[0] in sys.stdlib_module_names and not name.endswith("dbm")
        if not (standard or TRANSPARENT.match(name)):
            stack = self._asked()
            if stack and not any(map(TRANSPARENT.match, stack.importing)):
                self._go_blind(trees.DATA, stack)

    def _load_library(self, arguments: tuple[Any, ...]) -> None:
        if arguments[0] and not sources.is_library(os.fsdecode(arguments[0])):
            self._on_path(self._open_in_c)(arguments)

    def _open_in_c(self, place: str) -> None:
        if (stack := self._asked()) and not stack.importing and not place.endswith(":memory:"):
            self.commands.add(place)
            self._go_blind(trees.DATA, stack)

    def _start_process(self, arguments: tuple[Any, ...]) -> None:
        if (stack := self._asked()) and not stack.importing:
            for word in _words(arguments[:2]):
                self.commands |= {word, os.path.abspath(word)}
            self._go_blind(trees.PROJECT, stack)

    def _go_blind(self, tree: str, stack: Stack) -> None:
        """Depend on a tree, unless the function that is running lists its inputs."""
        running = [each for each in self.functions if each["file"] in stack.users_files]
        if not all(each.get("inputs") for each in running or self.functions):
            self.tree = trees.PROJECT if self.tree == trees.PROJECT else tree
        if not self.is_blind:
            self.is_blind = True
            with self._at_root():
                self._take_baseline().add([*self.files(), *self.named()])

    def _take_baseline(self) -> Baseline:
        self.baseline = self.baseline or Baseline(self._cleanup)
        return self.baseline

    def named(self) -> set[str]:
        """Return the places that the code, its parameters or its commands name."""
        texts = {
            *self.commands,
            *unobserved.strings_in([f.get("parameters") for f in self.functions]),
        }
        for folder, text in unobserved.literals_in(self.python_files):
            beside = os.path.join(folder, text)
            texts |= {text, beside} if text.strip("./") and os.path.exists(beside) else {text}
        return unobserved.places_named(texts)

    def register_outputs(self, also: Mapping[str, str]) -> dict[str, str]:
        """Enter the files that it wrote in the register, and return their origins."""
        was_read, origins = self.files(), dict(also)
        if self.baseline and self.is_blind:
            changed = self.baseline.changes(unobserved.scan(self.named() | was_read))
            origins |= {
                file: written.last_entry(file).origin for file in changed - self.baseline.users
            }
        for place in self.wrote:
            if not os.path.isabs(place) or place in was_read or f"path {place}" in self.found:
                origins[place] = ABSENT
        origins |= {file: self.origins[file] for file in origins.keys() & was_read}
        origins = {place: was for place, was in origins.items() if os.path.exists(place)}
        written.register(origins, self.code)
        return origins


def _words(command: Any) -> Iterator[str]:
    """Yield the arguments of a command, and the words of any that a shell might split."""
    for text in unobserved.strings_in(command):
        yield text
        yield from re.findall(r"""[^\s'"`=<>|;&(),]+""", text)
