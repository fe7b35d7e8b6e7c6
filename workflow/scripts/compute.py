"""Compute a run or one block of it, or join a run from its blocks.

Arguments: RECIPE RESULT MANIFEST [MANIFEST_OF_A_BLOCK...]
"""

import sys
from pathlib import Path

from learndyn.pipeline.cache import manifests, storage
from learndyn.pipeline.jobs import compute, job
from learndyn.runs.registry.lookup import restore

recipe_file, result, manifest, *of_blocks = map(Path, sys.argv[1:])
recipe = job.load_recipe(recipe_file)
searches = [record for _, record in job.load_runs(recipe).values()]

with job.running(recipe) as reads:
    request = restore(recipe["request"])
    stored = (data for each in of_blocks for data in manifests.contents(each).values())
    blocks = list(map(compute.Block.from_bytes, stored))
    blocks = blocks or [compute.compute_block(request, recipe, 1, searches)]

if "block" in recipe:
    data = blocks[0].to_bytes()
else:
    data = storage.to_bytes(*compute.join(request, recipe, blocks, searches))

of_parts = (manifests.whole(each)["reads"] for each in of_blocks)
reads = compute.merged_reads([reads, *of_parts] if of_blocks else [blocks[0].reads | reads])
block_size = blocks[0].size(request) if of_blocks else 0
manifests.store(manifest, {result: data}, job.manifests_of(recipe), reads, block_size=block_size)
