"""Splitting a costly computation into blocks, each a job with some runs or some grid points."""

import contextlib
import math
from pathlib import Path

from learndyn import paths
from learndyn.models.limits import Limits
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.cache.records import RunRecipe, key_of
from learndyn.pipeline.planning.plan import Run

KIND = "blocks"
"""The folder of blocks in results/runs/."""
SECONDS_PER_POINT = 0.001
"""The time to build one point's model and dataset."""


def size(run: Run, limits: Limits) -> int | None:
    """Return the number of runs or grid points in a block, or 0 if one job computes them all.

    Return None for a user-written simulator that has not been timed yet.
    """
    request, manifest = run.request, paths.manifest_path(run.request.kind, key_of(run.recipe))
    if manifests.is_valid(manifest):  # keep the split: Snakemake reruns a job if its inputs change
        return manifests.require(manifest).get("block_size", 0)
    if request.method == "experiment":
        if request.over:  # one job for each row of a map
            return len(request.over[-1][1])
        with contextlib.suppress(OSError, ValueError):
            return int(size_path(run.recipe, limits.job_seconds).read_text())
        return None if request.size > 1 else 0
    seconds = request.cost.seconds + SECONDS_PER_POINT * request.size * bool(request.over)
    jobs = seconds / limits.job_seconds
    if jobs <= 1 or not (request.over or request.kind == "simulation"):
        return 0
    if request.over:
        return math.ceil(request.size / math.ceil(jobs))
    # A power of two that does not depend on the number of runs, so that more runs reuse the blocks.
    return 2 ** max(0, math.floor(math.log2(request.size / jobs)))


def size_path(recipe: RunRecipe, job_seconds: float) -> Path:
    """Return the file with a user-written simulator's block size, the same for any ``runs``."""
    return paths.job_folder(key_of(recipe_of(recipe, range(1)))) / f"size-{job_seconds:g}"


def recipe_of(recipe: RunRecipe, block: range) -> RunRecipe:
    """Return one block's recipe. It omits the total of runs, so a larger simulation reuses it."""
    request = recipe["request"].copy()
    if not request["over"]:
        request["options"] = request["options"] | {"runs": len(block)}
    return {**recipe, "request": request, "block": [block.start, block.stop]}


def recipes(run: Run, block_size: int) -> dict[str, RunRecipe]:
    """Return the recipes of the blocks by cache key, in order; {} if ``block_size`` is 0."""
    indices = range(run.request.size)
    starts = indices[::block_size] if block_size else ()
    parts = (recipe_of(run.recipe, indices[start : start + block_size]) for start in starts)
    return {key_of(recipe): recipe for recipe in parts}
