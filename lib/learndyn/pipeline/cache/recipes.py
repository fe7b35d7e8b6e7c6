"""A recipe is all that determines a result: settings, code and libraries.

The hash of a recipe is the result's cache key.
"""

import functools
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

from learndyn import sources
from learndyn.claims import groups
from learndyn.exceptions import InputError
from learndyn.figures.layout import letters
from learndyn.models.functions.function import in_files
from learndyn.pipeline.cache.records import (
    FORMAT,
    FigureRecipe,
    LedgerRecipe,
    Recipe,
    RunRecipe,
    Software,
    key_of,
)
from learndyn.pipeline.tracking import reads
from learndyn.runs.registry.lookup import method_of, restore
from learndyn.runs.request import Described, Kind
from learndyn.runs.searches import reads_searches, searches


@functools.cache
def version(name: str) -> str:
    """Return a library's version, or Python's without its last number."""
    return "{}.{}".format(*sys.version_info) if name == "python" else metadata.version(name)


def files_in(path: Path) -> list[Path]:
    """Return a file itself, or the files in a folder except hidden ones."""
    relative = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
    visible = [path / p for p in relative if not re.search(r"(^|/)(\.|__pycache__/)", p.as_posix())]
    return visible if path.is_dir() else [path]


def _declared(inputs: Iterable[str]) -> dict[str, str]:
    """Return a digest of each file listed under ``inputs``, including those in listed folders."""
    states = {}
    for path in map(Path, inputs):
        if not path.exists():
            raise InputError(f"{path} is named under inputs, but is missing")
        for file in files_in(path):
            states[f"file {file.as_posix()}"] = reads.state(f"file {file}")
    return states


def _software(modules: Iterable[str], user_functions: Sequence[Mapping[str, Any]] = ()) -> Software:
    files = [str(function.get("file")) for function in user_functions]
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
        imports = [name for source in local.values() for name in source.imports]
        code = sources.closure([*modules, *imports]) | local
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    libraries = "python", *reads.libraries_of(code.values())
    return {
        "format": FORMAT,
        "code": {name: source.digest for name, source in code.items()},
        "libraries": {name: version(name) for name in libraries},
        "inputs": _declared(path for each in user_functions for path in each.get("inputs", ())),
    }


def for_run(request: Described) -> RunRecipe:
    """Return the recipe of a theory, simulation or analysis, with the current code's digests."""
    entry = f"learndyn.{method_of(request).run}"
    software = _software((entry, "learndyn.pipeline.jobs.compute"), in_files(request))
    recipe: RunRecipe = {"type": "run", "request": request, "entry": entry, **software}  # type: ignore[typeddict-item]
    if searches_read := for_searches(request):
        recipe["kinds"] = dict.fromkeys(searches_read, "analysis")
    return recipe


def for_searches(request: Described) -> dict[str, RunRecipe]:
    """Return, by cache key, the recipes of the optimal-schedule searches that a result needs."""
    if not reads_searches(request["model"], request.get("linked", {})):
        return {}
    recipes = (for_run(search.describe()) for search in searches(restore(request)))
    return {key_of(recipe): recipe for recipe in recipes}


def plot_modules(panels: Iterable[Mapping[str, Any]]) -> set[str]:
    return {f"learndyn.figures.plots.panels.{panel['plot']}" for panel in panels}


def for_figure(
    name: str,
    layout: dict[str, Any],
    style: dict[str, str],
    kinds: dict[str, Kind],
    override: dict[str, Any],
) -> FigureRecipe:
    """Return the recipe of a plot. ``kinds`` maps each result's cache key to "theory" etc."""
    panels = layout["panels"]
    software = _software([*plot_modules(panels), "learndyn.pipeline.jobs.render"], in_files(panels))
    return FigureRecipe(
        type="figure",
        name=name,
        layout=layout,
        style=style,
        kinds=kinds,
        override=override,
        **software,
    )


def run_uses(recipe: FigureRecipe) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
    """Yield (panel letter, `CurveRun` as a dict, labels) for each result of each curve."""
    panels = recipe["layout"]["panels"]
    for letter, panel in zip(letters([p.get("inset_of") for p in panels]), panels, strict=True):
        for curve, use in ((c, use) for c in panel["curves"] for use in c["uses"]):
            point = "" if use["at"] is None else f"at {use['at']:g}"
            yield letter, use, list(filter(None, [curve["name"], use["label"], point]))


def for_ledger(
    part: Literal["claims", "agreement", "ledger"],
    name: str = "",
    panels: Sequence[dict[str, Any]] = (),
    kinds: Mapping[str, Kind] | None = None,
    parts: Iterable[str] = (),
) -> LedgerRecipe:
    """Return the recipe for checking claims or a figure's agreement, or for listing verdicts."""
    own = groups.modules(name) if part == "claims" else [f"learndyn.claims.{part}"]
    modules = [*own, *plot_modules(panels)]
    software = _software(modules + ["learndyn.pipeline.cache.storage"] * bool(kinds))
    return LedgerRecipe(
        type=part, name=name, panels=[*panels], kinds={**(kinds or {})}, parts=[*parts], **software
    )


def refreshed(old: Recipe) -> Recipe:
    """Return the same recipe with the current code and libraries."""
    if old["type"] == "run":
        run = for_run(old["request"])
        return {**run, "block": old["block"]} if "block" in old else run
    if old["type"] == "figure":
        return for_figure(old["name"], old["layout"], old["style"], old["kinds"], old["override"])
    return for_ledger(old["type"], old["name"], old["panels"], old["kinds"], old["parts"])
