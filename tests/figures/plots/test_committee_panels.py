"""Panels of committee machines."""

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, reference
from sandbox import REPOSITORY

START = "network: Committee\nmodel: {K: 3, M: 2, perturbation: 0.1}\ntime: {stop: 4, points: 5}\n"
RANDOM = START.replace("perturbation: 0.1", "start: random")


@pytest.mark.slow
def test_the_figure_of_plateau_lengths_holds_the_reference_values(drawn):
    _, series = drawn((REPOSITORY / "config/figures/plateau_lengths.yaml").read_text())
    expected = reference("committee-machine")["constants"]["plateau_end"]
    computed = series["b"][0]
    assert computed.use.source == "theory"
    assert computed.x.tolist() == expected["X"][::-1]
    assert computed.value.round(2).tolist() == expected["t"][::-1]


def test_the_theory_starts_where_a_matched_run_does(drawn):
    _, series = drawn(
        RANDOM + "theory: {from_run: 0}\nsimulation: {N: 20000, match: TRUE}\n"
        "panels: [{plot: curves, show: [r, Q], sweep: {seed: [1, 2, 3]}}]"
    )
    theory, simulation = (
        np.array([each.value for each in series["a"] if each.use.source == source])
        for source in ("theory", "simulation")
    )
    assert theory.shape == (3 * 12, 5)  # each overlap once
    np.testing.assert_allclose(np.sort(theory[:, 0]), np.sort(simulation[:, 0]), atol=1e-14)
    assert len(np.unique(theory[:, 0])) == 3 * 12


def test_a_heat_map_shows_the_last_matrix_the_right_way_up(drawn):
    figure, series = drawn(
        START + "simulation: {N: 50, runs: 3}\npanels: [{plot: matrix, show: [R, q]}]"
    )
    model = ld.Committee(K=3, M=2, perturbation=0.1)
    theory, runs = ld.solve(model, 4), ld.simulate(model, 4, N=50, runs=3)
    maps = [axes for axes in figure.axes if axes.get_title("left")]
    means = runs.mean("run")
    for axes, expected in zip(maps, [theory.R, theory.Q, means.R, means.Q], strict=True):
        np.testing.assert_allclose(axes.collections[0].get_array(), expected[0], atol=1e-10)
        assert axes.yaxis_inverted()
    assert series["c"][1].quantity == "R[1,2]"
    assert series["c"][1].stderr == pytest.approx(runs.R[:, 0, 0, 1].std(ddof=1).item() / 3**0.5)


def test_analyses_can_be_scanned_over_the_number_of_units(drawn):
    _, series = drawn(
        START + "panels:\n"
        "  - {plot: scan, analysis: relaxation, show: eta_c, vary: {K: [2, 3]}}\n"
        "  - {plot: scan, analysis: fixed_points, show: highest_E_g, vary: {K: [2, 3]}}\n"
        "  - {plot: scan, analysis: plateau, show: escape_rate, vary: {K: [2, 3]}}\n"
        "  - {plot: scan, show: [E_g, 'R[2,1]'], vary: {K: [2, 3]}}\n"
    )
    first = [series[letter][0].value[0] for letter in "abc"]
    np.testing.assert_allclose(first, [2.3068277, 0.021156454, 0.05914044], atol=1e-7)
    expected = [ld.solve(ld.Committee(K=K, M=2, perturbation=0.1), 4).R[0, 1, 0] for K in (2, 3)]
    np.testing.assert_allclose(series["d"][1].value, expected)


