"""What is left to do for some figures. This runs in a server's fork, so it reads all afresh."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from learndyn import paths
from learndyn.builds import needs, tasks
from learndyn.builds.preparing import prepare
from learndyn.cache import manifests, trees
from learndyn.cache.records import FigureRecipe, Recipe
from learndyn.exceptions import InputError
from learndyn.figurefile.project import Project
from learndyn.jobs.task import Task
from learndyn.outputs.publishing import exports_of, is_published


class Work(NamedTuple):
    """The jobs that one figure lacks."""

    name: str
    error: str | None = None
    recipe: FigureRecipe | None = None
    runs: tuple[Task, ...] = ()
    """Those that read others come last."""
    then: tuple[Task, ...] = ()
    """Drawing and publishing, in this order."""
    files: frozenset[Path] = frozenset()
    """The files and folders that it is known to depend on."""
    reads_more: bool = True
    """Whether any other file may matter to it too."""
    preloads: frozenset[tuple[tuple[str, ...], bool]] = frozenset()
    """What `tasks.loading` gives for each of its jobs, done or not."""
    reading: Mapping[str, Collection[str]] = {}
    """The keys of the runs that each run reads."""


def survey(words: Sequence[str], draft: bool, skip: Collection[str], cores: int) -> list[Work]:
    """Return the work for the figures that these words select. Those to skip get only a name."""
    project = Project()
    names = (
        paths.DRAFTS * draft + n.removeprefix(paths.DRAFTS * draft) for n in project.select(words)
    )
    return [
        Work(name) if name in skip else _work(project, name, cores) for name in dict.fromkeys(names)
    ]


def _work(project: Project, name: str, cores: int) -> Work:
    try:
        found = prepare(project, name, cores)
    except InputError as error:
        own = (path for path in paths.figure_files() if path.stem == Path(name).name)
        return Work(name, str(error), files=_spellings(own))
    kinds, plot = found.kinds, paths.plot_manifest(name, found.key)
    made = {key: paths.manifest_path(kind, key) for key, kind in kinds.items()}
    runs, then = [], []
    exports = exports_of(name)
    wanted: dict[tuple[str, ...], Path] = {(): plot}
    wanted |= {(e,): paths.export_manifest(name, found.key, e) for e in exports}
    if drawings := [
        extra for extra, manifest in wanted.items() if not manifests.is_sound(manifest)
    ]:
        titles = tasks.titles(found).items()
        for key, title in sorted(titles, key=lambda each: "kinds" in found.runs[each[0]].recipe):
            if not manifests.is_sound(made[key]):
                log = paths.LOGS / "runs" / kinds[key] / f"{key}.log"
                runs.append(tasks.task("compute", (key, needs.of(key, "threads")), title, log))
    for extra in drawings:
        log = paths.LOGS.joinpath(
            "exports" if extra else "figures", *extra, f"{name}-{found.key}.log"
        )
        then.append(tasks.task("draw", (found.key, *extra), f"{name}: drawing", log))
    if then or not is_published(name, found.key):
        log = paths.LOGS / "published" / f"{name}.log"
        then.append(tasks.task("publish", (name, found.key, *exports), f"{name}: publishing", log))
    recipes: list[Recipe] = [found.recipe, *(run.recipe for run in found.runs.values())]
    preloads = frozenset(map(tasks.loading, recipes))
    files = [paths.CONFIG, paths.STYLE, project.figure_file(name)]
    curves = [curve for panel in found.recipe["layout"]["panels"] for curve in panel["curves"]]
    files += [Path(path) for curve in curves for path, _ in curve["files"]]
    files += [Path(curve["data"]["path"]) for curve in curves if curve["data"]]
    files += _own_files(recipes, [plot, *made.values()])
    return Work(
        name,
        recipe=found.recipe,
        runs=tuple(runs),
        then=tuple(then),
        files=_spellings(files),
        reads_more=any(apart for _, apart in preloads),
        preloads=preloads,
        reading={key: run.recipe.get("kinds", {}) for key, run in found.runs.items()},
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
