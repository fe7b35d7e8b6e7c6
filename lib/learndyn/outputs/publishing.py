"""Copying a cached plot to figures/, and telling whether what is there is that plot."""

import glob
import json
import re
from pathlib import Path

from learndyn.cache import manifests, seal
from learndyn.files import as_committed
from learndyn.outputs import keeping
from learndyn.paths import FORMATS, PUBLISHED, plot_manifest, published_path
from learndyn.sources import digest


def _present(name: str) -> dict[str, bytes]:
    paths = {extension: published_path(name, extension) for extension in FORMATS}
    return {each: as_committed(path.read_bytes()) for each, path in paths.items() if path.is_file()}


def _digests(manifest: Path) -> dict[str, str]:
    files = entries["files"] if (entries := manifests.load(manifest)) else {}
    return {file.rpartition(".")[2]: value for file, value in files.items()}


def is_published(name: str, key: str) -> bool:
    """Tell by content, never by time, whether every format in figures/ is this plot."""
    present = {extension: digest(data) for extension, data in _present(name).items()}
    return bool(present) and present == _digests(plot_manifest(name, key))


def was_published(path: Path) -> bool:
    """Tell whether a path in figures/ is a format of a figure that we published there."""
    name = path.with_suffix("").as_posix().removeprefix(f"{PUBLISHED}/")
    picture, title = _present(name).get("pdf", b""), f'"name":{json.dumps(name)}'.encode()
    return path.suffix[1:] in FORMATS and title in picture and seal.is_sealed(picture)


def _tables(name: str) -> set[str | None]:
    """Return the digests of the tables that we wrote: by the pictures beside one, or the cache."""
    found = (re.findall(rb'"table":"(\w+)"', data) for data in _present(name).values())
    cached = glob.glob(str(plot_manifest(glob.escape(name), "*")))
    return {each.decode() for all_ in found for each in all_} | {
        _digests(Path(manifest)).get("csv") for manifest in cached
    }


def publish(name: str, key: str) -> list[str]:
    """Copy all formats together, so that none is left stale, and return the plot's warnings."""
    manifest = plot_manifest(name, key)
    cached = manifests.contents(manifest)
    files = {published_path(name, path.suffix[1:]): data for path, data in cached.items()}
    keeping.replace(files, lambda data: seal.is_sealed(data) or digest(data) in _tables(name))
    return manifests.whole(manifest)["warnings"]
