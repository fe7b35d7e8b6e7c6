"""Simulated maps, histograms, and the points that diverge or never pass a level."""

import csv
import io

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from learndyn.claims.agreement import judge
from learndyn.figures.export.table import to_csv
from learndyn.figures.plots.panels.map import tabulate
from learndyn.runs.execute import execute, joined, parts

LINEAR = "network: committee\nmodel: {K: 1, M: 1, activation: linear, Q0: 0}\ntime: [10]\n"
MODEL = ld.Committee(K=1, M=1, activation="linear", Q0=0)
MAP = "plot: map, across: {label_noise: [0.1, 0.5, 1]}, up: {eta: [0.5, 1, 2.4, 4]}"
RUNS = "simulation: {N: 500, runs: 16}\n"


def rows(series, quantity, source="simulation"):
    table = csv.DictReader(io.StringIO(to_csv(series).decode()))
    return [row for row in table if (row["quantity"], row["source"]) == (quantity, source)]


def legend(figure):
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    return [text.get_text() for each in legends for text in each.get_texts()]


def test_a_map_has_theory_simulation_contours_a_boundary_and_a_divergent_phase(drawn):
    figure, series = drawn(
        f"{LINEAR}{RUNS}panels: [{{{MAP}, cscale: log, contours: 0.1, "
        "guides: [{formula: 2 + label_noise, label: up}, {formula: eta/8, label: across}]}]"
    )
    theory, runs, up, across = series["a"]
    one = ld.simulate(MODEL.replace(eta=1, label_noise=0.1), 10, N=500, runs=16).E_g
    assert (runs.x[3], runs.y[3], runs.value[3]) == (0.1, 1, pytest.approx(one.mean().item()))
    assert runs.stderr[3] == pytest.approx(one.std(ddof=1).item() / 4)
    for each in theory, runs:  # at eta = 2.4 the student has grown by e^9.6, and at 4 it overflows
        assert each.gaps["diverged"][0].tolist() == [0] * 6 + [1] * 6
    assert len(rows(series, "E_g_diverged")) == 12
    np.testing.assert_allclose([up.y, across.x], [2 + up.x, across.y / 8])
    assert legend(figure) == ["simulation", "diverged", "up", "across"]
    assert [text.get_text() for text in figure.axes[0].texts] == ["0.1"]
    assert figure.axes[1].get_yscale() == "log"
    assert figure.axes[1].get_ylim()[1] < 1  # no divergent value stretches the colours


def test_a_map_s_simulation_is_compared_with_its_theory(computed):
    layout, runs = computed(f"{LINEAR}{RUNS}panels: [{{{MAP}, cscale: log}}]")

    def verdict(runs):
        (panel,) = layout.panels
        return judge(layout, {"a": tabulate(panel, panel.options, runs)}, runs)

    assert verdict(runs)["verdict"] != "disagree"
    assert verdict(runs)["markers"] == 6
    wrong = {
        k: run.assign(E_g=run.E_g * 1.3) if "run" in run.dims else run for k, run in runs.items()
    }
    assert verdict(wrong)["verdict"] == "disagree"


def test_a_simulated_map_is_one_computation_and_counts_by_its_steps(planned, refused):
    grid = "{start: 0.1, stop: 1, points: 20}"
    text = f"{LINEAR}theory: null\n{RUNS}"
    text += f"panels: [{{plot: map, across: {{eta: {grid}}}, up: {{gamma: {grid}}}}}]"
    assert len(planned(text).runs) == 1
    assert "limit on steps: 3.2e+07" in refused(text, limits={"steps": 1e7})


def test_a_map_over_N_and_of_an_experiment(empty, drawn):
    empty.write(
        "mine.py",
        "def run(t, rng, a=1, b=1):\n    return {'q': t * a + (b if a < 2 else float('inf'))}\n",
    )
    _, series = drawn(
        LINEAR + "theory: null\nsimulation: {N: 10, runs: 2}\npanels:\n"
        "  - {plot: map, across: {N: [20, 40]}, up: {eta: [0.5, 1]}}\n"
        "  - {plot: map, show: q, experiment: {file: mine.py, function: run},\n"
        "     across: {experiment.parameters.a: [1, 2]}, up: {experiment.parameters.b: [3, 4]}}"
    )
    exact = ld.simulate(MODEL.replace(eta=0.5), 10, N=40, runs=2).E_g.mean().item()
    assert series["a"][0].value[1] == pytest.approx(exact)
    assert series["b"][0].value.tolist() == [13, np.inf, 14, np.inf]
    assert series["b"][0].gaps["diverged"][0].tolist() == [0, 1, 0, 1]


def test_where_only_some_runs_diverge_the_result_is_the_same_for_any_split(planned, drawn):
    text = LINEAR + "theory: null\nsimulation: {N: 4, runs: 16}\ntime: [100]\n"
    text = text.replace("time: [10]\n", "") + "panels: [{plot: scan, vary: {eta: [1.75]}}]"
    (run,) = planned(text).runs.values()
    whole = execute(run.request)
    split = [parts(run.request, block=range(n, n + 1))[0] for n in range(16)]
    xr.testing.assert_identical(whole, joined(run.request, split))
    assert 0 < whole.diverged.mean() < 1
    assert whole.E_g.isnull().any()
    figure, series = drawn(text)
    assert not rows(series, "E_g")  # the mean of the runs that are left would look fine
    assert float(rows(series, "E_g_diverged")[0]["value"]) == whole.diverged.mean()
    assert figure.axes[0].texts[0].get_text() == f"{100 * whole.diverged.mean().item():.3g}%"


