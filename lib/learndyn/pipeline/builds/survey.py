"""Which figures need a build, and which files they depend on.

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
from learndyn.pipeline.builds import inputs, tasks
from learndyn.pipeline.builds.configuration import Configuration
from learndyn.pipeline.cache import manifests, trees
from learndyn.pipeline.cache.plan import plan
from learndyn.pipeline.cache.records import FigureRecipe, Recipe
from learndyn.pipeline.outputs.publishing import is_published

USERS_RULES = "the user's rules"
"""Stands for their jobs among those that a figure lacks."""


class Work(NamedTuple):
    """The state of one figure."""

    name: str
    error: str | None = None
    recipe: FigureRecipe | None = None
    is_due: bool = False
    """Whether a build would do anything."""
    missing: frozenset[str] = frozenset()
    """The keys of the runs that it lacks, or `USERS_RULES`."""
    files: frozenset[Path] = frozenset()
    """The files and folders that it is known to depend on."""
    reads_more: bool = True
    """Whether any other file may matter to it too."""
    preloads: frozenset[tuple[tuple[str, ...], bool]] = frozenset()
    """What `tasks.loading` gives for each of its jobs, done or not."""
    named: frozenset[Path] = frozenset()
    """Those of its files that a rule may make."""


def survey(
    configuration: Configuration, words: Sequence[str], draft: bool, skip: Collection[str]
) -> list[Work]:
    """Return the state of the figures that these words select. Those to skip get only a name."""
    project = configuration.project()
    prefix = paths.DRAFTS * (draft or project.draft)
    names = dict.fromkeys(prefix + name.removeprefix(prefix) for name in project.select(words))
    return [Work(name) if name in skip else _work(configuration, project, name) for name in names]


def _work(configuration: Configuration, project: Project, name: str) -> Work:
    own = [path for path in paths.figure_files() if path.stem == Path(name).name]
    named: list[Path] = []
    with contextlib.suppress(InputError):  # planning reports it
        named = inputs.files_read(project, name)
    files = [paths.CONFIG, paths.STYLE, *own, *named, *configuration.files]
    work = Work(name, files=_spellings(files), named=frozenset(named))
    if name.removeprefix(paths.DRAFTS) in configuration.waiting:
        return work._replace(is_due=True, missing=frozenset([USERS_RULES]))
    try:
        found = plan(project, name)
    except InputError as error:
        return work._replace(error=str(error))
    plot = paths.plot_manifest(name, found.key)
    made = {key: paths.manifest_path(kind, key) for key, kind in found.kinds.items()}
    is_drawn = manifests.is_sound(plot)
    recipes: list[Recipe] = [found.recipe, *(run.recipe for run in found.runs.values())]
    preloads = frozenset(map(tasks.loading, recipes))
    return work._replace(
        recipe=found.recipe,
        is_due=not (is_drawn and is_published(name, found.key)),
        missing=frozenset(key for key in made if not (is_drawn or manifests.is_sound(made[key]))),
        files=work.files | _spellings(_own_files(recipes, [plot, *made.values()])),
        reads_more=any(apart for _, apart in preloads),
        preloads=preloads,
    )


def _spellings(files: Iterable[Path]) -> frozenset[Path]:
    """Return where files are, and for a link also where it leads."""
    return frozenset(
        each for path in files for each in (Path(os.path.abspath(path)), path.resolve())
    )


def _own_files(recipes: Sequence[Recipe], made: Sequence[Path]) -> Iterator[Path]:
    names = [name for recipe in recipes for name in recipe["inputs"]]
    names += [name for each in map(manifests.load, made) if each for name in each["reads"]]
    for kind, _, place in (name.partition(" ") for name in names):
        if kind in ("file", "updated", "path", "folder", "entries"):
            yield Path(place)
        elif kind == "tree":
            yield from map(Path, {os.path.dirname(file) for file in trees.files_of(place)})
    yield from (Path(name) for recipe in recipes for name in recipe["code"] if name.endswith(".py"))
