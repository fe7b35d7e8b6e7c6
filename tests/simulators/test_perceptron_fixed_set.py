"""Simulation on a restricted training set."""

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, distance
from learndyn.numerics.random import word

NOISY = {"flip": 0.1, "sigma": 0.75, "wedge": 0.5}
SCHEDULES = {"eta": {"initial": 2, "power": 1}, "gamma": {"initial": 1, "timescale": 2}}
BINS = np.linspace(-6, 6, 25)


def test_the_bits_are_splitmix64():
    with np.errstate(over="ignore"):
        first = [int(word(np.uint64(1234567), counter)) for counter in (1, 2)]
    assert first == [6457827717110365317, 3203168211198807973]


@pytest.mark.parametrize(
    ("N", "values"),
    [
        (64, {"alpha": 2, "gamma": 0.5, "teacher": NOISY}),
        (331, {"alpha": 0.3, "R0": -0.4, **SCHEDULES}),
        (9, {"alpha": 5, "gamma": 8.9}),
        (8300, {"alpha": 0.01, "Q0": 0}),
    ],
)
def test_coefficients_equal_the_literal_update(N, values):
    model, t = ld.Perceptron(**values), np.arange(1, 12) / (1 if N < 999 else 50)
    fast, plain = (
        ld.simulate(model, t, N, 2, x=BINS + 1e-3, method=m) for m in ("auto", "literal")
    )
    assert (fast.attrs["method"], plain.attrs["method"]) == ("coefficients", "literal")
    xr.testing.assert_allclose(fast, plain, rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize(
    ("values", "inputs"),
    [
        ({"alpha": 0.5, "gamma": 0.5, "teacher": {"flip": 0.2}}, "binary"),
        ({"alpha": 0.5, "gamma": 0.5, "R0": 1, "teacher": {"sigma": 4 / 3}}, "binary"),
        ({"alpha": 2, "R0": 0.3, "teacher": NOISY, **SCHEDULES}, "binary"),
        ({"alpha": 1, "gamma": 0.5, "teacher": {"wedge": 1.5}}, "gaussian"),
    ],
)
def test_simulation_agrees_with_theory(values, inputs):
    model, t, N = ld.Perceptron(**values), [0, 1, 4], 1500 if inputs == "binary" else 600
    runs, theory = ld.simulate(model, t, N, 40, x=BINS, inputs=inputs), ld.solve(model, t)
    assert runs.density.dims == ("run", "t", "x")
    for name in ("E_g", "E_p", "E_tr", "R", "Q"):
        assert distance(runs[name], theory[name], (1 + theory[name]) / N) < CHANCE, name
    fine = ld.solve(model, t, x=(BINS[:, None] + np.linspace(-0.225, 0.225, 10)).ravel()).density
    assert distance(runs.density, fine.values.reshape(3, -1, 10).mean(axis=2), 1 / N) < CHANCE

    control = ld.solve(ld.Perceptron(**values | {"alpha": 1.3 * values["alpha"]}), t)
    assert distance(runs.E_tr, control.E_tr, 2 / N) > CHANCE


@pytest.mark.parametrize("method", ["coefficients", "literal"])
def test_a_run_starts_with_exactly_the_given_overlaps(method):
    model = ld.Perceptron(alpha=1, Q0=2, R0=-0.7, teacher=NOISY)
    runs = ld.simulate(model, 0, 100, 2, method=method)
    np.testing.assert_allclose([runs.Q[:, 0], runs.R[:, 0]], [[2, 2], [-0.7, -0.7]], 1e-14)
