"""From an edit of a small figure to its picture, against Snakemake on an empty workflow."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from learndyn.pipeline.scaffold import create_project
from processes import against_empty_workflow, environment, snakemake

SMALL = """\
model: {{rule: perceptron, eta: {eta}}}
time: {{stop: 20}}
simulation: {{N: 500, runs: 4}}
panels:
  - {{plot: curves, title: {title}, show: [E_g], sweep: {{gamma: [0, 0.1, 0.5]}}}}
"""
FILE = "config/figures/small.yaml"
RATES = (1 + n / 100 for n in itertools.count())


def _edit(project: Path) -> None:
    """Save a new rate, on which all six runs depend."""
    (project / FILE).write_text(SMALL.format(eta=next(RATES), title="Decay"))


def _build(project: Path, **variables: str) -> float:
    _edit(project)
    return snakemake(project, "figures/small.pdf", **variables).cpu


def _retitle(project: Path) -> float:
    (project / FILE).write_text((project / FILE).read_text().replace("Decay", "Decay I"))
    return snakemake(project, "figures/small.pdf").cpu


def _new_project(**variables: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        create_project(Path(folder))
        return _build(Path(folder), **variables)


def _watched(project: Path) -> str:
    command = [sys.executable, "-m", "learndyn.cli", "watch", "small"]
    picture = project / "figures/small.png"
    with subprocess.Popen(
        command, cwd=project, env=environment(project), stdout=subprocess.PIPE, text=True
    ) as watch:

        def expect(word: str) -> None:
            if word not in (line := watch.stdout.readline()):
                raise RuntimeError(f"watch said {line!r}")

        def wait() -> float:
            before, start = picture.read_bytes(), time.perf_counter()
            _edit(project)
            expect("(6 runs")
            if picture.read_bytes() == before:
                raise RuntimeError("the picture is unchanged")
            return time.perf_counter() - start

        try:
            expect("watching")
            return against_empty_workflow(
                "watch, from the save to the PNG, wall time", wait, "wall"
            )
        finally:
            watch.terminate()  # a job in the background of a shell ignores SIGINT


def rows() -> Iterator[str]:
    """Yield each ratio."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        create_project(project)
        _build(project)
        compiled = environment(project)["NUMBA_CACHE_DIR"]
        for name, work in {
            "snakemake after the edit of a title": lambda: _retitle(project),
            "snakemake after the edit of a parameter": lambda: _build(project),
            "a second project": lambda: _new_project(NUMBA_CACHE_DIR=compiled),
            "a first project, compiling included": _new_project,
        }.items():
            yield against_empty_workflow(f"{name}, CPU", work, "cpu")
        yield _watched(project)
