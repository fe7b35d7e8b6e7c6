"""Store one part of the ledger: a group of claims, or a figure's simulation against its theory.

Arguments: RECIPE
"""

import sys
from pathlib import Path

from learndyn.pipeline.jobs import job
from learndyn.pipeline.outputs import ledger

recipe = job.load_recipe(Path(sys.argv[1]))
if recipe["type"] == "claims":
    from learndyn.pipeline.jobs import examine

    ledger.store_part(recipe, claims=examine.claims(recipe))
else:
    from learndyn.claims import agreement

    runs = {key: dataset for key, (dataset, _) in job.load_runs(recipe).items()}
    ledger.store_part(recipe, agreement=agreement.examine(recipe["panels"], runs))
