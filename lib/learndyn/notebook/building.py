"""Building one figure from Python."""

import io
import warnings
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr
from PIL import Image
from tqdm import tqdm

from learndyn import paths
from learndyn.builds.direct import Round, look
from learndyn.builds.voice import Voice
from learndyn.cache import manifests
from learndyn.cache.records import key_of
from learndyn.exceptions import InputError, SolverError
from learndyn.jobs.workers import Workers
from learndyn.notebook.runs import labelled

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


def build(figure: str, project: str | PathLike[str] = ".", *, draft: bool = False) -> Built:
    """Bring a figure up to date, as ``snakemake figures/NAME.pdf`` would, and repeat its warnings.

    A notebook shows the result as the picture. Its ``paths`` are the files by their format, such as
    ``"pdf"``, and its ``runs`` are those of `load_runs`.

    Args:
        figure: The name of a figure file.
        project: A folder in the project.
        draft: Build the figure's draft.

    Raises:
        ValueError: The figure file is missing, or holds a mistake.
        RuntimeError: A job failed. The earlier figure is left as it was.
    """
    with paths.in_project(Path(project)):
        root = Path.cwd()
    voice = Voice(tqdm.write)
    with Workers(root) as workers:
        works = look(workers, [figure], draft)
        if len(works) != 1:
            raise InputError(f"'{figure}' is a list of {len(works)} figures; build one at a time")
        (work,) = works
        if work.recipe is None:
            raise InputError(str(work.error))
        jobs = Round(workers, works, voice)
        jobs.carry_out(lambda _: None, desc=work.name, disable=not work.then)
    if error := jobs.ended.get(work.name, "interrupted"):
        raise SolverError(error)
    with paths.in_project(root):
        said = manifests.whole(paths.plot_manifest(work.name, key_of(work.recipe)))["warnings"]
        runs = labelled(work.recipe)
    for line in dict.fromkeys([*voice.warnings, *(f"{work.name}: {each}" for each in said)]):
        warnings.warn(line, stacklevel=2)
    files = {each: root / paths.published_path(work.name, each) for each in paths.FORMATS}
    return Built(work.name, files, runs, files["png"].read_bytes())
