"""The files that planning writes to results/jobs/KEY/, for jobs here or on a cluster node."""

import json
import math
from pathlib import Path
from typing import Any

from learndyn import paths
from learndyn.files import write_if_changed
from learndyn.models.limits import Limits
from learndyn.pipeline import filesystem
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.cache.records import Recipe, encode, key_of
from learndyn.pipeline.planning import blocks, flags
from learndyn.pipeline.planning.plan import Run

BASE_MB = 1000
BASE_MINUTES = 10
"""The memory and time that every job gets for Python, its libraries and compiling."""
OPERATIONS_PER_MINUTE = 1e10
MINUTES_PER_POINT = 0.05
"""This and `OPERATIONS_PER_MINUTE` overestimate the time, since a cluster kills an overdue job."""
EXPERIMENT_RESOURCES = {"mem_mb": 4000, "runtime": 240}
"""A guess, since nothing is known of what the user's own simulator costs."""


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def runs_read_by(key: str) -> dict[str, str]:
    """Return {cache key: kind} for each result that the job with this cache key reads."""
    return _read(paths.recipe_path(key)).get("kinds", {})


def details(key: str) -> dict[str, Any]:
    """Return a job's ``mem_mb``, its ``runtime`` in minutes, and its ``blocks`` as cache keys."""
    return _read(paths.job_folder(key) / "details.json")


def write_recipe(recipe: Recipe) -> str:
    """Write a recipe to its job's folder, and return its cache key."""
    key = key_of(recipe)
    write_if_changed(paths.recipe_path(key), encode(recipe).encode())
    flags.clamp_times_to_now([paths.recipe_path(key)])
    return key


def write_job(recipe: Recipe, kind: str, manifest: Path, files: list[Path]) -> None:
    """Write a job's recipe, and set its flag file so that it runs unless its result is valid."""
    is_valid = manifests.is_valid(manifest)
    flags.set_flag(flags.valid(write_recipe(recipe), kind), is_valid)
    if is_valid:
        flags.clamp_times_to_now([manifest, *files])
    else:
        filesystem.take_ownership([manifest, *files])


def write_run(run: Run, limits: Limits) -> dict[str, range] | None:
    """Write the job files of a result, and of the blocks that it is split into.

    Return each block's range by its cache key, or None if the user's simulator must be timed first.
    """
    size = blocks.size(run, limits)
    parts = blocks.recipes(run, size or 0)
    ranges = {key: range(*recipe["block"]) for key, recipe in parts.items()}
    jobs = {key: (recipe, blocks.KIND, len(ranges[key])) for key, recipe in parts.items()}
    jobs[key_of(run.recipe)] = run.recipe, run.request.kind, 0 if parts else run.request.size
    for key, (recipe, kind, count) in jobs.items():
        write_job(recipe, kind, paths.manifest_path(kind, key), [paths.run_path(kind, key)])
        job_details = _resources(run, count) | {"blocks": [] if key in parts else list(parts)}
        write_if_changed(paths.job_folder(key) / "details.json", encode(job_details).encode())
    return None if size is None else ranges


def _resources(run: Run, count: int) -> dict[str, Any]:
    """Return the cluster memory and time for ``count`` of the runs or grid points of ``run``."""
    request = run.request
    if request.method == "experiment":
        return EXPERIMENT_RESOURCES
    seconds = request.cost.base_seconds * count / request.size
    minutes = request.cost.operations / OPERATIONS_PER_MINUTE * count / request.size
    minutes += seconds / 10 + MINUTES_PER_POINT * (count if request.over else 1)
    return {
        "mem_mb": BASE_MB + math.ceil(1500 * request.cost.memory_gb()),
        "runtime": BASE_MINUTES + math.ceil(minutes),
    }
