"""The public names, and what they refuse."""

import subprocess
import sys

import numpy as np
import pytest

import learndyn as ld
from sandbox import REPOSITORY

MODEL = ld.Perceptron(alpha=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ld.Perceptron(alpah=1), "did you mean 'alpha'"),
        (lambda: ld.Perceptron(alpha=0), "alpha: should be greater than 0"),
        (lambda: ld.Perceptron(eta=True), "eta: should be a number"),
        (lambda: ld.Perceptron(gamma=float("nan")), "gamma: should be a number, not NaN"),
        (lambda: ld.Perceptron(eta={"power": 1}), "eta.initial: is required"),
        (lambda: ld.Perceptron(Q0=0.25, R0=-0.6), "cannot exceed Q0"),
        (lambda: ld.solve("hebb", 1), "should be a model"),
        (lambda: ld.solve(MODEL, []), "t: should not be empty"),
        (lambda: ld.solve(MODEL, [2, 1]), "t: should increase"),
        (lambda: ld.solve(MODEL, [-1]), "greater than or equal to 0"),
        (lambda: ld.solve(MODEL, 1, y=[0]), "needs x"),
        (lambda: ld.solve(MODEL, 1, method="hebian"), "did you mean 'hebbian'"),
        (lambda: ld.simulate(MODEL, 1, N=1), "N: should be greater than or equal to 2"),
        (lambda: ld.simulate(MODEL, 1, N=9, x=[0, 1, 3]), "equal bins"),
        (lambda: ld.simulate(MODEL, 1, N=9, inputs="gaussian", method="coefficients"), "binary"),
        (lambda: ld.simulate(ld.Perceptron(alpha=0.01), 1, N=9), "leaves no example"),
        (lambda: ld.simulate(ld.Perceptron(gamma=9), 1, N=9), "must exceed gamma"),
        (lambda: ld.simulate(MODEL, 1, N=10**9), "limit on memory_gb"),
        (lambda: ld.simulate(MODEL, 1, N=99, limits={"steps": 9}), "limit on steps"),
    ],
)
def test_invalid_input_raises_a_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_options_of_one_network_are_accepted_only_for_it():
    model = ld.Committee(K=2, M=2, start="random")
    runs = ld.simulate(model, 0, N=50, runs=2, seed=3, match=True)
    theory = ld.solve(model, 0, from_run=1, N=50, seed=3, match=True)
    np.testing.assert_allclose(theory.R, runs.R[1], atol=1e-14)
    with pytest.raises(ValueError, match="unknown key 'match'"):
        ld.simulate(MODEL, 1, N=9, match=True)


def test_numpy_values_are_numbers():
    model = ld.Perceptron(alpha=np.float32(2), R0=np.sqrt(2), Q0=np.int64(2))
    assert ld.simulate(model, np.arange(2), np.int64(20), 1e1).E_g.shape == (10, 2)


def test_a_time_between_steps_is_rounded_with_a_warning():
    with pytest.warns(UserWarning, match="t = 0.014 is measured at t = 0.01"):
        ld.simulate(MODEL, [0.014, 1], N=100)


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(ld, name).__doc__ for name in ld.__all__)


def test_planning_loads_no_heavy_library():
    code = (
        "import sys, learndyn.pipeline.planning.rule_functions\n"
        "import learndyn.pipeline.planning.plan as it\n"
        "for name in 'fig3', 'early_stopping', 'own_rule': it.plan(it.Project(), name)\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", code]
    loaded = subprocess.check_output(command, cwd=REPOSITORY, text=True).split()
    assert "learndyn.runs.analyses.perceptron" in loaded
    assert not {"numpy", "numba", "xarray", "matplotlib"} & set(loaded)
