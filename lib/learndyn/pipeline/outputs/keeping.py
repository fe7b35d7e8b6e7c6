"""Writing where the user may have files of their own, without losing any."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.files import as_committed, write_together, write_whole
from learndyn.paths import PUBLISHED, RESULTS
from learndyn.sources import digest

KEPT = "kept"
"""The folder, beside a file of the user's, to which it is moved."""
WRITTEN = RESULTS / "manifests" / "written"
"""Has an empty file named by the digest of each output that cannot hold a checksum of its own."""

IsOurs = Callable[[bytes], bool]
"""Tells from a file's bytes whether learndyn wrote it, and nobody has edited it."""


def note_as_written(data: bytes) -> None:
    write_whole(WRITTEN / digest(data), b"")


def was_written(data: bytes) -> bool:
    return (WRITTEN / digest(data)).exists()


def _keep(path: Path) -> None:
    names = (f"{path.stem}{f'.{n}' if n > 1 else ''}{path.suffix}" for n in itertools.count(1))
    place = next(p for p in (path.parent / KEPT / name for name in names) if not os.path.lexists(p))
    place.parent.mkdir(exist_ok=True)
    warning = f"warning: {path} was not as learndyn wrote it, so it is kept as {place}"
    if path.is_symlink():
        place.symlink_to(os.path.realpath(path))
        warning += f"; the target of this link, {path.readlink()}, is not updated"
    elif path.is_dir():
        path.rename(place)
    else:
        write_whole(place, path.read_bytes())
    print(warning, file=sys.stderr)


def _destination(path: Path, data: bytes, is_ours: IsOurs) -> Path:
    """Return where to write: the path, or the target of a link. Keep what is the user's."""
    if path.is_file():
        old = as_committed(path.read_bytes())
        replaceable = old in (data, b"") or is_ours(old)
    else:
        replaceable = not path.exists()
    if path.is_symlink():
        target = Path(os.path.realpath(path))
        # Writing through a link into one of these folders would overwrite another output.
        is_output = any(target.is_relative_to(each.resolve()) for each in (PUBLISHED, RESULTS))
        if replaceable and not is_output and os.access(target.parent, os.W_OK):
            return target
    if path.is_symlink() or not replaceable:
        _keep(path)
    return path


def replace(files: Mapping[Path, bytes], is_ours: IsOurs) -> None:
    """Write files together. One that is in the way is kept, unless it is ours and unedited."""
    write_together({_destination(path, data, is_ours): data for path, data in files.items()})


class UserFiles:
    """The user's own files and links among the outputs of rules.

    Snakemake's ``--delete-all-output`` deletes every output without asking its rule, so they are
    read while the jobs are planned, and put back if they are missing when Snakemake exits.
    """

    def __init__(self) -> None:
        self._links: dict[Path, Path] = {}
        self._files: dict[Path, tuple[bytes, os.stat_result]] = {}
        self._placeholders: list[Path] = []

    def remember(self, paths: Iterable[Path], is_ours: IsOurs) -> None:
        for path in paths:
            if path.is_symlink():
                self._links[path.absolute()] = path.readlink()
                if not path.exists():
                    self._create_target(path)
            elif path.is_file() and not is_ours(as_committed(data := path.read_bytes())):
                self._files[path.absolute()] = data, path.stat()

    def _create_target(self, link: Path) -> None:
        """Give a broken link an empty target during the build, or Snakemake would refuse it."""
        target = Path(os.path.realpath(link))
        try:
            target.touch()
        except OSError as error:
            cause = f"{link} is a link to {link.readlink()}, which cannot be written"
            raise InputError(f"{cause}: {error.strerror}") from None
        self._placeholders.append(target)

    def restore(self) -> None:
        for target in self._placeholders:
            if target.is_file() and not target.stat().st_size:
                target.unlink()
        for path in [*self._links, *self._files]:
            if os.path.lexists(path):
                continue
            if path in self._links:
                path.symlink_to(self._links[path])
            else:
                data, before = self._files[path]
                write_whole(path, data)
                path.chmod(before.st_mode)
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            name = os.path.relpath(path)
            print(
                f"warning: {name} is not as learndyn wrote it, so it was put back", file=sys.stderr
            )
