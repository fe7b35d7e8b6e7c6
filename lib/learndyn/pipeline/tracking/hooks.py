"""Listening to Python's audit events, with added events for stat, imports and os.environ."""

import builtins
import contextlib
import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from types import FrameType
from typing import Any, NamedTuple

from learndyn import sources

Listener = Callable[[tuple[Any, ...]], None]

PACKAGE_FOLDER = f"{sources.ROOT / sources.PACKAGE}{os.sep}"
OBSERVER_FILES = __file__, os.path.join(os.path.dirname(__file__), "observer.py")


class Stack(NamedTuple):
    """A summary of the call stack from the user's innermost frame to an audit event."""

    users_files: list[str]
    """All of the user's files on the stack. There are none in a library's own thread."""
    modules: set[str]
    """The top-level packages, learndyn included, of the frames below the user's code."""
    importing: set[str]
    """The members of ``modules`` that are being imported."""
    functions: list[str]
    """The function names of the frames below the user's code, innermost first."""


def stack(outermost: FrameType) -> Stack | None:
    """Summarise the calls below ``outermost``; None without user code, except in other threads."""
    frame: FrameType | None = sys._getframe()
    summary = Stack([], set(), set(), [])
    while frame and frame is not outermost:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        top = str(frame.f_globals.get("__name__")).partition(".")[0]
        if not (file.startswith(PACKAGE_FOLDER) or sources.is_library(file)):
            if not file.startswith("<"):  # code that was generated, as by dataclasses
                summary.users_files.append(file)
        elif not summary.users_files and file not in OBSERVER_FILES:
            summary.modules.add("importlib" if "importlib" in top else top)
            summary.functions.append(function)
            if function == "<module>":
                summary.importing.add(top)
        frame = frame.f_back
    return summary if summary.users_files or frame is None else None


class _Environ(type(os.environ)):  # type: ignore[misc]
    def __getitem__(self, name: str) -> str:
        sys.audit("learndyn.getenv", name)
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        names = list(super().__iter__())
        sys.audit("learndyn.environ", names)
        return iter(names)


class _Imports:
    """A finder that finds nothing, and reports the full name of each module that is loaded."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None, /) -> None:
        sys.audit("learndyn.load", name)


@contextlib.contextmanager
def _reporting(owner: Any, name: str, event: str) -> Iterator[None]:
    """Patch a function, so that each call raises an audit event with its arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def reported(*arguments: Any, **keywords: Any) -> Any:
        if arguments and keywords.get("dir_fd") is None:
            sys.audit(event, *arguments)
        return original(*arguments, **keywords)

    for functions in os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks:
        if original in functions:  # shutil looks there
            functions.add(reported)
    setattr(owner, name, reported)
    try:
        yield
    finally:
        setattr(owner, name, original)


_listeners: list[tuple[int, Mapping[str, Listener]]] = []
_busy = threading.local()


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if _listeners and event in _listeners[-1][1] and not getattr(_busy, "now", False):
        pid, listeners = _listeners[-1]
        _busy.now = True
        try:
            if pid == os.getpid():  # a forked worker cannot report back
                listeners[event](arguments)
        finally:
            _busy.now = False


_add_hook = functools.cache(sys.addaudithook)  # a hook cannot be removed


@contextlib.contextmanager
def listening(listeners: Mapping[str, Listener]) -> Iterator[None]:
    """Within the block, pass the arguments of each audit event to the listener of its name."""
    _add_hook(_hook)
    with contextlib.ExitStack() as undo:
        for name in "stat", "lstat", "access":
            undo.enter_context(_reporting(os, name, f"learndyn.{name}"))
        for owner, name in (builtins, "__import__"), (importlib, "import_module"):
            undo.enter_context(_reporting(owner, name, "learndyn.import"))
        undo.callback(setattr, os.environ, "__class__", type(os.environ))
        os.environ.__class__ = _Environ
        sys.meta_path.insert(0, _Imports)
        undo.callback(sys.meta_path.remove, _Imports)
        _listeners.append((os.getpid(), listeners))
        undo.callback(_listeners.pop)
        yield
