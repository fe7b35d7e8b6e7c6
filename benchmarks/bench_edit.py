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
  - {{plot: curves, show: [E_g], sweep: {{gamma: [0, 0.1, 0.5]}}}}
"""
RATES = (1 + n / 100 for n in itertools.count())


def _edit(project: Path) -> None:
    """Save a new rate, on which all six runs depend."""
    (project / "config/figures/small.yaml").write_text(SMALL.format(eta=next(RATES)))


def _build(project: Path) -> float:
    _edit(project)
    return snakemake(project, "figures/small.pdf").cpu


def _new_project() -> float:
    with tempfile.TemporaryDirectory() as folder:
        create_project(Path(folder))
        return _build(Path(folder))


def _watched(project: Path) -> str:
    command = [sys.executable, "-m", "learndyn.cli", "watch", "small"]
    picture = project / "figures/small.png"
    with subprocess.Popen(
        command, cwd=project, env=environment(), stdout=subprocess.PIPE, text=True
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
        yield against_empty_workflow("snakemake after an edit, CPU", lambda: _build(project), "cpu")
        yield _watched(project)
    yield against_empty_workflow("a new project, compiling included, CPU", _new_project, "cpu")
