"""The minimiser and the perceptron of maximum stability, against results found in other ways."""

import math

import numpy as np
import pytest
import xarray as xr
from scipy import optimize, special

import learndyn as ld
from agreement import CHANCE, distance
from learndyn.theory.exact import minimiser

SIGN = {"formula": "sign(y1)"}
HINGE = {"formula": "max(0, 1 - output*label)"}
SQUARE = {"formula": "(output - label)^2/2"}


def unit(**keys):
    return ld.Committee(**{"K": 1, "M": 1, "activation": "linear", "gamma": 0.1} | keys)


def distances(runs, theory):
    """For each variable, how many standard errors lie between the runs' mean and the theory."""
    return [
        distance(xr.DataArray([run[name] for run in runs], dims="run"), theory[name].item())
        for name in runs[0]
    ]


@pytest.mark.parametrize(("loss", "rate"), [("square", 0.150964), ("logistic", 0.167063)])
def test_error_rates_of_the_public_gcm_project(loss, rate):
    model = unit(target=SIGN, loss=loss, eta=0.6, gamma=0.2)  # kappa = 1
    assert ld.offline(model, 3, "minimiser").E_class.item() == pytest.approx(rate, abs=1e-6)


def test_the_ridgeless_limit_on_both_sides_of_the_interpolation_threshold():
    found = ld.offline(unit(gamma=1e-14, label_noise=0.5), [0, 0.5, 0.9, 1.1, 2])
    np.testing.assert_allclose(2 * found.E_g, [1, 0.5 + 0.25, 0.1 + 2.25, 2.5, 0.25], rtol=1e-9)
    np.testing.assert_allclose(2 * found.E_tr, [math.nan, 0, 0, 0.25 / 11, 0.125], atol=1e-10)
    assert "E_class" not in found
    without_decay = ld.offline(unit(gamma=0, label_noise=0.5), [1.1, 2])
    xr.testing.assert_allclose(without_decay, found.sel(t=[1.1, 2]))


def test_the_general_solver_agrees_with_the_closed_form():
    model = unit(gamma=1e-4, teacher_activation="relu", teacher_bias=0.3, v=-1.5, T=2)
    general = ld.offline(model.replace(loss=SQUARE), [0, 1])
    xr.testing.assert_allclose(general, ld.offline(model, [0, 1]), rtol=1e-5, atol=0)


def test_a_literal_minimisation_of_the_huber_loss():
    N, alpha, eta, gamma, noise, v, T, bias = 300, 2, 0.5, 0.05, 0.7, 1.5, 2, 0.4
    random = np.random.default_rng(0)

    def run():
        inputs = random.standard_normal((alpha * N, N))
        labels = v * np.tanh(T**0.5 * inputs[:, 0] + bias) + random.normal(0, noise, alpha * N)

        def objective(J):
            errors, decay = inputs @ J - labels, gamma / eta
            gradient = errors.clip(-1, 1) @ inputs / len(labels) + decay * J
            return special.huber(1, errors).mean() + decay * J @ J / 2, gradient

        J = optimize.minimize(objective, np.zeros(N), jac=True, method="L-BFGS-B", tol=1e-12).x
        y, z = random.standard_normal((2, 20_000))
        errors = J[0] * y + np.linalg.norm(J[1:]) * z - v * np.tanh(T**0.5 * y + bias)
        return {
            "E_g": special.huber(1, errors).mean(),
            "E_p": special.huber(1, errors + random.normal(0, noise, len(y))).mean(),
            "E_tr": special.huber(1, inputs @ J - labels).mean(),
            "Q": J @ J,
            "R": T**0.5 * J[0],
        }

    runs = [run() for _ in range(40)]
    huber = {"formula": "(abs(output - label)^2 - max(abs(output - label) - 1, 0)^2)/2"}
    teacher = {"teacher_activation": "tanh", "teacher_bias": bias, "v": v, "T": T}
    model = unit(loss=huber, eta=eta, gamma=gamma, label_noise=noise, **teacher)
    assert max(distances(runs, ld.offline(model, alpha))) < CHANCE
    assert max(distances(runs, ld.offline(model.replace(gamma=2 * gamma), alpha))) > CHANCE


def hard_margin(random, N, alpha, flip=0, omega=1):
    """E_g of the shortest J with all aligned fields >= 1, or NaN if there is none."""
    inputs = random.standard_normal((round(alpha * N), N))
    fields = omega * inputs[:, 0] + random.normal(0, math.sqrt(1 - omega**2), len(inputs))
    labels = np.sign(fields) * random.choice([-1, 1], len(inputs), p=[flip, 1 - flip])
    # Lawson and Hanson's reduction of a least-distance problem to non-negative least squares.
    matrix = np.vstack([inputs.T * labels, np.ones(len(inputs))])
    multipliers, residual = optimize.nnls(matrix, np.eye(N + 1)[N], maxiter=100 * N)
    J = matrix[:N] @ multipliers
    return {"E_g": math.acos(J[0] / np.linalg.norm(J)) / math.pi if residual > 1e-8 else math.nan}


