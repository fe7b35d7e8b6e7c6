"""A search for the best schedule, as a cached run that other runs read."""

import copy
import json
import shutil
import sys

import pytest

import learndyn as ld
from learndyn.audit.recompute import Recomputer
from learndyn.models.limits import Limits
from sandbox import Sandbox

FILE = "config/figures/main.yaml"
FIGURE = """\
model: {rule: perceptron, normalise: true, eta: {best_at: 3, pieces: 2, highest: 2}}
time: {stop: 4, points: 5, markers: 9}
simulation: {N: 200, runs: 8}
panels: [{plot: curves, show: [E_g, eta]}]
"""
REDRAWN = {"draw": 1, "publish": 1}


@pytest.mark.slow
def test_one_search_serves_theory_and_simulation_and_is_audited(empty, tmp_path, monkeypatch):
    empty.figure("main", FIGURE)
    first = empty.build()
    assert first.counts == {"analysis": 1, "theory": 1, "simulation": 1} | REDRAWN
    assert "reaches its bound" in first.text
    assert "disagree" not in first.text
    empty.edit(FILE, "N: 200", "N: 100")
    assert empty.build().counts == {"simulation": 1} | REDRAWN

    (old,) = empty.root.glob("results/runs/analysis/*.nc")
    old.write_bytes(b"damaged")
    assert empty.learndyn("audit").status != 0
    empty.edit(FILE, "normalise: true", "normalise: true, Q0: 0.2")
    assert "will run: 1 analysis, 1 theory, 1 simulation" in empty.learndyn("status").text
    for name, value in empty.variables().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "executable", Sandbox.preloaded_python)
    runs = ld.build("main").runs
    best = ld.optimal_schedule(ld.Perceptron(rule="perceptron", normalise=True, Q0=0.2), 3, 2, 2)
    for run in runs.values():
        assert (run.eta.sel(t=[0, 4]) == best.eta.values).all()
    empty.learndyn("gc", "--delete")
    assert not old.exists()
    assert "Nothing to be done" in empty.build().text

    (tmp_path / "mail").mkdir()
    shutil.copy("figures/main.pdf", tmp_path / "mail")
    assert (
        f"found eta: {best.eta.values[0]:.4g}, " in empty.learndyn("audit", "figures/main.pdf").text
    )
    copied = Sandbox(tmp_path / "mail").learndyn("audit", "main.pdf", "--recompute", "--json")
    (entry,) = json.loads(copied.text)["files"]
    assert [each["outcome"] for each in entry["recomputed"].values()] == ["identical"] * 4

    def outcomes(factor):
        record = copy.deepcopy(next(iter(entry["record"]["runs"].values())))
        (search,) = record["runs"].values()
        search["numbers"]["eta"]["values"][0] *= factor
        return [each.outcome for each in Recomputer([], Limits())(record).values()]

    assert outcomes(1.001)[0] == "equal"
    assert outcomes(2) == ["different", "different"]


@pytest.mark.slow
def test_the_audit_reads_the_search_for_a_key_other_than_eta(empty):
    model = "{K: 1, M: 1, label_noise: 1, gamma: {best_at: 2, pieces: 2}}"
    empty.figure(
        "main", f"network: committee\nmodel: {model}\ntime: [2]\npanels: [{{plot: curves}}]"
    )
    empty.build()
    outcome = empty.learndyn("audit", "figures/main.pdf")
    assert outcome.status == 0
    assert "gamma from analysis" in outcome.text