@pytest.mark.slow
def test_simulated_lengths_follow_the_predicted_slope(drawn):
    _, series = drawn(
        "network: committee\nmodel: {K: 2, M: 2, eta: 1.5, start: random}\ntime: {stop: 220}\n"
        "theory: null\nsimulation: {N: 9, runs: 80, level: 0.017}\n"
        "guides: {name: plateau_law, level: 0.017}\n"
        "panels: [{plot: scan, show: plateau_length, vary: {N: [100, 2000]}}]"
    )
    law, measured = series["a"]
    assert np.diff(law.value).item() / np.log(20) == pytest.approx(6.548, abs=1e-3)
    error = np.hypot(*measured.stderr)
    assert abs(np.diff(measured.value) - np.diff(law.value)) < CHANCE * error
    assert np.diff(measured.value) > CHANCE * error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (START + "panels: [{plot: curves, show: 'R[1,3]'}]", "unknown quantity"),
        (START + "panels: [{plot: matrix, show: w}]", "show: unknown matrix 'w'.*R, Q"),
        (RANDOM + "theory: {from_run: 0}\npanels: [{plot: curves}]", "needs a simulation"),
        (
            RANDOM + "theory: {from_run: 2}\nsimulation: {N: 9, runs: 2}\npanels: [{plot: curves}]",
            "theory.from_run: should be less than the 2 runs",
        ),
        (
            "time: [1]\ntheory: {from_run: 0}\nsimulation: {N: 9}\npanels: [{plot: curves}]",
            "theory.from_run: unknown key",
        ),
        (START + "panels: [{plot: curves, model: {T: [[1]]}}]", r"line 4: panels\[1\].model.T: "),
    ],
)
def test_errors_in_a_figure_file_name_their_key(planned, text, message):
    with pytest.raises(ValueError, match=message):
        planned(text)


COMMITTEE = "network: committee\ntime: {stop: 4, points: 3}\nnumbers: {}\n"
TWO_TASKS = COMMITTEE + (
    "model: {K: 2, M: 1, w0: [1, 0.5], eta_w: 1, tasks: {count: 2, heads: separate}, "
    "phases: [{from: 1, task: 2}, {from: 3, eta: {initial: 2, timescale: 5}}]}\n"
)


def values_of(series):
    return {each.quantity: each.value for each in series["a"]}


def test_entries_are_those_of_their_task_and_unit(drawn):
    panel = "plot: curves, show: [E_task, 'w[2,1]', 'R[1,2]', bias], model.eta_bias: 1"
    shown = values_of(drawn(TWO_TASKS + f"panels: [{{{panel}, model.teacher_bias: 0.5}}]")[1])
    (run,) = drawn.runs.values()
    assert list(shown) == ["E_task[1]", "E_task[2]", "w[2,1]", "R[1,2]", "bias[1]", "bias[2]"]
    np.testing.assert_array_equal(shown["E_task[2]"][1:], run.E_g[1:])
    np.testing.assert_array_equal(shown["E_task[1]"][0], run.E_g[0])
    np.testing.assert_array_equal(shown["w[2,1]"], run.w.isel(task=1, student=0))
    np.testing.assert_array_equal(shown["R[1,2]"], run.R.isel(student=0, teacher=1))
    np.testing.assert_array_equal(shown["bias[2]"], run.bias.isel(student=1))


ONE_UNIT = {"K": 1, "M": 1, "perturbation": 0.1}


@pytest.mark.parametrize(
    ("key", "values", "show"),
    [("teacher_bias", [0, 0.5], "bias[1]"), ("K", [1, 2], "Q[2,2]")],
)
def test_a_scan_s_points_may_differ_in_solver_and_size(drawn, key, values, show):
    panel = f"plot: scan, vary: {{{key}: {values}}}, show: [E_g, '{show}']"
    shown = values_of(drawn(COMMITTEE + f"model: {ONE_UNIT}\npanels: [{{{panel}}}]")[1])
    alone = [ld.solve(ld.Committee(**ONE_UNIT | {key: value}), [4]) for value in values]
    np.testing.assert_allclose(shown["E_g"], [each.E_g.item() for each in alone], rtol=1e-3)
    assert np.isnan(shown[show]).tolist() == [True, False]


def test_a_negative_loss_on_a_log_scale_is_warned_of(drawn):
    model = "model: {K: 1, M: 1, activation: linear, loss: correlation, R0: -0.2}\n"
    with pytest.warns(UserWarning, match="E_g is negative in places"):
        drawn(COMMITTEE + model + "panels: [{plot: curves, yscale: log}]")
    assert values_of(drawn(COMMITTEE + model + "panels: [{plot: curves}]")[1])["E_g"][-1] < 0


def test_a_simulated_scan_has_no_error_bar_where_a_point_lacks_the_quantity(drawn):
    panel = "plot: scan, vary: {K: [1, 2]}, show: [E_g, 'Q[2,2]']"
    start = f"{COMMITTEE}model: {ONE_UNIT}\ntheory: null\nsimulation: {{N: 50, runs: 3}}\n"
    _, entry = drawn(start + f"panels: [{{{panel}}}]")[1]["a"]
    assert np.isnan(entry.value).tolist() == np.isnan(entry.stderr).tolist() == [True, False]
