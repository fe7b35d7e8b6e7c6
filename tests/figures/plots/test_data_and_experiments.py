"""The user's measured data in a figure, and their own simulator."""

import numpy as np
import pytest

from learndyn.exceptions import InputError
from learndyn.figures.export.table import to_csv


def test_data_is_in_the_key_and_the_table_and_takes_no_part_in_a_sweep(empty, planned, drawn):
    text = """
time: {stop: 1, points: 2}
panels:
  - plot: curves
    show: [E_tr, Q]
    sweep: {eta: [1, 2]}
    curves: [{}, {label: =mine, data: {file: d.csv, x: t, y: e}}]
"""
    keys = []
    for content in "t,e\n1,0.3\n", "t,e\r\n1,0.3\r\n", "t,e\n1,0.4\n":
        empty.write("d.csv", content)
        keys.append(planned(text).key)
    assert keys[0] == keys[1] != keys[2]
    rows = [row for row in to_csv(drawn(text)[1]).decode().splitlines() if ",data," in row]
    assert rows == ["a,'=mine,data,E_tr,1.0,,0.4,"]


WALK = """\
import numpy as np
def walk(t, rng, drift=0.0, steps=1, name="", exact=False):
    assert (type(drift), type(steps), type(name), type(exact)) == (float, int, str, bool)
    return {"x": drift * t + rng.standard_normal(), "old": t * 0 + np.random.rand()}
"""
OWN = "time: {stop: 2, points: 3}\nexperiment: {file: e.py, function: walk%s}\n"


def test_an_experiment_has_the_seeds_of_any_run(empty, drawn):
    empty.write("e.py", WALK)
    given = ", parameters: {drift: 2, steps: 1e4, name: 1.10, exact: TRUE}"
    text = OWN % given + "simulation: {runs: 3, seed: 7}\npanels: [{plot: curves, show: [x, old]}]"
    x, old = drawn(text)[1]["a"]
    seeds = (np.random.SeedSequence(7, spawn_key=(run, 0)) for run in range(3))
    draws = [np.random.default_rng(seed).standard_normal() for seed in seeds]
    assert (x.use.source, x.x.tolist()) == ("simulation", [0, 1, 2])
    assert x.value == pytest.approx(2 * x.x + np.mean(draws))
    assert old.stderr.all()
    assert drawn(text)[1]["a"][1].value.tolist() == old.value.tolist()


def test_an_experiment_is_scanned_and_an_unused_swept_key_is_warned_of(empty, drawn, planned):
    empty.write("e.py", WALK)
    scan = (
        "panels: [{plot: scan, show: {formula: x/t}, vary: {experiment.parameters.drift: [1, 3]}}]"
    )
    (found,) = drawn(OWN % "" + scan)[1]["a"]
    assert np.diff(found.value) == pytest.approx([2])
    missed = planned(OWN % "" + "panels: [{plot: curves, show: x, sweep: {N: [10, 20]}}]")
    assert "does not reach the experiment" in missed.recipe["layout"]["warnings"][0]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return {'E_g': 1 / 0}", "e.py, line 3, failed: ZeroDivisionError"),
        ("raise SystemExit", "e.py, line 3, failed: SystemExit"),
        ("return t", r"e.py, line 2: walk\(\) should return a mapping"),
        ("return {'E_g': t[1:]}", r"e.py, line 2: .* shape \(2,\), .* each of the 3 times"),
        ("return {'E_g': t * 1j}", "should return real numbers as E_g"),
        ("return {'loss': t}", "asks for E_g, but the experiment gives loss"),
    ],
)
def test_a_failing_experiment_is_reported_with_its_line_and_cause(empty, drawn, body, words):
    empty.write("e.py", f"\ndef walk(t, rng):\n    {body}\n")
    with pytest.raises(InputError, match=words):
        drawn(OWN % "" + "panels: [{plot: curves}]")


def test_an_experiment_s_parameters_are_checked_before_it_runs(empty, refused):
    empty.write("e.py", WALK)
    message = refused(OWN % ", parameters: {drfit: 1}" + "panels: [{plot: curves}]")
    assert "line 2: experiment.parameters.drfit: unknown parameter 'drfit'; did you mean" in message
