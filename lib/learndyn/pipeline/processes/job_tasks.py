"""Turning a Snakemake job into a `Task` for a server process: its title and modules to load."""

import json
from collections.abc import Sequence
from pathlib import Path

from learndyn.figures.export.brief import printable
from learndyn.paths import SHIPPED
from learndyn.pipeline.cache.recipes import plot_modules, run_uses
from learndyn.pipeline.cache.records import Recipe, user_functions_of
from learndyn.pipeline.planning.plan import FigurePlan
from learndyn.pipeline.processes.task import Task

JOB = "learndyn.pipeline.jobs.job"
COMPUTE = "learndyn.pipeline.jobs.compute"
RENDER = "learndyn.pipeline.jobs.render"
STORAGE = "learndyn.pipeline.cache.storage"
COMMON = JOB, "learndyn.pipeline.publishing.published_figures"


def titles(figure: FigurePlan) -> dict[str, str]:
    """Return job titles by cache key. Each names a result's method and the first curve using it."""
    by_key: dict[str, str] = {}
    for letter, use, labels in run_uses(figure.recipe):
        where = ", ".join([f"panel {letter}", *labels])
        for key in *figure.runs[use["run"]].recipe.get("kinds", ()), use["run"]:
            request = figure.runs[key].request
            title = f"{figure.recipe['name']}: {request.kind} ({request.method}) for {where}"
            by_key.setdefault(key, printable(title))
    return by_key


def preload_for(recipe: Recipe) -> tuple[tuple[str, ...], bool]:
    """Return the modules to preload for a job, and whether it needs a server with no others."""
    if recipe["type"] == "run":
        method = recipe["entry"].rpartition(".")[0]
        return (JOB, COMPUTE, method), bool(user_functions_of(recipe))
    if recipe["type"] == "figure":
        if user_functions_of(recipe):
            return (JOB, STORAGE, RENDER), True
        plots = plot_modules(recipe["layout"]["panels"])
        return (JOB, STORAGE, RENDER, *sorted(plots), *COMMON), False
    if recipe["type"] == "claims":  # isolated, because the job checks which methods it imports
        return (JOB, COMPUTE, "learndyn.numerics.compiling.jit"), True
    return (JOB, STORAGE, "learndyn.claims.agreement"), False


def task(title: str, log: str, script: str, arguments: Sequence[str]) -> Task:
    """Return the `Task` that runs a workflow script. A recipe, if any, is the first argument."""
    preload: tuple[str, ...] = COMMON
    isolated = False
    if arguments and (recipe := Path(arguments[0])).name == "recipe.json" and recipe.is_file():
        preload, isolated = preload_for(json.loads(recipe.read_bytes()))
    command = str(SHIPPED / "workflow/scripts" / script), *arguments
    return Task(f"{JOB}.run_script", command, title, Path(log), preload, isolated)
