"""Copying a cached plot to figures/ ("publishing"), and checking whether the copy is current."""

import glob
import json
import re
from collections.abc import Iterable
from pathlib import Path

from learndyn import paths
from learndyn.figures.spec.project import Project
from learndyn.files import read_or_empty
from learndyn.paths import EXPORTS, export_manifest, plot_manifest, published_path
from learndyn.pipeline.cache import checksums, manifests
from learndyn.pipeline.publishing import numbers, user_files
from learndyn.sources import digest


def _present(name: str) -> dict[str, bytes]:
    """Return the bytes of a figure's files in figures/, by their extensions."""
    return {p.suffix[1:]: read_or_empty(p) for p in paths.published_paths(name) if p.is_file()}


def _digests(manifest: Path) -> dict[str, str]:
    files = entries["files"] if (entries := manifests.load(manifest)) else {}
    return {file.rpartition(".")[2]: value for file, value in files.items()}


def is_published(name: str, key: str) -> bool:
    """Tell by content whether every format in figures/ equals the plot with this cache key."""
    present = {extension: digest(data) for extension, data in _present(name).items()}
    exported = all(is_exported(name, key, kind) for kind in exports_of(name))
    return bool(present) and exported and present == _digests(plot_manifest(name, key))


def exports_of(name: str) -> list[str]:
    """Return which of "eps" and "tiff" learndyn has written to figures/ for this figure."""
    return [kind for kind in EXPORTS if b'"seal":"' in read_or_empty(published_path(name, kind))]


def is_exported(name: str, key: str, extension: str) -> bool:
    manifest = export_manifest(name, key, extension)
    present = read_or_empty(published_path(name, extension))
    same = digest(present) == _digests(manifest).get(extension)
    return same and manifests.is_valid(manifest)


def was_published(path: Path) -> bool:
    """Tell whether a path in figures/ is a format of a figure that learndyn once copied there."""
    name = path.with_suffix("").as_posix().removeprefix(f"{paths.PUBLISHED}/")
    is_format = path.suffix[1:] in (*paths.FORMATS, *exports_of(name))
    pdf, title = _present(name).get("pdf", b""), f'"name":{json.dumps(name)}'.encode()
    return is_format and title in pdf and checksums.has_valid_checksum(pdf)


def _tables(name: str) -> set[str | None]:
    """Return the digests of a figure's known CSV files, from its pictures and from the cache."""
    in_records = re.findall(rb'"table":"(\w+)"', b"".join(_present(name).values()))
    cached = map(Path, glob.glob(str(plot_manifest(glob.escape(name), "*"))))
    return {*map(bytes.decode, in_records), *(_digests(path).get("csv") for path in cached)}


def is_unedited(name: str, data: bytes) -> bool:
    """Tell whether these bytes are one of a figure's files, unedited."""
    return checksums.has_valid_checksum(data) or digest(data) in _tables(name)


def copy(name: str, manifest_paths: Iterable[Path]) -> None:
    """Copy the files of these cached results to figures/."""
    cached = (item for path in manifest_paths for item in manifests.contents(path).items())
    files = {published_path(name, path.suffix[1:]): data for path, data in cached}
    user_files.replace(files, lambda data: is_unedited(name, data))


def publish(name: str, key: str) -> list[str]:
    """Copy all formats of a cached plot to figures/ together, and return the plot's warnings.

    If figures/numbers.tex exists, update it and numbers.json too, so that neither is left stale.
    """
    manifest = plot_manifest(name, key)
    copy(name, [manifest, *(export_manifest(name, key, kind) for kind in exports_of(name))])
    if numbers.are_published() and not name.startswith(paths.DRAFTS):
        project = Project()
        if name in numbers.figures(project) or not numbers.are_current(project):
            numbers.write(project)
    return manifests.require(manifest)["warnings"]
