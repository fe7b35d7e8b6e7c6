"""Flow fields, against closed forms and the search for fixed points."""

import math

import numpy as np
import pytest

import learndyn as ld

PAIR = "network: committee\nmodel: {K: 2, M: 2, eta: 1.5, perturbation: 0.01}\n"
AXES = "across: {'R[1,1]': [-0.1, 1.1]}, up: {'r[1, 2]': [-0.1, 1.1]}"


def by_quantity(series):
    return {each.quantity: each for each in series["a"] if each.t is None}


def test_the_hebb_rule_with_decay(drawn):
    _, series = drawn(
        "model: {gamma: 0.5}\ntime: {stop: 5}\nsimulation: {N: 100, runs: 2}\n"
        "panels: [{plot: flow, across: {Q: [0.1, 5]}, up: {R: [-1, 2]}, points: 8}]"
    )
    found, drive = by_quantity(series), math.sqrt(2 / math.pi)
    Q, R = found["R_velocity"].x, found["R_velocity"].y
    exists = np.where(R**2 < Q, 1, np.nan)
    np.testing.assert_allclose(found["R_velocity"].value, (drive - R / 2) * exists, atol=1e-8)
    np.testing.assert_allclose(
        found["Q_velocity"].value, (2 * drive * R + 1 - Q) * exists, atol=1e-8
    )
    np.testing.assert_allclose(found["R_stable"].value, [2 * drive])
    np.testing.assert_allclose(found["Q_stable"].value, [4 * drive**2 + 1])
    np.testing.assert_allclose(found["escape_rate_stable"].value, [-0.5], rtol=1e-6)
    assert [each.use.source for each in series["a"] if each.t is not None] == [
        "theory",
        "simulation",
    ]


def test_a_linear_unit(drawn):
    _, series = drawn(
        "network: committee\nmodel: {K: 1, M: 1, activation: linear, eta: 0.5, R0: 0.1}\n"
        "panels: [{plot: flow, across: {'R[1,1]': [0, 1.2]}, up: {'Q[1,1]': [0.05, 2]}, points: 6}]"
    )
    speed = by_quantity(series)["Q_velocity[1,1]"]
    R, Q = speed.x, speed.y
    exact = np.where(R**2 < Q, R - Q + (Q - 2 * R + 1) / 4, np.nan)
    np.testing.assert_allclose(speed.value, exact, atol=1e-10)


@pytest.mark.slow
def test_the_saddle_is_the_plateau_and_can_be_quoted(drawn, quoted):
    text = f"{PAIR}panels: [{{plot: flow, {AXES}, points: 9}}]\n"
    figure, series = drawn(text)
    found, plateau = by_quantity(series), ld.plateau(ld.Committee(K=2, M=2, eta=1.5))
    stable = [found[f"R_stable[1,{n}]"].value for n in (1, 2)]
    np.testing.assert_allclose(stable, [[0, 1], [1, 0]], atol=1e-7)
    speed = found["R_velocity[1,1]"]  # without overlaps, two units grow in opposite directions
    assert np.isfinite(speed.value[speed.x + speed.y > 0.4]).all()
    wanted = "numbers: {R: {quantity: 'R_saddle[1,1]'}, rate: {quantity: escape_rate_saddle}}"
    numbers = quoted(text + wanted)
    assert numbers["R"]["value"] == pytest.approx(plateau.R[0, 0].item())
    assert numbers["rate"]["value"] == pytest.approx(plateau.escape_rate.item())
    assert [text.get_text() for text in figure.axes[0].get_legend().get_texts()] == [
        "stable point",
        "saddle",
    ]


def test_axes_that_symmetry_keeps_equal_are_refused(drawn):
    with pytest.raises(ValueError, match="stay equal, by the symmetry of the start"):
        drawn(PAIR.replace("0.01", "0") + f"panels: [{{plot: flow, {AXES}}}]")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (AXES + ", sweep: {eta: [1, 2]}", "share one field, but differ in eta"),
        (AXES + ", model: {eta: {initial: 1}}", "does not cover a schedule of eta"),
        (AXES + ", model: {activation: relu}", "needs smooth units"),
        (AXES + ", xscale: log", "xscale: must be linear"),
        (AXES.replace("R[1,1]", "E_g"), "across: unknown order parameter 'E_g'"),
    ],
)
def test_what_a_flow_cannot_honour_is_refused_with_its_line(refused, keys, message):
    found = refused(f"{PAIR}panels:\n  - {{plot: flow, {keys}}}")
    assert "line 4" in found
    assert message in found
