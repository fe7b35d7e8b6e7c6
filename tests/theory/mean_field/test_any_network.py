"""The mean-field theory of committees and learners, of epochs and of large batches."""

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, distance, reference
from learndyn.theory.mean_field import budget

RIDGE = {"K": 1, "M": 1, "activation": "linear", "alpha": 3, "batch": "full", "eta": 0.1}
RIDGE |= {"gamma": 0.05 / 3, "Q0": 1, "R0": 0.2}
PAIR = {"K": 2, "M": 2, "R0": [[0.2, 0], [0, 0.1]], "label_noise": 0.2, "eta": 0.5}


def ridge(updates):
    """R, Q and E_g of RIDGE, by the Marchenko-Pastur law of the eigenvalues of sum xi xi^T/N."""
    angle = (np.arange(400) + 0.5) * np.pi / 400
    value = 4 + 2 * np.sqrt(3) * np.cos(angle)
    weights = np.sin(angle) ** 2 / value / np.sum(np.sin(angle) ** 2 / value)
    left = (0.95 - 0.1 * value) ** np.array(updates)[:, None]
    learnt = (1 - left) * value / (value + 0.5)
    R = (0.2 * left + learnt) @ weights
    Q = (left**2 + 0.4 * left * learnt + learnt**2) @ weights
    return {"R": R, "Q": Q, "E_g": (Q - 2 * R + 1) / 2}


@pytest.mark.parametrize("case", reference("fixed-set")["cases"], ids=lambda c: c["id"])
@pytest.mark.slow
def test_reference_simulations(case):
    result = ld.solve(ld.Committee(**case["model"]), case["t"], tolerance=0.02)
    assert result.attrs["method"] == "mean-field"
    for name, mean in case["mean"].items():
        allowed = 4 * np.array(case["stderr"][name]) + result[f"{name}_error"] + 5 / 2500
        assert (abs(result[name] - np.array(mean)) < allowed).all(), name
    assert result.E_g_error.max() < 0.02


@pytest.mark.slow
def test_the_stated_error_covers_the_exact_linear_solution_over_many_seeds():
    updates = [1, 5, 10, 49, 200]
    exact = ridge(updates)
    np.testing.assert_allclose(exact["R"][:4], [0.43, 0.712257, 0.782429, 0.813792], atol=1e-6)
    t, shares = 3 * np.array(updates), []
    for seed in range(8):
        result = ld.solve(ld.Committee(**RIDGE), t, tolerance=0.05, seed=seed)
        for name, values in exact.items():
            shares.append(abs(result[name].squeeze() - values) / result[f"{name}_error"].squeeze())
        assert result.E_g_error[-1] < 0.01
    assert 0.2 < np.max(shares) < 1


def test_a_target_that_only_reused_batches_learn():
    """The values are from the simulations stored by IdePHICS/benefit-reusing-batch."""
    target = {"formula": "tanh(y1 + y2**3 - 3*y2)"}
    keys = {"K": 2, "M": 2, "activation": "relu", "w0": [0.5**0.5, -(0.5**0.5)], "Q0": 1}
    model = ld.Committee(**keys, target=target, alpha=3, batch="full", eta=0.2)
    result = ld.solve(model, 18).isel(t=0, student=0)
    assert (abs(result.R - [0.2147, -0.1722]) < result.R_error + 4 * np.array([9e-4, 14e-4])).all()
    assert result.R_error.max() < 0.02


@pytest.mark.parametrize(
    "keys",
    [
        {"alpha": 2, "order": "shuffle"},
        {"alpha": 2, "order": "cycle"},
        {"alpha": 1e7},
        {"alpha": 2, "order": "cycle", "batch": {"fraction": 0.5}},
    ],
    ids=str,
)
def test_the_first_epoch_and_a_huge_set_are_like_fresh_examples(keys):
    t, model = [1, 2], ld.Committee(**PAIR, **keys)
    result = ld.solve(model, t, tolerance=0.03)
    fresh = ld.solve(model.replace(alpha="inf", order="random"), t)
    for name in "E_g", "Q", "R":
        assert (abs(result[name] - fresh[name]) < result[f"{name}_error"]).all(), name
    control = ld.solve(model.replace(alpha=2, order="random"), t, tolerance=0.03)
    assert (abs(control.E_g - fresh.E_g) > control.E_g_error).all()


