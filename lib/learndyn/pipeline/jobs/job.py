"""Helpers for the scripts in workflow/scripts/, each of which runs in a forked process."""

import contextlib
import json
import os
import runpy
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from learndyn import paths
from learndyn.exceptions import InputError, SolverError
from learndyn.figures.export.brief import brief
from learndyn.pipeline.cache import recipes, records


def run_script(script: str, *arguments: str) -> None:
    sys.argv[:] = script, *arguments
    runpy.run_path(script)


def load_recipe(path: Path) -> Any:
    """Return a job's recipe. Raise `InputError` if its cache key has changed since planning."""
    recipe = recipes.refreshed(json.loads(path.read_bytes()))
    if records.key_of(recipe) != path.parent.name:
        raise InputError("the code or a library changed during the build. Build again")
    return recipe


def load_runs(recipe: dict[str, Any]) -> dict[str, Any]:
    """Return the dataset and the record of each result that a job reads, by cache key."""
    from learndyn.pipeline.cache import storage

    kinds = recipe.get("kinds", {})
    return {key: storage.load(paths.run_path(kind, key)) for key, kind in kinds.items()}


def manifests_of(recipe: dict[str, Any]) -> list[Path]:
    return [paths.manifest_path(kind, key) for key, kind in recipe.get("kinds", {}).items()]


@contextlib.contextmanager
def running(recipe: Any) -> Iterator[dict[str, str]]:
    """Set up a job. Yield a dict that, on exit, has the dependencies that its record must omit.

    These are secret environment variables, and files that only this machine has. The user's code
    gets an empty numba cache, since numba would miss edits to the files it imports.
    """
    from learndyn.pipeline.tracking.dependencies import private_reads

    del sys.argv[1:]  # the user's file may parse its command line
    request = recipe.get("request")
    with tempfile.TemporaryDirectory(prefix="learndyn-") as scratch, private_reads() as private:
        if records.user_functions_of(recipe):
            os.environ["NUMBA_CACHE_DIR"] = scratch
            if numba := sys.modules.get("numba"):  # it has already read that variable
                numba.config.CACHE_DIR = scratch
        try:
            yield private
        except SolverError as error:
            if not request:
                raise
            model = brief(error.model or request["model"])
            raise SolverError(f"{error}\n  in the {request['kind']} of {model}") from None
