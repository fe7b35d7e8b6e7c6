"""What a job may have read and written through other processes and compiled libraries."""

import ast
import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from learndyn import sources
from learndyn.pipeline.cache import trees, written
from learndyn.pipeline.cache.digests import Stamp

TRANSPARENT = re.compile(
    r"(numpy|scipy(?!\.io\._fast_matrix_market)|numba|llvmlite|matplotlib|pandas|xarray|learndyn"
    r"|PIL|bottleneck|cftime|contourpy|fontTools|kiwisolver|numexpr|psutil|pydantic_core|yaml)(\.|$)"
)
"""Libraries whose compiled parts leave it to Python to open the user's files."""
SYSTEM = "/dev/", "/proc/", "/sys/"


def place_of(path: str, root: str) -> str:
    """Name an absolute path from the project's root, unless it lies elsewhere."""
    return os.path.relpath(path, root) if Path(path).is_relative_to(root) else path


def strings_in(value: Any) -> Iterator[str]:
    """Yield the strings of a parameter or a command, however they are nested."""
    if isinstance(value, str | bytes | os.PathLike):
        yield os.fsdecode(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(item)


def syntax_of(files: Iterable[str]) -> Iterator[tuple[str, ast.AST]]:
    """Yield each node of these Python files, after its file."""
    for file in files:
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            yield from ((file, node) for node in ast.walk(ast.parse(sources.read(Path(file)))))


def literals_in(files: Iterable[str]) -> set[tuple[str, str]]:
    """Return the strings in these Python files, each after the folder of its file."""
    return {
        (os.path.dirname(file), node.value)
        for file, node in syntax_of(files)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }


def places_named(texts: Iterable[str]) -> set[str]:
    """Return the files, and the project's folders, that exist and that these strings name.

    A pattern such as ``data/run_{}.h5``, or the start of an f-string, names its folder.
    """
    found = set()
    for text in map(os.path.expanduser, (text for text in texts if "\0" not in text)):
        path = os.path.abspath(text if os.path.exists(text) else os.path.dirname(text))
        place = place_of(path, os.getcwd())
        if os.path.isdir(path):
            wanted = place not in (path, trees.PROJECT) and not trees.BUILD_FILES.fullmatch(place)
        else:
            wanted = os.path.isfile(path) and not path.startswith(SYSTEM)
        if wanted and not sources.is_library(path):
            found.add(place)
    return found


def scan(places: Iterable[str]) -> dict[str, Stamp]:
    """Return the project's files, with those at these places."""
    files = trees.scan()
    for place in set(places) - files.keys():
        files |= trees.scan(place)
    return files


def outputs(project: Iterable[str]) -> dict[str, str]:
    """Return the origins of the files that jobs wrote, those that are still running included."""
    # In this order, since a job enters its files before it stops counting as running.
    unfinished = {file: written.last_entry(file).origin for file in written.in_progress(project)}
    return unfinished | written.outputs()


class Baseline:
    """The files as they were before a job could first change any."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self.files = trees.scan()
        self.users = self.files.keys() - outputs(self.files).keys()
        """The files that no job wrote."""
        self._start = cleanup.enter_context(written.running(self.users))

    def add(self, places: Iterable[str]) -> None:
        """Follow further files, such as hidden ones, unless they have been written already."""
        for place in set(places) - self.files.keys():
            for file, stamp in trees.scan(place).items():
                if file not in self.files and not self.has_changed(file, stamp):
                    self.files[file] = stamp
                    self.users.update([file] * (written.origin(file) is None))

    def has_changed(self, file: str, now: Stamp) -> bool:
        return now != self.files[file] if file in self.files else now.changed >= self._start

    def changes(self, now: Mapping[str, Stamp]) -> set[str]:
        """Return the files that were created or written since, given a later scan."""
        return {file for file, stamp in now.items() if self.has_changed(file, stamp)}
