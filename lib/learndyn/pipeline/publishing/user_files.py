"""Writing outputs where the user may have put or edited files, without losing any of those."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.files import with_unix_line_ends, write_atomically, write_together
from learndyn.notices import warn
from learndyn.paths import PUBLISHED, RESULTS
from learndyn.sources import digest

BACKUP_FOLDER = "kept"
"""The subfolder into which a user's file is moved before an output replaces it."""
REGISTRY = RESULTS / "manifests" / "written"
"""Holds an empty file, named by its digest, for each output that cannot contain a checksum."""

IsUnedited = Callable[[bytes], bool]
"""Tells from a file's bytes whether learndyn wrote it, and nobody has edited it."""


def register_output(data: bytes) -> None:
    write_atomically(REGISTRY / digest(data), b"")


def is_registered_output(data: bytes) -> bool:
    return (REGISTRY / digest(data)).exists()


def _move_aside(path: Path) -> None:
    names = (f"{path.stem}{f'.{n}' if n > 1 else ''}{path.suffix}" for n in itertools.count(1))
    backup = next(
        p for p in (path.parent / BACKUP_FOLDER / name for name in names) if not os.path.lexists(p)
    )
    backup.parent.mkdir(exist_ok=True)
    warning = f"{path} was not as learndyn wrote it, so it is kept as {backup}"
    if path.is_symlink():
        backup.symlink_to(os.path.realpath(path))
        warning += f"; the target of this link, {path.readlink()}, is not updated"
    elif path.is_dir():
        path.rename(backup)
    else:
        write_atomically(backup, path.read_bytes())
    warn(warning)


def _destination(path: Path, data: bytes, is_unedited: IsUnedited) -> Path:
    """Return where to write: the path, or a link's target. Move a user's file aside first."""
    if path.is_file():
        old = with_unix_line_ends(path.read_bytes())
        replaceable = old in (data, b"") or is_unedited(old)
    else:
        replaceable = not path.exists()
    if path.is_symlink():
        target = Path(os.path.realpath(path))
        # Writing through a link into one of these folders would overwrite another output.
        is_output = any(target.is_relative_to(folder.resolve()) for folder in (PUBLISHED, RESULTS))
        if replaceable and not is_output and os.access(target.parent, os.W_OK):
            return target
    if path.is_symlink() or not replaceable:
        _move_aside(path)
    return path


def replace(files: Mapping[Path, bytes], is_unedited: IsUnedited) -> None:
    """Write files together. An existing file is moved aside, unless it is an unedited output."""
    write_together({_destination(path, data, is_unedited): data for path, data in files.items()})


class UserFileGuard:
    """Restores the user's own files and links that lie at the output paths of Snakemake rules.

    Snakemake's ``--delete-all-output`` deletes every output without asking its rule, so they are
    read while the jobs are planned, and put back if they are missing when Snakemake exits.
    """

    def __init__(self) -> None:
        self._links: dict[Path, Path] = {}
        self._files: dict[Path, tuple[bytes, os.stat_result]] = {}
        self._placeholders: list[Path] = []

    def remember(self, paths: Iterable[Path], is_unedited: IsUnedited) -> None:
        for path in paths:
            if path.is_symlink():
                self._links[path.absolute()] = path.readlink()
                if not path.exists():
                    self._create_target(path)
            elif path.is_file() and not is_unedited(with_unix_line_ends(data := path.read_bytes())):
                self._files[path.absolute()] = data, path.stat()

    def _create_target(self, link: Path) -> None:
        """Create an empty file for a broken link to point to, or Snakemake would reject it."""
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
                write_atomically(path, data)
                path.chmod(before.st_mode)
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
            warn(f"{os.path.relpath(path)} is not as learndyn wrote it, so it was put back")
