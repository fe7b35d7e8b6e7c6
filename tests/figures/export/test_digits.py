"""A quoted number has only the digits that its error allows."""

import csv
import io
import math

import numpy as np
import pytest

import learndyn as ld
from learndyn.exceptions import InputError
from learndyn.figures.export.latex import bare, rounded
from learndyn.figures.export.rounding import round_number
from learndyn.figures.export.table import to_csv
from learndyn.figures.plots.figure import draw

LINEAR = "network: committee\nmodel: {K: 1, M: 1, activation: linear, Q0: 0, %s}\n"


@pytest.fixture
def quoted(quoted):
    """Add one number to a figure, and return it."""

    def read(text, keys, error=None, check=True):
        return quoted(f"{text}\nnumbers: {{x: {{{keys}}}}}", error, check)["x"]

    return read


@pytest.mark.parametrize(
    ("panel", "number", "factor"),
    [
        ("plot: curves", "at: 4", 1),
        ("plot: curves", "at: 4, quantity: Q", 1),
        ("plot: curves, difference: true, sweep: {eta: [1, 2]}", "at: 4, curve: 2", 2),
        ("plot: curves, show: {formula: 3*Q - R*t, label: f}", "at: 4", 7),
        ("plot: scan, vary: {eta: [1, 2]}, time_power: 2", "at: 2", 16),
        ("plot: map, across: {eta: [1, 2]}, up: {Q0: [1, 2, 3]}", "at: [2, 3]", 1),
        ("plot: fields, model: {alpha: 1}, time: [1], range: [-9, 9]", "at: 0", 1),
        ("plot: matrix", "quantity: 'R[1,1]'", 1),
    ],
)
def test_the_stated_error_passes_through_every_kind_of_panel(quoted, panel, number, factor):
    start = LINEAR % "eta: 1" if "matrix" in panel else ""
    text = f"{start}time: {{stop: 4, points: 9}}\npanels: [{{{panel}}}]"
    assert quoted(text, number, 1e-7)["error"] == pytest.approx(factor * 1e-7, rel=1e-6)
    with pytest.raises(InputError, match=r"numbers.x.digits: .* only \d of 9 digits.*set digits"):
        quoted(text, f"{number}, digits: 9", 1e-7)
    with pytest.raises(InputError, match="states no error"):
        quoted(text, number, math.nan)


def test_the_digits_that_a_refusal_advises_are_accepted(quoted):
    text = "time: [4]\npanels: [{plot: curves}]"
    with pytest.raises(InputError, match=r"set digits: 2$"):
        quoted(text, "digits: 3", 0.004)
    assert quoted(text, "digits: 2", 0.004)["error"] == 0.004
    with pytest.raises(InputError, match="supports no digit"):
        quoted(text, "digits: 1", 0.06)
    assert quoted(text, "digits: 3", 0.06, check=False)["error"] == 0.06


@pytest.mark.parametrize(
    ("model", "exact"),
    [
        ("K: 1, M: 1, activation: linear, eta: 1, label_noise: 1e-6", 5e-13),
        ("K: 1, M: 1, activation: {formula: 'max(x, 0)'}", None),
    ],
)
def test_a_tiny_error_is_quoted_right_or_refused(quoted, model, exact):
    exact = exact or ld.solve(ld.Committee(K=1, M=1, activation="relu"), 40).E_g.item()
    text = f"network: committee\nmodel: {{{model}}}\ntime: [40]\npanels: [{{plot: curves}}]"
    found = quoted(text, "", check=False)
    assert abs(found["value"] - exact) <= found["error"] + 1e-4 * exact
    if found["error"] > 0.005 * exact:
        with pytest.raises(InputError, match=r"numbers\.x\.digits"):
            quoted(text, "")


