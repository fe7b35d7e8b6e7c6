"""Working in a folder that is shared with colleagues, or on a disk that is full."""

import errno
import logging
import os
from collections.abc import Iterable
from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.files import check_room, write_whole

WRITTEN_TO = (
    ".snakemake",
    ".snakemake/*",
    "figures",
    "figures/draft",
    "results",
    "results/jobs",
    *(
        f"results/{name}/**"
        for name in ("claims", "exports", "figures", "logs", "manifests", "runs")
    ),
    "results/written/**",
)
NOTES = "metadata", "incomplete", "iocache", "backups"
"""The folders of .snakemake/ whose files it rewrites in place."""
SHARE = "Have its owner run chmod -R g+w on the project, or work in a copy"
CURES = {
    errno.EACCES: SHARE,
    errno.EPERM: SHARE,
    errno.EROFS: "Work in a copy of the project",
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space; learndyn gc lists what can go"),
    errno.EFBIG: "Raise the limit that ulimit -f shows",
}


def explain(error: OSError) -> str:
    """Say in one line what the system refused, and what to do."""
    cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return ". ".join(filter(None, [cause, CURES.get(error.errno or 0)]))


def prepare() -> None:
    """Make sure that Snakemake will not fail with a traceback, for want of permission or space."""
    logging.raiseExceptions = False  # or each line that its log has no room for prints a traceback
    found = [path for pattern in WRITTEN_TO for path in Path().glob(pattern) if path.is_dir()]
    whole = all(Path(name).is_dir() for name in (".snakemake", "figures", "results"))
    for folder in found if whole else [Path.cwd(), *found]:
        if not os.access(folder, os.W_OK):
            raise InputError(f"cannot write in the folder {folder}. {SHARE}")
    check_room(Path(".snakemake") if Path(".snakemake").is_dir() else Path())
    take_over(path for name in NOTES for path in Path(".snakemake", name).rglob("*"))


def take_over(paths: Iterable[Path]) -> None:
    """Copy a colleague's files in place, since Snakemake refuses those that it may not write."""
    for path in filter(Path.is_file, paths):
        if path.stat().st_uid != os.getuid() and not os.access(path, os.W_OK):
            write_whole(path, path.read_bytes())
