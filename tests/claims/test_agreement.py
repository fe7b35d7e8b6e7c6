"""The verdict on whether a figure's simulation agrees with its theory."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from learndyn.audit import reading
from learndyn.claims.agreement import MARGIN, examine
from learndyn.claims.ledger import compose
from learndyn.figures.layout import Layout
from learndyn.figures.plots.results import dataset
from learndyn.figures.spec.project import Project
from learndyn.pipeline.jobs.disagreement import describe
from learndyn.pipeline.planning.plan import plan
from learndyn.runs.execute import execute
from sandbox import MAIN

HEBB = "model: {R0: 0.2}\ntime: {stop: 4, markers: %d}\nsimulation: {N: %d, runs: %d}\n"
DECAY = """
network: committee
model: {K: 1, M: 1, activation: linear, eta: 1}
time: {stop: 20, markers: 5}
simulation: {N: %d, runs: 16}
panels: [{plot: curves, %s}]
"""


@pytest.fixture
def planned(empty):
    def plan_text(text):
        empty.figure("main", text)
        return plan(Project(), "main")

    return plan_text


@pytest.fixture
def judged(planned):
    """Compute a figure, and return a function that judges it with its runs changed."""

    def compute(text):
        found = planned(text)
        panels = found.recipe["layout"]["panels"]
        runs = {key: execute(run.request) for key, run in found.runs.items()}

        def judge(theory=lambda run: run, simulation=lambda run: run):
            changed = {k: (simulation if "run" in r.dims else theory)(r) for k, r in runs.items()}
            return examine(panels, changed)

        return judge

    return compute


def scaled(factor, name="E_g", where=lambda run: True):
    return lambda run: run.assign({name: run[name] * (1 + (factor - 1) * where(run))})


def four_runs(trial):
    return lambda run: run.isel(run=slice(4 * trial, 4 * trial + 4))


@pytest.mark.parametrize(("N", "markers"), [(30, 2), (300, 2), (300, 9), (10000, 9)])
def test_a_theory_that_is_20_percent_off_never_agrees(judged, N, markers):
    trials = 25
    judge = judged(HEBB % (markers, N, 4 * trials) + "panels: [{plot: curves}]")

    def verdicts(factor):
        wrong = scaled(factor, where=lambda run: run.t == 4)  # at the last marker alone
        return Counter(judge(wrong, four_runs(trial))["verdict"] for trial in range(trials))

    assert verdicts(0.8)["agree"] == verdicts(1.2)["agree"] == 0
    right = verdicts(1)
    assert right["disagree"] <= 2  # 1 in 100 is expected; 3 of 25 has a chance of 0.002
    if N == 10000:
        assert right["agree"] >= trials - 2


def test_the_bound_is_the_confidence_limit_of_the_worst_marker(judged):
    judge = judged(HEBB % (2, 2000, 4) + "panels: [{plot: curves}]")
    values = np.array([[1.0, 0.99], [1, 1], [1, 1], [1, 1.01]])
    found = judge(
        lambda run: run[["E_g"]].assign(E_g=0 * run.E_g + 1.001, E_g_error=0 * run.E_g + 0.002),
        lambda run: run.assign(E_g=(("run", "t"), values)),
    )
    limit = 4.5407 * values[:, 1].std(ddof=1) / 2  # Student's t at 99%, for 3 degrees of freedom
    assert found["bound"] == pytest.approx((0.001 + 0.002 + limit) / 1.001, rel=1e-4)
    assert "agree: the gap is at most 2.2% of the value at all 2 markers" in describe(found)


def test_the_runs_that_an_inconclusive_verdict_asks_for_decide_it(judged):
    judge = judged(HEBB % (5, 200, 400) + "panels: [{plot: curves}]")
    few = judge(simulation=four_runs(0))
    assert (few["verdict"], few["runs"]) == ("inconclusive", 4)
    assert f"about {few['runs_needed']} runs would decide, not 4" in describe(few)
    assert 4 < few["runs_needed"] < 400
    enough = judge(simulation=lambda run: run.isel(run=slice(few["runs_needed"])))
    assert (enough["verdict"], enough["bound"] <= MARGIN) == ("agree", True)


def test_unknown_errors_few_runs_and_divergence_never_give_agreement(judged):
    judge = judged(HEBB % (5, 10000, 16) + "panels: [{plot: curves, sweep: {eta: [1, 2]}}]")
    assert judge()["verdict"] == "agree"

    def on_second_curve(change):
        return lambda run: change(run) if run.Q.max() > 30 else run

    assert judge(on_second_curve(scaled(1.2)))["verdict"] == "disagree"
    for error in 0.2, np.inf, np.nan:
        vague = judge(lambda run, error=error: run.assign(E_g_error=error * run.E_g))
        assert vague["verdict"] == "inconclusive"
        assert "lower its tolerance" in describe(vague)
    for count in 1, 3:
        few = judge(simulation=on_second_curve(lambda run, n=count: run.isel(run=slice(n))))
        assert (few["verdict"], few["bound"], few["curve"]) == ("inconclusive", None, "eta = 2")
    diverged = judge(simulation=lambda run: run.assign(E_g=run.E_g.where(run.t < 4, np.inf)))
    assert "E_g at 4 is not finite" in describe(diverged)
    json.dumps([vague, few, diverged], allow_nan=False)
    assert judge(simulation=lambda run: run.isel(run=[0]))["verdict"] == "not checked"


def test_the_allowance_for_finite_size_does_not_give_agreement(judged):
    judge = judged(HEBB % (2, 10, 3000) + "panels: [{plot: curves}]")
    found = judge(scaled(1.2))
    assert found["verdict"] == "inconclusive"
    assert "raise N" in describe(found)


def test_a_log_scale_is_judged_in_every_decade_that_it_shows(judged):
    tail = scaled(1.2, where=lambda run: run.t == 20)  # E_g is 2e-9 there
    judge = judged(DECAY % (50000, "yscale: log"))
    assert (judge()["verdict"], judge(tail)["verdict"]) == ("agree", "disagree")
    assert judged(DECAY % (1000, "yscale: log"))()["verdict"] == "inconclusive"
    cut = judged(DECAY % (1000, "yscale: log, ylim: [0.1, 2]"))()
    assert cut["verdict"] == "not checked"  # only the start is left, which tests nothing
    linear = judged(DECAY % (1000, "yscale: linear"))()
    assert (linear["verdict"], linear["near_zero"]) == ("agree", 4)
    assert "at 4 near 0, of a tenth of the curve's largest value" in describe(linear)


def test_a_density_is_judged_in_its_tails_too(judged):
    judge = judged(
        "model: {alpha: 4}\ntime: [1]\nsimulation: {N: 1000, runs: 32}\n"
        "panels: [{plot: fields, range: [-12, 12], bins: 96}]"
    )
    found = judge()
    assert (found["verdict"], found["markers"]) == ("agree", 10)
    for factor in 0.8, 1.2:
        assert judge(scaled(factor, "density", lambda run: run.x > 2.2))["verdict"] != "agree"


def test_a_batch_that_the_theory_takes_as_small_does_not_agree(judged):
    judge = judged("""
