"""The work of a plot's job: every format of a figure, each with its record."""

import io
import warnings
from collections.abc import Mapping
from typing import Any

import matplotlib.style
import xarray as xr

from learndyn.models.layout import Layout
from learndyn.pipeline import records, seal
from learndyn.pipeline.records import Record
from learndyn.plots.figure import draw
from learndyn.plots.table import to_csv
from learndyn.sources import digest

FIXED_STYLE = {
    "pdf.fonttype": 42,
    "svg.hashsalt": "learndyn",
    "svg.image_inline": True,
    "text.usetex": False,
}
"""Journals refuse Type 3 fonts; SVG ids are otherwise random, and its images other files; and LaTeX
would run users' text as code."""


def render(
    recipe: Mapping[str, Any], runs: Mapping[str, tuple[xr.Dataset, Record]], **findings: str
) -> tuple[dict[str, bytes], list[str]]:
    """Return the bytes of each format, and the warnings of the runs and of drawing."""
    layout = Layout.parse(recipe["layout"])
    with (
        matplotlib.style.context(["default", dict(recipe["style"]), FIXED_STYLE]),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", "Unknown infodict keyword")
        figure, series = draw(layout, {key: dataset for key, (dataset, _) in runs.items()})
        if recipe["name"].startswith("draft/"):
            mark = {"ha": "center", "va": "center", "rotation": 25, "color": "0.5", "alpha": 0.3}
            figure.text(0.5, 0.5, "DRAFT", size=11 * figure.get_figwidth(), **mark)  # type: ignore[arg-type]
        files = {"csv": to_csv(series)}
        origins = {key: record for key, (_, record) in runs.items()}
        record = records.encode(
            records.complete(
                recipe, runs=origins, table=digest(files["csv"]), seal=seal.BLANK, **findings
            )
        )
        name, caption = recipe["name"], layout.page.caption
        metadata = {
            "pdf": {"Title": name, "Subject": caption, "CreationDate": None, records.FIELD: record},
            "png": {"Title": name, "Description": caption, records.FIELD: record},
            "svg": {"Title": name, "Description": caption, "Date": None, "Source": record},
        }
        for extension, entries in metadata.items():
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, metadata=entries)
            files[extension] = seal.close(buffer.getvalue())
    said = {str(each.message) for each in caught if each.category is UserWarning}
    return files, sorted(said.union(*(record["warnings"] for record in origins.values())))
