"""Run an experiment for the time of one job, to learn how many of its runs belong in a block.

If all runs end by then, this stores the whole result. Otherwise it stores the first block.

Arguments: RECIPE JOB_SECONDS
"""

import sys
from pathlib import Path
from typing import Any

import xarray as xr

from learndyn import paths
from learndyn.files import write_atomically
from learndyn.pipeline.cache import manifests, storage
from learndyn.pipeline.cache.records import key_of
from learndyn.pipeline.jobs import compute, job
from learndyn.pipeline.planning import blocks
from learndyn.runs.registry.lookup import restore
from learndyn.simulators.experiment import run_until

recipe, seconds = job.load_recipe(Path(sys.argv[1])), float(sys.argv[2])
request: Any = restore(recipe["request"])
size = None


def first_runs() -> list[xr.Dataset]:
    global size
    dataset, size = run_until(request.model, request.options, seconds)
    return [dataset]


def store(kind: str, key: str, data: bytes) -> None:
    files = {paths.run_path(kind, key): data}
    manifests.store(paths.manifest_path(kind, key), files, read=block.reads | private_reads)


with job.running(recipe) as private_reads:
    block = compute.track_block(first_runs, recipe)

if block.size(request) == request.size:
    store(request.kind, key_of(recipe), storage.to_bytes(*compute.join(request, recipe, [block])))
if size:
    store(blocks.KIND, key_of(blocks.recipe_of(recipe, range(size))), block.to_bytes())
if size == 0:
    print("run 0 gave other numbers when it was repeated, so the runs stay in one job")
if size is not None:
    write_atomically(blocks.size_path(recipe, seconds), f"{size}\n".encode())