network: committee
model: {K: 1, M: 1, activation: linear, Q0: 0, eta: 0.115, batch: 40,
        spectrum: {power: 1.5, modes: 200, teacher_power: 0.5}}
time: [0.2]
simulation: {N: 200, runs: 4}
panels: [{plot: curves}]
""")
    assert judge(lambda run: run.assign(E_g=0 * run.E_g + 0.588))["verdict"] != "agree"


def test_a_record_of_format_2_is_not_shown_as_agreement():
    record = reading.read(
        Path(__file__).parents[1] / "audit/release/format2/stored/sample.pdf"
    ).record
    assert record["agreement"]["verdict"] == "agree"
    assert "agree" not in describe(record["agreement"])
    assert "no bound" in describe(record["agreement"])


def test_the_ledger_gives_the_evidence(judged):
    judge = judged(HEBB % (5, 200, 64) + "panels: [{plot: curves}]")
    single = judge(simulation=lambda run: run.isel(run=[0]))
    verdicts = judge(), judge(simulation=four_runs(0)), judge(scaled(1.2)), single
    origin = dict.fromkeys(("key", "type", "code", "libraries"))
    parts = [origin | {"name": f"f{i}", "agreement": each} for i, each in enumerate(verdicts)]
    rows = compose(parts)["md"].decode().splitlines()[-4:]
    words = "| agree | the gap is at most", "runs would decide", "**disagree**", "| not checked |"
    assert all(word in row for word, row in zip(words, rows, strict=True)), rows


@pytest.mark.parametrize(
    "panel", ["plot: curves", "plot: fields", "{plot: scan, vary: {eta: [1, 2]}}"]
)
def test_agreement_flags_a_theory_that_is_a_little_wrong(judged, panel):
    start = MAIN.partition("panels")[0].replace("N: 100, runs: 2", "N: 1000, runs: 64")
    judge = judged(f"{start}model.alpha: 1\npanels:\n  - {panel}\n")
    assert judge()["verdict"] == "agree"
    factor = 1.1 if "fields" in panel else 1.02
    assert judge(theory=lambda run: run * factor)["verdict"] == "disagree"


COMMITTEE = "network: committee\ntime: {stop: 4, points: 3}\nnumbers: {}\n"


def synthetic(planned, show, error):
    """Return a panel with a theory at 1, and a simulation ten standard errors above it."""
    text = "model: {K: 1, M: 1}\nsimulation: {N: 1e6, runs: 16}\n"
    found = planned(COMMITTEE + text + f"panels: [{{plot: curves, show: {show}}}]")
    t, runs = {"t": [0.0, 2.0, 4.0]}, {}
    scatter = 0.01 * np.sqrt(15) * np.tile([[1.0], [-1.0]], (8, 3))
    for key, run in found.runs.items():
        if run.request.kind == "theory":
            runs[key] = xr.Dataset({"E_g": ("t", np.ones(3)), "E_g_error": ("t", error)}, t)
        else:
            runs[key] = xr.Dataset({"E_g": (("run", "t"), 1.1 + scatter)}, t, {"N": 10**6})
    return found.recipe["layout"], runs


@pytest.mark.parametrize("show", ["E_g", "{formula: 3*E_g, label: $3E$}"])
@pytest.mark.parametrize(
    ("error", "verdict"),
    [
        ([0.05] * 3, "inconclusive"),
        ([0.001] * 3, "disagree"),
        ([0.05, np.nan, 0.05], "disagree"),
    ],
)
def test_a_gap_within_the_stated_error_is_no_disagreement(planned, show, error, verdict):
    layout, runs = synthetic(planned, show, error)
    assert examine(layout["panels"], runs)["verdict"] == verdict


def test_a_formula_carries_the_stated_error(planned):
    layout, runs = synthetic(planned, "{formula: -E_g**2, label: square}", [0.1, 0.0, 0.5])
    (panel,) = Layout.parse(layout).panels
    theory = dataset(panel, panel.curves[0].uses[0], runs)
    np.testing.assert_allclose(theory.square_error, [0.21, 0, 1.25])
