"""Quantities and guides that are formulas."""

import numpy as np
import pytest

import learndyn as ld
from learndyn.audit.recompute import validated_request
from learndyn.models.limits import Limits

TIME = "time: {stop: 2, points: 5}\n"


def requests(found, kind):
    return [run.recipe["request"] for run in found.runs.values() if run.request.kind == kind]


def test_a_scan_evaluates_its_formulas_at_every_point(drawn, planned):
    text = """
parameters: {load: 1}
model: {eta: {formula: 1/load}, gamma: {formula: load/10}}
time: {stop: {formula: 2*load}}
panels:
  - plot: scan
    vary: {load: [1, 2, 4]}
    show: [Q, {formula: Q*t*eta, label: scaled}]
    guides: [{formula: gamma*t + load}]
"""
    Q, scaled, guide = drawn(text)[1]["a"]
    models = {x: ld.Perceptron(eta=1 / x, gamma=x / 10) for x in (1, 2, 4)}
    expected = [ld.solve(model, 2 * x).Q.item() for x, model in models.items()]
    assert Q.value.tolist() == expected
    assert scaled.value == pytest.approx(2 * np.array(expected))
    assert guide.value == pytest.approx([x * x / 5 + x for x in models])
    (request,) = requests(planned(text), "theory")
    assert validated_request(request, Limits()).describe() == request


def test_a_map_of_a_formula_keeps_its_axes_apart(drawn):
    axes = "across: {eta: [1, 2, 3]}, up: {gamma: [0, 1]}"
    text = f"panels: [{{plot: map, {axes}, show: {{formula: R/eta}}}}]"
    (found,) = drawn(TIME + text)[1]["a"]
    expected = [ld.solve(ld.Perceptron(gamma=gamma), 2).R.item() for gamma in found.y]
    assert found.value == pytest.approx(expected)


def test_a_formula_is_computed_in_each_run_before_the_mean(drawn):
    text = "simulation: {N: 20, runs: 6}\npanels: [{plot: curves, show: [rho, {formula: R^2/Q}]}]"
    found = {(s.use.source, s.quantity): s for s in drawn(TIME + text)[1]["a"]}
    runs = ld.simulate(ld.Perceptron(), found["simulation", "rho"].x, N=20, runs=6)
    squares = np.cos(np.pi * runs.E_g.values) ** 2
    assert found["simulation", "R^2/Q"].value == pytest.approx(squares.mean(0))
    assert found["simulation", "R^2/Q"].stderr == pytest.approx(squares.std(0, ddof=1) / 6**0.5)
    assert found["theory", "R^2/Q"].value == pytest.approx(found["theory", "rho"].value ** 2)


def test_a_formula_that_fails_in_some_runs_is_warned_of(drawn):
    text = "model: {eta: 0.01}\nsimulation: {N: 20, runs: 9}\n"
    text += "panels: [{plot: curves, show: {formula: log(R - 0.016)}}]"
    with pytest.warns(UserWarning, match="undefined in some runs|nowhere finite") as caught:
        drawn(TIME + text)
    assert any("in some runs" in str(each.message) for each in caught)


def test_equal_guides_of_several_curves_are_drawn_once(drawn, empty):
    empty.write("laws.py", "def law(t, power):\n    return t**power\n")
    guides = (
        "[{formula: 1/t}, {formula: eta*t}, {file: laws.py, function: law, parameters: {power: 2}}]"
    )
    text = f"panels: [{{plot: curves, sweep: {{eta: [1, 2]}}, guides: {guides}}}]"
    found = [
        (s.curve.name, s.value[-1]) for s in drawn(TIME + text)[1]["a"] if s.use.source == "guide"
    ]
    assert found == [("", 0.5), ("eta = 1", 2), ("", 4), ("eta = 2", 4)]


def test_a_scan_s_guide_is_smooth_between_its_points_and_stays_in_the_frame(drawn):
    figure, series = drawn(
        "time: [1]\npanels:\n  - plot: scan\n    show: R\n    vary: {eta: [1, 2, 3]}\n"
        "    guides: [{formula: 0.3*eta^2 + 0.4}]\n"
        "  - {plot: scan, show: R, vary: {eta: [1, 2, 3]}, guides: {formula: 0.2*eta^2 + 0.8}}"
    )
    guide = series["b"][1]
    assert len(guide.x) > 100
    assert {1, 2, 3} <= set(guide.x)
    assert np.allclose(guide.value, 0.2 * guide.x**2 + 0.8)
    far, near = (axes.get_ylim()[1] for axes in figure.axes)
    assert far < 2.6 < near  # R = 0.8 eta ends at 2.4, and the guides at 3.1 and 2.6


def test_an_off_line_student_needs_a_time_only_as_its_size_and_is_not_simulated(drawn):
    unit = "network: committee\nmodel: {K: 1, M: 1, activation: linear, label_noise: 0.5}\n"
    _, series = drawn(
        unit + "analysis: offline\npanels:\n  - {plot: scan, vary: {alpha: [2, 3]}}\n"
        "  - {plot: curves, time: [2, 3], simulation: {N: 50}}"
    )
    for (theory,) in series.values():
        assert np.allclose(theory.value, [0.125, 0.0625])  # sigma^2/(2 (alpha - 1))
