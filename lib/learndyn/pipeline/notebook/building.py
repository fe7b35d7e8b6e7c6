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
from learndyn.pipeline.cache import manifests
from learndyn.pipeline.cache.records import key_of
from learndyn.pipeline.notebook.runs import labelled_runs
from learndyn.pipeline.processes.pool import ServerPool
from learndyn.pipeline.runner.builder import Builder
from learndyn.pipeline.runner.figure_state import FigureState

SHOWN_DPI = 150
"""The resolution at which a notebook shows a figure, in pixels per inch."""


@dataclass(frozen=True)
class BuiltFigure:
    """What `build` returns: a figure's files by format, and in ``runs`` its datasets."""

    name: str
    paths: dict[str, Path]
    runs: dict[tuple[str, str, str], xr.Dataset] = field(repr=False)
    _picture: bytes = field(repr=False)

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        with Image.open(io.BytesIO(self._picture)) as image:
            return self._picture, {"width": round(image.width / image.info["dpi"][0] * SHOWN_DPI)}


_pools: dict[tuple[object, ...], ServerPool] = {}
"""The latest `build`'s server processes, keyed by their project, code and environment."""


def _servers(root: Path) -> ServerPool:
    files = sorted((sources.ROOT / sources.PACKAGE).rglob("*.py"))
    code = sources.digest(b"".join(file.read_bytes() for file in files))
    state = root, root.stat().st_ino, code, sys.executable, *sorted(os.environ.items())
    if state not in _pools:
        _close_servers()
        _pools[state] = ServerPool(root)
    return _pools[state]


@atexit.register
def _close_servers() -> None:
    while _pools:
        _pools.popitem()[1].close()


def build(
    figure: str,
    project: str | PathLike[str] = ".",
    *,
    draft: bool = False,
    profile: str | PathLike[str] | None = None,
) -> BuiltFigure:
    """Run ``snakemake figures/NAME.pdf``, issue the figure's warnings, and return the figure.

    A notebook shows the result as the picture. Its ``paths`` are the files by their format, such as
    ``"pdf"``, and its ``runs`` are those of `load_runs`.

    Args:
        figure: The name of a figure file.
        project: A folder in the project.
        draft: Build the figure's draft.
        profile: A Snakemake profile, such as ``"profiles/slurm"``, from the project's root.

    Raises:
        ValueError: The figure file is missing, or invalid.
        RuntimeError: A job failed. The earlier figure is left as it was.
    """
    with paths.in_project(Path(project)):
        root = Path.cwd()
    try:
        state, build_warnings = _bring_up_to_date(Builder(_servers(root), profile), figure, draft)
    except KeyboardInterrupt:
        _close_servers()
        raise
    if state.recipe is None:
        raise InputError(str(state.error))
    with paths.in_project(root):
        manifest = paths.plot_manifest(state.name, key_of(state.recipe))
        cached = manifests.require(manifest)["warnings"]
        runs = labelled_runs(state.recipe)
    for line in dict.fromkeys([*build_warnings, *(f"{state.name}: {text}" for text in cached)]):
        warnings.warn(line, stacklevel=2)
    files = {kind: root / paths.published_path(state.name, kind) for kind in paths.FORMATS}
    return BuiltFigure(state.name, files, runs, files["png"].read_bytes())


def _bring_up_to_date(builder: Builder, figure: str, draft: bool) -> tuple[FigureState, list[str]]:
    """Build a figure if needed. Return its `FigureState` afterwards, and the build's warnings."""
    configuration = builder.configuration()
    states = builder.figure_states(configuration, [figure], draft)
    if len(states) != 1:
        raise InputError(f"'{figure}' is a list of {len(states)} figures; build one at a time")
    if not states[0].needs_build:
        return states[0], []
    builder.preload(states[0])
    result = builder.build(builder.task(states[0].name), desc=states[0].name)
    (state,) = builder.figure_states(configuration._replace(waiting={}), [figure], draft)
    if result.error:
        raise SolverError(result.error)
    return state, result.warnings
