"""Theory against simulation on random models, with starts at the edges.

A theory may refuse a model or warn of it; what it gives in silence must be what a simulation gives.
"""

import math
import random
import warnings

import numpy as np
import pytest
from scipy import stats

import learndyn as ld
from agreement import distance

T, RUNS = [0.3, 2], 12
SEEDS = range(12)
FLAGGED = stats.t.isf(0.01 / 2 / (len(SEEDS) * 9 * 8), RUNS - 1)
"""One false alarm in a hundred, over all models, times and quantities."""


def waking(h, Q, rho):
    return max(0.0, 1 - Q) + 0.5 * max(-h, 0.0)


def perceptron(chance, start):
    Q0 = {"tiny": 1e-12, "huge": 1e8}.get(start, 1)
    rho = chance.choice([1, 1, -1, 1 - 1e-9]) if start == "aligned" else chance.choice([0, 0.5, 1])
    rules = ["hebb", "perceptron", "adatron", "cutoff", waking, *["optimal"] * (rho > 0)]
    values = {
        "rule": chance.choice(rules),
        "Q0": Q0,
        "R0": rho * math.sqrt(Q0),
        "eta": chance.choice([0.3, 1, {"initial": 1.5, "timescale": 1}]),
        "gamma": chance.choice([0, 0.5]),
        "teacher": chance.choice(
            [
                {},
                {"flip": 0.1},
                {"sigma": 0.5},
                {"wedge": 0.3},
                {"flip": {"steps": [[0, 0], [1, 0.2]]}},
            ]
        ),
    }
    if chance.random() < 0.25:
        values["clusters"] = {"separation": 1, "alignment": 0.6}
    elif chance.random() < 0.5 and values["rule"] == "hebb" and "flip" not in values["teacher"]:
        values["alpha"] = 0.5
    elif Q0 == 1:
        values["normalise"] = chance.random() < 0.3
    return ld.Perceptron(**values)


def committee(chance, start):
    K, M = chance.randint(1, 3), chance.randint(1, 3)
    Q0 = {"tiny": 1e-10, "huge": 100, "aligned": 1}.get(start, 0.5)
    seed = {"aligned": 1, "symmetric": 0}.get(start, 0.3 * math.sqrt(Q0))
    return ld.Committee(
        K=K,
        M=M,
        Q0=Q0,
        perturbation=seed,
        R0=0.2 * (start == "symmetric") * chance.random(),
        activation=chance.choice(["erf", "relu", "linear"]),
        eta=chance.choice([0.1, 0.3]),
        eta_w=chance.choice([0, 0.01]),
        gamma=chance.choice([0, 0.1]),
        label_noise=chance.choice([0, 0.3]),
    )


def largest_gap(model, theory, N):
    """In standard errors, after allowing for finite size."""
    runs, gaps = ld.simulate(model, T, N, RUNS), []
    for name in "E_g", "E_tr", "Q", "R":
        size = np.abs(theory[name]).max() if name != "R" else np.sqrt(theory.Q.max())
        # The steps are finite, which rounds off a start where the rates are infinite.
        gaps.append(distance(runs[name], theory[name], finite_size=(30 * float(size) + 1) / N))
    return max(gaps)


@pytest.mark.parametrize("start", ["aligned", "tiny", "huge", "symmetric"])
@pytest.mark.parametrize("network", [perceptron, committee])
@pytest.mark.slow
def test_a_silent_theory_agrees_with_the_simulation(network, start):
    compared = 0
    for seed in SEEDS:
        model = network(random.Random(f"{start} {seed}"), start)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            try:
                theory = ld.solve(model, T)
            except ld.SolverError:
                continue
        if not said or "alike" in str(said[0].message) or "symmetric" in str(said[0].message):
            # A warning of symmetry is about later times than these.
            compared += 1
            assert largest_gap(model, theory, 3000 if model.restricted else 10_000) < FLAGGED, model
    assert compared >= 0.75 * len(SEEDS)


@pytest.mark.parametrize("network", [perceptron, committee])
def test_control_a_rate_that_is_a_fifth_off_is_noticed(network):
    model = network(random.Random(1), "symmetric").model_copy(update={"eta": 0.5})
    with warnings.catch_warnings(action="ignore"):
        wrong = ld.solve(model.model_copy(update={"eta": 0.6}), T)
    assert largest_gap(model, wrong, 10_000) > FLAGGED


@pytest.mark.slow
def test_spare_units_that_start_alike_are_warned_of_and_the_advice_parts_them():
    values = {"K": 4, "M": 2, "eta": 0.5, "perturbation": 0.3, "activation": "relu"}
    with pytest.warns(UserWarning, match="units 3 and 4 start alike.*different rows of R0"):
        alike = ld.solve(ld.Committee(**values), 400)
    parted = ld.solve(ld.Committee(**values, R0=[[0, 0], [0, 0], [0.01, 0], [0, 0.01]]), 400)
    assert alike.E_g.item() == pytest.approx(8e-5, rel=0.05)
    assert parted.E_g.item() < alike.E_g.item() / 10