def test_the_error_of_interpolation_covers_a_curve_and_a_kink(quoted):
    text = (
        "time: {stop: 4, points: 41}\npanels: [{plot: curves, show: {formula: 0*Q + %s, label: f}}]"
    )
    for at in 0.03, 1.77, 3.99:
        found = quoted(text % "exp(-t)", f"at: {at}, digits: 2", 0)
        assert 0 < abs(found["value"] - math.exp(-at)) < found["error"]
    with pytest.raises(InputError, match="too few around it"):  # four points lie on one parabola
        quoted(text % "abs(t - 2.05) + 0.1", "at: 2.05", 0)


def test_an_analysis_is_quoted_to_its_accuracy(quoted):
    scan = "panels: [{plot: scan, vary: {eta: [0.5, 1]}, analysis: %s, show: %s}]"
    rates = LINEAR % "" + scan % ("relaxation", "{formula: 10*E_g_rate, label: f}")
    found = quoted(rates, "at: 0.5")
    assert (found["value"], found["error"]) == pytest.approx((-7.5, 1.75e-5), rel=1e-5)
    length = LINEAR % "" + scan % ("{name: plateau_length, level: 0.1}", "plateau_length")
    assert quoted(length, "at: 1")["value"] == pytest.approx(math.log(5))
    with pytest.raises(InputError, match="'plateau_length' supports only 3 of 6 digits"):
        quoted(length, "at: 1, digits: 6")


def test_a_single_run_is_quoted_only_by_its_number(quoted):
    text = "time: [2]\ntheory: null\nsimulation: {N: 50, runs: 1}\npanels: [{plot: curves}]"
    for quantity in "E_g", "E_g_median":
        with pytest.raises(InputError, match="a single run has no standard error"):
            quoted(text, f"quantity: {quantity}")
    run = ld.simulate(ld.Perceptron(), 2, N=50, runs=1).E_g.item()
    assert quoted(text, "quantity: E_g_run0")["value"] == run


def test_a_quantile_has_the_standard_error_of_its_order_statistics(quoted):
    text = "time: [2]\ntheory: null\nsimulation: {N: 200, runs: 1600}\npanels: [{plot: curves}]"
    mean, median = (quoted(text, f"quantity: {name}") for name in ("E_g", "E_g_median"))
    # These runs are nearly Gaussian. The estimate rests on 40 spacings, and so is good to 16%.
    assert median["stderr"] / mean["stderr"] == pytest.approx(math.sqrt(math.pi / 2), rel=0.5)


def test_a_simulator_s_own_error_is_added_to_the_standard_error(quoted):
    text = "time: [2]\ntheory: null\nsimulation: {N: 5000, runs: 4}\npanels: [{plot: curves}]"
    found = quoted(text, "", 0.02)
    assert found["stderr"] < 0.005
    assert round_number(**found)[1:] == ("0.02", 0)
    assert len(round_number(**found)[0]) == len("0.25")
    assert r"\pm 0.02}" in rounded(**found)
    assert bare(**found)[1] == "0.02"


@pytest.mark.parametrize(("error", "shown"), [(1e-9, False), (0.01, True)])
def test_only_a_visible_error_is_a_band_and_in_the_table(computed, error, shown):
    layout, runs = computed("time: {stop: 4}\npanels: [{plot: curves}]")
    runs = {key: run.assign(E_g_error=0 * run.E_g + error) for key, run in runs.items()}
    figure, series = draw(layout, runs)
    names = {row["quantity"] for row in csv.DictReader(io.StringIO(to_csv(series).decode()))}
    assert (bool(figure.axes[0].collections), "E_g_error" in names) == (shown, shown)


def test_a_log_scale_omits_values_below_their_error(computed):
    sizes = "time: {stop: 20, points: 5, markers: 5}\nsimulation: {N: 500, runs: 4}\n"
    layout, runs = computed(LINEAR % "eta: 1" + sizes + "panels: [{plot: curves, yscale: log}]")
    runs = {key: run.assign(E_g_error=0 * run.E_g + 1e-6) for key, run in runs.items()}
    heights = [line.get_ydata() for line in draw(layout, runs)[0].axes[0].lines]
    assert [np.isfinite(np.array(each, float)).sum() for each in heights] == [3, 3]
