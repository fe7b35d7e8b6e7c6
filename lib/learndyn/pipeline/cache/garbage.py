"""Finding what the cache holds that no figure uses."""

import re
import time
from pathlib import Path

from learndyn.figures.spec.project import Project
from learndyn.paths import RESULTS, published_drafts
from learndyn.pipeline.cache import blocks
from learndyn.pipeline.cache.plan import ledger_parts, ledger_recipe, plan
from learndyn.pipeline.cache.records import key_of

KEYED = (
    *("runs/*/*", "figures/**/*", "exports/**/*", "claims/*"),
    *("manifests/*/*", "jobs/**/*", "logs/**/*"),
)
ABANDONED = 3600
"""Seconds after which a half-written file can no longer belong to a running job."""


def unused(project: Project) -> list[Path]:
    """Return the cached files that no figure file needs as it stands.

    A figure file that cannot be read raises, since there is no telling what it needs.
    """
    plans = {name: plan(project, name) for name in project.figures()}
    drafts = [plan(project, name) for name in published_drafts()]
    used = {key for each in (*plans.values(), *drafts) for key in (each.key, *each.runs)}
    runs = (run for each in (*plans.values(), *drafts) for run in each.runs.values())
    for run in runs:
        size = blocks.size(run, project.config.limits)
        used |= {*blocks.recipes(run, size or 0), blocks.size_path(run.recipe, 1).parent.name}
    parts = ledger_parts(plans)
    used |= {*parts, key_of(ledger_recipe(parts))}
    found = []
    for path in sorted(path for pattern in KEYED for path in RESULTS.glob(pattern)):
        key = re.search(r"[/-]([0-9a-f]{20})(\.[a-z]+$|/)", path.as_posix())
        partial = re.fullmatch(r"\..+\.[0-9a-f]{8}\.partial", path.name)
        abandoned = partial and path.stat().st_mtime < time.time() - ABANDONED
        if path.is_file() and (abandoned or (key and key[1] not in used)):
            found.append(path)
    return found
