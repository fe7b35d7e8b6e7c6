"""What `Committee` accepts and refuses."""

import numpy as np
import pytest

import learndyn as ld
from learndyn.runs.analyses.committee import ANALYSES
from learndyn.runs.api import analyse

TWO = {"K": 2, "M": 2}
SET = ld.Committee(**TWO, alpha=2)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"K": 2}, "M: is required"),
        (TWO | {"K": 10**6}, "K: should be less than or equal to 512"),
        (TWO | {"R0": [[0, 0, 0], [0, 0, 0]]}, "R0: should have the size K x M = 2 x 2, not 2 x 3"),
        (TWO | {"w0": [1]}, "w0: should have the size K = 2, not 1"),
        (TWO | {"Q0": [[1, 0], [0]]}, "Q0: has rows of different lengths"),
        (TWO | {"Q0": [1, 1]}, r"Q0\[1\]: should be a list"),
        (TWO | {"T": []}, "T: should not be empty"),
        (TWO | {"v": [1, "one"]}, r"v\[2\]: should be a number"),
        (TWO | {"T": [[1, 0.1], [0, 1]]}, "T: should be symmetric"),
        (TWO | {"T": [[1, 2], [2, 1]]}, "T: no vectors have these overlaps"),
        (TWO | {"T": 0}, "T: leaves the teacher without"),
        (TWO | {"Q0": -1}, "Q0: no vectors have these overlaps"),
        (TWO | {"R0": 0.4}, "R0: no vectors have these overlaps"),
        (TWO | {"perturbation": 0.8}, "perturbation: no vectors have these overlaps"),
        (TWO | {"T": [[1, 1], [1, 1]], "perturbation": 0.01}, "no vectors have these overlaps"),
        (TWO | {"start": "random", "R0": 0.1}, "R0: must be 0 with a random start"),
        (TWO | {"start": "random", "Q0": [[1, 0.1], [0.1, 1]]}, "Q0: must be diagonal"),
        (TWO | {"eta_w": "fast"}, "eta_w: should be a number"),
        (TWO | {"activation": "elu"}, "activation: should be 'erf', 'linear', "),
        (TWO | {"alpha": 0}, "alpha: should be greater than 0"),
        (TWO | {"activation": "relu", "Q0": 0}, "Q0: must give each unit a length"),
        (TWO | {"eta": "local", "gamma": 0.1}, "gamma: must be 0 with eta: local"),
        (TWO | {"eta": "local", "eta_w": "eta"}, "eta_w: must be 0 with eta: local"),
        (TWO | {"eta_w": "local"}, "eta_w: should be a number"),
        (TWO | {"natural": True, "activation": "relu"}, "natural: needs erf units"),
        (TWO | {"natural": True, "activation": "linear"}, "natural: needs erf units"),
        (TWO | {"natural": True, "eta_w": 0.1}, "natural: needs fixed output weights"),
        (TWO | {"natural": True, "w0": [1, 0]}, "w0: holds a 0, which makes the Fisher"),
        (TWO | {"natural": True, "Q0": [[1, -1], [-1, 1]]}, "Q0: has two equal or opposite"),
        (TWO | {"natural": True, "Q0": 0, "start": "random"}, "Q0: has two equal or opposite"),
    ],
)
def test_bad_models_name_the_key_and_the_cause(values, message):
    with pytest.raises(ValueError, match=message):
        ld.Committee(**values)


def test_every_spelling_of_a_model_has_one_description():
    short = ld.Committee(K=3, M=2, eta_w="eta")
    arrays = ld.Committee(R0=np.zeros((3, 2)), Q0=np.eye(3) / 2, v=np.ones(2), eta_w="ETA")
    text = ld.Committee(T=[["1", "0"], ["-0", "1.0"]], w0=["1"] * 3, activation="Erf", eta_w="Eta")
    assert short.describe() == arrays.describe() == text.describe()
    assert ld.Committee.parse(short.describe()) == short


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ld.solve(ld.Committee(**TWO, start="random"), 1), "only be simulated.*random"),
        (lambda: ld.solve(ld.Committee(**TWO), 1, x=[0]), "x: only a perceptron"),
        (lambda: ld.solve(ld.Committee(**TWO), 1e12), "limit on operations"),
        (lambda: ld.simulate(ld.Committee(**TWO), 1e6, N=10**6), "limit on steps"),
        (lambda: ld.simulate(ld.Committee(**TWO), 0, 10**9, inputs="binary"), "limit on memory"),
        (lambda: ld.simulate(ld.Committee(**TWO, gamma_w=9), 1, N=9), "must exceed gamma_w"),
        (lambda: ld.solve(SET.replace(optimiser="sign"), 1), "only be simulated.*sign"),
        (lambda: ld.simulate(SET, 1, N=9, inputs="gaussian", method="chain"), "not cover alpha"),
        (lambda: ld.simulate(SET, 0, N=10**5, inputs="gaussian"), "limit on memory"),
        (lambda: ld.simulate(ld.Committee(**TWO, alpha=0.01), 1, N=9), "leaves no example"),
        (lambda: ld.solve(ld.Committee(K=200, M=2, natural=True), 1), "limit on memory"),
        (lambda: analyse(ld.Committee(**TWO), "cramer_rao", t=1), "needs label noise"),
        (lambda: analyse(ld.Committee(K=3, M=2, label_noise=1), "cramer_rao", t=1), "K = M"),
    ],
)
def test_requests_that_cannot_be_met_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "name",
    sorted(ANALYSES.keys() - {"transfer", "cramer_rao", "flow", "early_stopping", "offline"}),
)
@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"activation": "relu"}, "needs smooth units"),
        ({"natural": True}, "does not cover natural"),
        ({"eta": "local"}, "needs constant rates"),
        ({"alpha": 2}, "does not cover alpha"),
    ],
)
def test_analyses_refuse_unsupported_models(name, values, reason):
    if name == "residual_error" and "activation" in values:
        values, reason = {"phases": {"from": 1, "eta": 2}}, "does not cover phases"
    with pytest.raises(ValueError, match=f"does not apply: it {reason}"):
        analyse(ld.Committee(**TWO, perturbation=0.01, **values), name)


def test_the_transfer_function_of_a_relu_unit():
    model = ld.Committee(**TWO, activation="relu")
    assert [analyse(model, "transfer", x=x).g.item() for x in (-2, 3)] == [0, 3]