@pytest.mark.parametrize("teacher", [{}, {"flip": 0.05}, {"omega": 0.95}], ids=str)
def test_maximum_stability_against_hard_margins_at_finite_size(teacher):
    random, model = np.random.default_rng(0), ld.Perceptron(teacher=teacher)
    runs = [hard_margin(random, 100, 2, **teacher) for _ in range(120)]
    assert distances(runs, ld.offline(model, 2, "stability"))[0] < CHANCE
    assert distances(runs, ld.offline(model, 2, "bayes"))[0] > CHANCE


def test_there_is_no_perceptron_of_maximum_stability_past_the_capacity():
    def found(t, **teacher):
        return ld.offline(ld.Perceptron(teacher=teacher), t, "stability")

    assert found(1).capacity == math.inf
    assert found(1, flip=0.5).capacity == pytest.approx(2)  # Cover's result for random labels
    assert found(1, omega=0).capacity == pytest.approx(2)
    random = np.random.default_rng(0)
    for teacher in {"flip": 0.1}, {"omega": 0.9}:
        capacity = found(1, **teacher).capacity
        assert [*found([0.9999 * capacity, 1.0001 * capacity], **teacher).E_g.isnull()] == [0, 1]
        literal = [hard_margin(random, 200, x * capacity, **teacher)["E_g"] for x in (0.75, 1.3)]
        assert [*np.isnan(literal)] == [0, 1]


def test_the_law_of_maximum_stability_and_an_inverted_teacher():
    t = [0, 1e6]
    E_g = ld.offline(ld.Perceptron(), t, "stability").E_g.values
    np.testing.assert_allclose(E_g, [0.5, 0.5005e-6], rtol=1e-4)
    inverted = ld.offline(ld.Perceptron(teacher={"flip": 1}), t, "stability")
    np.testing.assert_allclose(inverted.E_g, 1 - E_g, rtol=1e-12)


def test_the_hinge_loss_without_decay_has_maximum_stability():
    hinge = ld.offline(unit(target=SIGN, loss=HINGE, gamma=1e-6), 3).E_class.item()
    assert hinge == pytest.approx(ld.offline(ld.Perceptron(), 3, "stability").E_g.item(), rel=1e-4)


@pytest.mark.parametrize("model", [unit(), ld.Perceptron()], ids=["committee", "perceptron"])
def test_a_finite_alpha_is_the_size_at_every_time(model):
    expected = ld.offline(model, 3).E_g.item()
    assert ld.offline(model.replace(alpha=3)).E_g.item() == expected
    assert (ld.offline(model.replace(alpha=3), [0, 50]).E_g == expected).all()
    with pytest.raises(ld.InputError, match=r"^t: "):
        ld.offline(model)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"K": 2}, "K = 1"),
        ({"M": 2}, "M = 1"),
        ({"activation": "erf"}, "activation: linear"),
        ({"eta": 0}, "eta is 0"),
        ({"gamma": 0, "alpha": 1}, "gamma > 0"),
        ({"gamma": 0, "loss": "logistic"}, "gamma > 0"),
        ({"gamma": {"initial": 1}}, "a schedule of gamma"),
        ({"loss": {"formula": "(tanh(output) - label)^2"}}, "loss: .* not convex"),
        ({"loss": {"formula": "output*label < 0"}}, "loss: .* not convex"),
    ],
    ids=str,
)
def test_what_the_minimiser_does_not_cover_is_refused(keys, message):
    with pytest.raises(ld.InputError, match=message):
        ld.offline(unit(**keys), 2)


def test_a_student_of_the_other_network_is_refused():
    for model, student in (unit(), "stability"), (ld.Perceptron(), "minimiser"):
        with pytest.raises(ld.InputError, match=r"^student: "):
            ld.offline(model, 2, student)


def test_a_minimiser_that_misses_its_accuracy_is_an_error(monkeypatch):
    monkeypatch.setattr(minimiser, "LEVELS", 2)
    monkeypatch.setattr(minimiser, "TOLERANCE", 1e-12)
    with pytest.raises(ld.SolverError, match=r"at alpha = 2: the finest quadratures differ"):
        ld.offline(unit(target=SIGN, loss=HINGE), 2)
