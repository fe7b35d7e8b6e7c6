"""Figure 3 from an empty cache, and how time and memory grow with the size of a job."""

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import baselines
from learndyn.pipeline.scaffold import create_project
from processes import Usage, python, snakemake
from timing import cpu_seconds, ratio

RUNS = 32
SIMULATION = """
import numpy as np, learndyn as ld
ld.simulate(ld.Perceptron(alpha=0.5, gamma=0.5), np.linspace(0.5, 10, 20), {N}, {runs}, threads=1)
"""


def _figure_3() -> str:
    with tempfile.TemporaryDirectory() as folder:
        create_project(Path(folder))
        ours = snakemake(
            Path(folder), "figures/fig3.pdf", "--config", f"simulation={{runs: {RUNS}}}"
        )
    settings = [(0.5, 0.2), (4, 0.2), (1, 0), (1, 0.25)]
    loops = (functools.partial(baselines.restricted_hebbian, alpha=a, noise=n) for a, n in settings)
    plain = 2 * RUNS * sum(cpu_seconds(loop, 1) for loop in loops)  # from two starts
    return ratio(f"fig3 with {RUNS} runs", plain, ours.cpu)


def _cached_curves(figures: int, curves: int) -> Usage:
    """Plan, draw and publish figures whose curves all share one run, so that no solver counts."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        create_project(folder)
        entries = ", ".join(f"{{label: c{i}}}" for i in range(curves))
        text = f"time: {{stop: 1}}\npanels: [{{plot: curves, curves: [{entries}]}}]\n"
        for i in range(figures):
            (folder / f"config/figures/x{i}.yaml").write_text(text)
        return snakemake(folder, *(f"figures/x{i}.pdf" for i in range(figures)))


def _growth(what: str, work: int, small: Usage, large: Usage) -> str:
    memory = f"{small.megabytes:.0f} to {large.megabytes:.0f} MB"
    return f"{what} ({work}x the work): {large.cpu / small.cpu:.1f}x the CPU time, {memory}"


def rows() -> Iterator[str]:
    """Yield each measurement."""
    yield _figure_3()

    def simulation(N: int, runs: int) -> Usage:
        return python("-c", SIMULATION.format(N=N, runs=runs))

    simulation(100, 1)
    small = simulation(10_000, 1)
    yield _growth("N from 10,000 to 100,000 at alpha = 0.5", 100, small, simulation(100_000, 1))
    yield _growth("runs from 16 to 160", 10, simulation(10_000, 16), simulation(10_000, 160))
    small = _cached_curves(3, 8)
    yield _growth("curves from 8 to 80", 10, small, _cached_curves(3, 80))
    yield _growth("figures from 3 to 30", 10, small, _cached_curves(30, 8))
