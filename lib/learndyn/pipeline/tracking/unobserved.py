"""Inferring what a job may have read and written through other processes or compiled libraries."""

import ast
import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from learndyn import sources
from learndyn.pipeline.tracking import output_registry, trees
from learndyn.pipeline.tracking.digests import FileStamp

OBSERVABLE = re.compile(
    r"(numpy|scipy(?!\.io\._fast_matrix_market)|numba|llvmlite|matplotlib|pandas|xarray|learndyn"
    r"|PIL|bottleneck|cftime|contourpy|fontTools|kiwisolver|numexpr|psutil|pydantic_core|yaml)(\.|$)"
)
"""Libraries whose compiled code opens the user's files only through Python, which raises events."""
SYSTEM = "/dev/", "/proc/", "/sys/"


def project_path(path: str, root: str) -> str:
    """Return a path relative to the project's root, or unchanged if it lies outside."""
    return os.path.relpath(path, root) if Path(path).is_relative_to(root) else path


def strings_in(value: Any) -> Iterator[str]:
    """Yield the strings of a parameter or a command, however they are nested."""
    if isinstance(value, str | bytes | os.PathLike):
        yield os.fsdecode(value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(item)


def syntax_of(files: Iterable[str]) -> Iterator[tuple[str, ast.AST]]:
    """Yield ``(file, node)`` for each syntax node of these Python files."""
    for file in files:
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            yield from ((file, node) for node in ast.walk(ast.parse(sources.read(Path(file)))))


def literals_in(files: Iterable[str]) -> set[tuple[str, str]]:
    """Return ``(folder of the file, string)`` for each string literal in these Python files."""
    return {
        (os.path.dirname(file), node.value)
        for file, node in syntax_of(files)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }


def paths_named_by(texts: Iterable[str]) -> set[str]:
    """Return the files, and the project's folders, that exist and that these strings name.

    A pattern such as ``data/run_{}.h5``, or the start of an f-string, names its folder.
    """
    named = set()
    for text in map(os.path.expanduser, (text for text in texts if "\0" not in text)):
        path = os.path.abspath(text if os.path.exists(text) else os.path.dirname(text))
        relative = project_path(path, os.getcwd())
        if os.path.isdir(path):
            wanted = relative not in (path, trees.PROJECT) and not trees.BUILD_FILES.fullmatch(
                relative
            )
        else:
            wanted = os.path.isfile(path) and not path.startswith(SYSTEM)
        if wanted and not sources.is_library(path):
            named.add(relative)
    return named


def scan(paths: Iterable[str]) -> dict[str, FileStamp]:
    """Return the project's files, and the files at or below these paths."""
    files = trees.scan()
    for path in set(paths) - files.keys():
        files |= trees.scan(path)
    return files


def outputs(project: Iterable[str]) -> dict[str, str]:
    """Return the files that jobs wrote or may be writing, each with its digest before that."""
    # The order matters: a job registers its files before it stops counting as running.
    unfinished = {
        file: output_registry.last_entry(file).origin
        for file in output_registry.possibly_being_written(project)
    }
    return unfinished | output_registry.outputs()


class Baseline:
    """The sizes and times of the files, before a job could first change any."""

    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        self.files = trees.scan()
        self.user_files = self.files.keys() - outputs(self.files).keys()
        """The files that no job wrote."""
        self._start = cleanup.enter_context(output_registry.running(self.user_files))

    def add(self, paths: Iterable[str]) -> None:
        """Add files that the first scan missed, such as hidden ones, unless changed since it."""
        for path in set(paths) - self.files.keys():
            for file, stamp in trees.scan(path).items():
                if file not in self.files and not self.has_changed(file, stamp):
                    self.files[file] = stamp
                    self.user_files.update([file] * (output_registry.origin(file) is None))

    def has_changed(self, file: str, now: FileStamp) -> bool:
        return now != self.files[file] if file in self.files else now.changed >= self._start

    def changes(self, now: Mapping[str, FileStamp]) -> set[str]:
        """Return the files that were created or written since, given a later scan."""
        return {file for file, stamp in now.items() if self.has_changed(file, stamp)}
