"""All that determines a run or a plot: its request, its code and its libraries."""

import functools
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from learndyn import sources
from learndyn.exceptions import InputError
from learndyn.models.function import in_files
from learndyn.models.request import module_of
from learndyn.pipeline import reads
from learndyn.pipeline.records import FORMAT, Record

LIBRARIES = {
    "numpy": ("numpy",),
    "scipy": ("scipy",),
    "xarray": ("xarray", "netcdf4"),  # which writes its files
    "numba": ("numba", "llvmlite"),
    "matplotlib": ("matplotlib", "pillow", "fonttools"),
}
"""The distributions whose version counts, for code that imports each library."""


@functools.cache
def version(name: str) -> str:
    """Return a library's version, or Python's without its last number."""
    return "{}.{}".format(*sys.version_info) if name == "python" else metadata.version(name)


def libraries_of(code: Iterable[sources.Source]) -> list[str]:
    """Return the distributions whose version counts for some code."""
    imported = {name.partition(".")[0] for source in code for name in source.imports}
    return sorted({name for library in imported for name in LIBRARIES.get(library, ())})


def _declared(inputs: Iterable[str]) -> dict[str, str]:
    """Return the state of each file that the user's code says it reads; of a folder, all in it."""
    found = {}
    for path in map(Path, inputs):
        if not path.exists():
            raise InputError(f"{path} is named under inputs, but is missing")
        within = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
        shown = [path / p for p in within if not re.search(r"(^|/)(\.|__pycache__/)", p.as_posix())]
        for file in shown if path.is_dir() else [path]:
            found[f"file {file.as_posix()}"] = reads.state(f"file {file}")
    return found


def _software(
    modules: Iterable[str], own: Sequence[Mapping[str, Any]] = ()
) -> dict[str, dict[str, str]]:
    files = [str(function.get("file")) for function in own]
    for file in files:
        if Path(file).is_absolute():
            raise InputError(f"give {file} as a path from the project's root")
        if not Path(file).is_file():
            raise InputError(f"the file {file} is missing")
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
    return {
        "code": {name: source.digest for name, source in code.items()},
        "libraries": {name: version(name) for name in ["python", *libraries_of(code.values())]},
        "inputs": _declared(path for function in own for path in function.get("inputs", ())),
    }


def own_functions(recipe: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the functions in the user's files that a run or a plot executes."""
    return in_files(recipe.get("request") or recipe["layout"]["panels"])


def for_run(request: Mapping[str, Any]) -> Record:
    """Return the recipe of a run, from the JSON form of its request and the present code."""
    recipe = {"format": FORMAT, "type": "run", "request": request}
    method = module_of(request["kind"], request["network"], request["method"])
    return recipe | _software((method, "learndyn.pipeline.compute"), own_functions(recipe))


def _plots(panels: Iterable[Record]) -> set[str]:
    return {f"learndyn.plots.{panel['plot']}" for panel in panels}


def for_figure(
    name: str,
    layout: Mapping[str, Any],
    style: Mapping[str, str],
    kinds: Mapping[str, str],
    override: Mapping[str, Any],
) -> Record:
    """Return the recipe of a plot. ``kinds`` gives the kind of each run, by its key."""
    figure = {"name": name, "layout": layout, "style": style, "kinds": kinds, "override": override}
    modules = [*_plots(layout["panels"]), "learndyn.pipeline.render"]
    return {
        "format": FORMAT,
        "type": "figure",
        **figure,
        **_software(modules, own_functions(figure)),
    }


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
            return for_figure(
                *(recipe[k] for k in ("name", "layout", "style", "kinds", "override"))
            )
        case "claims":
            return for_claims(recipe["name"])
        case "agreement":
            return for_agreement(recipe["name"], recipe["panels"], recipe["kinds"])
        case _:
            return for_ledger(recipe["parts"])
