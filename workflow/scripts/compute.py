"""Compute a run or one block of it, or join a run from its blocks.

Arguments: RECIPE RESULT MANIFEST [MANIFEST_OF_A_BLOCK...]
"""

import sys
from pathlib import Path

from learndyn.pipeline.cache import manifests, storage
from learndyn.pipeline.jobs import compute, job
from learndyn.runs.registry.lookup import restore

recipe_file, result, manifest, *block_manifests = map(Path, sys.argv[1:])
recipe = job.load_recipe(recipe_file)
searches = [record for _, record in job.load_runs(recipe).values()]

with job.running(recipe) as reads:
    request = restore(recipe["request"])
    stored = (data for path in block_manifests for data in manifests.contents(path).values())
    blocks = list(map(compute.Block.from_bytes, stored))
    blocks = blocks or [compute.compute_block(request, recipe, 1, searches)]

if "block" in recipe:
    data = blocks[0].to_bytes()
else:
    data = storage.to_bytes(*compute.join(request, recipe, blocks, searches))

block_reads = (manifests.require(path)["reads"] for path in block_manifests)
reads = compute.merged_reads(
    [reads, *block_reads] if block_manifests else [blocks[0].reads | reads]
)
block_size = blocks[0].size(request) if block_manifests else 0
manifests.store(manifest, {result: data}, job.manifests_of(recipe), reads, block_size=block_size)
