"""What planning leaves in results/jobs/KEY/, where a job on another machine also finds it."""

import json
import math
from pathlib import Path
from typing import Any

from learndyn import paths
from learndyn.files import write_if_changed
from learndyn.models.limits import Limits
from learndyn.pipeline.builds import flags
from learndyn.pipeline.cache import blocks, manifests
from learndyn.pipeline.cache.plan import Run
from learndyn.pipeline.cache.records import Recipe, encode, key_of
from learndyn.pipeline.jobs import folders

BASE_MB = 1000
BASE_MINUTES = 10
"""For the interpreter, its libraries and compiling."""
OPERATIONS_PER_MINUTE = 1e10
MINUTES_PER_POINT = 0.05
"""Both are several times slower than we measure, since a job past its time is killed."""
EXPERIMENT = {"mem_mb": 4000, "runtime": 240}
"""A guess, since nothing is known of what the user's own simulator costs."""


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def runs_read_by(key: str) -> dict[str, str]:
    """Return the kind of each run that a job reads, by its key."""
    return _read(paths.recipe_path(key)).get("kinds", {})


def details(key: str) -> dict[str, Any]:
    """Return a run's ``mem_mb``, its ``runtime`` in minutes, and the keys of its ``blocks``."""
    return _read(paths.job_folder(key) / "details.json")


def write_recipe(recipe: Recipe) -> str:
    """Write a recipe, and return its key."""
    key = key_of(recipe)
    write_if_changed(paths.recipe_path(key), encode(recipe).encode())
    flags.bring_back([paths.recipe_path(key)])
    return key


def write_job(recipe: Recipe, kind: str, manifest: Path, files: list[Path]) -> None:
    """Write a job's recipe, and have the job run unless its result is sound."""
    sound = manifests.is_sound(manifest)
    flags.set_flag(flags.valid(write_recipe(recipe), kind), sound)
    if sound:
        flags.bring_back([manifest, *files])
    else:
        folders.take_over([manifest, *files])


def write_run(run: Run, limits: Limits) -> dict[str, range] | None:
    """Write the jobs of a run and of its blocks.

    Return the blocks by their keys, or None if the run is an experiment that must be timed first.
    """
    size = blocks.size(run, limits)
    parts = blocks.recipes(run, size or 0)
    ranges = {key: range(*recipe["block"]) for key, recipe in parts.items()}
    jobs = {key: (recipe, blocks.KIND, len(ranges[key])) for key, recipe in parts.items()}
    jobs[key_of(run.recipe)] = run.recipe, run.request.kind, 0 if parts else run.request.size
    for key, (recipe, kind, count) in jobs.items():
        write_job(recipe, kind, paths.manifest_path(kind, key), [paths.run_path(kind, key)])
        found = _resources(run, count) | {"blocks": [] if key in parts else list(parts)}
        write_if_changed(paths.job_folder(key) / "details.json", encode(found).encode())
    return None if size is None else ranges


def _resources(run: Run, count: int) -> dict[str, Any]:
    """Return what a job asks of a cluster, to compute so many of a request's runs or points."""
    request = run.request
    if request.method == "experiment":
        return EXPERIMENT
    seconds = request.cost.base_seconds * count / request.size
    minutes = request.cost.operations / OPERATIONS_PER_MINUTE * count / request.size
    minutes += seconds / 10 + MINUTES_PER_POINT * (count if request.over else 1)
    return {
        "mem_mb": BASE_MB + math.ceil(1500 * request.cost.memory_gb()),
        "runtime": BASE_MINUTES + math.ceil(minutes),
    }
