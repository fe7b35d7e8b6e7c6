"""at, mean, exponent and passage; and curves against a quantity, or divided by another."""

import math

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE

# A linear unit has E_g = exp(-r t)/2 with r = 2 eta - eta^2, and R = 1 - exp(-eta t).
LINEAR = """
network: committee
model: {K: 1, M: 1, activation: linear, Q0: 0, eta: 0.5}
time: {stop: 8, points: 5}
"""
MODEL, RATE = ld.Committee(K=1, M=1, activation="linear", Q0=0, eta=0.5), 0.75
POWER_LAW = """
def run(t, rng, power=1.0):
    return {"q": (t + 1e-9) ** -(power + 0.1 * rng.normal())}
"""
EXPERIMENT = "experiment: {file: law.py, function: run}\ntime: {start: 1, stop: 100}\n"


def number(formula, more=""):
    return f"numbers: {{n: {{quantity: {{formula: '{formula}'}}{more}}}}}\n"


@pytest.mark.parametrize(
    ("formula", "exact"),
    [
        ("at(E_g, 1.234)", math.exp(-RATE * 1.234) / 2),
        ("mean(E_g, 1, 3)", (math.exp(-RATE) - math.exp(-3 * RATE)) / (4 * RATE)),
        ("exponent(t^2*E_g*exp(0.75*t), 0.1, 8)", 2),
        ("passage(R[1,1], 0.5)", math.log(2) / 0.5),
        ("passage(E_g, 0.499)", -math.log(0.998) / RATE),
        ("passage(E_g, at(E_g, 0)/2)", math.log(2) / RATE),
        ("at(E_g, passage(R[1,1], 0.5))", 2**-2.5),
    ],
)
def test_the_theory_matches_a_closed_form_within_its_error(quoted, formula, exact):
    found = quoted(LINEAR + "panels: [{plot: curves}]\n" + number(formula))["n"]
    assert abs(found["value"] - exact) <= found["error"] + 1e-9 < 2e-4 * abs(exact)


def test_passage_serves_the_negative_error_of_the_correlation_loss(quoted):
    text = LINEAR.replace("eta:", "loss: correlation, eta:") + "simulation: {N: 2000, runs: 16}\n"
    text += "panels: [{plot: curves}]\n"
    assert quoted(text + number("passage(E_g, -1)"))["n"]["value"] == pytest.approx(2)  # -eta t
    runs = quoted(text + number("passage(E_g, -1)", ", source: simulation"))["n"]
    assert abs(runs["value"] - 2) < CHANCE * runs["stderr"] < 0.1


def test_a_run_s_passage_is_that_found_by_measuring_after_every_step(drawn):
    _, series = drawn(
        LINEAR + "simulation: {N: 500, runs: 20}\npanels:\n"
        "  - {plot: scan, vary: {eta: [0.5]}, summary: runs, show: {formula: 'passage(E_g, 0.1)'}}"
    )
    found = np.ravel(list(series["a"][1].parts.values()))
    t = np.arange(4001) / 500
    exact = t[(ld.simulate(MODEL, t, N=500, runs=20).E_g.values <= 0.1).argmax(axis=1)]
    assert np.median(np.abs(found - exact)) < 0.005  # the markers are 2 apart
    assert abs(np.mean(found - exact)) < 0.1 * exact.std()


def test_forgetting_is_drawn_only_at_the_times_that_were_asked_for(drawn):
    _, series = drawn(
        LINEAR + "simulation: {N: 100, runs: 3}\n"
        "panels: [{plot: curves, show: {formula: 'E_g - at(E_g, 1)'}}]"
    )
    theory, runs = series["a"]
    assert theory.x.tolist() == runs.x.tolist() == [0, 2, 4, 6, 8]
    np.testing.assert_allclose(theory.value, (np.exp(-RATE * theory.x) - math.exp(-RATE)) / 2)
    E_g = ld.simulate(MODEL, [1, 8], N=100, runs=3).E_g.diff("t")
    assert runs.value[-1] == pytest.approx(E_g.mean().item())
    assert runs.stderr[-1] == pytest.approx(E_g.std(ddof=1).item() / 3**0.5)


def test_an_experiment_s_exponent_is_fitted_in_each_run(empty, quoted):
    empty.write("law.py", POWER_LAW)
    text = EXPERIMENT + "simulation: {runs: 100}\npanels: [{plot: curves, show: q}]\n"
    found = quoted(text + number("exponent(q, 10, 100)"))["n"]
    assert found["stderr"] == pytest.approx(0.01, rel=0.25)
    assert abs(found["value"] + 1) < CHANCE * found["stderr"]


def test_a_scan_whose_times_follow_its_key(drawn):
    _, series = drawn(
        LINEAR + "simulation: {N: 1000, runs: 8}\npanels:\n"
        "  - {plot: scan, vary: {eta: [0.1, 0.4]}, time: {stop: {formula: 1/eta}},\n"
        "     show: [{formula: 'eta*passage(R[1,1], 0.5)'}, 'R[1,1]']}"
    )
    passage, R, simulated, _ = series["a"]
    np.testing.assert_allclose(passage.value, math.log(2), rtol=1e-6)
    np.testing.assert_allclose(R.value, 1 - 1 / math.e, rtol=1e-6)
    assert (abs(simulated.value - math.log(2)) < CHANCE * simulated.stderr).all()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("at(E_g, 9)", "asks for t = 9, but learning runs from 0 to 8"),
        ("mean(E_g, 3, 1)", "needs start < stop"),
        ("exponent(E_g, 0, 1)", "needs 0 < start < stop"),
        ("mean(E_g, 1)", "write mean(quantity, start, stop)"),
        ("at(E_g, t)", "needs times that are numbers"),
        ("E_g*mean(eta, 1, 2)", "needs a quantity as its first argument"),
        ("pasage(E_g, 1)", "did you mean 'passage'"),
        ("at(E_gg, 1)", "in at(), at character 1"),
    ],
)
def test_a_wrong_time_function_is_refused_with_its_line(refused, formula, message):
    found = refused(LINEAR + f"panels:\n  - plot: curves\n    show: [{{formula: '{formula}'}}]")
    assert "line 7: panels[1].show[1].formula" in found
    assert message in found


