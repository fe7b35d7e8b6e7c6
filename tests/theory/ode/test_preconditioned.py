"""Natural gradient and the locally optimal rate."""

import numpy as np
import pytest
import xarray as xr
from scipy import special

import learndyn as ld
from agreement import CHANCE, distance, without_errors
from learndyn.numerics.learner import Gradient, Student
from learndyn.numerics.optimisers.natural_gradient import NaturalGradient
from learndyn.numerics.timeline import Rates
from learndyn.runs.api import analyse

UNEVEN = {
    "T": [[0.7, 0.2], [0.2, 0.9]],
    "v": [1.2, -0.8],
    "w0": [0.9, -0.7],
    "Q0": [[0.8, 0.1], [0.1, 0.7]],
    "R0": [[0.5, 0.1], [0.05, 0.5]],
    "label_noise": 0.2,
}
NATURAL = UNEVEN | {"natural": True, "eta": {"initial": 0.2, "timescale": 5}, "gamma": 0.05}
LOCAL = UNEVEN | {"eta": "local"}


def slope(x):
    return np.sqrt(2 / np.pi) * np.exp(-x * x / 2)


def test_a_natural_step_is_the_inverse_of_the_whole_fisher_matrix():
    """The matrix of all K N weights comes from Gauss-Hermite quadrature over the input."""
    random, w = np.random.default_rng(0), np.array([0.9, -0.4, 1.3])
    J, xi, d = 0.3 * random.standard_normal((3, 4)), random.standard_normal(4), random.random(3)
    nodes, weights = special.roots_hermitenorm(24)
    grid = np.indices((24,) * 4).reshape(4, -1)
    inputs, p = nodes[grid], (weights / weights.sum())[grid].prod(axis=0)
    gradient = ((w[:, None] * slope(J @ inputs))[:, None] * inputs).reshape(12, -1)
    step = np.linalg.solve((gradient * p) @ gradient.T, np.outer(d, xi).ravel()).reshape(3, 4)
    student = Student(J.copy(), np.eye(1, 4), w[None], np.zeros(3), np.zeros(1), J @ J.T)
    plain = Gradient(np.outer(d, xi), np.zeros((1, 3)), np.zeros(3), np.zeros((0, 0)))
    assert NaturalGradient().apply_update(student, plain, Rates(eta=1.0, gamma=0.1), 1)
    np.testing.assert_allclose(0.9 * J - student.J, step, rtol=1e-5)


def test_natural_gradient_attains_the_cramer_rao_bound_and_plain_descent_does_not():
    near = {"K": 2, "M": 2, "Q0": 1, "perturbation": 0.999, "label_noise": 0.1}
    natural = ld.Committee(**near, natural=True, eta={"initial": 1 / 20, "timescale": 20})
    bound = analyse(natural, "cramer_rao", t=[0, 1e4]).E_g.values
    np.testing.assert_allclose(bound, [np.nan, 1e-6])
    assert ld.solve(natural, 1e4).E_g.item() / bound[1] == pytest.approx(1, abs=5e-3)
    plain = ld.Committee(**near, eta={"initial": 1, "timescale": 20})
    assert ld.solve(plain, 1e4).E_g.item() / bound[1] > 2


def test_natural_gradient_is_delayed_less_by_a_small_perturbation():
    def length(perturbation):
        t = np.arange(0, 200, 0.05)
        model = ld.Committee(K=2, M=2, natural=True, eta=0.15, perturbation=perturbation)
        return t[ld.solve(model, t).E_g.values > 0.005][-1]

    assert length(1e-6) - length(1e-4) == pytest.approx(22, abs=0.5)
    assert length(1e-12) - length(1e-10) == pytest.approx(22, abs=0.5)


@pytest.mark.parametrize("values", [{}, {"activation": "relu"}, {"natural": True}])
@pytest.mark.slow
def test_no_constant_rate_lowers_the_error_faster_than_the_local_one(values):
    local = ld.solve(ld.Committee(**LOCAL | values), [0, 1e-5])
    best = local.eta[0].item()
    below, at, above = (
        ld.solve(ld.Committee(**UNEVEN | values, eta=best * factor), 1e-5).E_g.item()
        for factor in (0.9, 1, 1.1)
    )
    assert at < below
    assert above - at == pytest.approx(below - at, rel=0.01)
    assert local.E_g[1].item() == pytest.approx(at, abs=(below - at) / 100)


def test_the_local_rate_of_a_noisy_linear_unit():
    """It is E_g/(E_g + sigma^2/2), so that ln E_g - sigma^2/(2 E_g) falls as -t."""
    model = ld.Committee(K=1, M=1, activation="linear", eta="Local", label_noise=0.5)
    result = ld.solve(model, [0, 1, 10, 1000])
    np.testing.assert_allclose(result.eta, result.E_g / result.E_p)
    invariant = np.log(result.E_g) - 0.125 / result.E_g + result.t
    np.testing.assert_allclose(invariant, invariant[0].item(), atol=1e-4)


@pytest.mark.parametrize("activation", ["erf", "linear", "relu"])
@pytest.mark.slow
def test_the_local_rate_is_undefined_once_the_error_is_lost_in_rounding(activation):
    model, t = ld.Committee(K=1, M=1, activation=activation, eta="local", R0=0.5), [5, 200]
    for result in ld.solve(model, t), ld.simulate(model, t, N=50).isel(run=0):
        assert result.eta[0] > 0.5
        assert abs(result.E_g[1]) <= result.E_g_error[1] < 1e-10
        assert result.eta[1].isnull()
        assert result.R[1].item() == pytest.approx(1, abs=1e-5)


@pytest.mark.slow
def test_a_start_without_a_best_rate_fails():
    model = ld.Committee(K=2, M=2, eta="local", natural=True, perturbation=0.1)
    with pytest.raises(ld.SolverError, match="theory has no locally optimal rate at t = 0:"):
        ld.solve(model, 1)
    for method in "chain", "literal":
        with pytest.raises(ld.SolverError, match="run 0 has no locally optimal rate at t = 0:"):
            ld.simulate(model, 1, N=50, method=method)


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (NATURAL, {"N": 1000}),
        (NATURAL, {"N": 200, "inputs": "binary"}),
        (LOCAL, {"N": 1000}),
        (LOCAL, {"N": 200, "method": "literal"}),
        (LOCAL | {"natural": True}, {"N": 1000}),
        (LOCAL | {"activation": "relu"}, {"N": 200}),
        ({"K": 3, "M": 2, "natural": True, "eta": 0.05, "perturbation": 0.3}, {"N": 1000}),
    ],
)
def test_simulations_meet_the_theory(values, options):
    model, t = ld.Committee(**values), [0, 1, 5]
    runs, theory = ld.simulate(model, t, runs=32, **options), ld.solve(model, t)
    for name in without_errors(theory):
        assert distance(runs[name], theory[name], 0.5 / options["N"]) < CHANCE


@pytest.mark.parametrize("values", [{"natural": True, "eta": 0.05}, {"eta": "local"}])
@pytest.mark.parametrize("w", [[1, 1, 1], [1, -1, 1], [1, 1, 0.5]])
def test_keeping_a_symmetry_does_not_change_the_curve(values, w):
    R0 = 0.3 * np.eye(3)
    symmetric = ld.solve(ld.Committee(R0=R0, v=w, w0=w, **values), 3)
    R0 += np.random.default_rng(0).uniform(1e-8, 2e-8, (3, 3))
    generic = ld.solve(ld.Committee(R0=R0, v=w, w0=w, **values), 3)
    xr.testing.assert_allclose(symmetric, generic, atol=1e-6)