TOKENS = {
    "tokens": {"count": 2, "correlation": 0.6},
    "loss": {"formula": "(w1*tanh(x[1,1]) + x[1,2]/2 - label)^2/2 + Q[1,1]^2/20"},
    "target": {"formula": "tanh(y[1,1]) + y[1,2]"},
    "mixture": {"means": [[[1], [0]], [[-0.5], [0.5]]], "deviations": [1, 0.6]},
}
CLUSTERS = {"separation": 1.5, "alignment": 0.5}
MODELS = {
    "bands": ld.Committee(
        **PAIR, alpha=0.7, spectrum={"values": [2, 0.4], "teacher": [1, 3]}, normalise=True
    ),
    "phases": ld.Committee(
        **PAIR | {"eta": {"initial": 1}},
        alpha=1,
        order="cycle",
        spikes=[1, 0],
        eta_w=0.2,
        gamma_w=0.1,
        phases={"from": 1.5, "eta": 0.2, "gamma": 0.3},
    ),
    "tokens": ld.Learner(**TOKENS, w0=[1], eta=0.2, eta_w=0.3, alpha=1, R0=0.2),
    "clusters": ld.Perceptron(rule="perceptron", alpha=1, clusters=CLUSTERS, teacher={"flip": 0.1}),
    "normalised": ld.Perceptron(rule="adatron", alpha=0.75, normalise=True, order="shuffle"),
    "fresh batches": ld.Perceptron(rule="perceptron", gamma=0.2, batch={"fraction": 0.5}),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_single_examples_against_the_literal_simulator(name):
    model, t, N = MODELS[name], [1.5, 3], 400
    theory = ld.solve(model, t, tolerance=0.02)
    runs = ld.simulate(model, t, N, 32, method="literal", inputs="gaussian", threads=1)
    for each in theory.keys() & {"E_g", "E_tr", "Q", "R", "w", "D"}:
        allowed = theory[f"{each}_error"] + 2 * (1 + abs(theory[each])) / N
        assert distance(runs[each], theory[each], allowed) < CHANCE, each
    control = ld.solve(model.replace(alpha=0.5 if name == "fresh batches" else 3), t, tolerance=0.1)
    assert distance(runs.E_tr, control.E_tr, control.E_tr_error + 2 / N) > CHANCE


@pytest.mark.parametrize("batch", [1, {"fraction": 0.25}], ids=str)
@pytest.mark.slow
def test_a_committee_stops_where_its_simulation_is_lowest(batch):
    model = ld.Committee(
        K=1, M=1, activation="linear", alpha=1, eta=0.3, label_noise=1, batch=batch
    )
    best = ld.early_stopping(model, 12, tolerance=0.02)
    t = best.t_min.item() * np.array([0.3, 1, 3])
    runs = ld.simulate(model, np.round(4 * t) / 4, 1000, 32, threads=1).E_g
    assert distance(runs.isel(t=1), best.E_g_min, best.E_g_min_error + 0.002) < CHANCE
    assert runs.mean("run").argmin("t") == 1


def test_a_symmetric_start_and_a_missed_tolerance_give_warnings(monkeypatch):
    model = ld.Committee(K=2, M=2, alpha=2, batch="full", eta=0.2)
    with pytest.warns(UserWarning, match="sampling noise decides when they part"):
        ld.solve(model, 2, tolerance=0.1)
    monkeypatch.setattr(budget, "COPIES", 100)
    monkeypatch.setattr(budget, "DOUBLINGS", 0)
    with pytest.warns(UserWarning, match="did not reach the tolerance 0.01"):
        ld.solve(model.replace(perturbation=0.1), 20)


@pytest.mark.parametrize("batch", [1, "full"])
def test_a_diverging_student_raises(batch):
    with pytest.raises(ld.SolverError, match="diverged"):
        ld.solve(ld.Committee(**RIDGE | {"eta": 6, "batch": batch}), 60, tolerance=0.1)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"order": "shuffle"}, "order: shuffle needs a fixed training set"),
        ({"batch": "full"}, "batch: full needs a fixed training set"),
        ({"alpha": 1, "order": "cycle", "batch": {"fraction": 0.3}}, "should divide alpha = 1"),
        ({"alpha": 1, "order": "epochs"}, "order: should be 'random', 'shuffle' or 'cycle'"),
    ],
)
def test_an_order_or_a_batch_that_does_not_fit_the_set_is_refused(keys, words):
    for network, own in (ld.Perceptron, {}), (ld.Committee, PAIR):
        with pytest.raises(ld.InputError, match=words):
            network(**own | keys)


@pytest.mark.parametrize("options", [{"t": 1e4}, {"t": 10, "tolerance": 1e-5}])
def test_a_request_past_the_limits_is_refused(options):
    with pytest.raises(ld.InputError, match="past the limit"):
        ld.solve(ld.Committee(**PAIR, alpha=2), **options)
