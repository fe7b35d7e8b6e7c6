"""Draw a figure into the cache, in the formats that the files' extensions name.

Arguments: RECIPE MANIFEST FILE...
"""

import sys
from pathlib import Path

from learndyn import paths
from learndyn.exceptions import InputError
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.jobs import job, render

recipe_file, manifest, *outputs = map(Path, sys.argv[1:])
recipe = job.load_recipe(recipe_file)

with job.running(recipe) as private_reads:
    pictures = [path.suffix[1:] for path in outputs if path.suffix != ".csv"]
    try:
        drawing = render.render(recipe, job.load_runs(recipe), pictures=pictures)
    except InputError as error:
        files_named = (path for path in paths.figure_files() if path.stem == recipe["name"])
        if error.key and (file := next(files_named, None)):
            raise InputError(f"{file}: {error}") from None
        raise

files = {path: drawing.files[path.suffix[1:]] for path in outputs}
reads = drawing.record["reads"] | private_reads
manifests.store(manifest, files, job.manifests_of(recipe), reads, drawing.warnings)
