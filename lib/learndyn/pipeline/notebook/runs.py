"""A figure's cached runs, by their labels."""

import itertools
import string
from os import PathLike
from pathlib import Path

import xarray as xr

from learndyn.exceptions import InputError
from learndyn.figures.layout import Layout
from learndyn.paths import DRAFTS, in_project, manifest_path, run_path
from learndyn.pipeline.cache import manifests, storage
from learndyn.pipeline.cache.records import FigureRecipe
from learndyn.pipeline.planning.plan import plan
from learndyn.pipeline.runner.configuration import configured


def load_runs(
    figure: str, project: str | PathLike[str] = "."
) -> dict[tuple[str, str, str], xr.Dataset]:
    """Return the cached runs of a figure, by ``(panel, curve, source)`` as in its CSV.

    The same three are among each dataset's attributes. In a scan, each simulated point is a curve
    of its own, such as ``"at 0.5"``.

    Raises:
        ValueError: A run that the figure file now asks for is missing, stale or damaged.
    """
    with in_project(Path(project)):
        configuration = configured()
        loaded_project = configuration.project()
        name = loaded_project.select([figure])[0]
        for cause in configuration.waiting.get(name.removeprefix(DRAFTS), ()):
            raise InputError(f"{name} is stale, as {cause}: run snakemake figures/{name}.pdf")
        return labelled_runs(plan(loaded_project, name).recipe)


def labelled_runs(recipe: FigureRecipe) -> dict[tuple[str, str, str], xr.Dataset]:
    """Load the runs of a plot, from the project in the working folder."""
    name, kinds = recipe["name"], recipe["kinds"]
    if not all(manifests.is_valid(manifest_path(kind, key)) for key, kind in kinds.items()):
        raise InputError(
            f"{name} is not built as its file stands: run snakemake figures/{name}.pdf"
        )
    runs = {key: storage.load(run_path(kind, key))[0] for key, kind in kinds.items()}
    by_label: dict[tuple[str, str, str], xr.Dataset] = {}
    panels = Layout.parse(recipe["layout"]).panels
    for letter, panel in zip(string.ascii_lowercase, panels, strict=False):
        for curve, use in ((c, use) for c in panel.curves for use in c.uses):
            point = "" if use.at is None else f"at {use.at:g}"
            name = base = ": ".join(filter(None, [curve.name, use.label, point]))
            for number in itertools.count(2):
                if (letter, name, use.source) not in by_label:
                    break
                name = f"{base} ({number})"
            labels = {"panel": letter, "curve": name, "source": use.source}
            by_label[letter, name, use.source] = runs[use.run].assign_attrs(labels)
    return by_label
