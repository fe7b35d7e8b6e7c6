"""The plan of a figure: the recipes of its plot and of its results, each with its cache key."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from learndyn.claims.groups import GROUPS
from learndyn.exceptions import InputError
from learndyn.figures.spec.figure import resolve
from learndyn.figures.spec.project import Project
from learndyn.figures.spec.style import read_style
from learndyn.paths import DRAFTS, STYLE
from learndyn.pipeline.cache import recipes
from learndyn.pipeline.cache.records import FigureRecipe, LedgerRecipe, RunRecipe, key_of
from learndyn.runs.registry.lookup import admitted_searches
from learndyn.runs.request import Kind, Request


@dataclass(frozen=True)
class Run:
    request: Request
    recipe: RunRecipe


@dataclass(frozen=True)
class FigurePlan:
    """A figure's cache key, its recipe, and its results by cache key, dependencies first."""

    key: str
    recipe: FigureRecipe
    runs: dict[str, Run]

    @property
    def kinds(self) -> dict[str, Kind]:
        """Each result's kind ("theory" etc.) by cache key, including optimal-schedule searches."""
        return {key: run.request.kind for key, run in self.runs.items()}


def plan(project: Project, name: str) -> FigurePlan:
    """Read a figure's file, and return its recipes and cache keys. Nothing is run or written."""
    runs: dict[str, Run] = {}
    kinds: dict[str, Kind] = {}

    def add(request: Request) -> str:
        for search in admitted_searches(request, limits):
            add(search)
        recipe = recipes.for_run(request.describe())
        key = key_of(recipe)
        runs[key] = Run(request, recipe)
        return key

    def add_plotted(request: Request) -> str:
        key = add(request)
        kinds[key] = request.kind
        return key

    path, limits = project.figure_file(name), project.config.limits
    layout = resolve(path, limits, add_plotted, project.override, draft=name.startswith(DRAFTS))
    recipe = recipes.for_figure(name, layout.describe(), read_style(STYLE), kinds, project.override)
    return FigurePlan(key_of(recipe), recipe, runs)


def is_overridden(project: Project, figure: FigurePlan) -> bool:
    """Tell whether the overrides from Snakemake's ``config`` changed a figure's layout."""
    without_override = copy.copy(project)
    without_override.override = {}
    try:
        original = plan(without_override, figure.recipe["name"])
    except InputError:
        return True
    return original.recipe["layout"] != figure.recipe["layout"]


def ledger_parts(plans: Mapping[str, FigurePlan]) -> dict[str, LedgerRecipe]:
    """Return the recipes for checking the claims and each figure's agreement, by cache key."""
    parts = [recipes.for_ledger("claims", group) for group in GROUPS]
    for name, figure in plans.items():
        panels = [
            {**panel, "frame": {key: panel["frame"][key] for key in ("xlim", "ylim", "yscale")}}
            for panel in figure.recipe["layout"]["panels"]
        ]
        curves = (curve for panel in panels for curve in panel["curves"])
        if any({"theory", "simulation"} <= {use["source"] for use in c["uses"]} for c in curves):
            parts.append(recipes.for_ledger("agreement", name, panels, figure.recipe["kinds"]))
    return {key_of(recipe): recipe for recipe in parts}


def ledger_key(part_keys: Iterable[str]) -> str:
    return key_of(recipes.for_ledger("ledger", parts=part_keys))
