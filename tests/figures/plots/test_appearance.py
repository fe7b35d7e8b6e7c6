"""Legends, styles, labels, ticks, marks and summaries."""

import csv
import io

import numpy as np
import pytest
from matplotlib.colors import to_hex

from learndyn.figures.export.table import to_csv
from learndyn.figures.plots.text import literal

TIME = "time: {stop: 4, points: 5}\n"
LONG = "a rather long sentence about $E_g$ and the way in which it falls as learning goes on"


def looks(axes):
    return [(to_hex(line.get_color()), str(line._unscaled_dash_pattern)) for line in axes.lines]


def texts(legend):
    return [text.get_text() for text in legend.get_texts()]


def ticks(axis):
    low, high = axis.get_view_interval()
    labels = axis.get_ticklabels(which="both")
    place = 0 if axis.axis_name == "x" else 1
    return [t.get_text() for t in labels if t.get_text() and low <= t.get_position()[place] <= high]


def test_equal_labels_get_equal_styles_under_one_legend(drawn):
    figure, _ = drawn(f"""{TIME}legend: Shared
panels:
  - {{plot: curves, curves: [{{label: A}}, {{label: B, color: c0, model: {{eta: 2}}}}]}}
  - {{plot: curves, curves: [{{label: C}}, {{label: B}}, {{label: A}}]}}
  - {{plot: curves, legend: lower left, curves: [{{label: D}}]}}
""")
    (A, B), (C, *again) = looks(figure.axes[0]), looks(figure.axes[1])
    assert again == [B, A]
    assert B[0] == "#0072b2"
    assert len({A[0], B[0], C[0]}) == 3
    assert [texts(each) for each in figure.legends] == [["A", "B", "C"]]
    assert [bool(axes.get_legend()) for axes in figure.axes] == [False, False, True]
    assert figure.axes[2].get_legend()._loc == 3


def test_a_double_sweep_uses_colour_and_dashes_and_equal_markers_alternate(drawn):
    figure, _ = drawn("""
time: {stop: 1e-3, markers: 11}
simulation: {N: 10000}
panels:
  - {plot: curves, simulation: null, sweep: {eta: [1, 2], gamma: [0, 1]}, show: R}
  - plot: curves
    theory: null
    curves: [{label: A}, {label: B, model.phases: [{from: 9e-4, eta: 100}]}]
""")
    a, b, c, d = looks(figure.axes[0])
    assert a[0] == b[0] != c[0] == d[0]
    assert a[1] == c[1] != b[1] == d[1]
    shown = [np.flatnonzero(line.get_markevery()).tolist() for line in figure.axes[1].lines]
    assert shown == [[0, 2, 4, 6, 8, 10], [1, 3, 5, 7, 9, 10]]


def test_a_guide_keeps_its_dashes_from_panel_to_panel(drawn):
    one, two = (f"{{formula: {i}/10, label: law {i}}}" for i in (1, 2))
    panels = f"[{{plot: curves, guides: [{one}, {two}]}}, {{plot: curves, guides: {two}}}]"
    (_, first, second), (_, again) = map(looks, drawn(f"{TIME}panels: {panels}")[0].axes)
    assert first != second == again


def test_a_guide_out_of_range_extends_the_axis_and_a_covered_curve_is_warned_of(drawn):
    guides = "guides: [{formula: 2 + t/4}, {formula: 0.3/t^9}]"
    (axes,) = drawn(TIME + f"panels: [{{plot: curves, {guides}}}]")[0].axes
    assert 3 < axes.get_ylim()[1] < 4
    with pytest.warns(UserWarning, match="legend at the upper left covers a curve"):
        drawn(TIME + "panels: [{plot: curves, legend: upper left, curves: {label: a long name}}]")


def test_a_power_of_ten_goes_into_the_label(drawn):
    (axes,) = drawn(TIME + "model: {eta: 1e-5}\npanels: [{plot: curves, show: R}]")[0].axes
    assert axes.get_ylabel() == r"$R$  ($\times 10^{-5}$)"
    assert (axes.yaxis.get_offset_text().get_text(), ticks(axes.yaxis)[-1]) == ("", "3")


