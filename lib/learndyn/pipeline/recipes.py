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
    rule = request["model"].get("rule")
    file = str(rule.get("file") or "") if isinstance(rule, Mapping) else ""
    if file and not Path(file).is_file():
        raise InputError(f"the rule's file {file} is missing")
    if Path(file).is_absolute():
        raise InputError(f"give the rule's file from the project's root, not as {file}")
    software = _software([method, "learndyn.pipeline.compute"], [file] if file else [])
    return {"format": FORMAT, "type": "run", "request": request, **software}


def _plots(panels: Iterable[Record]) -> set[str]:
    return {f"learndyn.plots.{panel['plot']}" for panel in panels}


def for_figure(
    name: str, layout: Mapping[str, Any], style: Mapping[str, str], kinds: Mapping[str, str]
) -> Record:
    """Return the recipe of a plot. ``kinds`` gives the kind of each run, by its key."""
    software = _software([*_plots(layout["panels"]), "learndyn.pipeline.render"])
    figure = {"name": name, "layout": layout, "style": style, "kinds": kinds}
    return {"format": FORMAT, "type": "figure", **figure, **software}


def for_claims(group: str) -> Record:
    """Return the recipe of a group of claims."""
    software = _software([f"learndyn.claims.{group}"])
    return {"format": FORMAT, "type": "claims", "name": group, **software}


def for_agreement(name: str, panels: list[Record], kinds: Mapping[str, str]) -> Record:
    """Return the recipe of the comparison between a figure's simulation and its theory."""
    software = _software(
        [*_plots(panels), "learndyn.claims.agreement", "learndyn.pipeline.storage"]
    )
    figure = {"name": name, "panels": panels, "kinds": kinds}
    return {"format": FORMAT, "type": "agreement", **figure, **software}


def for_ledger(parts: list[str]) -> Record:
    """Return the recipe of the ledger, from the keys of its parts."""
    return {
        "format": FORMAT,
        "type": "ledger",
        "parts": parts,
        **_software(["learndyn.claims.ledger"]),
    }


def refreshed(recipe: Mapping[str, Any]) -> Record:
    """Return a recipe with the code and libraries that are here now."""
    match recipe["type"]:
        case "run":
            return for_run(recipe["request"])
        case "figure":
            return for_figure(recipe["name"], recipe["layout"], recipe["style"], recipe["kinds"])
        case "claims":
            return for_claims(recipe["name"])
        case "agreement":
            return for_agreement(recipe["name"], recipe["panels"], recipe["kinds"])
        case _:
            return for_ledger(recipe["parts"])
