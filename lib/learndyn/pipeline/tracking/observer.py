"""Recording what the user's code reads, writes, imports and starts while a job runs it.

Python's audit events report each file and folder that is opened, and the stack shows the caller.
Which imports are seen depends on what is already loaded, so such a job sets `Task.isolated`.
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

from learndyn import paths, sources
from learndyn.pipeline.tracking import digests, hooks, output_registry, reads, trees, unobserved
from learndyn.pipeline.tracking.digests import ABSENT
from learndyn.pipeline.tracking.hooks import Stack
from learndyn.pipeline.tracking.unobserved import OBSERVABLE, Baseline

PER_JOB_VARIABLES = re.compile(r"(SLURM|NUMBA)_.*|.*_THREADS|MPLBACKEND|TE?MP(DIR)?")
"""Environment variables that say where a job runs rather than what it computes."""
PROCESS_EVENTS = (
    *("subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn"),
    *("os.fork", "os.forkpty"),
)
POOL_MODULES = re.compile(r"multiprocessing\.popen_.*|_posixsubprocess")
"""Modules that a pool imports to start workers. Spawn and forkserver raise no other event."""
PATH_MODULES = {"os", "posixpath", "genericpath", "pathlib", "collections"}
"""A call that passes only through these modules counts as made by the user's code directly."""
STAT_FUNCTIONS = {"getsize", "getmtime", "getctime", "stat", "lstat"}
PATH_WALKING_FUNCTIONS = {"realpath", "makedirs", "mkdir"}
"""Functions that look at the folders on the way to a path."""


