"""The plotted values that come from data files and from the user's guides, not from results."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from learndyn import usercode
from learndyn.exceptions import InputError
from learndyn.figures.layout import Curve, CurveRun, Guide, Panel
from learndyn.figures.plots.formulas import evaluate
from learndyn.figures.plots.series import Array, Series
from learndyn.models.functions import formula as formulas

GUIDE_POINTS = 201
"""The number of points at which a guide's function is evaluated."""


def guide_values(guide: Guide, x: Array) -> Array:
    if guide.of["formula"] is not None:
        values = {guide.variable: x, **guide.constants}
        return evaluate(formulas.parse(str(guide.of["formula"]), tuple(values)), values)
    file = Path(str(guide.of["file"]))
    given = {name: np.broadcast_to(value, x.shape) for name, value in guide.constants.items()}
    rows = [{name: values[i].item() for name, values in given.items()} for i in range(len(x))]
    try:
        with usercode.importing_beside(file):
            function = usercode.run(file)[str(guide.of["function"])]
            return np.array([float(function(x[i].item(), **row)) for i, row in enumerate(rows)])
    except (Exception, SystemExit) as error:
        raise InputError(usercode.explain_failure(file, error)) from None


def _spanning(x: Array, log: bool) -> Array:
    x = x[np.isfinite(x) & ((x > 0) | (not log))]
    spaced = np.geomspace if log else np.linspace
    return spaced(x.min(), x.max(), GUIDE_POINTS) if x.size else x


def _guide_points(guide: Guide, panel: Panel, plotted: Sequence[Series]) -> Array:
    """Return where to evaluate a guide: also between a scan's points, if it is defined there."""
    grid, log = np.array(guide.x), panel.frame.xscale == "log"
    if not guide.x:
        return _spanning(np.concatenate([each.x for each in plotted]), log)
    follows_grid = any(isinstance(each, list | tuple) for each in guide.constants.values())
    if follows_grid or panel.options.get("names") or guide.of["formula"] is None:
        return grid
    between = _spanning(grid, log)
    return np.union1d(grid, between[~np.isclose(between[:, None], grid, atol=0).any(axis=1)])


def with_data_and_guides(panel: Panel, quantity: str, computed: Sequence[Series]) -> list[Series]:
    """Return ``computed``, plus a series for each data file and each distinct guide function."""
    data = []
    for number, curve in enumerate(panel.curves):
        if table := curve.data:
            x, y, use = np.array(table.x), np.array(table.y), CurveRun(run="", source="data")
            errors = None if table.stderr is None else np.array(table.stderr)
            data.append(Series(curve, number, use, quantity, x, y, errors))
    plotted = sorted([*computed, *data], key=lambda each: each.number)
    guides: list[tuple[Guide, Series]] = []
    for number, curve in enumerate(panel.curves):
        for guide in curve.guides:
            if equal := [i for i, (other, _) in enumerate(guides) if other == guide]:
                no_curve = Curve(label="", name="", line=None, uses=())
                guides[equal[0]] = guide, replace(guides[equal[0]][1], curve=no_curve, number=-1)
                continue
            x = _guide_points(guide, panel, plotted)
            use = CurveRun(run="", source="guide", label=guide.label)
            guides.append((guide, Series(curve, number, use, quantity, x, guide_values(guide, x))))
    return plotted + [series for _, series in guides]
