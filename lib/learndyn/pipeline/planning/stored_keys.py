"""Each figure's cache key from its last planning, so that an unchanged figure is not read again.

The key is stored beside a digest of all that planning depends on. A figure that reads data or code
files has no stored key, and is planned by every build.
"""

import platform
import sys
from pathlib import Path

from learndyn import paths, sources
from learndyn.figures.spec.project import Project
from learndyn.files import write_if_changed
from learndyn.pipeline.cache import recipes
from learndyn.pipeline.planning import input_files
from learndyn.pipeline.tracking.reads import LIBRARIES

PARSERS = "pydantic", "ruamel.yaml"


@sources.cached_if_pinned
def _software() -> str:
    """Digest learndyn's source, its libraries, and the machine, whose rounding may enter a key."""
    files = sorted((sources.ROOT / sources.PACKAGE).rglob("[!.]*.py"))
    code = [(str(file), sources.digest(sources.read(file))) for file in files]
    libraries = *PARSERS, *(name for names in LIBRARIES.values() for name in names)
    versions = sys.version, *map(recipes.version, libraries)
    return sources.digest(repr((code, versions, platform.node())).encode())


def _inputs(project: Project, name: str) -> str:
    files = [(str(path), sources.read(path)) for path in (project.figure_file(name), paths.STYLE)]
    settings = name, project.config.limits, project.override
    return sources.digest(repr((files, settings, _software())).encode())


def _path(name: str) -> Path:
    return paths.job_folder(f"figures/{name}") / "key"


def load(project: Project, name: str) -> str | None:
    """Return the cache key that planning a figure would give now, if that is known."""
    try:
        inputs, key = _path(name).read_text("ascii").split()
        return key if inputs == _inputs(project, name) else None
    except (OSError, ValueError):
        return None


def store(project: Project, name: str, key: str) -> None:
    """Store the key of a figure that was just planned, in a process whose sources are pinned."""
    if not input_files.named_files(project, name):
        write_if_changed(_path(name), f"{_inputs(project, name)} {key}\n".encode())
