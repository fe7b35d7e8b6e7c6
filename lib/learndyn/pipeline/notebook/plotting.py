"""Drawing a theory or a simulation on the user's own axes."""

from collections.abc import Sequence
from typing import Any

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.lines import Line2D

from learndyn.exceptions import InputError
from learndyn.figures.plots.series import estimate
from learndyn.figures.plots.styles import DASHES, MARKERS
from learndyn.figures.plots.text import literal
from learndyn.figures.symbols import symbol
from learndyn.models.base import unknown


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
    estimates = [estimate(dataset, name) for name in names]
    drawable = [str(name) for name, values in dataset.data_vars.items() if "t" in values.dims]
    for name, estimated in zip(names, estimates, strict=True):
        if estimated is None:
            raise InputError(unknown("quantity", name, drawable), "show")
        if estimated[0].dims != ("t",):
            raise InputError(
                f"{name} is not one number at each time; of a matrix, ask for {name}[1,1]", "show"
            )
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    for i, (name, (mean, error)) in enumerate(zip(names, filter(None, estimates), strict=True)):
        words = [symbol(name), dataset.attrs.get("curve", "")]
        defaults: dict[str, Any] = {"label": literal(", ".join(filter(None, words)))}
        if "run" in dataset.dims:
            defaults |= {"marker": MARKERS[i % len(MARKERS)], "linestyle": "none"}
            ax.errorbar(dataset.t, mean, error, **defaults | normalize_kwargs(style, Line2D))
        else:
            defaults["linestyle"] = DASHES[i % len(DASHES)]
            ax.plot(dataset.t, mean, **defaults | normalize_kwargs(style, Line2D))
    ax.set_xlabel(ax.get_xlabel() or "$t$")
    return ax
