"""Digests of all the files that the user's code might have read in the project, or in one folder.

There are two. The shared one goes into records: it holds no name, and is the same in every clone.
The local one stays in the cache, and covers the rest: the files that git ignores, and the times of
those that are too large or too many to read at each build.
"""

import contextlib
import functools
import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from learndyn import sources
from learndyn.pipeline.cache import digests, written
from learndyn.pipeline.cache.digests import ABSENT, Stamp

PROJECT = "."
DATA = ". without *.py"
"""The project for a compiled library, which reads data but runs no Python file."""

BUILD_FILES = re.compile(
    r"(figures|profiles|workflow/(rules|report)|config/figures|Snakefile"
    r"|config/(config\.yaml|style\.mplstyle|figure\.schema\.json)"
    r"|results/(claims(\.\w+)?|exports|figures|kept|logs|manifests|manuscripts|numba|paper)"
    r"|results/(jobs|runs|written)"
    r")(/.*)?"
)
"""What learndyn itself reads or writes."""
DOCUMENTS = re.compile(
    r".*(~|\.(tex|bib|bst|cls|sty|md|rst|ipynb|html|pdf"
    r"|aux|bbl|bcf|blg|dvi|fdb_latexmk|fls|lof|lot|nav|run\.xml|snm|synctex\.gz|toc|xdv))"
)
LOGS = ".log", ".out", ".err"
"""These are data, except at the root, where a build's output is redirected, and beside a .tex."""

BUDGET = 200 * 2**20
"""The bytes that are read for one tree, smallest files first."""
COST_OF_OPENING, COST_OF_PARSING = 20_000, 500
"""In bytes read: for each file, and for each byte of Python."""


class State(NamedTuple):
    shared: str
    local: str


def scan(top: str = PROJECT) -> dict[str, Stamp]:
    """Return the files below a folder, but for hidden ones, environments and the build's own."""
    if os.path.isfile(top):
        return {top: digests.stamp(top)}
    package = os.path.realpath(sources.ROOT / sources.PACKAGE)
    above = {os.path.realpath(os.pardir)} if top == PROJECT else {os.getcwd()}
    return dict(_walk(top, {package, *above}))


def _walk(folder: str, visited: set[str]) -> Iterator[tuple[str, Stamp]]:
    if (real := os.path.realpath(folder)) in visited or not os.access(folder, os.R_OK):
        return
    visited.add(real)
    entries = {entry.name: entry for entry in os.scandir(folder)}
    if folder != PROJECT and entries.keys() & {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}:
        return
    for name, entry in sorted(entries.items()):
        place = entry.path.removeprefix("./")
        if name[0] != "." and name != "__pycache__" and not BUILD_FILES.fullmatch(place):
            with contextlib.suppress(OSError):  # a broken link, or deleted just now
                if entry.is_dir():
                    yield from _walk(place, visited)
                elif entry.is_file():
                    yield place, digests.stamp(entry)


def counts(file: str, tree: str) -> bool:
    """Tell whether a file that `scan` found is part of a tree."""
    if file == tree:
        return True
    if tree not in (PROJECT, DATA) and not file.startswith(f"{tree}/"):
        return False
    if file.endswith(LOGS):
        return "/" in file and not os.path.exists(f"{os.path.splitext(file)[0]}.tex")
    return not (DOCUMENTS.fullmatch(file) or (tree == DATA and file.endswith(".py")))


def _ignored_by_git() -> re.Pattern[str]:
    command = "git -c core.fsmonitor=false ls-files -z -o -i --exclude-standard --directory"
    try:
        listed = subprocess.run(command.split(), capture_output=True, check=False).stdout
    except OSError:
        listed = b""
    names = (re.escape(name.rstrip("/")) for name in os.fsdecode(listed).split("\0") if name)
    return re.compile(f"({'|'.join(names)})(/|$)")


def _digests(files: Mapping[str, Stamp]) -> tuple[dict[str, str | int], dict[str, int]]:
    """Return the digest of each file or, past the budget, its size; and the times of the latter."""
    contents: dict[str, str | int] = {}
    times, spent = {}, 0
    for size, file in sorted((_cost(file, stamp), file) for file, stamp in files.items()):
        if (spent := spent + size) <= BUDGET:
            contents[file] = digests.of_file(file)
        else:
            contents[file], times[file] = files[file].size, files[file].modified
    return contents, times


def _cost(file: str, stamp: Stamp) -> int:
    return COST_OF_OPENING + stamp.size * (COST_OF_PARSING if file.endswith(".py") else 1)


def measure(tree: str, files: Mapping[str, Stamp], outputs: Mapping[str, str]) -> State:
    """Digest a tree, given a scan that covers it and the origins of the files that jobs wrote."""
    files = {f: stamp for f, stamp in files.items() if f not in outputs and counts(f, tree)}
    ignored = {}
    if tree in (PROJECT, DATA):
        ignored = {file: files.pop(file) for file in filter(_ignored_by_git().match, list(files))}
    shared, times = _digests(files)
    origins = {f: was for f, was in outputs.items() if was != ABSENT and counts(f, tree)}
    parts = shared, [times, _digests(ignored), origins]
    return State(*(sources.digest(json.dumps(each, sort_keys=True).encode()) for each in parts))


def files_of(tree: str) -> dict[str, Stamp]:
    return scan(PROJECT if tree == DATA else tree)


def _state(tree: str) -> State:
    return measure(tree, files_of(tree), written.outputs())


_state_once = functools.cache(_state)


def state(tree: str) -> State:
    return (_state_once if sources.is_pinned() else _state)(tree)
