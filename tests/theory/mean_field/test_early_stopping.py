"""The lowest E_g and its time: in theory, in a simulation, and in a figure."""

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, distance
from learndyn.figures.layout import Layout
from learndyn.figures.plots.panels.scan import at_minimum, tabulate
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from learndyn.runs.execute import execute

GOOD_START = {"eta": 0.5, "R0": 0.6, "teacher": {"flip": 0.2}}
TIMES = np.round(np.geomspace(0.1, 6, 40), 3)
FIGURE = """\
model: {eta: 0.5, R0: 0.6, teacher: {flip: 0.2}}
time: {start: 0.1, stop: 6, spacing: log, markers: 40}
simulation: {N: 1000, runs: 48}
analysis: early_stopping
panels:
  - {plot: scan, show: [E_g_min, T_MIN], vary: {alpha: [0.5, 1.5]}}
"""


def hebb(h, Q, rho):
    return 1.0


def test_the_hebb_rule_stops_at_its_turning_point_also_when_sampled():
    model = ld.Perceptron(alpha=1.5, **GOOD_START)
    exact, turning = ld.early_stopping(model, 6), ld.turning_point(model)
    np.testing.assert_allclose([exact.t_min, exact.E_g_min], [turning.t_star, turning.E_g], 1e-6)
    sampled = ld.early_stopping(ld.Perceptron(rule=hebb, alpha=1.5, **GOOD_START), 6)
    for name, share in ("E_g_min", 0.005), ("t_min", 0.1):
        assert abs(sampled[name] - exact[name]) < sampled[f"{name}_error"] < share * exact[name]


def test_the_perceptron_rule_stops_where_its_simulation_does():
    model = ld.Perceptron(rule="perceptron", alpha=1, **GOOD_START)
    theory = ld.early_stopping(model, 6)
    runs = at_minimum(ld.simulate(model, TIMES, 1000, 96, threads=1), "")
    for name in ("E_g_min", "t_min"):
        assert distance(runs[name], theory[name], theory[f"{name}_error"]) < CHANCE
    assert distance(runs.t_min, 1.4 * theory.t_min) > CHANCE


def test_the_standard_errors_of_a_simulated_minimum_match_its_scatter():
    curve = 0.3 + 0.01 * np.log(TIMES / 0.8) ** 2
    steps = np.random.default_rng(0).standard_normal((300, 20, len(TIMES)))
    results = [
        at_minimum(xr.Dataset({"E_g": (("run", "t"), curve + noise)}, {"t": TIMES}), "")
        for noise in 0.001 * steps.cumsum(axis=2)
    ]
    for name, true in ("E_g_min", 0.3), ("t_min", 0.8):
        shares = np.array([item[name].values for item in results])
        scores = (shares.mean(axis=1) - true) / (shares.std(axis=1, ddof=1) / np.sqrt(20))
        assert abs(scores.mean()) < 0.3
        assert 0.85 < scores.std() < 1.25


@pytest.mark.parametrize(
    "values", [{"rule": "hebb"}, {"rule": "perceptron"}, {"rule": "perceptron", "alpha": 0.1}]
)
def test_an_error_that_only_falls_or_levels_off_has_no_minimum(values):
    model = ld.Perceptron(**{"alpha": 4} | values)
    options = {} if values["rule"] == "hebb" else {"tolerance": 0.05}
    with pytest.warns(UserWarning, match="no clear minimum"):
        assert ld.early_stopping(model, 3, **options).to_array().isnull().all()
    with pytest.warns(UserWarning, match="no clear minimum"):
        assert at_minimum(ld.simulate(model, TIMES, 1000, 8), "").t_min.isnull().all()


@pytest.mark.parametrize(
    ("values", "horizon", "options", "message"),
    [
        ({"alpha": "inf"}, 1, {}, "needs a finite alpha"),
        ({}, 0, {}, "positive eta and time"),
        ({}, 1, {"seed": 1}, "no tolerance or seed"),
        ({"rule": "adatron"}, 1e4, {}, "past the limit"),
    ],
)
def test_a_search_that_cannot_be_done_is_refused(values, horizon, options, message):
    with pytest.raises(ld.InputError, match=message):
        ld.early_stopping(ld.Perceptron(**{"alpha": 1} | values), horizon, **options)


def test_a_scan_puts_the_simulated_minima_on_the_theory(empty):
    empty.figure("main", FIGURE)
    results = plan(Project(), "main")
    runs = {key: execute(run.request) for key, run in results.runs.items()}
    (panel, *_) = Layout.parse(results.recipe["layout"]).panels
    series = tabulate(panel, panel.options, runs)
    drawn = {(item.use.source, item.quantity): item for item in series}
    for name in ("E_g_min", "t_min"):
        line, marks = drawn["theory", name], drawn["simulation", name]
        assert (abs(marks.value - line.value) < CHANCE * marks.stderr).all()
        assert (abs(marks.value - line.value[::-1]) > CHANCE * marks.stderr).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("analysis: early_stopping\n", "", "needs analysis: early_stopping"),
        ("T_MIN", "E_g", "cannot share a panel"),
        ("E_g_min, T_MIN", "E_g", "gives none of these"),
    ],
)
def test_a_scan_does_not_mix_the_minimum_with_the_last_time(empty, old, new, message):
    empty.figure("main", FIGURE.replace(old, new))
    with pytest.raises(ld.InputError, match=message):
        plan(Project(), "main")
