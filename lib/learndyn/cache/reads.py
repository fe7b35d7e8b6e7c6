"""What a result may depend on beyond its recipe, and the state that each such thing is in now.

A read is named by its kind and its place, as in ``file data/mine.csv`` or ``library pandas``.
"""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path

from learndyn import sources
from learndyn.files import as_committed

ABSENT = "absent"
BUILT = ("results", "figures")
"""Folders that a build adds to a project, and that therefore do not count in its listing."""

LIBRARIES = {
    "numpy": ("numpy",),
    "scipy": ("scipy",),
    "xarray": ("xarray", "netcdf4"),  # which writes its files
    "numba": ("numba", "llvmlite"),
    "matplotlib": ("matplotlib", "pillow", "fonttools"),
}
"""The distributions whose version counts, for code that imports each library."""


def libraries_of(code: Iterable[sources.Source]) -> list[str]:
    """Return the distributions whose version counts for some code."""
    return sorted({name for source in code for name in _libraries(source)})


@functools.cache
def _libraries(source: sources.Source) -> set[str]:
    return {name for each in source.imports for name in LIBRARIES.get(each.partition(".")[0], ())}


def _file(place: str) -> str:
    path = Path(place)
    if not path.is_file():
        return ABSENT
    data = path.read_bytes()
    with contextlib.suppress(SyntaxError, ValueError):
        if path.suffix == ".py":
            return sources.analyse(path, "", data).digest
    return sources.digest(as_committed(data))


def _folder(place: str) -> str:
    skipped = ("__pycache__", *(BUILT if place == "." else ()))
    names = [name for name in os.listdir(place) if name[0] != "." and name not in skipped]
    return sources.digest(os.fsencode("/".join(sorted(names))))


def _module(place: str) -> str:
    source = sources.closure([place]).get(place)
    return source.digest if source else ABSENT


def _variable(place: str) -> str:
    return sources.digest(os.fsencode(os.environ[place])) if place in os.environ else ABSENT


KINDS: dict[str, Callable[[str], str]] = {
    "file": _file,
    "folder": _folder,
    "module": _module,
    "library": metadata.version,
    "variable": _variable,
}


def state(name: str) -> str:
    """Return a digest or a version that changes whenever the thing does."""
    kind, _, place = name.partition(" ")
    try:
        return KINDS[kind](place)
    except (OSError, LookupError, ValueError, metadata.PackageNotFoundError):
        return ABSENT
