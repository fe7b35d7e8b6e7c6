"""Keys within phases, tasks and batches: overriding them, and naming curves after them."""

import pytest

from learndyn.audit.extract import figure_file

COMMITTEE = "network: committee\ntime: {stop: 4, points: 3}\nnumbers: {}\n"
TWO_TASKS = COMMITTEE + (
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
def test_an_error_in_a_phase_names_its_line_and_key(refused, change, words):
    message = refused(TWO_TASKS + f"panels: [{{plot: curves, model: {{{change}}}}}]")
    place, _, cause = message.partition(f"model.{change.partition(':')[0]}: ")
    assert place.endswith("line 5: panels[1].")
    assert words in cause


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ("activation: GELU", "GELU"),
        ("activation: {hermite: [0, 0, 1]}", r"$\mathrm{He}_{2}$"),
        ("teacher_activation: {formula: sign(x)}", r"$\mathrm{sign}(x)$ teacher"),
        ("loss: logistic", "logistic loss"),
        ("loss: {formula: abs(output - label)}", r"loss $|\mathrm{output} - \mathrm{label}|$"),
        ("batch.fraction: 0.5", r"$\beta = 0.5$"),
        ("task: [0.1, 0.9]", "tasks mixed as $(0.1, 0.9)$"),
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
    found = planned(COMMITTEE + model + "panels: [{plot: scan, vary: {phases.eta: [1, 2]}}]")
    assert found.recipe["layout"]["settings"] == (
        r"$K = 1$, $M = 1$, tanh units, $\eta = 1$, $Q_0 = 0.5$, $\delta = 0$, "
        r"$\delta = 0.2$ and $\eta = \mathrm{varied}$ from $t = 2$, at $t = 4$."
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
