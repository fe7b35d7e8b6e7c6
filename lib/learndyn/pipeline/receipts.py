"""A short cut for a build that has nothing to do.

Planning a figure means validating its file and parsing the code that it uses. A receipt notes the
key that came out, under a digest of every byte that went in. While those bytes stay the same, so
does the key.
"""

import functools
import json
import os
from pathlib import Path

from learndyn import sources
from learndyn.pipeline import recipes
from learndyn.pipeline.plan import Plan
from learndyn.pipeline.project import CONFIG, RESULTS, STYLE
from learndyn.pipeline.publishing import is_published
from learndyn.pipeline.records import encode, write_whole


@functools.cache
def _package() -> list[str]:
    files = sorted((sources.ROOT / sources.PACKAGE).rglob("*.py"))
    return [sources.digest(path.name.encode() + sources.read(path)) for path in files]


def _inputs(figure_file: Path, own_files: list[str], libraries: list[str]) -> str:
    local = [path for file in own_files for _, path in sources.local_closure(Path(file))]
    files = {
        str(path): sources.digest(sources.read(path))
        for path in (figure_file, CONFIG, STYLE, *local)
    }
    versions = {name: recipes.version(name) for name in libraries}
    return sources.digest(
        encode({"files": files, "package": _package(), "libraries": versions}).encode()
    )


def _path(name: str) -> Path:
    return RESULTS / "receipts" / f"{name}.json"


def leave(name: str, figure_file: Path, plan: Plan) -> None:
    """Note a plan's key. The sources must be pinned, so that these are the bytes that it read."""
    parts = [plan.recipe, *(run.recipe for run in plan.runs.values())]
    own_files = sorted({file for part in parts for file in recipes.own_files(part)})
    libraries = sorted({library for part in parts for library in part["libraries"]})
    inputs = _inputs(figure_file, own_files, libraries)
    receipt = {
        "key": plan.key,
        "runs": plan.run_paths,
        "inputs": inputs,
        "own_files": own_files,
        "libraries": libraries,
    }
    write_whole(_path(name), encode(receipt).encode())


def is_settled(name: str, figure_file: Path) -> bool:
    """Tell, without planning, that a figure is published and all its runs are cached."""
    try:
        receipt = json.loads(_path(name).read_bytes())
        same = receipt["inputs"] == _inputs(figure_file, receipt["own_files"], receipt["libraries"])
        return (
            same
            and all(map(os.path.exists, receipt["runs"]))
            and is_published(name, receipt["key"])
        )
    except (OSError, ValueError, LookupError, TypeError, SyntaxError):
        return False