def test_a_scan_in_which_everything_diverges_still_draws(drawn):
    figure, series = drawn(
        f"{LINEAR}{RUNS}panels:\n"
        "  - {plot: scan, vary: {eta: [5, 6]}, show: [{formula: 2*E_g}]}\n"
        "  - {plot: scan, vary: {eta: [1, 5]}, analysis: residual_error, simulation: null}"
    )
    assert [each.gaps["diverged"][0].tolist() for each in series["a"]] == [[1, 1], [1, 1]]
    assert series["b"][0].gaps["diverged"][0].tolist() == [0, 1]
    assert legend(figure) == ["diverged"]


def test_a_divergent_point_is_quoted_only_as_a_fraction(quoted):
    text = f"{LINEAR}{RUNS}panels: [{{plot: scan, vary: {{eta: [1, 2.4]}}}}]\n"
    with pytest.raises(ValueError, match="E_g has no value there: diverged"):
        quoted(text + "numbers: {n: {at: 2.4}}")
    wanted = "numbers: {n: {at: 2.4, quantity: E_g_diverged, source: simulation}}"
    assert quoted(text + wanted)["n"]["value"] == 1


FORMULAS = {
    "wait": "passage(E_g, 0.05)",
    "speed": "1/passage(E_g, 0.05)",
    "early": "passage(E_g, 0.05) <= 2.1",
}
PASSAGE = "network: committee\nmodel: {K: 1, M: 1, activation: linear, Q0: 0}\ntime: [2.3]\n"
PASSAGE += "simulation: {N: 100, runs: 40}\n"  # E_g = exp(-t)/2 passes 0.05 at t = 2.303


def passages():
    t = np.arange(231) / 100
    below = ld.simulate(MODEL, t, N=100, runs=40).E_g.values <= 0.05
    return np.where(below.any(axis=1), t[below.argmax(axis=1)], np.inf)


def test_runs_that_never_pass_a_level_leave_no_mean(drawn):
    shown = (f"{{formula: '{f}', label: {k}}}" for k, f in FORMULAS.items())
    figure, series = drawn(
        f"{PASSAGE}panels: [{{plot: scan, vary: {{eta: [1]}}, show: [{', '.join(shown)}]}}]"
    )
    waiting = np.isinf(passages()).mean()
    found = {each.quantity: each for each in series["a"] if each.use.source == "simulation"}
    assert 0.2 < waiting < 0.8
    assert [found[name].gaps["not_passed"][0][0] for name in FORMULAS] == [waiting, waiting, 0]
    assert (found["wait"].value[0], np.isnan(found["speed"].value[0])) == (np.inf, True)
    assert found["early"].value[0] == (passages() <= 2.1).mean()
    assert "level not passed" in legend(figure)


HISTOGRAM = "panels: [{plot: histogram, show: {formula: 'passage(E_g, 0.05)', label: T}, "
HISTOGRAM += "bins: 4, range: [1.5, 2.3]}]\n"


def test_a_histogram_counts_every_run(drawn):
    figure, series = drawn(PASSAGE + HISTOGRAM)
    *_, whole, bins = series["a"]
    exact = np.histogram(passages() - 0.005, np.linspace(1.5, 2.3, 5))[0] / 40
    np.testing.assert_allclose(bins.value, exact)
    np.testing.assert_allclose(bins.stderr, np.sqrt(exact * (1 - exact) / 39))
    assert bins.value.sum() + whole.gaps["not_passed"][0][0] == pytest.approx(1)
    assert len(rows(series, "T_fraction")) == 4
    assert "level not passed" in legend(figure)


def test_a_histogram_warns_of_runs_outside_its_range(drawn):
    with pytest.warns(UserWarning, match=r"\d+ of 40 runs are undefined or outside the range"):
        drawn(PASSAGE + HISTOGRAM.replace("1.5,", "2.2,"))


def test_a_histogram_s_numbers(quoted):
    wanted = "numbers: {mean: {source: simulation}, theory: {}, "
    wanted += "median: {source: simulation, quantity: T_median}, "
    wanted += "bin: {source: simulation, quantity: T_fraction, at: 2.5}}"
    found = quoted(PASSAGE.replace("2.3", "4") + HISTOGRAM.replace("1.5, 2.3", "0, 4") + wanted)
    assert found["theory"]["value"] == pytest.approx(np.log(10))
    for name in "mean", "median":
        assert abs(found[name]["value"] - np.log(10)) < 4 * found[name]["stderr"]
    assert found["bin"]["value"] > 0.7


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        ("plot: histogram, simulation: null", "plot: a histogram needs a simulation"),
        ("plot: histogram, show: [E_g, Q]", "show: should be one quantity"),
        ("plot: histogram, show: E_g_std, theory: null", "show: should be one quantity"),
        ("plot: histogram, guides: {formula: x}", "guides: must be null"),
        ("plot: histogram, curves: [{marker: s}]", "marker: has no effect"),
        (MAP + ", cscale: log, clim: [0, 1]", "clim: must be positive"),
        (MAP + ", guides: {formula: eta*label_noise}", "a boundary is a formula of one"),
        (MAP + ", curves: [{color: red}]", "color: has no effect"),
    ],
)
def test_what_these_panels_cannot_honour_is_refused_with_its_line(refused, panel, message):
    found = refused(f"{LINEAR}{RUNS}panels:\n  - {{{panel}}}")
    assert "line 6" in found
    assert message in found


def test_a_length_that_overflows_is_a_divergence(drawn):
    _, series = drawn(
        "model: {rule: adatron, R0: 0.2}\ntime: [50]\nsimulation: {N: 100, runs: 2}\n"
        "panels: [{plot: scan, vary: {eta: [1, 30]}, show: Q}]"
    )
    assert [each.gaps["diverged"][0].tolist() for each in series["a"]] == [[0, 1], [0, 1]]
