"""The work of a job for the ledger."""

import importlib
import sys
from typing import Any

from learndyn.exceptions import InputError
from learndyn.pipeline.cache.records import LedgerRecipe

FOUND_BY_NAME = (
    "learndyn.theory.",
    "learndyn.simulators.",
    "learndyn.runs.registry.",
    "learndyn.runs.analyses.",
)


def claims(recipe: LedgerRecipe) -> list[dict[str, Any]]:
    """Examine a group of claims.

    The library finds a method by its name, which the cache key cannot follow. So a group imports
    the methods that it uses, and this makes sure that it forgot none.
    """
    before = set(sys.modules)
    found = importlib.import_module(f"learndyn.claims.{recipe['name']}").CLAIMS.examine()
    for name in sorted(sys.modules.keys() - before - recipe["code"].keys()):
        if name.startswith(FOUND_BY_NAME) and not hasattr(sys.modules[name], "__path__"):
            raise InputError(f"claims/{recipe['name']}.py uses {name}, so it must import it")
    return found