def test_summaries_are_in_the_table(drawn):
    start = TIME + "theory: null\nsimulation: {N: 20, runs: 5}\npanels:\n"
    figure, series = drawn(
        start + "- {plot: curves, summary: median}\n- {plot: curves, summary: runs}"
    )
    (runs,) = (run.E_g.values for run in drawn.runs.values())
    rows = [row.split(",") for row in to_csv(series).decode().splitlines()]
    last = {row[3]: float(row[6]) for row in rows[1:]}
    ordered = np.sort(runs[:, -1])
    assert [last[f"E_g_{part}"] for part in ("q25", "median", "q75")] == list(ordered[1:4])
    assert (last["E_g_run3"], last["E_g"]) == (runs[3, -1], pytest.approx(ordered.mean()))
    assert [line.get_ydata().tolist() for line in figure.axes[1].lines] == runs.tolist()


def test_marks_on_each_kind_of_panel(drawn):
    marks = "marks: [{y: 1.5, label: $5 or $6}, {x: 1.5}, {x: 2, y: 2, label: here}]"
    figure, _ = drawn(f"""{TIME}panels:
  - {{plot: curves, {marks}}}
  - {{plot: scan, vary: {{eta: [1, 3]}}, {marks}}}
  - {{plot: fields, model: {{alpha: 1}}, range: [-30, 30], ylim: [0, 3], {marks}}}
  - {{plot: map, across: {{eta: [1, 3]}}, up: {{Q0: [1, 3]}}, {marks}}}
""")
    for axes in figure.axes[:4]:
        assert [text.get_text() for text in axes.texts] == [r"\$5 or \$6", "here"]
        assert axes.get_ylim()[1] > 2
    with pytest.warns(UserWarning, match="mark 1 lies outside"):
        drawn(TIME + "panels: [{plot: curves, ylim: [0, 1], marks: {y: 2}}]")


def test_neighbours_with_the_same_scale_share_an_axis(drawn):
    panels = "[{plot: curves}, {plot: curves, model: {R0: 0.9}}, {plot: curves, yscale: log}]"
    first, second, third = drawn(f"{TIME}share: y\npanels: {panels}")[0].axes
    assert first.get_ylim() == second.get_ylim() != third.get_ylim()
    assert first.get_ylim()[0] < second.lines[0].get_ydata().min() < 0.5 < first.get_ylim()[1]
    assert [bool(ticks(axes.yaxis)) for axes in (first, second, third)] == [True, False, True]


def test_many_curves_of_two_quantities_differ_or_are_warned_of(drawn):
    def text(count):
        curves = [{"label": f"c{n}", "model": {"eta": n}} for n in range(1, count + 1)]
        return TIME + f"panels: [{{plot: curves, show: [R, Q], yscale: log, curves: {curves}}}]"

    assert len(set(looks(drawn(text(8))[0].axes[0]))) == 16
    with pytest.warns(UserWarning, match="'R, c1' and 'R, c15' look the same"):
        drawn(text(15))


def test_a_black_and_white_cycle_keeps_its_dashes(drawn, empty):
    cycle = "cycler(color=['k']) * cycler(linestyle=[':', '--', '-.'])"
    empty.write("config/style.mplstyle", f"axes.prop_cycle: {cycle}\n")
    figure, _ = drawn(TIME + "panels: [{plot: curves, sweep: {eta: [1, 2, 3]}}]")
    assert [line.get_linestyle() for line in figure.axes[0].lines] == [":", "--", "-."]
    with pytest.warns(UserWarning, match="look the same"):
        drawn(TIME + "panels: [{plot: curves, show: [R, Q], sweep: {eta: [1, 2]}}]")


def test_long_text_is_wrapped_or_warned_of(drawn):
    keys = ", ".join(f"{key}: {LONG}" for key in ("title", "xlabel", "ylabel"))
    figure, _ = drawn(f"{TIME}panels: [{{plot: curves, {keys}, curves: {{label: {LONG}}}}}]")
    (axes,) = figure.axes
    assert axes.get_title("left").replace("\n", " ") == LONG != axes.get_title("left")
    assert axes.get_position().width > 0.6
    with pytest.warns(UserWarning, match="runs off the page|collapsed|little room") as caught:
        drawn(f"{TIME}panels: [{{plot: curves, title: {'W' * 80}}}]")
    assert any("runs off the page" in str(each.message) for each in caught)


