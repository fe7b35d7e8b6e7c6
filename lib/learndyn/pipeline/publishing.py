"""Copying a cached plot to figures/, and telling whether what is there is that plot."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.pipeline.project import FORMATS, plot_path, published_path
from learndyn.pipeline.records import encode, write_whole
from learndyn.sources import digest

MANIFEST = "json"
"""The extension of the file that holds a cached plot's digests and warnings."""


def store(name: str, key: str, files: Mapping[str, bytes], warnings: Sequence[str]) -> None:
    """Put a plot in the cache."""
    for extension, data in files.items():
        write_whole(plot_path(name, key, extension), data)
    digests = {extension: digest(data) for extension, data in files.items()}
    manifest = encode({"digests": digests, "warnings": warnings})
    write_whole(plot_path(name, key, MANIFEST), manifest.encode())


def _matches(name: str, key: str, paths: Mapping[str, Path]) -> bool:
    try:
        digests = json.loads(plot_path(name, key, MANIFEST).read_bytes())["digests"]
        return all(digest(path.read_bytes()) == digests[each] for each, path in paths.items())
    except (OSError, ValueError, LookupError, TypeError):
        return False


def is_published(name: str, key: str) -> bool:
    """Tell by content, never by time, whether every format in figures/ is this plot."""
    return _matches(name, key, {each: published_path(name, each) for each in FORMATS})


def publish(name: str, key: str) -> list[str]:
    """Copy all formats together, so that none is left stale, and return the plot's warnings."""
    cached = {extension: plot_path(name, key, extension) for extension in FORMATS}
    if not _matches(name, key, cached):
        pattern = plot_path(name, key, "*")
        raise InputError(f"{pattern} is damaged. Delete it and build again, which redraws it")
    for extension, path in cached.items():
        write_whole(published_path(name, extension), path.read_bytes())
    return json.loads(plot_path(name, key, MANIFEST).read_bytes())["warnings"]
