"""Momentum, Adam, sign descent and dropout, in theory and in simulation."""

import warnings

import numpy as np
import pytest
from scipy import integrate, special
from sklearn.neural_network._stochastic_optimizers import AdamOptimizer

import learndyn as ld
from agreement import CHANCE, distance, moments, reference, two_sample_distance
from learndyn.models.field_model import FieldModel

UNIT = {"K": 1, "M": 1, "R0": 0.1, "label_noise": 0.3}
PAIR = {"K": 2, "M": 1, "R0": [[0.3], [-0.1]], "w0": [0.6, 0.4], "label_noise": 0.2}
MOMENTUM = {"name": "momentum", "momentum_time": 1}
ADAM = {"name": "adam", "momentum_time": 0.2, "variance_time": 0.5}


@pytest.mark.parametrize("case", reference("optimisers")["cases"], ids=lambda c: c["id"])
@pytest.mark.slow
def test_reference_values(case):
    result = ld.solve(ld.Committee(**case["model"]), case["t"])
    for name, expected in case["expected"].items():
        gap = abs(result[name] - np.array(expected))
        assert (gap < result[f"{name}_error"] + 1e-5).all(), name
        assert gap.max() < (2e-3 if "sign" in case["id"] else 2e-5), name


def test_a_linear_unit_under_sign_descent_has_its_closed_equation():
    def change(t, E_g):
        return -4 * 0.3 / np.pi * E_g / np.sqrt(2 * E_g + 0.09) + 0.3**2 / 2

    exact = integrate.solve_ivp(change, (0, 6), [0.65], t_eval=[2, 6], rtol=1e-9).y[0]
    result = ld.solve(ld.Committee(**UNIT, activation="linear", eta=0.3, optimiser="sign"), [2, 6])
    assert (abs(result.E_g - exact) < result.E_g_error).all()
    np.testing.assert_allclose(result.E_g, exact, rtol=5e-3)


@pytest.mark.parametrize(("name", "limit"), [("momentum", "sgd"), ("adam", "adam")])
@pytest.mark.slow
def test_a_short_momentum_time_changes_nothing(name, limit):
    model = ld.Committee(**UNIT, eta=0.3, optimiser=limit)
    short, long = (model.replace(optimiser={"name": name, "momentum_time": t}) for t in (1e-3, 1))
    plain = ld.solve(model, 2).E_g
    assert (
        abs(ld.solve(short, 2).E_g / plain - 1)
        < 1e-3
        < 0.02
        < abs(ld.solve(long, 2).E_g / plain - 1)
    )


def published_adam(random, N, times):
    """R and Q of one erf unit that scikit-learn's Adam trains, with the settings of ADAM."""
    B, rest = np.linalg.qr(random.standard_normal((N, 2)))[0].T
    J, found = 0.1 * B + 0.7 * rest, []
    adam = AdamOptimizer([J], 0.5 / N, 1 - 1 / (0.2 * N), 1 - 1 / (0.5 * N))
    for step in range(1, times[-1] * N + 1):
        xi = random.standard_normal(N)
        x, label = J @ xi, special.erf(B @ xi / 2**0.5) + 0.3 * random.standard_normal()
        delta = (special.erf(x / 2**0.5) - label) * np.exp(-x * x / 2) * (2 / np.pi) ** 0.5
        adam.update_params([J], [delta * xi])
        found += [(J @ B, J @ J)] * (step / N in times)
    return found


@pytest.mark.slow
def test_adam_against_that_of_scikit_learn():
    model, t, N = ld.Committee(**UNIT, eta=0.5, optimiser=ADAM), [1, 3], 300
    ours, theory = ld.simulate(model, t, N, 32, threads=1), ld.solve(model, t)
    other, random = ld.solve(model.replace(optimiser="adam"), t), np.random.default_rng(0)
    found = np.array([published_adam(random, N, t) for _ in range(32)])
    for n, name in enumerate("RQ"):
        published = ours[name].copy(data=found[..., n].reshape(ours[name].shape))
        assert two_sample_distance(published, ours[name]) < CHANCE
        assert distance(published, theory[name], 2 / N) < CHANCE
    assert distance(published, other.Q, 2 / N) > CHANCE


