"""A theory at a finite N in a figure, and in the verdict on it."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import learndyn as ld
from learndyn.claims.agreement import judge
from learndyn.figures.layout import Layout
from learndyn.figures.plots.lines import _draw_theory
from learndyn.figures.plots.panels import module_of
from learndyn.figures.spec.project import Project
from learndyn.pipeline.planning.plan import plan
from learndyn.runs.execute import execute

FIGURE = """\
model: {Q0: 0}
time: [1, 2]
simulation: {N: 40, runs: 1000}
theory: {N: {formula: N}}
panels:
  - {plot: curves, show: [Q, Q_std]}
  - {plot: histogram, show: R, bins: 8}
  - {plot: scan, show: Q, vary: {N: [20, 40]}}
"""


def tabulated(empty, text):
    empty.figure("main", text)
    planned = plan(Project(), "main")
    runs = {key: execute(run.request) for key, run in planned.runs.items()}
    layout = Layout.parse(planned.recipe["layout"])
    series = {k: module_of(p).tabulate(p, p.options, runs) for k, p in layout.by_letter.items()}
    return layout, series, runs


@pytest.mark.slow
def test_the_spread_is_a_band_a_line_and_a_density_and_replaces_the_allowance(empty):
    layout, series, runs = tabulated(empty, FIGURE)
    lines = {(k, s.quantity): s for k in series for s in series[k] if s.use.source == "theory"}
    exact = ld.finite_size(ld.Perceptron(Q0=0), [1, 2], 40)
    np.testing.assert_allclose(lines["a", "Q_std"].value, exact.Q_std, rtol=0.05)
    line, axes = lines["a", "Q"], Figure().add_subplot()
    line.style.update(color="red", linestyle="solid")
    _draw_theory(axes, line, marked=True, dots=False, spread=True)
    top = axes.collections[0].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((exact.Q + exact.Q_std)[-1].item(), rel=0.01)
    assert lines["b", "R_fraction"].value.sum() == pytest.approx(1, abs=0.01)
    assert lines["c", "Q"].N.tolist() == [20, 40]
    assert judge(layout, series, runs)["verdict"] in ("agree", "inconclusive")

    line.value[:] *= 1.08  # within the 5/N that a theory of the limit is allowed
    assert judge(layout, series, runs)["verdict"] == "disagree"


def test_a_scan_over_N_leaves_the_theory_of_the_limit_as_it_is(empty):
    text = "time: [1]\nsimulation: {N: 40}\npanels: [{plot: scan, show: Q, vary: {N: [20, 40]}}]"
    line = tabulated(empty, text)[1]["a"][0]
    assert line.spread is None
    assert line.value[0] == line.value[1]


def test_a_formula_of_means_is_refused(empty):
    empty.figure("main", FIGURE.replace("[Q, Q_std]", "{formula: Q^2}"))
    with pytest.raises(ld.InputError, match="gives the means of quantities, not of their formulas"):
        plan(Project(), "main")


@pytest.mark.slow
def test_a_histogram_of_an_analysis_is_judged_by_its_mean(empty):
    text = """\
network: committee
model: {K: 1, M: 1}
time: [10]
analysis: {name: plateau_length, N: 200, level: 0.01, paths: 200}
simulation: {N: 200, runs: 40, level: 0.01}
panels: [{plot: histogram, show: plateau_length}]
"""
    assert judge(*tabulated(empty, text))["verdict"] == "agree"
