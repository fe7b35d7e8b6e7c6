"""A read is anything outside its recipe that a result depends on. This gives its current state.

A read is named by its kind and its target, as in ``file data/mine.csv`` or ``library pandas``.

| kind | its state |
|---|---|
| ``file`` | the digest of a file |
| ``updated`` | the same, as it was before the user's code saved the file back |
| ``path`` | whether it is a file, a folder or absent |
| ``folder`` | the digest of the names in a folder |
| ``entries`` | the same, without the names that the user's code created |
| ``tree``, ``local`` | the two digests of all files below a path; see `trees` |
| ``module``, ``library``, ``variable`` | a digest of its code; its version; a digest of its value |
"""

import functools
import os
from collections.abc import Callable, Container, Iterable, Mapping
from importlib import metadata
from pathlib import Path

from learndyn import sources
from learndyn.pipeline.tracking import digests, output_registry, trees
from learndyn.pipeline.tracking.digests import ABSENT as ABSENT

BUILD_FOLDERS = ("results", "figures")
"""Folders that a build adds to a project, which a digest of the root's listing omits."""

LIBRARIES = {
    "numpy": ("numpy",),
    "scipy": ("scipy",),
    "xarray": ("xarray", "netcdf4"),  # which writes its files
    "numba": ("numba", "llvmlite"),
    "matplotlib": ("matplotlib", "pillow", "fonttools"),
}
"""For each imported library, the distributions whose versions go into the cache key."""


def libraries_of(code: Iterable[sources.Source]) -> list[str]:
    """Return the distributions whose versions go into the cache key of this code."""
    return sorted({name for source in code for name in _libraries(source)})


@functools.cache
def _libraries(source: sources.Source) -> set[str]:
    packages = {module.partition(".")[0] for module in source.imports}
    return {name for package in packages for name in LIBRARIES.get(package, ())}


def _path(path: str) -> str:
    if os.path.isdir(path):
        return "folder"
    return "file" if os.path.exists(path) else ABSENT


def _updated(path: str) -> str:
    return output_registry.origin(path) or digests.file_digest(path)


def _folder(path: str, without: Container[str] = ()) -> str:
    skipped = ("__pycache__", *(BUILD_FOLDERS if path == "." else ()))
    names = [name for name in os.listdir(path) if name[0] != "." and name not in skipped]
    names = [name for name in names if str(Path(path, name)) not in without]
    return sources.digest(os.fsencode("/".join(sorted(names))))


def entries(path: str, outputs: Mapping[str, str]) -> str:
    """Return a digest of the names in a folder, without the files that jobs created."""
    created = {file for file, origin in outputs.items() if origin == ABSENT}
    return _folder(path, created) if os.path.isdir(path) else sources.digest(b"")


def _module(name: str) -> str:
    source = sources.closure([name]).get(name)
    return source.digest if source else ABSENT


def _variable(name: str) -> str:
    return sources.digest(os.fsencode(os.environ[name])) if name in os.environ else ABSENT


KINDS: dict[str, Callable[[str], str]] = {
    "file": digests.file_digest,
    "updated": _updated,
    "path": _path,
    "folder": _folder,
    "entries": lambda target: entries(target, output_registry.outputs()),
    "tree": lambda target: trees.state(target).shared,
    "local": lambda target: trees.state(target).local,
    "module": _module,
    "library": metadata.version,
    "variable": _variable,
}


def state(name: str) -> str:
    """Return the current digest or version of a dependency such as ``file data/mine.csv``."""
    kind, _, target = name.partition(" ")
    try:
        return KINDS[kind](target)
    except (OSError, LookupError, ValueError, metadata.PackageNotFoundError):
        return ABSENT


def describe_change(name: str, before: str, now: str) -> str:
    kind, _, target = name.partition(" ")
    if kind == "library":
        return f"{name}: {before} -> {now}"
    if kind in ("tree", "local") and target in (trees.PROJECT, trees.DATA):
        return (
            "a file in the project changed, and your code may have read it through another "
            "process or a compiled library. To narrow this, list what it reads under inputs"
        )
    folder = kind in ("folder", "entries") or os.path.isdir(target)
    if kind in ("updated", "path", "entries", "tree", "local"):
        return f"{'folder' if folder else 'file'} {target} changed"
    return f"{name} changed"