LEARNER = {"loss": {"formula": "(w1*tanh(x1) - label)^2/2 + Q[1,1]^2/10"}, "w0": [0.7]}
LEARNER |= {"target": {"formula": "tanh(y1)"}, "R0": 0.2, "eta": 0.4, "eta_w": 0.2}
BIASED = UNIT | {"teacher_bias": 0.5, "eta": 0.4, "eta_bias": 0.2, "eta_w": 0.1, "gamma": 0.1}
MIXED = PAIR | {"mixture": {"means": [[1], [-0.5]], "deviations": [1, 0.7]}, "eta_w": 0.3}
MODELS = {
    "adam with biases": ld.Committee(**BIASED, optimiser=ADAM, phases={"from": 1, "eta": 0.2}),
    "sign with biases": ld.Committee(**BIASED, optimiser="sign", spectrum={"values": [2, 0.5]}),
    "adam on overlaps": ld.Learner(**LEARNER, optimiser="adam"),
    "a mixture": ld.Committee(**MIXED, optimiser=MOMENTUM, dropout=0.3),
    "a fixed set": ld.Committee(**MIXED, optimiser=MOMENTUM, dropout=0.3, alpha=1),
    "another loss": ld.Committee(**PAIR | {"label_noise": 0}, loss="logistic", dropout=0.5),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_theory_against_the_literal_simulator(name):
    model, t, N = MODELS[name], [1, 3], 500
    runs, theory = (
        ld.simulate(model, t, N, 16, method="literal"),
        ld.solve(model, t, tolerance=0.02),
    )
    control = ld.solve(
        model.replace(optimiser="sgd", **{"dropout": 0} if model.dropout else {}), t, tolerance=0.02
    )
    names = theory.keys() & {"E_g", "E_tr", "Q", "R", "w", "bias"}
    for each in names:
        assert distance(runs[each], theory[each], theory[f"{each}_error"] + 2 / N) < CHANCE, each
    assert max(distance(runs[k], control[k], control[f"{k}_error"] + 2 / N) for k in names) > CHANCE


@pytest.mark.slow
def test_the_chain_is_exact_for_momentum_and_dropout_at_small_N():
    def runs(method, **keys):
        model = ld.Committee(**PAIR, optimiser=MOMENTUM, dropout=0.3, eta=2, eta_w=0.3)
        return moments(ld.simulate(model.replace(**keys), 2, 8, 800, method=method, threads=1))

    literal = runs("literal")
    assert two_sample_distance(runs("chain"), literal) < CHANCE
    assert two_sample_distance(runs("chain", dropout=0.6), literal) > CHANCE


def test_few_masks_give_the_average_over_all(monkeypatch):
    R0 = np.random.default_rng(0).uniform(-0.2, 0.3, (8, 1))
    model = ld.Committee(R0=R0, w0=np.linspace(0.1, 0.5, 8), eta_w=0.3, dropout=0.4)
    assert model.mask_count == 129
    few = ld.solve(model, 0.05, tolerance=1e-6)
    monkeypatch.setattr(FieldModel, "mask_count", 256)
    for name, values in ld.solve(model, 0.05, tolerance=1e-6)[["E_g", "Q", "R", "w"]].items():
        np.testing.assert_allclose(few[name], values, atol=1e-10)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"dropout": 1}, "dropout: should stay below 1"),
        ({"dropout": {"steps": [[0, 0], [3, 1.5]]}}, "dropout: should stay below 1"),
        ({"dropout": {"formula": "t"}}, "dropout: should stay below 1"),
        ({"dropout": {"best_at": 1, "highest": 1}}, "dropout: should stay below 1"),
        ({"optimiser": "adamw"}, "unknown optimiser 'adamw'; did you mean 'adam'"),
        ({"optimiser": "momentum"}, "momentum_time: is required"),
        ({"optimiser": {"name": "sign", "variance_time": 1}}, "is not an option of 'sign'"),
        ({"optimiser": MOMENTUM, "batch": 2}, "optimiser: cannot be combined with batch"),
        ({"dropout": 0.1, "normalise": True}, "dropout: cannot be combined with normalise"),
        ({"optimiser": "sign", "eta": "local"}, "cannot be combined with eta: local"),
    ],
)
def test_bad_keys_are_refused_by_theory_and_simulation(keys, words):
    for run in ld.solve, lambda model, t: ld.simulate(model, t, 50):
        with pytest.raises(ld.InputError, match=words), warnings.catch_warnings(action="ignore"):
            run(ld.Committee(**UNIT | {"eta": 0.001} | keys), 2)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (ld.Committee(**MIXED, optimiser="adam"), "the theory of adam does not cover mixture"),
        (ld.Committee(**UNIT, optimiser="sign", alpha=2), "does not cover the optimiser sign"),
        (ld.Learner(**LEARNER, optimiser="sign"), "a loss that reads Q or R"),
        (
            ld.Learner(loss={"formula": "x[1,1]*x[1,2]"}, tokens={"count": 2}, optimiser="sign"),
            "tokens",
        ),
    ],
)
def test_a_model_without_a_theory_is_refused_by_name(model, words):
    with pytest.raises(ld.InputError, match=f"can only be simulated.*{words}"):
        ld.solve(model, 1)


def test_a_time_that_makes_beta_negative_is_refused():
    model = ld.Committee(**UNIT, optimiser=ADAM)
    with pytest.raises(ld.InputError, match=r"^N: must be at least 1/momentum_time = 5, or beta"):
        ld.simulate(model, 1, 4)
