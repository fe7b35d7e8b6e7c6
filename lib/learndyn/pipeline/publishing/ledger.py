"""Writing the ledger, results/claims.{json,md}, from cached checks of claims and of figures."""

import json
from collections.abc import Iterable
from pathlib import Path

from learndyn.claims.ledger import compose
from learndyn.paths import RESULTS, manifest_path, part_path
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.cache.records import LedgerRecipe, encode, header, key_of
from learndyn.pipeline.publishing import user_files

FILES = {extension: RESULTS / f"claims.{extension}" for extension in ("json", "md")}


def store_part(recipe: LedgerRecipe, **findings: object) -> None:
    runs = (manifest_path(kind, key) for key, kind in recipe["kinds"].items())
    files = {part_path(key_of(recipe)): encode({**recipe, **header(recipe), **findings}).encode()}
    manifests.store(manifest_path("claims", key_of(recipe)), files, made_from=runs)


def _composed(part_keys: Iterable[str]) -> dict[Path, bytes]:
    stored = (manifests.contents(manifest_path("claims", key))[part_path(key)] for key in part_keys)
    return {FILES[kind]: data for kind, data in compose(list(map(json.loads, stored))).items()}


def is_published(part_keys: Iterable[str]) -> bool:
    """Tell whether results/claims.* have the bytes that these cached checks would give."""
    files = _composed(part_keys)
    return all(path.is_file() and path.read_bytes() == data for path, data in files.items())


def publish(part_keys: Iterable[str]) -> None:
    files = _composed(part_keys)
    for data in files.values():
        user_files.register_output(data)
    user_files.replace(files, user_files.is_registered_output)
