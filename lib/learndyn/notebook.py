"""A figure's runs in the user's own program."""

import itertools
import string
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D

from learndyn.cache import manifests, storage
from learndyn.cache.plan import plan
from learndyn.exceptions import InputError
from learndyn.figurefile.project import Project
from learndyn.models.base import unknown
from learndyn.paths import in_project, manifest_path, run_path
from learndyn.plots.layout import Layout
from learndyn.plots.lines import DASHES, MARKERS
from learndyn.plots.series import estimate
from learndyn.plots.text import literal
from learndyn.text.symbols import symbol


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
        opened = Project()
        now = plan(opened, opened.select([figure])[0])
        paths = {key: run_path(kind, key) for key, kind in now.recipe["kinds"].items()}
        made = (manifest_path(kind, key) for key, kind in now.recipe["kinds"].items())
        if not all(map(manifests.is_sound, made)):
            name = now.recipe["name"]
            raise InputError(
                f"{name} is not built as its file stands: run snakemake figures/{name}.pdf"
            )
        runs = {key: storage.load(path)[0] for key, path in paths.items()}
    found: dict[tuple[str, str, str], xr.Dataset] = {}
    panels = Layout.parse(now.recipe["layout"]).panels
    for letter, panel in zip(string.ascii_lowercase, panels, strict=False):
        for curve, use in ((each, use) for each in panel.curves for use in each.uses):
            point = "" if use.at is None else f"at {use.at:g}"
            name = base = ": ".join(filter(None, [curve.name, use.label, point]))
            for number in itertools.count(2):
                if (letter, name, use.source) not in found:
                    break
                name = f"{base} ({number})"
            labels = {"panel": letter, "curve": name, "source": use.source}
            found[letter, name, use.source] = runs[use.run].assign_attrs(labels)
    return found


def plot(
    dataset: xr.Dataset, show: str | Sequence[str] = "E_g", ax: Axes | None = None, **style: Any
) -> Axes:
    """Draw quantities against time: a theory as lines, a simulation as means with standard errors.

    Args:
        dataset: From `solve`, `simulate` or `load_runs`.
        show: A quantity such as ``E_g`` or ``R[1,2]``, or several.
        ax: Your axes; by default the current ones.
        **style: For matplotlib, such as ``color`` and ``label``.
    """
    names = [show] if isinstance(show, str) else list(show)
    found = [estimate(dataset, name) for name in names]
    drawable = [str(name) for name, values in dataset.data_vars.items() if "t" in values.dims]
    for name, each in zip(names, found, strict=True):
        if each is None:
            raise InputError(unknown("quantity", name, drawable), "show")
        if each[0].dims != ("t",):
            raise InputError(
                f"{name} is not one number at each time; of a matrix, ask for {name}[1,1]", "show"
            )
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    for i, (name, (mean, error)) in enumerate(zip(names, filter(None, found), strict=True)):
        words = [symbol(name), dataset.attrs.get("curve", "")]
        own: dict[str, Any] = {"label": literal(", ".join(filter(None, words)))}
        if "run" in dataset.dims:
            own |= {"marker": MARKERS[i % len(MARKERS)], "linestyle": "none"}
            ax.errorbar(dataset.t, mean, error, **own | normalize_kwargs(style, Line2D))
        else:
            own["linestyle"] = DASHES[i % len(DASHES)]
            ax.plot(dataset.t, mean, **own | normalize_kwargs(style, Line2D))
    ax.set_xlabel(ax.get_xlabel() or "$t$")
    return ax
