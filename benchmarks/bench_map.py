"""A simulated phase diagram, against Snakemake on an empty workflow."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

from learndyn.pipeline.scaffold import create_project
from processes import against_empty_workflow, snakemake

MAP = """\
network: committee
model: {{{model}}}
time: [20]
theory: null
simulation: {{N: 200, runs: 4, seed: {seed}}}
panels:
  - plot: map
    across: {{label_noise: {{start: 0.05, stop: 1, points: 20}}}}
    up: {{eta: {{start: 0.2, stop: 4, points: 20}}}}
    cscale: log
"""
MODELS = {
    "two erf units": "K: 2, M: 2, perturbation: 0.1",
    "a linear unit, half of it divergent": "K: 1, M: 1, activation: linear",
}
SEEDS = itertools.count()


def rows() -> Iterator[str]:
    """Yield each ratio. Every build has a new seed, so that only the compiled code is cached."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        create_project(project)
        for name, model in MODELS.items():

            def build(model: str = model) -> float:
                text = MAP.format(model=model, seed=next(SEEDS))
                (project / "config/figures/map.yaml").write_text(text)
                return snakemake(project, "figures/map.pdf").cpu

            build()
            yield against_empty_workflow(f"a map of 20 by 20 points, {name}, CPU", build, "cpu")
