"""What a figure needs: its plot and its runs, each under its cache key."""

import copy
from dataclasses import dataclass

from learndyn.exceptions import InputError
from learndyn.models.request import Request
from learndyn.pipeline import recipes
from learndyn.pipeline.figurefile import resolve
from learndyn.pipeline.project import DRAFTS, STYLE, Project, run_path
from learndyn.pipeline.records import FigureRecipe, RunRecipe, key_of
from learndyn.pipeline.style import read_style


@dataclass(frozen=True)
class Run:
    request: Request
    recipe: RunRecipe


@dataclass(frozen=True)
class Plan:
    """The recipe of a figure with its key, and those of its runs."""

    key: str
    recipe: FigureRecipe
    runs: dict[str, Run]

    @property
    def run_paths(self) -> list[str]:
        return [str(run_path(run.request.kind, key)) for key, run in self.runs.items()]


def plan(project: Project, name: str) -> Plan:
    """Read a figure's file and work out its keys. Nothing is computed or written."""
    runs: dict[str, Run] = {}

    def note(request: Request) -> str:
        recipe = recipes.for_run(request.describe())
        key = key_of(recipe)
        runs[key] = Run(request, recipe)
        return key

    path, limits = project.figure_file(name), project.config.limits
    layout = resolve(path, limits, note, project.override, draft=name.startswith(DRAFTS))
    kinds = {key: run.request.kind for key, run in runs.items()}
    recipe = recipes.for_figure(name, layout.describe(), read_style(STYLE), kinds, project.override)
    return Plan(key_of(recipe), recipe, runs)


def is_overridden(project: Project, found: Plan) -> bool:
    """Tell whether the command line's overrides changed any run of a figure."""
    plain = copy.copy(project)
    plain.override = {}
    try:
        return plan(plain, found.recipe["name"]).recipe["layout"] != found.recipe["layout"]
    except InputError:
        return True
