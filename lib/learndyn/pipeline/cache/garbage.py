"""Finding the cached files that no figure uses, for ``learndyn gc``."""

import re
import time
from pathlib import Path

from learndyn.figures.spec.project import Project
from learndyn.paths import DRAFTS, RESULTS, figure_names, published_path
from learndyn.pipeline.planning import blocks
from learndyn.pipeline.planning.input_files import files_read
from learndyn.pipeline.planning.plan import ledger_key, ledger_parts, plan

CACHE_PATTERNS = (
    *("runs/*/*", "figures/**/*", "exports/**/*", "claims/*"),
    *("manifests/*/*", "jobs/**/*", "logs/**/*"),
)
ABANDONED_SECONDS = 3600
"""Seconds after which a half-written file can no longer belong to a running job."""


def _is_waiting(project: Project, name: str) -> bool:
    built = published_path(name, "pdf").exists()
    return not (built or all(path.exists() for path in files_read(project, name)))


def unused(project: Project) -> list[Path]:
    """Return the cached files that no current figure file needs.

    An invalid figure file raises an error, because its needs are then unknown. A figure that was
    never built, and whose files a rule has yet to make, needs nothing.
    """
    names = (name for name in project.figures() if not _is_waiting(project, name))
    plans = {name: plan(project, name) for name in names}
    drafts = (DRAFTS + name for name in figure_names())
    built = [plan(project, name) for name in drafts if published_path(name, "pdf").exists()]
    figures = [*plans.values(), *built]
    used = {key for figure in figures for key in (figure.key, *figure.runs)}
    for run in (run for figure in figures for run in figure.runs.values()):
        size = blocks.size(run, project.config.limits)
        used |= {*blocks.recipes(run, size or 0), blocks.size_path(run.recipe, 1).parent.name}
    parts = ledger_parts(plans)
    used |= {*parts, ledger_key(parts)}
    files = []
    for path in sorted(path for pattern in CACHE_PATTERNS for path in RESULTS.glob(pattern)):
        key = re.search(r"[/-]([0-9a-f]{20})(\.[a-z]+$|/)", path.as_posix())
        partial = re.fullmatch(r"\..+\.[0-9a-f]{8}\.partial", path.name)
        abandoned = partial and path.stat().st_mtime < time.time() - ABANDONED_SECONDS
        if path.is_file() and (abandoned or (key and key[1] not in used)):
            files.append(path)
    return files
