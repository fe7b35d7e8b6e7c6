"""Finding which figures need a build, and which files they depend on.

This runs in a fork of a server, so it reads every file afresh.
"""

import contextlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from learndyn import paths
from learndyn.exceptions import InputError
from learndyn.figures.spec.project import Project
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.cache.records import FigureRecipe, Recipe
from learndyn.pipeline.planning import input_files
from learndyn.pipeline.planning.plan import plan
from learndyn.pipeline.processes import job_tasks
from learndyn.pipeline.publishing.published_figures import is_published
from learndyn.pipeline.runner.configuration import Configuration
from learndyn.pipeline.tracking import trees

USERS_RULES = "the user's rules"
"""A placeholder in `FigureState.missing`: the user's Snakemake rules must run first."""


class FigureState(NamedTuple):
    name: str
    error: str | None = None
    recipe: FigureRecipe | None = None
    needs_build: bool = False
    missing: frozenset[str] = frozenset()
    """The cache keys of the results that must be computed, or `USERS_RULES`."""
    files: frozenset[Path] = frozenset()
    """The files and folders that it is known to depend on."""
    may_read_any_file: bool = True
    """Whether it runs the user's code, which may read files beyond ``files``."""
    preloads: frozenset[tuple[tuple[str, ...], bool]] = frozenset()
    """The result of `job_tasks.preload_for` for each of its jobs, cached or not."""
    named: frozenset[Path] = frozenset()
    """The data, code and `inputs` files that it reads, which a Snakemake rule may make."""


def figure_states(
    configuration: Configuration, selection: Sequence[str], draft: bool, skip: Collection[str]
) -> list[FigureState]:
    """Return a `FigureState` for each selected figure; only the name for those in ``skip``."""
    project = configuration.project()
    prefix = paths.DRAFTS * (draft or project.draft)
    names = dict.fromkeys(prefix + name.removeprefix(prefix) for name in project.select(selection))
    return [FigureState(n) if n in skip else _state(configuration, project, n) for n in names]


def _state(configuration: Configuration, project: Project, name: str) -> FigureState:
    figure_files = [path for path in paths.figure_files() if path.stem == Path(name).name]
    named: list[Path] = []
    with contextlib.suppress(InputError):  # planning reports it
        named = input_files.files_read(project, name)
    files = [paths.CONFIG, paths.STYLE, *figure_files, *named, *configuration.files]
    state = FigureState(name, files=_absolute_paths(files), named=frozenset(named))
    if configuration.pending_rules(name):
        return state._replace(needs_build=True, missing=frozenset([USERS_RULES]))
    try:
        figure = plan(project, name)
    except InputError as error:
        return state._replace(error=str(error))
    plot = paths.plot_manifest(name, figure.key)
    run_manifests = [paths.manifest_path(kind, key) for key, kind in figure.kinds.items()]
    is_drawn = manifests.is_valid(plot)
    recipes: list[Recipe] = [figure.recipe, *(run.recipe for run in figure.runs.values())]
    preloads = frozenset(map(job_tasks.preload_for, recipes))
    return state._replace(
        recipe=figure.recipe,
        needs_build=not (is_drawn and is_published(name, figure.key)),
        missing=frozenset(() if is_drawn else manifests.invalid_runs(figure.kinds)),
        files=state.files | _absolute_paths(_user_files(recipes, [plot, *run_manifests])),
        may_read_any_file=any(isolated for _, isolated in preloads),
        preloads=preloads,
    )


def _absolute_paths(files: Iterable[Path]) -> frozenset[Path]:
    """Return the absolute path of each file, and for a link also its target."""
    return frozenset(
        form for path in files for form in (Path(os.path.abspath(path)), path.resolve())
    )


def _user_files(recipes: Sequence[Recipe], manifest_paths: Sequence[Path]) -> Iterator[Path]:
    names = [name for recipe in recipes for name in recipe["inputs"]]
    for manifest in filter(None, map(manifests.load, manifest_paths)):
        names += manifest["reads"]
    for kind, _, path in (name.partition(" ") for name in names):
        if kind in ("file", "updated", "path", "folder", "entries"):
            yield Path(path)
        elif kind == "tree":
            yield from map(Path, {os.path.dirname(file) for file in trees.files_of(path)})
    yield from (Path(name) for recipe in recipes for name in recipe["code"] if name.endswith(".py"))
