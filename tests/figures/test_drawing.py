"""Figures drawn in this process, so that their parts can be inspected."""

import csv
import io

import numpy as np
import pytest

import learndyn as ld
from learndyn.figures.export.table import to_csv
from learndyn.figures.plots.text import literal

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


def test_a_difference_is_later_minus_first(drawn):
    _, series = drawn(START + "  - {plot: curves, difference: true, sweep: {eta: [1, 2]}}")
    (line,) = series["a"]
    first, later = (ld.solve(ld.Perceptron(alpha=1, gamma=0.5, eta=eta), line.x) for eta in (1, 2))
    np.testing.assert_array_equal(line.value, (later - first).E_g)


def test_fields_get_axes_for_each_time_and_warn_of_a_narrow_range(drawn):
    text = START + "  - {plot: fields, time: [1, 2], simulation: {N: 200, runs: 2}, bins: 10}"
    figure, series = drawn(text)
    assert [axes.get_title("left") for axes in figure.axes] == ["(a)  $t = 1$", "(b)  $t = 2$"]
    assert series["b"][1].value.sum() * 2 == pytest.approx(1, abs=0.01)
    with pytest.warns(UserWarning, match="outside 'range'"):
        drawn(text.replace("bins: 10", "range: [-1, 1]"))


def test_a_scan_puts_each_point_at_its_parameter(drawn):
    vary = "vary: {gamma: {start: 0, stop: 1, points: 5, markers: 3}}, simulation: {N: 50, runs: 3}"
    _, series = drawn(START + f"  - {{plot: scan, show: [Q, Q_std], {vary}}}")
    theory, mean, spread = series["a"]
    solved = [ld.solve(ld.Perceptron(alpha=1, gamma=g), 4).Q.item() for g in theory.x]
    runs = [ld.simulate(ld.Perceptron(alpha=1, gamma=g), 4, 50, 3).Q.values for g in (0, 0.5, 1)]
    np.testing.assert_allclose([*theory.x, *mean.x], [0, 0.25, 0.5, 0.75, 1, 0, 0.5, 1])
    np.testing.assert_allclose(theory.value, solved)
    np.testing.assert_allclose(mean.value, np.mean(runs, axis=(1, 2)))
    np.testing.assert_allclose(spread.value, np.std(runs, axis=(1, 2), ddof=1))


def test_a_turning_point_is_marked_where_it_is(drawn):
    panel = "  - {plot: curves, guides: turning_point, model: {R0: 0.5, eta: 0.3}}"
    _, series = drawn(START + panel)
    point = ld.turning_point(ld.Perceptron(alpha=1, gamma=0.5, R0=0.5, eta=0.3))
    guide = series["a"][1]
    assert (guide.x.item(), guide.value.item()) == (point.t_star.item(), point.E_g.item())


def test_a_map_has_each_value_at_its_place_and_boundaries_across(drawn):
    _, series = drawn("""
model: {rule: optimal, R0: 0.5}
panels:
  - plot: map
    analysis: residual_error
    guides: robustness
    across: {teacher.flip: [0.01, 0.2, 0.4]}
    up: {rule.assumed_flip: [0.01, 0.1]}
""")
    colours, _, second = series["a"]
    cells = dict(zip(zip(colours.x, colours.y, strict=True), colours.value, strict=True))
    assert (cells[0.2, 0.01], cells[0.2, 0.1], cells[0.4, 0.1]) == (
        pytest.approx(0.30493842),
        0,
        0.5,
    )
    np.testing.assert_allclose([second.x, second.y], [[0.255, 0.3], [0.01, 0.1]])
