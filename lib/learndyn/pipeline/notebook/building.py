"""Building one figure from Python."""

import atexit
import io
import os
import sys
import warnings
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr
from PIL import Image

from learndyn import paths, sources
from learndyn.exceptions import InputError, SolverError
from learndyn.pipeline.builds.builder import Builder
from learndyn.pipeline.builds.survey import Work
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.cache.records import key_of
from learndyn.pipeline.jobs.workers import Workers
from learndyn.pipeline.notebook.runs import labelled

SHOWN_DPI = 150
"""Pixels on the screen for an inch of the page."""


@dataclass(frozen=True)
class Built:
    """A figure as `build` left it."""

    name: str
    paths: dict[str, Path]
    runs: dict[tuple[str, str, str], xr.Dataset] = field(repr=False)
    _picture: bytes = field(repr=False)

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        with Image.open(io.BytesIO(self._picture)) as image:
            return self._picture, {"width": round(image.width / image.info["dpi"][0] * SHOWN_DPI)}


_warm: dict[tuple[object, ...], Workers] = {}
"""The servers of the latest call, under all that they took from this process and the package."""


def _servers(root: Path) -> Workers:
    files = sorted((sources.ROOT / sources.PACKAGE).rglob("*.py"))
    code = sources.digest(b"".join(file.read_bytes() for file in files))
    state = root, root.stat().st_ino, code, sys.executable, *sorted(os.environ.items())
    if state not in _warm:
        _close_servers()
        _warm[state] = Workers(root)
    return _warm[state]


@atexit.register
def _close_servers() -> None:
    while _warm:
        _warm.popitem()[1].close()


def build(
    figure: str,
    project: str | PathLike[str] = ".",
    *,
    draft: bool = False,
    profile: str | PathLike[str] | None = None,
) -> Built:
    """Run ``snakemake figures/NAME.pdf``, and repeat the figure's warnings.

    A notebook shows the result as the picture. Its ``paths`` are the files by their format, such as
    ``"pdf"``, and its ``runs`` are those of `load_runs`.

    Args:
        figure: The name of a figure file.
        project: A folder in the project.
        draft: Build the figure's draft.
        profile: A profile of Snakemake's, such as ``"profiles/slurm"``, from the project's root.

    Raises:
        ValueError: The figure file is missing, or holds a mistake.
        RuntimeError: A job failed. The earlier figure is left as it was.
    """
    with paths.in_project(Path(project)):
        root = Path.cwd()
    try:
        work, said = _bring_up_to_date(Builder(_servers(root), profile), figure, draft)
    except KeyboardInterrupt:
        _close_servers()
        raise
    if work.recipe is None:
        raise InputError(str(work.error))
    with paths.in_project(root):
        cached = manifests.whole(paths.plot_manifest(work.name, key_of(work.recipe)))["warnings"]
        runs = labelled(work.recipe)
    for line in dict.fromkeys([*said, *(f"{work.name}: {each}" for each in cached)]):
        warnings.warn(line, stacklevel=2)
    files = {each: root / paths.published_path(work.name, each) for each in paths.FORMATS}
    return Built(work.name, files, runs, files["png"].read_bytes())


def _bring_up_to_date(builder: Builder, figure: str, draft: bool) -> tuple[Work, list[str]]:
    """Return the figure as it is afterwards, and the warnings of any build."""
    configuration = builder.configuration()
    works = builder.survey(configuration, [figure], draft)
    if len(works) != 1:
        raise InputError(f"'{figure}' is a list of {len(works)} figures; build one at a time")
    if not works[0].is_due:
        return works[0], []
    builder.warm_up(works[0])
    result = builder.build(builder.task(works[0].name), desc=works[0].name)
    (work,) = builder.survey(configuration._replace(waiting={}), [figure], draft)
    if result.error:
        raise SolverError(result.error)
    return work, result.warnings
