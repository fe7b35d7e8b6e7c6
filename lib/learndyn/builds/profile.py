"""The settings that a project's profiles/default/config.yaml takes from the package."""

import os
import threading
from pathlib import Path
from typing import Any

from learndyn.builds import command_line
from learndyn.paths import PROFILE

UPGRADE = f"{PROFILE} is of an earlier learndyn: delete it, and run learndyn init ."


def is_outdated() -> bool:
    return PROFILE.is_file() and __name__.encode() not in PROFILE.read_bytes()


def settings() -> dict[str, Any]:
    """Return Snakemake's flags, by their long names."""
    _move_unwritable_cache()
    found: dict[str, Any] = {
        "scheduler": "greedy",
        "rerun-incomplete": True,
        "nolock": True,  # every file is written whole, so a lock would guard nothing
        "logger": "learndyn",
        "report-after-run": command_line.has_report(),  # or it would show stale figures
    }
    # Snakemake lets the default profile overrule any other, and `cores` overrule -j.
    if not command_line.has_profile():
        # For its default of 100 a second, each job would wake the scheduler every second after it.
        found["max-jobs-per-timespan"] = "6000/60s"
        threading.Thread(target=_cancel_timers_at_exit, daemon=True).start()
        if not command_line.has_jobs():
            found["cores"] = "all"
    return found


def _cancel_timers_at_exit() -> None:
    """Python would wait for the scheduler's timers, which run for the whole time span."""
    threading.main_thread().join()
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def _move_unwritable_cache() -> None:
    """Snakemake stops before it reads the Snakefile if it cannot write its cache in the home."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "snakemake")
    if not os.access(next(filter(os.path.exists, (cache, *cache.parents))), os.W_OK):
        os.environ["XDG_CACHE_HOME"] = os.path.abspath(".snakemake/cache")
