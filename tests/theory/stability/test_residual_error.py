"""The error at the stable state, against its laws for small rates and against late times."""

import math

import numpy as np
import pytest

import learndyn as ld


def residual(**keys):
    return ld.residual_error(ld.Committee(**keys)).E_g.item()


@pytest.mark.parametrize(
    ("activation", "slope"),
    [
        ("erf", lambda y: np.exp(-y * y / 2) * math.sqrt(2 / math.pi)),
        ("tanh", lambda y: np.cosh(y) ** -2),
    ],
)
def test_noise_leaves_an_error_of_the_order_of_the_rate(activation, slope):
    v, eta, sigma = [1, 0.6], 0.01, 0.3
    y, weights = np.polynomial.hermite_e.hermegauss(100)
    law = eta * sigma**2 / 4 * np.dot(v, v) * (slope(y) ** 2 @ weights) / weights.sum()
    keys = {"Q0": 1, "R0": np.eye(2), "v": v, "w0": v, "activation": activation}
    assert residual(**keys, eta=eta, label_noise=sigma) == pytest.approx(law, rel=0.01)


@pytest.mark.parametrize("L", [0, 1])
def test_each_spare_unit_adds_to_the_residual_error(L):
    found = residual(K=2 + L, M=2, Q0=0.001, perturbation=0.03, eta=0.05, label_noise=0.01)
    assert found == pytest.approx(0.05e-4 * (L + 2 / math.sqrt(3)) / (2 * math.pi), rel=0.04)


@pytest.mark.parametrize("eta", [0.1, 0.16])
def test_phase_retrieval_on_the_sphere(eta):
    keys = {"K": 1, "M": 1, "Q0": 1, "R0": 0.99, "activation": "square", "normalise": True}
    found = residual(**keys, eta=eta, label_noise=0.01)
    assert found == pytest.approx(eta * 1e-4 / (1 - 6 * eta), rel=0.01)


@pytest.mark.parametrize(
    "keys",
    [
        {"K": 1, "M": 2, "R0": [[0.2, 0.1]]},
        {"K": 2, "M": 2, "perturbation": 0.1, "drift": 0.002, "eta_w": 0.1},
        {"K": 1, "M": 1, "label_noise": 0.3, "batch": {"fraction": 0.5}},
    ],
)
@pytest.mark.slow
def test_the_residual_error_is_the_limit_of_the_learning_curve(keys):
    late = ld.solve(ld.Committee(**keys), 8000).E_g.item()
    assert residual(**keys) == pytest.approx(late, rel=1e-6)
    assert late > 1e-3


def test_a_student_that_can_copy_a_clean_teacher_has_no_residual_error():
    assert residual(K=2, M=2, perturbation=0.1) == 0


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"K": 1, "M": 1, "activation": "linear", "eta": 2.1}, "seems to diverge"),
        ({"K": 2, "M": 2}, "symmetry holds the student at an unstable state"),
    ],
)
def test_without_a_stable_state_the_residual_error_is_NaN(keys, words):
    with pytest.warns(UserWarning, match=words):
        assert math.isnan(residual(**keys, label_noise=0.1))
