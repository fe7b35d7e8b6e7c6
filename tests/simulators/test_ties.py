"""From J = 0, binary inputs give fields that are exactly on a rule's threshold."""

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, two_sample_distance

N, STEPS = 10, 30


def in_whole_numbers(threshold, runs=20_000):
    """Return Q after training N J, whose components and fields are integers."""
    random, J = np.random.default_rng(0), np.zeros((runs, N), dtype=int)
    B = random.standard_normal((runs, N))
    for _ in range(STEPS):
        xi = random.choice([-1, 1], (runs, N))
        xi *= np.sign(np.sum(B * xi, axis=1)).astype(int)[:, None]
        J += xi * (np.sum(J * xi, axis=1) <= threshold)[:, None]
    return xr.DataArray(np.sum(J * J, axis=1) / N**2, dims="run")


@pytest.mark.parametrize("method", ["packed", "literal"])
@pytest.mark.parametrize(
    ("rule", "threshold"), [("perceptron", 0), (lambda h, Q, rho: 1.0 if h <= 0.6 else 0.0, 6)]
)
@pytest.mark.slow
def test_rounding_does_not_decide_a_tie(method, rule, threshold):
    model = ld.Perceptron(rule=rule, Q0=0)
    Q = ld.simulate(model, STEPS / N, N, 1500, inputs="binary", method=method, threads=1).Q
    assert two_sample_distance(Q, in_whole_numbers(threshold)) < CHANCE
    assert two_sample_distance(Q, in_whole_numbers(threshold - 1)) > CHANCE
