"""Digests of a tree: all files in the project, or in one folder, that code might have read.

A tree has two digests. The shared one goes into records: it reveals no file name, and is the same
in every clone. The local one stays in the cache, and covers the rest: files that git ignores, and
the times of files that are too large or too many to read at each build.
"""

import contextlib
import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from learndyn import sources
from learndyn.pipeline.tracking import digests, output_registry
from learndyn.pipeline.tracking.digests import ABSENT, FileStamp

PROJECT = "."
DATA = ". without *.py"
"""The name of the tree of all project files but Python ones, which C code might read."""

BUILD_FILES = re.compile(
    r"(figures|profiles|workflow/(rules|report)|config/figures|Snakefile"
    r"|config/(config\.yaml|style\.mplstyle|figure\.schema\.json)"
    r"|results/(claims(\.\w+)?|exports|figures|kept|logs|manifests|manuscripts|numba|paper)"
    r"|results/(jobs|runs|written)"
    r")(/.*)?"
)
"""The files that learndyn itself reads or writes."""
DOCUMENTS = re.compile(
    r".*(~|\.(tex|bib|bst|cls|sty|md|rst|ipynb|html|pdf"
    r"|aux|bbl|bcf|blg|dvi|fdb_latexmk|fls|lof|lot|nav|run\.xml|snm|synctex\.gz|toc|xdv))"
)
LOGS = ".log", ".out", ".err"
"""Logs count as data, except in the root, where a build's output may go, and beside a .tex."""

MAX_BYTES_READ = 200 * 2**20
"""The most bytes that are hashed for one set of files. The smallest files are read first."""
COST_PER_FILE, COST_PER_PYTHON_BYTE = 20_000, 500
"""The bytes that opening a file, and parsing one byte of Python, count towards `MAX_BYTES_READ`."""


class TreeDigests(NamedTuple):
    shared: str
    local: str


def scan(top: str = PROJECT) -> dict[str, FileStamp]:
    """Return the files below a folder, except hidden ones, environments and `BUILD_FILES`."""
    if os.path.isfile(top):
        return {top: digests.stamp(top)}
    package = os.path.realpath(sources.ROOT / sources.PACKAGE)
    above = {os.path.realpath(os.pardir)} if top == PROJECT else {os.getcwd()}
    return dict(_walk(top, {package, *above}))


def _walk(folder: str, visited: set[str]) -> Iterator[tuple[str, FileStamp]]:
    if (real := os.path.realpath(folder)) in visited or not os.access(folder, os.R_OK):
        return
    visited.add(real)
    entries = {entry.name: entry for entry in os.scandir(folder)}
    if folder != PROJECT and entries.keys() & {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}:
        return
    for name, entry in sorted(entries.items()):
        path = entry.path.removeprefix("./")
        if name[0] != "." and name != "__pycache__" and not BUILD_FILES.fullmatch(path):
            with contextlib.suppress(OSError):  # a broken link, or deleted just now
                if entry.is_dir():
                    yield from _walk(path, visited)
                elif entry.is_file():
                    yield path, digests.stamp(entry)


def belongs_to(file: str, tree: str) -> bool:
    """Tell whether a file counts as data in ``tree``: a path, `PROJECT` or `DATA`."""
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


def _digests(files: Mapping[str, FileStamp]) -> tuple[dict[str, str | int], dict[str, int]]:
    """Return each file's digest (its size, past `MAX_BYTES_READ`), and the unread files' mtimes."""
    contents: dict[str, str | int] = {}
    times, spent = {}, 0
    for size, file in sorted((_cost(file, stamp), file) for file, stamp in files.items()):
        if (spent := spent + size) <= MAX_BYTES_READ:
            contents[file] = digests.file_digest(file)
        else:
            contents[file], times[file] = files[file].size, files[file].modified
    return contents, times


def _cost(file: str, stamp: FileStamp) -> int:
    return COST_PER_FILE + stamp.size * (COST_PER_PYTHON_BYTE if file.endswith(".py") else 1)


def measure(tree: str, files: Mapping[str, FileStamp], outputs: Mapping[str, str]) -> TreeDigests:
    """Return a tree's two digests, given a `scan` that covers it and `output_registry.outputs`."""
    files = {f: stamp for f, stamp in files.items() if f not in outputs and belongs_to(f, tree)}
    ignored = {}
    if tree in (PROJECT, DATA):
        ignored = {file: files.pop(file) for file in filter(_ignored_by_git().match, list(files))}
    shared, times = _digests(files)
    origins = {
        f: origin for f, origin in outputs.items() if origin != ABSENT and belongs_to(f, tree)
    }
    parts = shared, [times, _digests(ignored), origins]
    return TreeDigests(
        *(sources.digest(json.dumps(part, sort_keys=True).encode()) for part in parts)
    )


def files_of(tree: str) -> dict[str, FileStamp]:
    return scan(PROJECT if tree == DATA else tree)


@sources.cached_if_pinned
def state(tree: str) -> TreeDigests:
    return measure(tree, files_of(tree), output_registry.outputs())
