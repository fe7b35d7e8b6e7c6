"""Phases, tasks, batches and the user's functions, from a figure file to its numbers."""

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from learndyn.audit.extract import figure_file
from learndyn.claims.agreement import examine
from learndyn.figures.layout import Layout
from learndyn.figures.plots.derived import dataset

START = "network: committee\ntime: {stop: 4, points: 3}\nnumbers: {}\n"
TWO_TASKS = START + (
    "model: {K: 2, M: 1, w0: [1, 0.5], eta_w: 1, tasks: {count: 2, heads: separate}, "
    "phases: [{from: 1, task: 2}, {from: 3, eta: {initial: 2, timescale: 5}}]}\n"
)


def models(found):
    return [point.model for run in found.runs.values() for point in run.request.points()]


@pytest.mark.parametrize(
    ("key", "read"),
    [
        ("phases.1.from", lambda model: model.stages[1][0]),
        ("phases.1.label_noise", lambda model: model.stages[2][1].label_noise),
        ("phases.2.eta.initial", lambda model: model.stages[2][1].eta.initial),
        ("phases.2.eta", lambda model: model.stages[2][1].eta),
        ("tasks.similarity", lambda model: model.teacher_overlaps[0][1]),
        ("batch.fraction", lambda model: model.fraction),
    ],
)
@pytest.mark.parametrize("panel", ["curves, sweep", "scan, vary"])
def test_a_dotted_key_reaches_the_model(planned, key, read, panel):
    found = planned(TWO_TASKS + f"panels: [{{plot: {panel}: {{{key}: [0.25, 0.5]}}}}]")
    assert [read(model) for model in models(found)] == [0.25, 0.5]
    assert {model.stages[-1][1].task for model in models(found)} == {2}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("phases.from: 2", "should name one of the 2 phases, as in phases.1.from"),
        ("phases.3.eta: 2", "names no phase: the model has 2 here"),
        ("phases.0.eta: 2", "counted from 1"),
        ("phases.1.label_noise: -1", "0"),
        ("phases.1.etta: 1", "did you mean 'eta'"),
        ("phases.1.K: 3", "cannot change in a phase"),
    ],
)
def test_a_mistake_in_a_phase_is_blamed_where_it_stands(refused, change, words):
    message = refused(TWO_TASKS + f"panels: [{{plot: curves, model: {{{change}}}}}]")
    place, _, cause = message.partition(f"model.{change.partition(':')[0]}: ")
    assert place.endswith("line 5: panels[1].")
    assert words in cause


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ("activation: GELU", "GELU"),
        ("activation: {hermite: [0, 0, 1]}", r"$\mathrm{He}_{2}$"),
        ("teacher_activation: {formula: sign(x)}", "sign(x) teacher"),
        ("loss: logistic", "logistic loss"),
        ("batch.fraction: 0.5", r"$\beta = 0.5$"),
        ("task: [0.1, 0.9]", "tasks mixed as [$0.1$, $0.9$]"),
        ("phases: [{from: 2, task: 2}]", "task $2$ from $t = 2$"),
        ("phases.2.eta: 3", r"$\eta = 3$ in phase 2"),
        ("gamma: {points: [[0, 1], [2, 0]]}", r"$\gamma = 1$ at $t = 0$ to $0$ at $t = 2$"),
    ],
)
def test_a_curve_is_named_after_its_change(planned, change, label):
    found = planned(
        TWO_TASKS + f"panels: [{{plot: curves, curves: [{{}}, {{model: {{{change}}}}}]}}]"
    )
    assert found.recipe["layout"]["panels"][0]["curves"][1]["label"] == label


def test_the_settings_say_what_a_scan_leaves_fixed_in_a_phase(planned):
    model = "model: {K: 1, M: 1, activation: tanh, phases: {from: 2, eta: 0.1, drift: 0.2}}\n"
    found = planned(START + model + "panels: [{plot: scan, vary: {phases.eta: [1, 2]}}]")
    assert found.recipe["layout"]["settings"] == (
        r"$K = 1$, $M = 1$, tanh units, $\eta = 1$, $Q_0 = 0.5$, $\delta = 0$, "
        r"$\delta = 0.2$ and $\eta$ = varied from $t = 2$, at $t = 4$."
    )


@pytest.mark.parametrize(
    "panel",
    [
        "plot: scan, vary: {phases.1.from: [1, 2]}, show: 'E_task[1]'",
        "plot: scan, vary: {p: [0, 1]}, model.phases.1.task: [{formula: p}, {formula: 1 - p}]",
        "plot: scan, vary: {p: [0, 1]}, model.activation.hermite: [0, 1, {formula: p}]",
        "plot: scan, vary: {activation: [erf, tanh]}",
        "plot: curves, sweep: {batch.fraction: [0.3, 1]}, model.target: {formula: y1**2 + p}",
        "plot: matrix, show: [w, R], model.spectrum: {power: 1, modes: 3}",
    ],
)
def test_the_extracted_file_asks_for_the_same_runs(planned, panel):
    own = "parameters: {p: 0.5}\n" * ("formula" in panel) + "simulation: {N: 100}\n"
    found = planned(TWO_TASKS + own + f"panels: [{{{panel}}}]")
    text = figure_file({**found.recipe, "runs": {k: run.recipe for k, run in found.runs.items()}})
    assert planned(text).runs.keys() == found.runs.keys()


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


PARTED = {"K": 1, "M": 1, "perturbation": 0.1}


@pytest.mark.parametrize(
    ("key", "values", "show"),
    [("teacher_bias", [0, 0.5], "bias[1]"), ("K", [1, 2], "Q[2,2]")],
)
def test_a_scan_s_points_may_differ_in_solver_and_size(drawn, key, values, show):
    panel = f"plot: scan, vary: {{{key}: {values}}}, show: [E_g, '{show}']"
    shown = values_of(drawn(START + f"model: {PARTED}\npanels: [{{{panel}}}]")[1])
    alone = [ld.solve(ld.Committee(**PARTED | {key: value}), [4]) for value in values]
    np.testing.assert_allclose(shown["E_g"], [each.E_g.item() for each in alone], rtol=1e-3)
    assert np.isnan(shown[show]).tolist() == [True, False]


def test_a_negative_loss_on_a_log_scale_is_warned_of(drawn):
    model = "model: {K: 1, M: 1, activation: linear, loss: correlation, R0: -0.2}\n"
    with pytest.warns(UserWarning, match="E_g is negative in places"):
        drawn(START + model + "panels: [{plot: curves, yscale: log}]")
    assert values_of(drawn(START + model + "panels: [{plot: curves}]")[1])["E_g"][-1] < 0


def made_up(planned, show, error):
    """Return a panel with a theory at 1, and a simulation ten standard errors above it."""
    text = "model: {K: 1, M: 1}\nsimulation: {N: 1e6, runs: 16}\n"
    found = planned(START + text + f"panels: [{{plot: curves, show: {show}}}]")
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
    layout, runs = made_up(planned, show, error)
    assert examine(layout["panels"], runs)["verdict"] == verdict


def test_a_formula_carries_the_stated_error(planned):
    layout, runs = made_up(planned, "{formula: -E_g**2, label: square}", [0.1, 0.0, 0.5])
    (panel,) = Layout.parse(layout).panels
    theory = dataset(panel, panel.curves[0].uses[0], runs)
    np.testing.assert_allclose(theory.square_error, [0.21, 0, 1.25])
