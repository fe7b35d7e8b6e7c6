"""Reading figure files: overrides, sweeps, and spellings that mean the same."""

import shutil

import pytest

from learndyn.audit.recompute import validated_request
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from sandbox import MAIN, REPOSITORY


def models(found):
    return [run.request.model for run in found.runs.values() if run.request.kind == "theory"]


@pytest.mark.slow
def test_every_shipped_figure_is_listed_and_its_records_can_be_recomputed(examples):
    shutil.copytree(REPOSITORY / "config", examples.root / "config", dirs_exist_ok=True)
    project = Project()
    assert project.figures("paper") == [f"fig{i}" for i in range(1, 7)]
    listed = {name for group in project.config.lists for name in project.figures(group)}
    assert listed == set(project.figures())
    for name in project.figures():
        found = plan(project, name)
        assert found.recipe["layout"]["page"]["caption"]
        for run in found.runs.values():
            described = run.recipe["request"]
            assert validated_request(described, project.config.limits).describe() == described, name


def test_overrides_merge_one_level_deep(planned):
    found = planned("""
model: {alpha: 1, eta: {initial: 2, power: 0.5}, teacher: {flip: 0.2, wedge: 0.5}}
time: {stop: 1}
panels:
  - plot: curves
    model: {gamma: 0.3}
    curves:
      - model: {teacher: {sigma: 1}}
      - model: {teacher.flip: 0.1, eta.power: 1}
      - {model.alpha: 2, time: {values: [3]}}
""")
    whole, leaf, dotted = models(found)
    assert (whole.teacher.flip, whole.teacher.wedge, whole.teacher.sigma) == (0, 0, 1)
    assert (leaf.teacher.flip, leaf.teacher.wedge, leaf.eta.initial, leaf.eta.power) == (
        0.1,
        0.5,
        2,
        1,
    )
    assert (dotted.alpha, dotted.gamma, whole.alpha) == (2, 0.3, 1)
    assert list(found.runs.values())[-1].request.options.t == (3,)


def test_a_sweep_is_a_product_and_null_switches_off(planned):
    found = planned(MAIN.replace("Q0: [1]", "teacher.flip: [0, 0.1], N: [50, 60]"))
    assert {(m.alpha, m.teacher.flip) for m in models(found)} == {
        (0.5, 0),
        (0.5, 0.1),
        (4, 0),
        (4, 0.1),
    }
    assert len(found.runs) == 4 + 8
    assert set(planned(MAIN + "    simulation: null\n").recipe["kinds"].values()) == {"theory"}
    assert set(planned(MAIN + "theory: null\n").recipe["kinds"].values()) == {"simulation"}


def test_marker_times_are_rounded_to_whole_steps(planned):
    found = planned(MAIN.replace("{stop: 2, points: 5}", "{values: [0.014, 0.016, 0.019]}"))
    times = {run.request.kind: run.request.options.t for run in found.runs.values()}
    assert times == {"theory": (0.014, 0.016, 0.019), "simulation": (0.01, 0.02)}


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + MAIN.encode(),
        MAIN.replace("\n", "\r\n"),
        MAIN.encode("utf-16"),
        MAIN.replace("N: 100", "N: 1e2"),
        MAIN.replace("N: 100", "N: '100'").replace("[0.5, 4]", '["0.5", +4.]'),
        MAIN.replace("hebb", "Hebb")
        .replace("perceptron", "PERCEPTRON")
        .replace("curves", "Curves"),
        MAIN.replace("E_tr", "e_TR"),
        MAIN.replace("eta: 1,", "eta: 1, R0: -0.0,").replace("0.2}", "0.2, sigma: 0}"),
        MAIN.replace("seed: 0", "method: coefficients, inputs: Binary"),
        MAIN.replace("{stop: 2, points: 5}", "[0, 0.5, 1, 1.5, 2]"),
        "---\n" + MAIN.replace("{N: 100,", "{<<: {N: 100, runs: 9},"),
    ],
)
def test_encodings_and_spellings_of_a_file_give_the_same_key(planned, text):
    assert planned(text).key == planned(MAIN).key


def test_a_limit_can_be_raised_and_is_no_part_of_the_key(planned):
    assert planned(MAIN, limits={"steps": "1e12"}).key == planned(MAIN).key
    assert planned(
        MAIN.replace("N: 100", "N: 1e7"), limits={"operations": 1e17, "memory_gb": 99}
    ).runs