class Observer:
    """Collects one job's reads and writes. Paths in the project are relative to its root."""

    def __init__(self, code: Sequence[str], functions: Sequence[Mapping[str, Any]]) -> None:
        self.root, self.code, self.functions = os.getcwd(), code, functions
        self.read_states: dict[str, str] = {}
        """The digest (`reads.state`) of each file, folder or variable when it was first read."""
        self.origins: dict[str, str] = {}
        """For each file that the job read or appended to, its digest before any job wrote it."""
        self.written_paths: set[str] = set()
        self.modules: set[str] = set()
        self.commands: set[str] = set()
        """The words of the commands that the job ran, also as absolute paths."""
        self.copied_environment = False
        self.baseline: Baseline | None = None
        self.has_unobserved_reads = False
        """Whether the job used another process or a compiled library, which raise no events."""
        self.tree: str | None = None
        """The files that are then assumed to be read: `trees.PROJECT`, `trees.DATA`, or None."""
        self._replaced: set[str] = set()
        self._being_copied: set[str] = set()
        self._compiled = {
            name.partition(".")[0]
            for name, module in list(sys.modules.items())
            if str(getattr(module, "__dict__", {}).get("__file__")).endswith((*EXTENSION_SUFFIXES,))
        }

    def run(self, work: Callable[[], Any], cleanup: contextlib.ExitStack) -> Any:
        """Return ``work()``, observing it. Parallel jobs see it as running until ``cleanup``."""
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
            **dict.fromkeys(PROCESS_EVENTS, self._start_process),
        }
        with contextlib.chdir(self.root), hooks.listening(listeners):
            return work()

    def files(self) -> set[str]:
        """Return the files that the job was seen to read."""
        return {name.removeprefix("file ") for name in self.read_states if name.startswith("file ")}

    @property
    def python_files(self) -> list[str]:
        return [*self.code, *(file for file in self.files() if file.endswith(".py"))]

    def _user_stack(self) -> Stack | None:
        """Return the stack of the current event, if the user's code caused the event."""
        stack = hooks.stack(self._outermost)
        return stack if stack and sources.PACKAGE not in stack.modules else None

    def _at_root(self) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext() if os.getcwd() == self.root else contextlib.chdir(self.root)

    def _on_path(self, listener: Callable[..., None], position: int = 0) -> hooks.Listener:
        """Return a listener that passes an event's path on, relative to the project's root."""

        def wrapped(arguments: tuple[Any, ...]) -> None:
            given = arguments[position] or "."
            if not isinstance(given, str | bytes | os.PathLike):
                return
            path = os.path.abspath(os.fsdecode(given))
            compiled = os.path.abspath(os.environ.get("NUMBA_CACHE_DIR", os.devnull))
            ignored = hooks.PACKAGE_FOLDER, f"{paths.COMPILED}{os.sep}", compiled + os.sep
            if sources.is_library(path + os.sep) or "\0" in path:
                return
            if not (path + os.sep).startswith(ignored) and not path.startswith(unobserved.SYSTEM):
                with self._at_root():
                    listener(unobserved.project_path(path, self.root), *arguments[position + 1 :])

        return wrapped

    def _open(self, path: str, mode: str | None, flags: int) -> None:
        if path.endswith(".pyc") and "__pycache__" in path and hooks.stack(self._outermost):
            raise FileNotFoundError(path)  # so Python reads the source, which is tracked
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._replace(path)
            return
        if not flags & os.O_WRONLY and (not flags & os.O_APPEND or self._seeks):
            stack, in_project = self._user_stack(), not os.path.isabs(path)
            by_user, exists = stack is not None and not stack.importing, os.path.exists(path)
            # A library may open the project's file long after it was told to. And `os.open`, which
            # gives no mode, may have meant a missing file in another folder.
            if (by_user and in_project and mode) or (exists and (by_user or in_project)):
                self._read(path)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._save_origin(path)
            self._write(path)

    @functools.cached_property
    def _seeks(self) -> bool:
        """Whether the code calls ``seek``, without which it cannot read a file opened with "a+"."""
        nodes = (node for _, node in unobserved.syntax_of(self.code))
        return any(isinstance(node, ast.Attribute) and node.attr == "seek" for node in nodes)

    def _save_origin(self, path: str) -> None:
        if path not in self.origins:
            self.origins[path] = reads.state(f"updated {path}")

    def _read(self, path: str) -> None:
        if f"file {path}" in self.read_states or path in self._replaced or os.path.isdir(path):
            return
        if self.baseline and self.has_unobserved_reads and os.path.isfile(path):
            self.baseline.add([path])
            has_changed = self.baseline.has_changed(path, digests.stamp(path))
            if has_changed and path not in self.written_paths:
                self.commands.add(path)  # a command wrote it, or the user just edited it
                return
        self._save_origin(path)
        self._record_read(f"file {path}")

    def _write(self, path: str) -> None:
        self.written_paths.add(path)
        if not os.path.isabs(path):
            self._take_baseline()

    def _replace(self, path: str, *_: Any) -> None:
        self._replaced.add(path)
        self._write(path)

    def _make_folder(self, path: str, *_: Any) -> None:
        scratch = "__pycache__" in path or trees.BUILD_FILES.fullmatch(path)
        if not (os.path.isabs(path) or os.path.exists(path) or scratch):
            output_registry.register_folder(path)
            self._write(path)

    def _list(self, path: str) -> None:
        stack = self._user_stack()
        if stack and not stack.importing and "importlib" not in stack.modules:
            self._record_read(f"folder {path}")

    def _stat(self, path: str, *_: Any, gives_size: bool = True) -> None:
        stack = self._user_stack()
        if not stack or stack.importing or PATH_WALKING_FUNCTIONS.intersection(stack.functions):
            return
        if path in self.written_paths or path in (".", *reads.BUILD_FOLDERS):
            return
        is_direct = stack.modules <= PATH_MODULES
        wants_content = gives_size and set(stack.functions[-1:]) <= STAT_FUNCTIONS
        if is_direct and wants_content and os.path.isfile(path):
            if os.path.getsize(path) > trees.MAX_BYTES_READ:
                self._record_read(f"tree {path}")  # too large to digest; its size and time count
            else:
                self._read(path)
        elif is_direct or not os.path.isabs(path):
            folder, name = os.path.split(path)
            if name.startswith(".") or f"folder {folder or '.'}" not in self.read_states:
                self._record_read(f"path {path}")

    def _record_read(self, name: str) -> None:
        if name not in self.read_states:
            self.read_states[name] = reads.state(name)

    def _variable(self, arguments: tuple[Any, ...]) -> None:
        (name,), stack = arguments, self._user_stack()
        if name in self._being_copied:
            self._being_copied.remove(name)
        elif stack and stack.modules <= PATH_MODULES and not PER_JOB_VARIABLES.fullmatch(name):
            self._record_read(f"variable {name}")

    def _environment(self, arguments: tuple[Any, ...]) -> None:
        """Note that `os.environ` is being copied, so that these lookups do not count as reads."""
        stack = self._user_stack()
        if stack and stack.modules <= PATH_MODULES:
            self._being_copied, self.copied_environment = set(arguments[0]), True

    def _import(self, arguments: tuple[Any, ...], loading: bool = False) -> None:
        name, stack = arguments[0], hooks.stack(self._outermost)
        if not stack or any(arguments[4:]):  # a relative import stays within its package
            return
        is_learndyn = name.startswith(f"{sources.PACKAGE}.")
        by_learndyn = sources.PACKAGE in stack.modules
        if is_learndyn or (loading and not by_learndyn) or stack.modules <= {"importlib"}:
            self.modules.add(name)
        if POOL_MODULES.fullmatch(name):
            self._start_process(())
        elif name.partition(".")[0] in self._compiled:
            self._use_compiled(name)

    def _load_extension(self, arguments: tuple[Any, ...]) -> None:
        if arguments[1]:
            self._use_compiled(arguments[0])

    def _use_compiled(self, name: str) -> None:
        standard = name.partition(".")[0] in sys.stdlib_module_names and not name.endswith("dbm")
        if not (standard or OBSERVABLE.match(name)):
            stack = self._user_stack()
            if stack and not any(map(OBSERVABLE.match, stack.importing)):
                self._assume_unobserved_reads(trees.DATA, stack)

    def _load_library(self, arguments: tuple[Any, ...]) -> None:
        if arguments[0] and not sources.is_library(os.fsdecode(arguments[0])):
            self._on_path(self._open_in_c)(arguments)

    def _open_in_c(self, path: str) -> None:
        if (stack := self._user_stack()) and not stack.importing and not path.endswith(":memory:"):
            self.commands.add(path)
            self._assume_unobserved_reads(trees.DATA, stack)

    def _start_process(self, arguments: tuple[Any, ...]) -> None:
        if (stack := self._user_stack()) and not stack.importing:
            for word in _words(arguments[:2]):
                self.commands |= {word, os.path.abspath(word)}
            self._assume_unobserved_reads(trees.PROJECT, stack)

    def _assume_unobserved_reads(self, tree: str, stack: Stack) -> None:
        """Count all files of ``tree`` as read, unless the user's function lists its `inputs`."""
        running = [function for function in self.functions if function["file"] in stack.users_files]
        if not all(function.get("inputs") for function in running or self.functions):
            self.tree = trees.PROJECT if self.tree == trees.PROJECT else tree
        if not self.has_unobserved_reads:
            self.has_unobserved_reads = True
            with self._at_root():
                self._take_baseline().add([*self.files(), *self.named_paths()])

    def _take_baseline(self) -> Baseline:
        self.baseline = self.baseline or Baseline(self._cleanup)
        return self.baseline

    def named_paths(self) -> set[str]:
        """Return the paths that the code, its parameters or its commands name."""
        texts = {
            *self.commands,
            *unobserved.strings_in([f.get("parameters") for f in self.functions]),
        }
        for folder, text in unobserved.literals_in(self.python_files):
            beside = os.path.join(folder, text)
            texts |= {text, beside} if text.strip("./") and os.path.exists(beside) else {text}
        return unobserved.paths_named_by(texts)

    def register_outputs(self, extra: Mapping[str, str]) -> dict[str, str]:
        """Register the files that the job wrote. Return their digests before any job wrote them."""
        was_read, origins = self.files(), dict(extra)
        if self.baseline and self.has_unobserved_reads:
            changed = self.baseline.changes(unobserved.scan(self.named_paths() | was_read))
            origins |= {
                file: output_registry.last_entry(file).origin
                for file in changed - self.baseline.user_files
            }
        for path in self.written_paths:
            if not os.path.isabs(path) or path in was_read or f"path {path}" in self.read_states:
                origins[path] = ABSENT
        origins |= {file: self.origins[file] for file in origins.keys() & was_read}
        origins = {path: origin for path, origin in origins.items() if os.path.exists(path)}
        output_registry.register(origins, self.code)
        return origins


def _words(command: Any) -> Iterator[str]:
    """Yield the arguments of a command, and the words of any that a shell might split."""
    for text in unobserved.strings_in(command):
        yield text
        yield from re.findall(r"""[^\s'"`=<>|;&(),]+""", text)
