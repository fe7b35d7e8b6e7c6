"""Every figure from an empty cache, and a build with nothing to do. This takes a while."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from learndyn.pipeline.scaffold import create_project
from processes import against_empty_workflow, snakemake

PROJECT = Path(__file__).parent.parent / "results" / "benchmark"
"""It is left in place, to be looked at."""


def rows() -> Iterator[str]:
    """Yield each measurement."""
    shutil.rmtree(PROJECT, ignore_errors=True)
    create_project(PROJECT)
    used, count = snakemake(PROJECT), len(list(PROJECT.glob("figures/*.pdf")))
    if not count:
        raise RuntimeError("the build made no figure")
    yield f"{count} figures from nothing: {used.wall / 60:.1f} min ({used.cpu / 60:.1f} of CPU)"

    yield against_empty_workflow("nothing to do, CPU", lambda: snakemake(PROJECT).cpu, "cpu")
