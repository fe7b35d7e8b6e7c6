"""Write results/claims.json and claims.md from the cached parts.

Arguments: RECIPE
"""

import sys
from pathlib import Path

from learndyn.pipeline.jobs import job
from learndyn.pipeline.publishing import ledger

ledger.publish(job.load_recipe(Path(sys.argv[1]))["parts"])
