"""What each job does, in a fork of a server. Each function imports only what it needs."""

import contextlib
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from learndyn import paths
from learndyn.exceptions import InputError, SolverError


def _recipe(key: str) -> Any:
    """Return the recipe left for this job, provided that the code still gives the same key."""
    from learndyn.cache import recipes, records

    path = paths.recipe_path(key)
    if not path.is_file():
        raise InputError(f"no figure has asked for {key}; build a figure instead")
    recipe = recipes.refreshed(json.loads(path.read_bytes()))
    if records.key_of(recipe) != key:
        raise InputError("the code or a library changed during the build. Build again")
    return recipe


def _load_runs(recipe: dict[str, Any]) -> dict[str, Any]:
    from learndyn.cache import storage
    from learndyn.jobs import folders

    files = {key: paths.run_path(kind, key) for key, kind in recipe.get("kinds", {}).items()}
    folders.bring_back(files.values())
    return {key: storage.load(path) for key, path in files.items()}


def _manifests(recipe: dict[str, Any]) -> list[Any]:
    return [paths.manifest_path(kind, key) for key, kind in recipe.get("kinds", {}).items()]


@contextlib.contextmanager
def _running(own_code: bool) -> Iterator[dict[str, str]]:
    """Yield a mapping that afterwards holds the reads for the manifest alone.

    The user's code is kept from numba's cache, which would miss edits to what it compiles.
    """
    from learndyn.cache.observing import private_reads

    with tempfile.TemporaryDirectory(prefix="learndyn-") as scratch, private_reads() as private:
        if own_code:
            os.environ["NUMBA_CACHE_DIR"] = scratch
        yield private


def compute(key: str, threads: int) -> None:
    recipe = _recipe(key)
    from learndyn.cache import manifests, storage
    from learndyn.catalogue.lookup import restore
    from learndyn.jobs import compute
    from learndyn.text.brief import brief

    request, searches = recipe["request"], [record for _, record in _load_runs(recipe).values()]
    try:
        with _running(request["network"] == "experiment") as private:
            dataset, record = compute.compute(restore(request), recipe, threads, searches)
    except SolverError as error:
        model = brief(error.model or request["model"])
        raise SolverError(f"{error}\n  in the {request['kind']} of {model}") from None
    kind, data = request["kind"], storage.to_bytes(dataset, record)
    files, read = {paths.run_path(kind, key): data}, record["reads"] | private
    manifests.store(paths.manifest_path(kind, key), files, _manifests(recipe), read)


def draw(key: str, export: str | None = None) -> None:
    """Draw the usual formats, or else the one to ``export``."""
    recipe = _recipe(key)
    from learndyn.cache import manifests, records
    from learndyn.jobs import render

    name = recipe["name"]
    with _running(bool(records.own_functions(recipe))) as private:
        pictures = [export] if export else [each for each in paths.FORMATS if each != "csv"]
        drawing = render.render(recipe, _load_runs(recipe), pictures=pictures)
    if export:
        manifest = paths.export_manifest(name, key, export)
        files = {paths.export_path(name, key, export): drawing.files[export]}
    else:
        manifest = paths.plot_manifest(name, key)
        files = {paths.plot_path(name, key, each): data for each, data in drawing.files.items()}
    read = drawing.record["reads"] | private
    manifests.store(manifest, files, _manifests(recipe), read, drawing.warnings)


def publish(name: str, key: str, *exports: str) -> None:
    from learndyn.jobs import folders
    from learndyn.outputs import publishing

    folders.bring_back(paths.plot_path(name, key, each) for each in paths.FORMATS)
    folders.bring_back(paths.export_path(name, key, each) for each in exports)
    for warning in publishing.publish(name, key, exports):
        print(f"warning: {name}: {warning}", file=sys.stderr)


def publish_export(name: str, key: str, extension: str) -> None:
    from learndyn.jobs import folders
    from learndyn.outputs import publishing

    folders.bring_back([paths.export_path(name, key, extension)])
    publishing.publish_export(name, key, extension)


def write_numbers() -> None:
    from learndyn.figurefile.project import Project
    from learndyn.outputs import numbers

    numbers.write(Project())


def examine(key: str) -> None:
    recipe = _recipe(key)
    from learndyn.jobs import examine
    from learndyn.outputs import ledger

    if recipe["type"] == "claims":
        ledger.store_part(recipe, claims=examine.claims(recipe))
        return
    from learndyn.claims import agreement

    runs = {run: dataset for run, (dataset, _) in _load_runs(recipe).items()}
    ledger.store_part(recipe, agreement=agreement.examine(recipe["panels"], runs))


def compile_ledger(key: str) -> None:
    from learndyn.jobs import folders
    from learndyn.outputs import ledger

    parts = _recipe(key)["parts"]
    folders.bring_back(map(paths.part_path, parts))
    ledger.publish(parts)


def check_verdicts() -> None:
    from learndyn.claims.ledger import surprises
    from learndyn.jobs.folders import bring_back
    from learndyn.outputs.ledger import FILES

    bring_back(FILES.values())
    ledger = json.loads(FILES["json"].read_bytes())
    for entry in ledger["agreement"]:
        if entry["verdict"] == "disagree":
            print(f"warning: {entry['figure']}: simulation and theory disagree", file=sys.stderr)
    if found := surprises(ledger):
        raise InputError("\n  ".join([f"unexpected verdicts; see {FILES['md']}", *found]))


def gallery() -> None:
    from learndyn.outputs import gallery

    gallery.write()
