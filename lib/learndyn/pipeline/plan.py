"""What a figure needs: its plot and its runs, each under its cache key."""

from dataclasses import dataclass

from learndyn.models.request import Request
from learndyn.pipeline import recipes
from learndyn.pipeline.figurefile import resolve
from learndyn.pipeline.project import STYLE, Project
from learndyn.pipeline.records import Record, key_of
from learndyn.pipeline.style import read_style


@dataclass(frozen=True)
class Run:
    request: Request
    recipe: Record


@dataclass(frozen=True)
class Plan:
    key: str
    recipe: Record
    runs: dict[str, Run]


def plan(project: Project, name: str) -> Plan:
    """Read a figure's file and work out its keys. Nothing is computed or written."""
    runs: dict[str, Run] = {}

    def note(request: Request) -> str:
        recipe = recipes.for_run(request.describe())
        key = key_of(recipe)
        runs[key] = Run(request, recipe)
        return key

    layout = resolve(project.figure_file(name), project.config.limits, note)
    kinds = {key: run.request.kind for key, run in runs.items()}
    recipe = recipes.for_figure(name, layout.describe(), read_style(STYLE), kinds)
    return Plan(key_of(recipe), recipe, runs)
