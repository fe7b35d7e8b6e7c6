"""The user's files that a figure reads, found without opening them: a rule may make them."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from learndyn import paths
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.yamlfile import YamlFile
from learndyn.pipeline.cache import trees
from learndyn.pipeline.cache.recipes import files_in
from learndyn.pipeline.cache.records import runs_in
from learndyn.pipeline.outputs import numbers

INPUT_LAWS = "binary", "gaussian"
"""What the key ``inputs`` holds in a simulation."""


def _named(value: Any, key: str = "") -> Iterator[str]:
    """Yield the values of the keys ``file`` and ``inputs``, also as the end of a dotted key."""
    if isinstance(value, Mapping):
        for name, item in value.items():
            if "parameters" not in name.split("."):
                yield from _named(item, name.rpartition(".")[2])
    elif isinstance(value, list):
        for item in value:
            yield from _named(item, key)
    elif value and (key == "file" or (key == "inputs" and value.lower() not in INPUT_LAWS)):
        yield value


def _observed(name: str) -> Iterator[str]:
    """Yield the project's files that the user's code opened for the figure that is published."""
    record: Any = numbers.published_record(name)
    for part in (record, *runs_in(record)):
        for kind, _, place in (read.partition(" ") for read in part.get("reads", ())):
            ours = trees.BUILD_FILES.fullmatch(place)
            if kind == "file" and os.path.isfile(place) and not (ours or os.path.isabs(place)):
                yield place


def files_read(project: Project, name: str) -> list[Path]:
    """Return a figure's data, eigenvalues, code and inputs; of a folder, also the files in it."""
    path = project.figure_file(name)
    text = path.read_bytes() if os.access(path, os.R_OK) and path.is_file() else b""
    # Parsing the file twice would slow down every build.
    mentions = any(word in text.replace(b"\0", b"") for word in (b"file", b"inputs"))
    data = YamlFile(path, project.config.limits).data if mentions else None
    named = [Path(each) for each in _named([data, project.override]) if not os.path.isabs(each)]
    if any(each.suffix == ".py" for each in named):
        named += map(Path, _observed(name))
    own = {paths.published_path(name, each) for each in paths.FORMATS}
    return sorted({file for each in named for file in (each, *files_in(each))} - own)
