"""Writing where the user may have files of their own, without losing any."""

import itertools
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from learndyn.files import as_committed, write_together

KEPT = "kept"
"""The folder, beside a file of the user's, to which it is moved."""


def _keep(path: Path) -> None:
    names = (f"{path.stem}{f'.{n}' if n > 1 else ''}{path.suffix}" for n in itertools.count(1))
    place = next(p for p in (path.parent / KEPT / name for name in names) if not os.path.lexists(p))
    place.parent.mkdir(exist_ok=True)
    if path.is_symlink():
        place.symlink_to(path.resolve())
    elif path.is_dir():
        path.rename(place)
    else:
        write_together({place: path.read_bytes()})
    print(
        f"warning: {path} was not as learndyn wrote it, so it is kept as {place}", file=sys.stderr
    )


def replace(files: Mapping[Path, bytes], is_ours: Callable[[bytes], bool]) -> None:
    """Write files together. One that is in the way is kept, unless it is ours and unedited."""
    for path in filter(os.path.lexists, files):
        old = as_committed(path.read_bytes()) if path.is_file() else None
        if old is None or not (old == files[path] or is_ours(old)):
            _keep(path)
    write_together(files)
