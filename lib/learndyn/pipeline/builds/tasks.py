"""A job as a task for a server: its title, and what to load for it."""

import json
import string
from collections.abc import Sequence
from pathlib import Path

from learndyn.paths import SHIPPED
from learndyn.pipeline.cache.plan import Recipes
from learndyn.pipeline.cache.records import Recipe, own_functions
from learndyn.pipeline.jobs.task import Task

JOB = "learndyn.pipeline.jobs.job"
COMMON = JOB, "learndyn.pipeline.outputs.publishing"


def titles(found: Recipes) -> dict[str, str]:
    """Name each run of a figure by its method, and by the first curve that uses it."""
    named: dict[str, str] = {}
    for letter, panel in zip(
        string.ascii_lowercase, found.recipe["layout"]["panels"], strict=False
    ):
        for curve, use in ((each, use) for each in panel["curves"] for use in each["uses"]):
            point = "" if use["at"] is None else f"at {use['at']:g}"
            place = ", ".join(filter(None, [f"panel {letter}", curve["name"], use["label"], point]))
            for key in *found.runs[use["run"]].recipe.get("kinds", ()), use["run"]:
                request = found.runs[key].request
                title = f"{found.recipe['name']}: {request.kind} ({request.method}) for {place}"
                named.setdefault(key, "".join(c if c.isprintable() else " " for c in title))
    return named


def loading(recipe: Recipe) -> tuple[tuple[str, ...], bool]:
    """Return the modules to load for a recipe, and whether its job must be kept apart."""
    if recipe["type"] == "run":
        modules = ["learndyn.pipeline.jobs.compute", recipe["entry"].rpartition(".")[0]]
        return (JOB, *modules), bool(own_functions(recipe))
    if recipe["type"] == "figure":
        kinds = {f"learndyn.figures.plots.{panel['plot']}" for panel in recipe["layout"]["panels"]}
        apart = bool(own_functions(recipe))
        shared = [*sorted(kinds), *COMMON] * (not apart)
        return (
            JOB,
            "learndyn.pipeline.cache.storage",
            "learndyn.pipeline.jobs.render",
            *shared,
        ), apart
    if recipe["type"] == "claims":  # it checks that it imports each method that it uses
        return (JOB, "learndyn.pipeline.jobs.compute", "learndyn.numerics.compiling.jit"), True
    return (JOB, "learndyn.pipeline.cache.storage", "learndyn.claims.agreement"), False


def task(title: str, log: str, script: str, arguments: Sequence[str]) -> Task:
    """Return the task that runs a script of the workflow. Any recipe is its first argument."""
    preload: tuple[str, ...] = COMMON
    apart = False
    if arguments and (recipe := Path(arguments[0])).name == "recipe.json" and recipe.is_file():
        preload, apart = loading(json.loads(recipe.read_bytes()))
    command = str(SHIPPED / "workflow/scripts" / script), *arguments
    return Task(f"{JOB}.run_script", command, title, Path(log), preload, apart)
