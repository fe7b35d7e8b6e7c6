"""Copying a cached plot to figures/, and telling whether what is there is that plot."""

import glob
import json
import re
from collections.abc import Iterable
from pathlib import Path

from learndyn.figures.spec.project import Project
from learndyn.files import as_committed
from learndyn.paths import (
    DRAFTS,
    EXPORTS,
    FORMATS,
    PUBLISHED,
    export_manifest,
    plot_manifest,
    published_path,
)
from learndyn.pipeline.cache import manifests, seal
from learndyn.pipeline.outputs import keeping, numbers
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
    exported = all(is_exported(name, key, each) for each in exports_of(name))
    return bool(present) and exported and present == _digests(plot_manifest(name, key))


def _export(name: str, extension: str) -> bytes:
    path = published_path(name, extension)
    return as_committed(path.read_bytes()) if path.is_file() else b""


def exports_of(name: str) -> list[str]:
    """Return the further formats of a figure that we have put in figures/, and so keep current."""
    return [each for each in EXPORTS if b'"seal":"' in _export(name, each)]


def is_exported(name: str, key: str, extension: str) -> bool:
    manifest = export_manifest(name, key, extension)
    same = digest(_export(name, extension)) == _digests(manifest).get(extension)
    return same and manifests.is_sound(manifest)


def was_published(path: Path) -> bool:
    """Tell whether a path in figures/ is a format of a figure that we published there."""
    name = path.with_suffix("").as_posix().removeprefix(f"{PUBLISHED}/")
    ours = path.suffix[1:] in (*FORMATS, *exports_of(name))
    picture, title = _present(name).get("pdf", b""), f'"name":{json.dumps(name)}'.encode()
    return ours and title in picture and seal.is_sealed(picture)


def _tables(name: str) -> set[str | None]:
    """Return the digests of the tables that we wrote: by the pictures beside one, or the cache."""
    found = (re.findall(rb'"table":"(\w+)"', data) for data in _present(name).values())
    cached = glob.glob(str(plot_manifest(glob.escape(name), "*")))
    return {each.decode() for all_ in found for each in all_} | {
        _digests(Path(manifest)).get("csv") for manifest in cached
    }


def is_ours(name: str, data: bytes) -> bool:
    """Tell whether this is a format of a figure, just as we wrote it."""
    return seal.is_sealed(data) or digest(data) in _tables(name)


def _copy(name: str, manifests_: Iterable[Path]) -> None:
    cached = (item for each in manifests_ for item in manifests.contents(each).items())
    files = {published_path(name, path.suffix[1:]): data for path, data in cached}
    keeping.replace(files, lambda data: is_ours(name, data))


def publish(name: str, key: str, exports: Iterable[str] = ()) -> list[str]:
    """Copy all formats together, so that none is left stale, and return the plot's warnings.

    For the same reason the numbers for the text are written again, if they are in figures/.
    """
    manifest = plot_manifest(name, key)
    _copy(name, [manifest, *(export_manifest(name, key, each) for each in exports)])
    if numbers.were_written() and not name.startswith(DRAFTS):
        project = Project()
        if name in numbers.figures(project) or not numbers.are_current(project):
            numbers.write(project)
    return manifests.whole(manifest)["warnings"]


def publish_export(name: str, key: str, extension: str) -> None:
    _copy(name, [export_manifest(name, key, extension)])
