"""What `Committee` accepts and refuses."""

import numpy as np
import pytest

import learndyn as ld

TWO = {"K": 2, "M": 2}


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
        (TWO | {"activation": "tanh"}, "activation: should be 'erf' or"),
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
    ],
)
def test_requests_that_cannot_be_met_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