def test_an_analysis_without_times_refuses_a_time_function(refused):
    panel = (
        "{plot: scan, analysis: residual_error, vary: {eta: [1]}, show: {formula: 'at(E_g, 1)'}}"
    )
    assert "'residual_error' does not give" in refused(f"{LINEAR}panels: [{panel}]")


def test_curves_collapse_on_a_rescaled_time(drawn):
    figure, series = drawn(
        LINEAR + "simulation: {N: 100, runs: 2}\npanels:\n  - {plot: curves, show: 'R[1,1]', "
        "against: {formula: eta*t}, sweep: {eta: [0.1, 0.2]}, guides: {formula: 1 - exp(-x)}}"
    )
    *curves, guide = series["a"]
    assert [each.x[-1] for each in curves] == [0.8, 0.8, 1.6, 1.6]
    for each in (*curves[::2], guide):
        np.testing.assert_allclose(each.value, 1 - np.exp(-each.x), atol=1e-8)
    assert figure.axes[0].get_xlabel() == r"$\eta\,t$"


def test_each_run_of_a_trajectory_has_its_own_abscissa(drawn):
    figure, _ = drawn(
        LINEAR + "theory: null\nsimulation: {N: 100, runs: 2}\n"
        "panels: [{plot: curves, show: Q, against: R, summary: runs}]"
    )
    runs = ld.simulate(MODEL, [0, 2, 4, 6, 8], N=100, runs=2).squeeze()
    for line, R, Q in zip(figure.axes[0].lines, runs.R, runs.Q, strict=True):
        np.testing.assert_allclose(line.get_xydata().T, [R, Q])


def test_a_trajectory_that_turns_back_cannot_be_quoted_between_its_points(quoted):
    text = LINEAR.replace("points: 5", "points: 50")
    text += "panels: [{plot: curves, against: {formula: (t - 3)^2}}]\nnumbers: {n: {at: 2}}"
    with pytest.raises(ValueError, match="cannot be read there"):
        quoted(text)


def test_a_ratio_of_simulations_is_that_of_their_means(drawn):
    _, series = drawn(
        LINEAR + "simulation: {N: 50, runs: 200}\n"
        "panels: [{plot: curves, ratio: true, sweep: {eta: [0.5, 1]}}]"
    )
    theory, runs = series["a"]
    np.testing.assert_allclose(theory.value, np.exp(-0.25 * theory.x), rtol=1e-5)
    b, a = (ld.simulate(MODEL.replace(eta=e), 4, N=50, runs=200).E_g[:, 0].values for e in (0.5, 1))
    assert runs.value[2] == pytest.approx(a.mean() / b.mean())
    jackknife = (a.sum() - a) / (b.sum() - b)
    assert runs.stderr[2] == pytest.approx(jackknife.std() * 199**0.5, rel=0.02)


def test_a_simulation_is_divided_by_a_first_curve_that_has_only_a_theory(drawn):
    _, series = drawn(
        LINEAR.replace("points: 5", "points: 200") + "panels:\n  - plot: curves\n    ratio: true\n"
        "    curves: [{label: a}, {label: b, theory: null, simulation: {N: 100, runs: 2}}]"
    )
    (ratio,) = series["a"]
    exact = ld.simulate(MODEL, ratio.x, N=100, runs=2).E_g.mean("run") * 2 * np.exp(RATE * ratio.x)
    assert (abs(ratio.value - exact) <= ratio.error + 1e-9).all()
    assert ratio.error.max() < 1e-3


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("ratio: true", "ratio: needs two or more curves"),
        ("ratio: true, difference: true, sweep: {eta: [1, 2]}", "together with difference"),
        ("against: {formula: '2'}", "uses no quantity"),
        ("against: R, guides: residual_error", "against: needs learning curves"),
    ],
)
def test_what_a_panel_of_curves_cannot_honour(refused, keys, message):
    assert message in refused(f"{LINEAR}panels: [{{plot: curves, {keys}}}]")


def test_an_experiment_s_ratio_and_its_missing_abscissa(empty, drawn):
    empty.write("law.py", POWER_LAW)
    text = EXPERIMENT + "panels: [{plot: curves, show: q, %s}]"
    _, series = drawn(text % "ratio: true, sweep: {experiment.parameters.power: [1, 2]}")
    np.testing.assert_allclose(series["a"][0].value, 1 / series["a"][0].x)
    with pytest.raises(ValueError, match="against: asks for r, but the experiment gives q"):
        drawn(text % "against: r")


@pytest.mark.parametrize(("key", "combine"), [("ratio", np.divide), ("difference", np.subtract)])
def test_two_standard_deviations_are_compared_as_such(drawn, key, combine):
    _, series = drawn(
        LINEAR + "theory: null\nsimulation: {N: 50, runs: 30}\n"
        f"panels: [{{plot: curves, show: E_g_std, {key}: true, sweep: {{eta: [0.5, 1]}}}}]"
    )
    runs = (ld.simulate(MODEL.replace(eta=eta), 2, N=50, runs=30) for eta in (1, 0.5))
    expected = combine(*(each.E_g.std(ddof=1).item() for each in runs))
    assert series["a"][0].value[1] == pytest.approx(expected)
