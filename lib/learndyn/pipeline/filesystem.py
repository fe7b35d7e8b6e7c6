"""Checks and error messages for file permissions and free disk space."""

import errno
import logging
import os
from collections.abc import Iterable
from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.files import check_free_space, write_atomically

OUTPUT_FOLDERS = (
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
SNAKEMAKE_METADATA = "metadata", "incomplete", "iocache", "backups"
"""The subfolders of .snakemake/ whose files Snakemake rewrites in place."""
SHARING_ADVICE = "Have its owner run chmod -R g+w on the project, or work in a copy"
ADVICE = {
    errno.EACCES: SHARING_ADVICE,
    errno.EPERM: SHARING_ADVICE,
    errno.EROFS: "Work in a copy of the project",
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "Free some space; learndyn gc lists what can go"),
    errno.EFBIG: "Raise the limit that ulimit -f shows",
}


def explain(error: OSError) -> str:
    """Return a one-line message with the file, the cause and what to do."""
    cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return ". ".join(filter(None, [cause, ADVICE.get(error.errno or 0)]))


def prepare_output_folders() -> None:
    """Raise a plain error if outputs cannot be written, before Snakemake prints a traceback."""
    logging.raiseExceptions = False  # or a full disk prints a traceback for each log line
    existing = [
        path for pattern in OUTPUT_FOLDERS for path in Path().glob(pattern) if path.is_dir()
    ]
    all_exist = all(Path(name).is_dir() for name in (".snakemake", "figures", "results"))
    for folder in existing if all_exist else [Path.cwd(), *existing]:
        if not os.access(folder, os.W_OK):
            raise InputError(f"cannot write in the folder {folder}. {SHARING_ADVICE}")
    check_free_space(Path(".snakemake") if Path(".snakemake").is_dir() else Path())
    take_ownership(
        path for name in SNAKEMAKE_METADATA for path in Path(".snakemake", name).rglob("*")
    )


def cache_variables(root: Path) -> dict[str, str]:
    """Return environment variables that move the user's caches into a project, if need be.

    With a read-only home, Snakemake would crash, and every job would compile its kernels again.
    """
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "snakemake")
    if os.access(next(filter(os.path.exists, (cache, *cache.parents))), os.W_OK):
        return {}
    return {"XDG_CACHE_HOME": os.path.abspath(root / ".snakemake/cache")}


def take_ownership(paths: Iterable[Path]) -> None:
    """Replace a colleague's read-only files by copies, as Snakemake fails on such outputs."""
    for path in filter(Path.is_file, paths):
        if path.stat().st_uid != os.getuid() and not os.access(path, os.W_OK):
            write_atomically(path, path.read_bytes())
