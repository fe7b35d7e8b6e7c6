"""Listing the files that a figure reads, without opening them: a rule may have to make them."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from learndyn import paths, sources
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.yamlfile import YamlFile
from learndyn.pipeline.cache.recipes import files_in
from learndyn.pipeline.cache.records import runs_in
from learndyn.pipeline.publishing import numbers
from learndyn.pipeline.tracking import trees

DISTRIBUTIONS = "binary", "gaussian", "rows"
"""The values of the key ``inputs`` that belong to a simulation, and name no file."""


def _named_files(value: Any, key: str = "") -> Iterator[str]:
    """Yield the values of the keys ``file`` and ``inputs``, also as the end of a dotted key."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            if "parameters" not in name.split("."):
                yield from _named_files(item, name.rpartition(".")[2])
    elif isinstance(value, list):
        for item in value:
            yield from _named_files(item, key)
    elif value and (key == "file" or (key == "inputs" and value.lower() not in DISTRIBUTIONS)):
        yield value


def _observed_files(name: str) -> Iterator[str]:
    """Yield the project's files that the user's code opened when the figure was last built."""
    record: Any = numbers.published_record(name)
    for part in (record, *runs_in(record)):
        for kind, _, path in (read.partition(" ") for read in part.get("reads", ())):
            is_users = not (trees.BUILD_FILES.fullmatch(path) or os.path.isabs(path))
            if kind == "file" and is_users and os.path.isfile(path):
                yield path


def named_files(project: Project, name: str) -> list[Path]:
    """Return the files and folders that a figure's file or the overrides name."""
    path = project.figure_file(name)
    text = sources.read(path) if os.access(path, os.R_OK) and path.is_file() else b""
    # Parsing the file twice would slow down every build.
    may_name_files = any(word in text.replace(b"\0", b"") for word in (b"file", b"inputs"))
    data = YamlFile(path, project.config.limits).data if may_name_files else None
    return list(map(Path, _named_files([data, project.override])))


def files_read(project: Project, name: str) -> list[Path]:
    """Return the data, eigenvalue, code and `inputs` files that a figure reads, also in folders."""
    named = [path for path in named_files(project, name) if not path.is_absolute()]
    if any(entry.suffix == ".py" for entry in named):
        named += map(Path, _observed_files(name))
    files = {file for entry in named for file in (entry, *files_in(entry))}
    return sorted(files.difference(paths.published_paths(name)))
