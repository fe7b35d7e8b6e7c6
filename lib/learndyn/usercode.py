"""Running a user's Python file, from the same bytes that were hashed for the cache key."""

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

_cache: dict[object, Any] = {}


def _is_local(name: str, roots: list[Path]) -> bool:
    """Tell whether the imported module ``name`` came from one of the folders ``roots``."""
    module = getattr(sys.modules[name], "__dict__", {})
    locations = [module["__file__"]] if module.get("__file__") else module.get("__path__") or ()
    top = name.partition(".")[0]
    starts = tuple(str(root / top) for root in roots)
    return top not in (sources.PACKAGE, "__main__") and any(
        str(location).startswith(starts) and not sources.is_library(str(location))
        for location in locations
    )


def _prefer_source(finder: sources.Finder) -> None:
    """Make Python import the user's modules from source, never from a ``.pyc`` file."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)


@contextlib.contextmanager
def importing_beside(path: Path) -> Iterator[None]:
    """Let a user's file import modules from its folder and the working folder, always afresh."""
    roots, original_path = [root.absolute() for root in sources.local_roots(path)], list(sys.path)
    module_names = {
        parent for name, _ in sources.local_closure(path) for parent in sources.with_parents(name)
    }

    def remove_local_modules() -> dict[str, Any]:
        local = [
            name for name in list(sys.modules) if name in module_names or _is_local(name, roots)
        ]
        return {name: sys.modules.pop(name) for name in local}

    finder, shadowed = sources.Finder(for_package=False), remove_local_modules()
    sys.path[:0] = map(str, roots)
    _prefer_source(finder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        remove_local_modules()
        sys.path[:] = original_path
        sys.meta_path.remove(finder)
        sys.modules.update(shadowed)


def run(path: Path) -> dict[str, Any]:
    """Run a user's file and return its globals. Call this within `importing_beside`.

    The file becomes a module in `sys.modules`, where dataclasses and pickle look for it.
    """
    module = ModuleType(PREFIX + path.name.replace(".", "/"))
    module.__file__, module.__package__ = str(path.absolute()), ""
    sys.modules[module.__name__] = module
    exec(compile(sources.read(path), str(path), "exec", dont_inherit=True), vars(module))
    return vars(module)


class _WorkerFinder:
    """Lets another process, such as a pool's worker, import a module that `run` created.

    multiprocessing gives its workers the `sys.path` that `importing_beside` has set.
    """

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None, /) -> ModuleSpec | None:
        file = name.removeprefix(PREFIX).replace("/", ".")
        for folder in sys.path if name.startswith(PREFIX) else ():
            if (candidate := Path(folder, file).absolute()).is_file():
                _prefer_source(sources.Finder(for_package=False))
                return spec_from_loader(name, sources.Loader(name, str(candidate)))
        return None


sys.meta_path.append(_WorkerFinder)


def cached(key: object, make: Callable[[], Result]) -> Result:
    """Return ``make()``, cached under ``key`` until `clear_cache` is called."""
    if key not in _cache:
        _cache[key] = make()
    return _cache[key]


def clear_cache() -> None:
    _cache.clear()


def unload() -> None:
    """Remove the user's modules, and everything that was cached from them."""
    clear_cache()
    for name in [name for name in sys.modules if name.startswith(PREFIX)]:
        del sys.modules[name]


def load(path: Path) -> dict[str, Any]:
    """Run a user's file and return its globals, which are cached until `clear_cache` is called."""

    def run_file() -> dict[str, Any]:
        with importing_beside(path):
            return run(path)

    return cached(path, run_file)


def explain_failure(path: Path, error: BaseException) -> str:
    """Return one line with an exception, and the line of the user's file that raised it."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    place = f"{path}, line {lines[-1]}," if lines else path
    return f"{place} failed: {type(error).__name__}: {error}"
