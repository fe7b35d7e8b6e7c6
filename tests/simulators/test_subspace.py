"""Epochs and large batches in the simulators, and the simulator that stores no inputs."""

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, moments, two_sample_distance
from learndyn.models.limits import Limits
from learndyn.numerics.timeline import Piece
from learndyn.runs.registry import lookup
from learndyn.simulators.order import Order
from learndyn.simulators.plan import Plan

LINEAR = {"K": 2, "M": 1, "activation": "linear", "R0": [[0.3], [0]], "label_noise": 0.3}
MODEL = ld.Committee(**LINEAR, alpha=1, batch="full", eta=0.3)


@pytest.mark.slow
def test_it_is_exact_at_small_N(monkeypatch):
    def runs(method):
        return moments(ld.simulate(MODEL, [1, 3], 12, 400, method=method, threads=1)[["Q", "R"]])

    literal, plain = runs("literal"), Plan.__init__
    assert two_sample_distance(runs("subspace"), literal) < CHANCE

    def with_too_many_directions(plan, *arguments):
        plain(plan, *arguments)
        plan.band_sizes = [18]

    monkeypatch.setattr(Plan, "__init__", with_too_many_directions)
    assert two_sample_distance(runs("subspace"), literal) > CHANCE


def test_auto_takes_it_only_where_it_is_cheaper():
    def method(N, t, **options):
        return lookup.simulation(MODEL, {"N": N, "t": t, **options}, Limits()).method

    assert method(10_000, 20) == method(1_000_000, 20) == "subspace"
    assert method(100, 40) == method(100, 200) == method(10_000, 20, inputs="binary") == "literal"
    with pytest.raises(ld.InputError, match="limit on memory_gb"):
        method(10**8, 20)


@pytest.mark.parametrize("order", ["shuffle", "cycle"])
def test_an_epoch_uses_every_example_once(order):
    drawn = Order(ld.Perceptron(alpha=1, order=order), 10, np.uint64(5))
    pieces = (Piece(a, b, np.zeros((5, 1)), 0, 0, 3) for a, b in [(0, 2), (2, 9), (9, 10)])
    epochs = np.concatenate([drawn.numbers(piece) for piece in pieces]).reshape(3, 10)
    assert (np.sort(epochs) == np.arange(10)).all()
    assert (epochs[0] == epochs[2]).all() == (order == "cycle")


@pytest.mark.parametrize("method", ["coefficients", "packed"])
@pytest.mark.parametrize(
    "keys", [{"order": "shuffle"}, {"order": "cycle", "batch": 5}, {"batch": "full"}], ids=str
)
def test_the_fast_simulators_follow_the_literal_one(method, keys):
    model = ld.Perceptron(alpha=0.5, gamma=0.3, eta={"initial": 1}, **keys)
    fast, literal = (
        ld.simulate(model, [0.5, 2], 100, 2, method=each, inputs="binary")
        for each in (method, "literal")
    )
    xr.testing.assert_allclose(fast, literal, rtol=1e-10)
