"""What a figure looks like without keys for style; insets; spans and arrows."""

import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb

from learndyn.figures.plots.legend import covers
from learndyn.figures.plots.markers import positions

TIME = "time: {stop: 50}\n"


def styles(series, key):
    return {(k, s.curve.label, s.quantity): s.style[key] for k, own in series.items() for s in own}


def test_a_named_rule_looks_the_same_in_every_figure(drawn):
    looks = []
    for rules in "hebb, optimal, adatron", "optimal, perceptron":
        text = f"model: {{R0: 0.5}}\n{TIME}panels: [{{plot: curves, sweep: {{rule: [{rules}]}}}}]"
        looks += [s.style for s in drawn(text)[1]["a"] if s.curve.label == "optimal"]
    assert looks[0] == looks[1]


def test_ordered_values_get_a_ramp_whatever_their_order_in_the_file(drawn):
    _, series = drawn(TIME + "panels: [{plot: curves, sweep: {alpha: [4, 1e-5, inf, 0.5]}}]")
    brightness = [np.dot(to_rgb(s.style["color"]), [0.3, 0.6, 0.1]) for s in series["a"]]
    assert np.argsort(brightness).tolist() == [1, 3, 0, 2]


def test_a_dash_or_a_colour_has_one_meaning(drawn):
    _, series = drawn(
        f"model: {{alpha: 1}}\n{TIME}panels:\n"
        "  - {plot: curves, show: [E_g, E_tr], sweep: {gamma: [0, 1]}}\n"
        "  - {plot: curves, sweep: {alpha: [2, 4]}}\n"
        "  - {plot: curves, show: E_tr, sweep: {gamma: [0, 1]}}"
    )
    dashes = {(quantity, str(dash)) for (*_, quantity), dash in styles(series, "linestyle").items()}
    colours = {(label, to_hex(colour)) for (_, label, _), colour in styles(series, "color").items()}
    assert len(dashes) == len({dash for _, dash in dashes}) == 2
    assert len(colours) == len({colour for _, colour in colours}) == 4


def guide_and_curve(drawn, guide):
    figure, series = drawn(
        "model: {Q0: 0}\ntime: {start: 1, stop: 1e4, spacing: log}\n"
        f"panels: [{{plot: curves, xscale: log, yscale: log, guides: {guide}}}]"
    )
    (axes,) = figure.axes
    curve, line = (positions(axes, *each.get_xydata().T) for each in axes.lines)
    return axes, line[:, 1] - np.interp(line[:, 0], *curve.T), series["a"][1]


@pytest.mark.parametrize("formula", ["t^-0.5", "0.399*t^-0.5", "1e4/sqrt(t)"])
def test_a_guide_that_claims_only_a_slope_runs_beside_its_curve(drawn, formula):
    axes, gaps, _ = guide_and_curve(drawn, f"{{formula: {formula}, label: '$t^{{-1/2}}$'}}")
    assert 0.03 < np.abs(gaps).min() < 0.07
    assert np.ptp(gaps[-20:]) < 0.005
    assert axes.get_legend() is None


def test_any_other_guide_stays_in_place_in_grey_with_its_label_beside_it(drawn):
    axes, gaps, _ = guide_and_curve(drawn, "{name: asymptote, label: late law}")
    curve, guide = axes.lines
    assert abs(gaps[-1]) < 1e-3
    assert len(set(to_rgb(guide.get_color()))) == 1
    assert guide.get_zorder() > curve.get_zorder()
    (label,) = axes.texts
    box = label.get_window_extent()
    label.remove()
    assert label.get_text() == "late law"
    assert not covers(axes, box)
    assert covers(axes, box.padded(25))


def test_a_hidden_line_is_warned_of(drawn):
    text = (
        TIME + "panels: [{plot: curves, curves: [{label: a, line: solid}, {label: b, line: %s}]}]"
    )
    with pytest.warns(UserWarning, match="the line of 'E_g, a' is hidden under that of 'E_g, b'"):
        drawn(text % "solid")
    drawn(text % "dashed")


def test_markers_follow_the_initial_fall_and_keep_off_the_frame(drawn):
    text = "model: {gamma: 0.1}\ntime: {stop: 200%s}\nsimulation: {N: 100, runs: 2}\n"
    text += "panels: [{plot: curves}]"
    figure, series = drawn(text % "")
    (axes,) = figure.axes
    (markers,) = (line for line in axes.lines if line.get_linestyle() == "None")
    points = positions(axes, *markers.get_xydata().T)[markers.get_markevery()]
    assert np.count_nonzero(points[:, 1] > 0.3) >= 2
    assert (np.abs(points - 0.5) < 0.49).all()
    assert np.hypot(*np.diff(points, axis=0).T).min() > 0.05
    assert set(range(0, 201, 10)) <= set(series["a"][1].x)  # and can all be quoted
    assert drawn(text % ", markers: 3")[1]["a"][1].x.tolist() == [0, 100, 200]


