"""A figure's cached results, by their labels."""

import itertools
from os import PathLike
from pathlib import Path

import xarray as xr

from learndyn.exceptions import InputError
from learndyn.paths import in_project, run_path
from learndyn.pipeline.cache import manifests, storage
from learndyn.pipeline.cache.recipes import run_uses
from learndyn.pipeline.cache.records import FigureRecipe
from learndyn.pipeline.planning.plan import plan
from learndyn.pipeline.runner.configuration import configured


def load_runs(
    figure: str, project: str | PathLike[str] = "."
) -> dict[tuple[str, str, str], xr.Dataset]:
    """Return a figure's cached results, by ``(panel, curve, source)`` as in its CSV.

    The same three are among each dataset's attributes. In a scan, each simulated value is a curve
    of its own, such as ``"at 0.5"``.

    Raises:
        ValueError: A result that the figure file now asks for is missing, stale or damaged.
    """
    with in_project(Path(project)):
        configuration = configured()
        loaded_project = configuration.project()
        name = loaded_project.select([figure])[0]
        for cause in configuration.pending_rules(name):
            raise InputError(f"{name} is stale, as {cause}: run snakemake figures/{name}.pdf")
        return labelled_runs(plan(loaded_project, name).recipe)


def labelled_runs(recipe: FigureRecipe) -> dict[tuple[str, str, str], xr.Dataset]:
    """Return a plot's cached datasets by (panel, curve, source), from the working folder."""
    name, kinds = recipe["name"], recipe["kinds"]
    if manifests.invalid_runs(kinds):
        raise InputError(f"{name} is missing or stale: run snakemake figures/{name}.pdf")
    runs = {key: storage.load(run_path(kind, key))[0] for key, kind in kinds.items()}
    by_label: dict[tuple[str, str, str], xr.Dataset] = {}
    for letter, use, labels in run_uses(recipe):
        label = ": ".join(labels)
        candidates = itertools.chain([label], (f"{label} ({n})" for n in itertools.count(2)))
        label = next(each for each in candidates if (letter, each, use["source"]) not in by_label)
        attributes = {"panel": letter, "curve": label, "source": use["source"]}
        by_label[letter, label, use["source"]] = runs[use["run"]].assign_attrs(attributes)
    return by_label
