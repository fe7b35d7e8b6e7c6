"""Flag files, whose presence and times make Snakemake run exactly the jobs that are needed.

Snakemake compares modification times, which mean nothing after a clone, a copy or an undone edit.
So results are `ancient` inputs. learndyn checks their content while it plans, and sets these flags.

Each flag is in a folder of its own, or of its job, because Snakemake lists a folder only once.
"""

import os
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from learndyn import paths
from learndyn.files import write_atomically
from learndyn.pipeline import filesystem

OLD_MTIME = 1
"""The modification time of a flag that must not trigger any job, in seconds after 1970."""


def valid(key: str, kind: str) -> Path:
    """Return the flag file that marks a cached result as valid. Removing it reruns the job."""
    return paths.job_folder(key) / f"valid-{kind}"


def files_ready(name: str) -> Path:
    return paths.job_folder(f"figures/{name}") / "files-ready"


def _set_time(path: Path, seconds: float) -> None:
    try:
        os.utime(path, (seconds, seconds), follow_symlinks=False)
    except PermissionError:  # only its owner may set it
        write_atomically(path, path.read_bytes())
        os.utime(path, (seconds, seconds))


def set_flag(flag: Path, present: bool, seconds: float = OLD_MTIME) -> None:
    """Create a flag file with this modification time, or delete it so that its job runs."""
    if not present:
        flag.unlink(missing_ok=True)
        return
    if not flag.exists():
        flag.parent.mkdir(parents=True, exist_ok=True)
        flag.touch()
    if flag.stat().st_mtime != seconds:
        _set_time(flag, seconds)


def outdated(outputs: Sequence[Path], is_current: bool) -> str:
    """Return a flag file for a rule's input, made newer than ``outputs`` unless ``is_current``.

    This reruns a job without deleting its outputs, which are in the user's folders.
    """
    flag = paths.job_folder(f"outdated/{outputs[0]}") / "outdated"
    if is_current:
        set_flag(flag, True)
        return str(flag)
    filesystem.take_ownership(outputs)
    write_atomically(flag, f"{time.time_ns()}\n".encode())  # Snakemake ignores unchanged content
    now = flag.stat().st_mtime
    for path in filter(os.path.lexists, outputs):
        if path.lstat().st_mtime >= now:
            _set_time(path, now - 2)
    return str(flag)


def is_in_future(path: Path) -> bool:
    return path.exists() and path.stat().st_mtime > time.time()


def clamp_times_to_now(files: Iterable[Path]) -> None:
    """Reset future modification times to now: Snakemake fails if an output predates an input."""
    for path in filter(is_in_future, files):
        _set_time(path, time.time())