def test_single_runs_are_drawn_at_all_the_times(drawn):
    figure, _ = drawn(
        TIME + "simulation: {N: 100, runs: 2}\npanels: [{plot: curves, summary: runs}]"
    )
    assert [len(line.get_xdata()) for line in figure.axes[0].lines] == [201] * 3


def test_equal_labels_and_legends_appear_once(drawn):
    panel = "  - {plot: curves, sweep: {gamma: [0, 1]}}\n"
    figure, _ = drawn(f"{TIME}panels:\n{panel * 4}")
    assert [axes.xaxis.label.get_visible() for axes in figure.axes] == [False, False, True, True]
    assert [axes.yaxis.label.get_visible() for axes in figure.axes] == [True, False, True, False]
    assert [len(each.get_texts()) for each in figure.legends] == [2]
    assert not any(axes.get_legend() for axes in figure.axes)


def test_a_short_log_axis_is_labelled_at_1_2_and_5(drawn):
    figure, _ = drawn(TIME + "panels: [{plot: curves, xscale: log, xlim: [0.9, 40]}]")
    ticks = figure.axes[0].get_xticks()
    assert ticks[(ticks > 0.9) & (ticks < 40)].tolist() == [1, 2, 5, 10, 20]


def test_an_inset_inherits_its_panel_finds_a_clear_place_and_can_be_quoted(drawn, quoted):
    text = TIME + "panels:\n  - plot: curves\n    title: outer\n    sweep: {gamma: [0, 0.01]}\n"
    text += "    inset: {time: {stop: 2}, yscale: log}\n  - {plot: curves, show: Q}\n"
    figure, series = drawn(text)
    outer = figure.axes[0]
    (inset,) = outer.child_axes
    assert list(series) == ["a", "b", "a.inset"]
    assert [(s.curve.label, s.style) for s in series["a.inset"]] == [
        (s.curve.label, s.style) for s in series["a"]
    ]
    assert (inset.get_yscale(), inset.get_title("left"), series["a.inset"][0].x[-1]) == (
        "log",
        "",
        2,
    )
    box = inset.get_tightbbox()
    inset.remove()
    assert not covers(outer, box)
    found = quoted(text + "numbers: {n: {panel: a.inset, curve: 1, at: 2}}")["n"]
    assert found["value"] == series["a.inset"][0].value[-1]


def test_an_inset_that_covers_a_curve_is_warned_of(drawn):
    with pytest.warns(UserWarning, match="a.inset covers a part of its panel"):
        drawn(TIME + "panels: [{plot: curves, inset: {place: [0.1, 0.1, 0.5, 0.5]}}]")


def test_a_span_and_an_arrow(drawn):
    marks = "[{x: [10, 20], label: plateau}, {x: 30, y: 0.3, to: [25, 0.1], label: here}]"
    figure, _ = drawn(f"{TIME}panels: [{{plot: curves, marks: {marks}}}]")
    (span,), (name, arrow) = figure.axes[0].patches, figure.axes[0].texts
    assert (span.get_x(), span.get_width(), name.xy[0]) == (10, 10, 15)
    assert (arrow.xy, arrow.xyann, arrow.arrow_patch is None) == ((25, 0.1), (30, 0.3), False)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("inset: {xlimit: [0, 1]}", "panels[1].inset.xlimit: unknown key"),
        ("inset: {model: {eta: -1}}", "panels[1].inset.model.eta"),
        ("inset: {plot: map}", "inset.plot: an inset's plot is one of"),
        ("inset: {inset: {}}", "cannot hold another"),
        ("inset: {place: [0.8, 0.1, 0.5, 0.5]}", "inset.place: should be [left, bottom"),
        ("marks: {x: [2, 1]}", "marks[1].x"),
        ("marks: {x: 1, to: [1, 1]}", "to: needs one x and one y"),
    ],
)
def test_a_wrong_inset_or_mark_is_refused_with_its_line(refused, keys, message):
    found = refused(f"{TIME}panels:\n  - plot: curves\n    {keys}")
    assert "line 4" in found
    assert message in found
