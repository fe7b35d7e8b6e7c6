"""Each kind of panel puts the right values in the right places."""

import numpy as np
import pytest

import learndyn as ld

START = "model: {alpha: 1, gamma: 0.5}\ntime: {stop: 4, points: 9}\npanels:\n"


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


def test_a_map_s_cells_are_even_on_log_axes(drawn):
    grid = "{start: 0.01, stop: 100, points: 5, spacing: log}"
    panel = f"plot: map, across: {{alpha: {grid}}}, up: {{eta: {grid}}}, xscale: log, yscale: log"
    figure, _ = drawn(f"time: [1]\npanels: [{{{panel}}}]")
    corners = np.log10(figure.axes[0].collections[0].get_coordinates())
    np.testing.assert_allclose([corners[0, :, 0], corners[:, 0, 1]], [np.arange(-2.5, 3)] * 2)
