"""The work of a plot's job: every format of a figure, each with its record."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from learndyn.claims import agreement
from learndyn.figures.plots.figure import draw
from learndyn.figures.plots.layout import Layout
from learndyn.figures.plots.quoting import quote
from learndyn.figures.plots.series import Runs, Series
from learndyn.figures.plots.table import to_csv
from learndyn.pipeline.cache import fonts, records, seal
from learndyn.pipeline.cache.hearing import heard
from learndyn.pipeline.cache.observing import observed
from learndyn.pipeline.cache.records import FigureRecipe, FigureRecord, RunRecord
from learndyn.pipeline.cache.sketch import sketch
from learndyn.pipeline.jobs import formats, gaps
from learndyn.sources import digest

FIXED_STYLE = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "ps.usedistiller": False,
    "savefig.bbox": "standard",
    "svg.hashsalt": "learndyn",
    "svg.image_inline": True,
    "text.usetex": False,
}
"""The layout and the size are ours; journals refuse Type 3 fonts; SVG ids are otherwise random, and
its images other files; and LaTeX would run users' text as code."""


class Drawing(NamedTuple):
    """The bytes of each format, the record in them, and all that the runs and drawing warned of."""

    files: dict[str, bytes]
    record: FigureRecord
    warnings: list[str]


def _draw(
    layout: Layout, runs: Runs, check: bool
) -> tuple[Figure, dict[str, list[Series]], dict[str, Any]]:
    figure, series = draw(layout, runs)
    return figure, series, quote(layout, series, runs, check)


def _mark_as_draft(figure: Figure, runs: Runs) -> None:
    """Give the true sizes too, since a title may name those of the real figure."""
    mark: dict[str, Any] = {"ha": "center", "va": "center", "rotation": 25, "color": "0.5"}
    figure.text(0.5, 0.5, "DRAFT", size=11 * figure.get_figwidth(), alpha=0.3, **mark)
    if sizes := sorted({run.attrs["N"] for run in runs.values() if "N" in run.attrs}):
        text = f"simulated at N = {sizes[0]}" + f" to {sizes[-1]}" * (len(sizes) > 1)
        figure.text(0.005, 0.005, text, size="x-small", va="bottom", color="0.3")


def render(
    recipe: FigureRecipe,
    runs: Mapping[str, tuple[xr.Dataset, RunRecord]],
    version: str = "",
    pictures: Sequence[str] = ("pdf", "png", "svg"),
) -> Drawing:
    """Draw a figure, and compare its simulation with its theory.

    A ``version`` is that of a record which is drawn again, to be compared and not published. So
    its numbers are not refused for their digits, and neither are those of a draft.
    """
    layout = Layout.parse(recipe["layout"])
    datasets = {key: dataset for key, (dataset, _) in runs.items()}
    origins = {key: record for key, (_, record) in runs.items()}
    is_draft = recipe["name"].startswith("draft/")
    check = not (version or is_draft)
    fonts.refresh()
    style = matplotlib.style.context(["default", dict(recipe["style"]), FIXED_STYLE])
    with style, fonts.logged_as_warnings():
        with heard() as said:
            (figure, series, numbers), read = observed(
                lambda: _draw(layout, datasets, check), recipe
            )
            if is_draft:
                _mark_as_draft(figure, datasets)
            read |= fonts.used(figure)
            verdict = gaps.explained(agreement.judge(layout, series, datasets), origins)
        table = to_csv(series)
        plotted = [each.value for panel in series.values() for each in panel]
        record: FigureRecord = {
            **recipe,
            **records.identity(recipe),
            "runs": origins,
            "reads": read,
            "agreement": verdict,
            "numbers": {} if layout.numbers is None else numbers,
            "warnings": sorted({*said, *layout.warnings}),
            "table": digest(table),
            "sketch": sketch(xr.Dataset({"value": ("row", np.concatenate([[], *plotted]))})),
            "seal": seal.BLANK,
        }
        record["version"] = version or record["version"]
        about = recipe["name"], layout.page.caption, records.encode(record)
        with heard() as saving:
            files = {each: formats.save(figure, each, *about) for each in pictures}
    lines = sorted({*record["warnings"], *saving}.union(*(r["warnings"] for r in origins.values())))
    lines += [gaps.describe(verdict)] * (verdict["verdict"] == "disagree")
    return Drawing({"csv": table, **files}, record, lines)
