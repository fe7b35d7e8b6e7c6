"""Store one part of the ledger: a group of claims, or a figure's simulation against its theory.

Arguments: RECIPE
"""

import importlib
import sys
from pathlib import Path

from learndyn.exceptions import InputError
from learndyn.pipeline.jobs import job
from learndyn.pipeline.publishing import ledger

METHOD_PACKAGES = ("theory", "simulators", "runs.registry", "runs.analyses")

recipe = job.load_recipe(Path(sys.argv[1]))
if recipe["type"] == "claims":
    before = set(sys.modules)
    claims = importlib.import_module(f"learndyn.claims.{recipe['name']}").CLAIMS.examine()
    # Methods are loaded by name, which a cache key cannot follow. So claims/groups.py must list
    # the methods that each group uses.
    for name in sorted(sys.modules.keys() - before - recipe["code"].keys()):
        is_method = name.startswith(tuple(f"learndyn.{package}." for package in METHOD_PACKAGES))
        if is_method and not hasattr(sys.modules[name], "__path__"):
            raise InputError(f"claims/groups.py lacks a method of {recipe['name']}, in {name}")
    ledger.store_part(recipe, claims=claims)
else:
    from learndyn.claims import agreement

    runs = {key: dataset for key, (dataset, _) in job.load_runs(recipe).items()}
    ledger.store_part(recipe, agreement=agreement.examine(recipe["panels"], runs))
