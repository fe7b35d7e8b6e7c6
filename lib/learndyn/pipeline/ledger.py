"""The cached parts of the ledger: a job for each group of claims, and one for each figure."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from learndyn.claims.expected import GROUPS
from learndyn.claims.ledger import compose
from learndyn.exceptions import InputError
from learndyn.pipeline import recipes
from learndyn.pipeline.plan import Plan
from learndyn.pipeline.project import RESULTS, part_path
from learndyn.pipeline.records import Record, encode, key_of, write_whole
from learndyn.sources import digest

FILES = {extension: RESULTS / f"claims.{extension}" for extension in ("json", "md")}


def parts(plans: Mapping[str, Plan]) -> dict[str, Record]:
    """Return each part's recipe by its key. A figure's part ignores its caption and its looks."""
    found = [recipes.for_claims(group) for group in GROUPS]
    for name, plan in plans.items():
        panels = [{**panel, "frame": {}} for panel in plan.recipe["layout"]["panels"]]
        curves = (curve for panel in panels for curve in panel["curves"])
        if any({"theory", "simulation"} <= {use["source"] for use in c["uses"]} for c in curves):
            found.append(recipes.for_agreement(name, panels, plan.recipe["kinds"]))
    return {key_of(recipe): recipe for recipe in found}


def recipe(part_keys: Iterable[str]) -> Record:
    return recipes.for_ledger(list(part_keys))


def store_part(record: Record) -> None:
    write_whole(part_path(record["key"]), encode({**record, "digest": _digest(record)}).encode())


def _digest(record: Record) -> str:
    return digest(
        encode({name: value for name, value in record.items() if name != "digest"}).encode()
    )


def _load_part(path: Path) -> Record:
    try:
        record = json.loads(path.read_bytes())
        if record["digest"] == _digest(record) and record["key"] == path.stem:
            return record
    except (ValueError, LookupError, TypeError):
        pass
    raise InputError(f"{path} is damaged. Delete it and build again, which recomputes it")


def _composed(part_keys: Iterable[str]) -> dict[Path, bytes]:
    files = compose([_load_part(part_path(key)) for key in part_keys])
    return {FILES[extension]: data for extension, data in files.items()}


def is_published(part_keys: Iterable[str]) -> bool:
    """Tell by content whether the ledger's files are those of these parts."""
    try:
        return all(path.read_bytes() == data for path, data in _composed(part_keys).items())
    except OSError:
        return False


def publish(part_keys: Iterable[str]) -> None:
    for path, data in _composed(part_keys).items():
        write_whole(path, data)
