"""All that determines a run or a plot: its request, its code and its libraries."""

import functools
import sys
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.models.request import module_of
from learndyn.pipeline.records import FORMAT, Record

LIBRARIES = {
    "numpy": ("numpy",),
    "scipy": ("scipy",),
    "xarray": ("xarray", "scipy"),  # SciPy writes its NetCDF files
    "numba": ("numba", "llvmlite"),
    "matplotlib": ("matplotlib", "pillow", "fonttools"),
}
"""The distributions whose version counts, for code that imports each library."""

_version = functools.cache(metadata.version)


def _software(modules: Iterable[str], files: Iterable[str] = ()) -> dict[str, dict[str, str]]:
    try:
        local = {
            path.as_posix(): source
            for file in files
            for (_, path), source in sources.local_closure(Path(file)).items()
        }
        wanted = [name for source in local.values() for name in source.imports]
        code = sources.closure([*modules, *wanted]) | local
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    imported = {name.partition(".")[0] for source in code.values() for name in source.imports}
    used = {name for library in imported for name in LIBRARIES.get(library, ())}
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {
        "code": {name: source.digest for name, source in code.items()},
        "libraries": {"python": python} | {name: _version(name) for name in sorted(used)},
    }


def for_run(request: Mapping[str, Any]) -> Record:
    """Return the recipe of a run, from the JSON form of its request and the present code."""
    method = module_of(request["kind"], request["network"], request["method"])
    file = request["model"].get("rule", {}).get("file")
    if file and Path(file).is_absolute():
        raise InputError(f"give the rule's file from the project's root, not as {file}")
    software = _software([method, "learndyn.pipeline.compute"], [file] if file else [])
    return {"format": FORMAT, "type": "run", "request": request, **software}


def for_figure(
    name: str, layout: Mapping[str, Any], style: Mapping[str, str], kinds: Mapping[str, str]
) -> Record:
    """Return the recipe of a plot. ``kinds`` gives the kind of each run, by its key."""
    plots = {f"learndyn.plots.{panel['plot']}" for panel in layout["panels"]}
    software = _software([*plots, "learndyn.pipeline.render"])
    figure = {"name": name, "layout": layout, "style": style, "kinds": kinds}
    return {"format": FORMAT, "type": "figure", **figure, **software}


def refreshed(recipe: Mapping[str, Any]) -> Record:
    """Return a recipe with the code and libraries that are here now."""
    if recipe["type"] == "run":
        return for_run(recipe["request"])
    return for_figure(recipe["name"], recipe["layout"], recipe["style"], recipe["kinds"])
