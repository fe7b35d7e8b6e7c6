"""Running a user's Python file, afresh and from the very bytes that were hashed."""

import contextlib
import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from learndyn import sources

Result = TypeVar("Result")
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
    after_built_ins = sys.meta_path.index(importlib.machinery.PathFinder)
    sys.meta_path.insert(after_built_ins, finder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        take_out()
        sys.path[:] = usual
        sys.meta_path.remove(finder)
        sys.modules.update(shadowed)


def run(path: Path, namespace: dict[str, Any] | None = None) -> dict[str, Any]:
    """Return the names that a file defines. Call this within `importing_beside`."""
    namespace = namespace or {"__name__": "learndyn_rule"}
    namespace["__file__"] = str(path)
    exec(compile(sources.read(path), str(path), "exec", dont_inherit=True), namespace)
    return namespace


def once_a_request(key: object, make: Callable[[], Result]) -> Result:
    """Keep what is made of the user's code for all the points of a request, until `forget`."""
    if key not in _kept:
        _kept[key] = make()
    return _kept[key]


def forget() -> None:
    _kept.clear()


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
