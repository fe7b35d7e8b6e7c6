"""Running a user's Python file, afresh and from the very bytes that were hashed."""

import contextlib
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from learndyn import sources

Result = TypeVar("Result")

PREFIX = f"{__name__}."
"""A user's file runs as a submodule of this one, so that its name can clash with no library."""
__path__: list[str] = []

_kept: dict[object, Any] = {}


def _is_local(name: str, roots: list[Path]) -> bool:
    """Tell whether an imported module came from one of these folders."""
    module = getattr(sys.modules[name], "__dict__", {})
    places = [module["__file__"]] if module.get("__file__") else module.get("__path__") or ()
    top = name.partition(".")[0]
    starts = tuple(str(root / top) for root in roots)
    return top not in (sources.PACKAGE, "__main__") and any(
        str(place).startswith(starts) and not sources.is_library(str(place)) for place in places
    )


def _prefer_source(finder: sources.Finder) -> None:
    """Have the user's modules imported from their source, and never from a ``.pyc``."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)


@contextlib.contextmanager
def importing_beside(path: Path) -> Iterator[None]:
    """Let a user's file import the modules beside it and in the working folder, each afresh."""
    roots, usual = [root.absolute() for root in sources.local_roots(path)], list(sys.path)
    named = {each for name, _ in sources.local_closure(path) for each in sources.with_parents(name)}

    def take_out() -> dict[str, Any]:
        local = [name for name in list(sys.modules) if name in named or _is_local(name, roots)]
        return {name: sys.modules.pop(name) for name in local}

    finder, shadowed = sources.Finder(ours=False), take_out()
    sys.path[:0] = map(str, roots)
    _prefer_source(finder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        take_out()
        sys.path[:] = usual
        sys.meta_path.remove(finder)
        sys.modules.update(shadowed)


def run(path: Path) -> dict[str, Any]:
    """Return the names that a file defines. Call this within `importing_beside`.

    The file becomes a module in `sys.modules`, where dataclasses and pickle look for it.
    """
    module = ModuleType(PREFIX + path.name.replace(".", "/"))
    module.__file__, module.__package__ = str(path.absolute()), ""
    sys.modules[module.__name__] = module
    exec(compile(sources.read(path), str(path), "exec", dont_inherit=True), vars(module))
    return vars(module)


class _WorkerFinder:
    """Lets another process, such as a pool's worker, import a module that `run` has named.

    multiprocessing gives its workers the `sys.path` that `importing_beside` has set.
    """

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None, /) -> ModuleSpec | None:
        file = name.removeprefix(PREFIX).replace("/", ".")
        for folder in sys.path if name.startswith(PREFIX) else ():
            if (found := Path(folder, file).absolute()).is_file():
                _prefer_source(sources.Finder(ours=False))
                return spec_from_loader(name, sources.Loader(name, str(found)))
        return None


sys.meta_path.append(_WorkerFinder)


def once_a_request(key: object, make: Callable[[], Result]) -> Result:
    """Keep what is made of the user's code for all the points of a request, until `forget`."""
    if key not in _kept:
        _kept[key] = make()
    return _kept[key]


def forget() -> None:
    _kept.clear()


def unload() -> None:
    """Drop all that the user's files have defined."""
    forget()
    for name in [name for name in sys.modules if name.startswith(PREFIX)]:
        del sys.modules[name]


def load(path: Path) -> dict[str, Any]:
    """Return the names that a file defines, running it once for each request."""

    def afresh() -> dict[str, Any]:
        with importing_beside(path):
            return run(path)

    return once_a_request(path, afresh)


def explain_failure(path: Path, error: BaseException) -> str:
    """Say in one line where a user's file raised an error."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    return (
        f"{path}{f', line {lines[-1]},' if lines else ''} failed: {type(error).__name__}: {error}"
    )
