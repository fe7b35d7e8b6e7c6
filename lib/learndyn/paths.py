"""The paths of a project's files, relative to its root, and of the files that learndyn ships."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from learndyn import sources
from learndyn.exceptions import InputError

_IN_WHEEL = sources.ROOT / sources.PACKAGE / "shipped"
SHIPPED = _IN_WHEEL if _IN_WHEEL.is_dir() else sources.ROOT.parent
"""The folder with the shipped Snakefile, config/, profiles/ and workflow/."""
STARTER = sources.ROOT / sources.PACKAGE / "pipeline/starter"
STARTER_SNAKEFILE = STARTER / "Snakefile"

_CACHE_HOME = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
COMPILED = Path(os.path.abspath(os.environ.get("NUMBA_CACHE_DIR") or _CACHE_HOME), "learndyn")
"""The user's compiled code. It stays here when a job gives numba's own cache another folder."""

CONFIG = Path("config/config.yaml")
STYLE = Path("config/style.mplstyle")
FIGURE_FILES = Path("config/figures")
PUBLISHED = Path("figures")
RESULTS = Path("results")
LOGS = RESULTS / "logs"
PROFILE = Path("profiles/default/config.yaml")

DRAFTS = "draft/"
"""The prefix and subfolder of a draft: a quick version of a figure, with small simulations."""
FORMATS = ("pdf", "png", "svg", "csv")
EXPORTS = ("eps", "tiff")
"""The formats that are made only if the user asks for such a file."""
NAME = re.compile(r"\w[\w.+-]*")


@contextlib.contextmanager
def in_project(start: Path) -> Iterator[None]:
    """Change the working folder to the root of the nearest project at or above ``start``."""
    root = find_root(start)
    if root is None:
        raise InputError(f"this is not a project: there is no {CONFIG} here or above")
    with contextlib.chdir(root):
        yield


def find_root(start: Path) -> Path | None:
    """Return the root of the nearest project at or above a folder."""
    folders = (start.resolve(), *start.resolve().parents)
    return next(
        (f for f in folders if (f / CONFIG).is_file() and (f / FIGURE_FILES).is_dir()), None
    )


def figure_files() -> list[Path]:
    return [
        path
        for path in sorted(FIGURE_FILES.glob("*"))
        if path.suffix.lower() in (".yaml", ".yml") and not path.name.startswith(".")
    ]


def figure_names() -> list[str]:
    return list(dict.fromkeys(path.stem for path in figure_files()))


def run_path(kind: str, key: str) -> Path:
    return RESULTS / "runs" / kind / f"{key}.nc"


def plot_path(name: str, key: str, extension: str) -> Path:
    return RESULTS / "figures" / f"{name}-{key}.{extension}"


def plot_manifest(name: str, key: str) -> Path:
    return plot_path(name, key, "json")


def export_path(name: str, key: str, extension: str) -> Path:
    return RESULTS / "exports" / extension / f"{name}-{key}.{extension}"


def export_manifest(name: str, key: str, extension: str) -> Path:
    return export_path(name, key, extension).with_suffix(".json")


def manifest_path(kind: str, key: str) -> Path:
    """Return the path of a cached result's manifest. ``kind`` is "theory", "claims" etc."""
    return RESULTS / "manifests" / kind / f"{key}.json"


def part_path(key: str) -> Path:
    return RESULTS / "claims" / f"{key}.json"


def job_folder(key: str) -> Path:
    """Return the folder with a job's recipe, its resources and its Snakemake flag files."""
    return RESULTS / "jobs" / key


def recipe_path(key: str) -> Path:
    return job_folder(key) / "recipe.json"


def published_path(name: str, extension: str) -> Path:
    return PUBLISHED / f"{name}.{extension}"


def published_paths(name: str) -> list[Path]:
    return [published_path(name, extension) for extension in FORMATS]
