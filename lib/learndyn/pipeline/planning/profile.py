"""The settings that a project's profiles/default/config.yaml takes from the package."""

import gc
import os
import threading
from pathlib import Path
from typing import Any

from learndyn.paths import PROFILE
from learndyn.pipeline import filesystem
from learndyn.pipeline.planning import command_line
from learndyn.pipeline.processes.task import GC_THRESHOLD

WEEK = 7 * 24 * 3600
UPGRADE_MESSAGE = f"{PROFILE} comes from an earlier learndyn: delete it, and run learndyn init ."


def is_outdated() -> bool:
    return PROFILE.is_file() and b"profile_settings" not in PROFILE.read_bytes()


def profile_settings() -> dict[str, Any]:
    """Return the flags for Snakemake that a project's profiles/default/config.yaml applies."""
    gc.set_threshold(GC_THRESHOLD)
    os.environ.update(filesystem.cache_variables(Path.cwd()))
    settings: dict[str, Any] = {
        "scheduler": "greedy",
        "rerun-incomplete": True,
        "nolock": True,  # all writes are atomic, so no lock is needed
        "logger": "learndyn",
        "report-after-run": command_line.has("--report"),  # else the report could be stale
    }
    # Snakemake lets the default profile overrule any other, and `cores` overrule -j.
    if not (command_line.has("--profile") or os.environ.get("SNAKEMAKE_PROFILE")):
        settings["max-jobs-per-timespan"] = f"1000000000/{WEEK}s"
        threading.Thread(target=_cancel_timers, daemon=True).start()
        if not command_line.has_jobs():
            settings["cores"] = "all"
    return settings


def _cancel_timers() -> None:
    """Cancel the timers of Snakemake's limit on the rate of jobs, which no flag switches off.

    For that limit each job starts a timer, which restarts itself and wakes the scheduler every
    time. With the default span of a second, a large build spends a core on this. With a week, the
    timers never fire, but Python would wait for them before it exits.
    """
    is_running = True
    while is_running:
        threading.main_thread().join(5)
        is_running = threading.main_thread().is_alive()
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer) and thread.interval == WEEK:
                thread.cancel()
