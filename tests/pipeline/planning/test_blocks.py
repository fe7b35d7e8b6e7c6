"""Costly work splits into jobs, and its result does not depend on the split."""

import re
import shutil

import pytest

from learndyn.figures.spec.project import Project
from learndyn.pipeline.cache import storage
from learndyn.pipeline.jobs.compute import Block, compute, compute_block, join
from learndyn.pipeline.planning import blocks
from learndyn.pipeline.planning.plan import plan
from learndyn.runs.registry.lookup import restore
from sandbox import kill_with_children, wait_until

pytestmark = pytest.mark.slow

FILE = "config/figures/main.yaml"
SIMULATION = """\
model: {rule: hebb, gamma: 0.5}
time: {stop: 2, points: 3}
theory: null
simulation: {N: 100, runs: 16}
panels: [{plot: curves}]
"""
EXPERIMENT = """\
time: [1, 2]
experiment: {file: e.py, function: run}
simulation: {runs: 4}
panels: [{plot: curves}]
"""
CODE = """\
import os, time, numpy as np
SHARED = np.random.default_rng(0)

def run(t, rng):
    time.sleep(0.05)
    return {{"E_g": t * {}.random()}}
"""
PLOT = {"draw": 1, "publish": 1}


def job_seconds(project, seconds):
    project.write("config/config.yaml", f"limits: {{job_seconds: {seconds}}}\n")


def computed(outcome):
    return sorted(int(first) for first in re.findall(r"(?:runs|points) (\d+) to", outcome.text))


@pytest.mark.parametrize(
    "figure",
    [
        "{model: {rule: perceptron, alpha: 1}, theory: null, panels: {plot: fields}}",
        "{model: {teacher.tau: {formula: y > 0.3}}, theory: null, panels: {plot: curves}}",
        "{network: committee, model: {K: 2, M: 2, start: random, activation: tanh}, theory: null,"
        " panels: {plot: curves}}",
        "{network: committee, model: {K: 1, M: 1, activation: linear, eta: 3}, theory: null,"
        " panels: {plot: curves, simulation: {level: 0.01}}}",
        "{network: committee, model: {K: 1, M: 1, perturbation: 0.1},"
        " panels: {plot: scan, simulation: null, vary: {K: [1, 2, 3]}}}",
        "{model: {rule: perceptron, normalise: true}, panels: {plot: scan, simulation: null,"
        " analysis: residual_error, vary: {teacher.flip: [0, 0.1, 0.2]}}}",
        "{panels: {plot: map, simulation: null, across: {eta: [1, 2]}, up: {gamma: [0, 0.1, 1]}}}",
    ],
)
def test_the_bytes_do_not_depend_on_the_split(empty, figure):
    empty.figure("main", f"<<: {figure}\ntime: [2]\nsimulation: {{N: 50, runs: 5}}")
    (run,) = plan(Project(), "main").runs.values()
    whole = storage.to_bytes(*compute(run.request, run.recipe, 1))
    for size in 1, 2:
        recipes = blocks.recipes(run, size).values()
        stored = [compute_block(restore(each["request"]), each, 1).to_bytes() for each in recipes]
        assert len(stored) > 1
        parts = list(map(Block.from_bytes, stored))
        assert storage.to_bytes(*join(run.request, run.recipe, parts)) == whole


def test_more_runs_compute_only_the_new_blocks(empty):
    empty.figure("main", SIMULATION)
    assert empty.build().counts == {"simulation": 1, **PLOT}
    whole = empty.published()
    job_seconds(empty, 2e-4)
    assert "Nothing to be done" in empty.build().text

    shutil.rmtree(empty.root / "results")
    assert computed(empty.build()) == [0, 8]
    assert empty.published() == whole
    assert "Nothing to be done" in empty.build().text
    empty.edit(FILE, "runs: 16", "runs: 32")
    empty.learndyn("gc", "--delete")
    assert computed(empty.build()) == [16, 24]
    assert computed(empty.build("-R", "compute")) == [0, 8, 16, 24]


def test_a_scan_splits_into_points(empty):
    job_seconds(empty, 1e-9)
    empty.figure("main", "time: [1]\npanels: [{plot: scan, vary: {eta: [1, 2, 3]}}]")
    assert empty.build().counts == {"theory": 3, "joining": 1, **PLOT}


def test_an_experiment_is_timed_and_a_killed_build_keeps_its_blocks(empty):
    empty.figure("main", EXPERIMENT)
    empty.write("e.py", CODE.format("rng"))
    assert empty.build().counts == {"simulation": 1, **PLOT}
    assert "Nothing to be done" in empty.build().text
    whole = empty.published()

    shutil.rmtree(empty.root / "results")
    job_seconds(empty, 0.001)
    assert computed(empty.build()) == [1, 2, 3]
    assert empty.published() == whole

    empty.edit(FILE, "runs: 4", "runs: 16")
    empty.fresh_python = True
    with empty.start("-c1") as process:
        wait_until(lambda: len(list(empty.root.glob("results/manifests/blocks/*.json"))) > 6)
        kill_with_children(process.pid)
    empty.fresh_python = False
    assert 1 <= len(computed(empty.build())) <= 10
    assert len(set(empty.values("simulation"))) == 2


def test_runs_that_depend_on_earlier_ones_stay_in_one_job(empty):
    empty.figure("main", EXPERIMENT)
    empty.write("e.py", CODE.format("SHARED"))
    empty.build()
    whole = empty.published()
    shutil.rmtree(empty.root / "results")
    job_seconds(empty, 0.001)
    assert "so the runs stay in one job" in empty.build().text
    assert empty.published() == whole