def test_a_symmetric_matrix_and_a_scan_over_units(drawn):
    figure, series = drawn(f"""{TIME}network: committee
model: {{K: 3, M: 2, perturbation: 0.1}}
panels: [{{plot: curves, show: [Q]}}, {{plot: scan, vary: {{K: [1, 2, 3]}}}}]
""")
    assert [each.quantity[2:-1] for each in series["a"]] == [
        "1,1",
        "1,2",
        "1,3",
        "2,2",
        "2,3",
        "3,3",
    ]
    assert figure.axes[0].get_ylabel() == "$Q_{ij}$"
    assert [float(each) for each in figure.axes[1].get_xticks() if 1 <= each <= 3] == [1, 2, 3]


def test_labels_have_enough_digits_and_short_log_axes_have_plain_ticks(drawn):
    figure, _ = drawn(f"""{TIME}panels:
  - {{plot: curves, sweep: {{R0: [0.9999991, 0.9999994]}}}}
  - plot: curves
    model: {{rule: {{formula: h < kappa}}}}
    sweep: {{rule.parameters.kappa: [0.5]}}
    yscale: log
    ylim: [0.18, 0.52]
  - {{plot: fields, model: {{alpha: 1}}, range: [-30, 30], yscale: log}}
""")
    first, second, third = figure.axes
    assert texts(first.get_legend()) == ["$R_0 = 0.9999991$", "$R_0 = 0.9999994$"]
    assert texts(second.get_legend()) == [r"$\kappa = 0.5$"]
    assert ticks(second.yaxis) == ["0.2", "0.3", "0.4", "0.5"]
    assert 1e-8 < third.get_ylim()[0] < 1e-3


START = "model: {alpha: 1, gamma: 0.5}\ntime: {stop: 4, points: 9}\npanels:\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$\alpha = 2$, 50%", r"$\alpha = 2$, 50%"),
        ("$5 or $6", r"\$5 or \$6"),
        ("$5-$6", r"\$5-\$6"),
        ("a lone $ and $x$", r"a lone \$ and $x$"),
    ],
)
def test_only_well_formed_math_is_math(text, expected):
    assert literal(text) == expected


def test_labels_stay_text(drawn):
    labels = ["=1+1", "_under", "1.10", r"$\nosuch$", "{{ 7*7 }} <b>, 5%"]
    curves = "".join(
        f"      - {{label: '{x}', model: {{eta: {i + 1}}}}}\n" for i, x in enumerate(labels)
    )
    with pytest.warns(UserWarning, match="drawn as text"):
        figure, series = drawn(
            START + "  - plot: curves\n    curves:\n" + curves.replace("'1.10'", "1.10")
        )
    shown = [
        text.get_text().replace(r"\$", "$") for text in figure.axes[0].get_legend().get_texts()
    ]
    assert shown == labels
    rows = csv.DictReader(io.StringIO(to_csv(series).decode()))
    assert list(dict.fromkeys(row["curve"] for row in rows)) == ["'=1+1", *labels[1:]]


@pytest.mark.parametrize("limits", ["", "    ylim: [0.1, 0.5]\n"])
def test_the_legend_is_clear_of_the_data(drawn, limits):
    sweep = "    sweep: {alpha: [0.1, 0.3, 1, 3, 10, 30]}\n    show: [E_g, E_tr]\n"
    figure, _ = drawn(START + "  - plot: curves\n" + sweep + limits)
    axes = figure.axes[0]
    box = axes.get_legend().get_window_extent()
    inside = box.overlaps(axes.get_window_extent())
    paths = [line.get_transform().transform_path(line.get_path()) for line in axes.lines]
    assert not (inside and any(path.intersects_bbox(box, filled=False) for path in paths))
    assert figure.bbox.contains(*box.p0)
    assert figure.bbox.contains(*box.p1)
