"""The job that draws a figure in every format, each with its provenance record."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from learndyn.claims import agreement
from learndyn.figures.export.numbers import quote
from learndyn.figures.export.table import to_csv
from learndyn.figures.layout import Layout
from learndyn.figures.plots.figure import draw
from learndyn.figures.plots.series import Runs, Series
from learndyn.pipeline.cache import checksums, records
from learndyn.pipeline.cache.fingerprints import fingerprints
from learndyn.pipeline.cache.records import FigureRecipe, FigureRecord, RunRecord
from learndyn.pipeline.jobs import disagreement, formats
from learndyn.pipeline.jobs.captured_warnings import captured_warnings
from learndyn.pipeline.tracking import fonts
from learndyn.pipeline.tracking.dependencies import track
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
"""These override the user's style: learndyn sets the layout and size; journals refuse Type 3 fonts;
SVG ids would be random, and SVG images separate files; and LaTeX would run users' text as code."""


class Drawing(NamedTuple):
    """The bytes of each format, their record, and the warnings of computing and drawing."""

    files: dict[str, bytes]
    record: FigureRecord
    warnings: list[str]


def _draw(
    layout: Layout, runs: Runs, check: bool
) -> tuple[Figure, dict[str, list[Series]], dict[str, Any]]:
    figure, series = draw(layout, runs)
    return figure, series, quote(layout, series, runs, check)


def _mark_as_draft(figure: Figure, runs: Runs) -> None:
    """Stamp "DRAFT" on a figure, with the N that was used, since a title may name the full N."""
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

    The audit passes the learndyn ``version`` of a record that it draws again. Then, and in a draft,
    a quoted number may have more digits than its numerical error allows.
    """
    layout = Layout.parse(recipe["layout"])
    datasets = {key: dataset for key, (dataset, _) in runs.items()}
    run_records = {key: record for key, (_, record) in runs.items()}
    is_draft = recipe["name"].startswith("draft/")
    check = not (version or is_draft)
    fonts.refresh()
    style = matplotlib.style.context(["default", dict(recipe["style"]), FIXED_STYLE])
    with style, fonts.logged_as_warnings():
        with captured_warnings() as drawing_warnings:
            (figure, series, numbers), read = track(lambda: _draw(layout, datasets, check), recipe)
            if is_draft:
                _mark_as_draft(figure, datasets)
            read |= fonts.used(figure)
            verdict = disagreement.with_cause(
                agreement.judge(layout, series, datasets), run_records
            )
        table = to_csv(series)
        plotted = [each.value for panel in series.values() for each in panel]
        record: FigureRecord = {
            **recipe,
            **records.header(recipe),
            "runs": run_records,
            "reads": read,
            "agreement": verdict,
            "numbers": {} if layout.numbers is None else numbers,
            "warnings": sorted({*drawing_warnings, *layout.warnings}),
            "table": digest(table),
            "sketch": fingerprints(xr.Dataset({"value": ("row", np.concatenate([[], *plotted]))})),
            "seal": checksums.BLANK,
        }
        record["version"] = version or record["version"]
        metadata = recipe["name"], layout.page.caption, records.encode(record)
        with captured_warnings() as saving_warnings:
            files = {kind: formats.save(figure, kind, *metadata) for kind in pictures}
    run_warnings = (line for run in run_records.values() for line in run["warnings"])
    lines = sorted({*record["warnings"], *saving_warnings, *run_warnings})
    lines += [disagreement.describe(verdict)] * (verdict["verdict"] == "disagree")
    return Drawing({"csv": table, **files}, record, lines)
