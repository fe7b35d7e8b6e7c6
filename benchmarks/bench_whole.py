"""Every figure from an empty cache, a build with nothing to do, and drafts. This takes a while."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from learndyn.pipeline.scaffold import create_project
from processes import empty_workflow, snakemake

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

    pairs = [(empty_workflow(), snakemake(PROJECT)) for _ in range(5)]
    empty, ours = (min(each.wall for each in used) for used in zip(*pairs, strict=True))
    times = f"{ours:.2f} s against {empty:.2f} s"
    yield f"nothing to do: {ours / empty:.2f}x an empty workflow ({times})"

    yield f"drafts, with the theory cached: {snakemake(PROJECT, 'draft').wall / 60:.1f} min"
    with tempfile.TemporaryDirectory() as fresh:
        create_project(Path(fresh))
        yield f"drafts from nothing: {snakemake(Path(fresh), 'draft').wall / 60:.1f} min"
