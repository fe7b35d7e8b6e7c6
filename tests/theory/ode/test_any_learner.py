"""Mixtures, spikes, tokens and any loss, against references, closed forms and other solvers."""

import math

import numpy as np
import pytest
import xarray as xr
from scipy import stats

import learndyn as ld
from agreement import CHANCE, distance, reference, without_errors

CASES = reference("any-learner")["cases"]
TWO = {"means": [[1.5], [-1.5]], "labels": [1, -1]}


def assert_same(found, expected, names=None, margin=0.0):
    """The two theories may differ by the errors that they state."""
    for name in names or without_errors(expected):
        allowed = found[f"{name}_error"].values.ravel() + expected[f"{name}_error"].values.ravel()
        gap = np.abs(found[name].values.ravel() - expected[name].values.ravel())
        assert (gap <= allowed + margin).all(), name
        assert allowed.max() < 0.03 * np.abs(expected[name]).max(), name


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
@pytest.mark.slow
def test_reference_curves(case):
    result = ld.solve(getattr(ld, case["network"])(**case["model"]), case["t"])
    for name, expected in case["expected"].items():
        gap = np.abs(result[name] - np.array(expected))
        assert gap.max() <= (1e-3 if name == "E_class" else 1e-4 * np.abs(expected).max()), name
        assert (gap <= result[f"{name}_error"] + (1e-3 if name == "E_class" else 1e-5)).all(), name


def two_units(x, y, w):
    return (
        w[0] * math.erf(x[0] / 2**0.5) + w[1] * math.erf(x[1] / 2**0.5) - math.erf(y[0] / 2**0.5)
    ) ** 2 / 2


@pytest.mark.parametrize(
    "loss",
    [{"formula": "(w1*erf(x1/sqrt(2)) + w2*erf(x2/sqrt(2)) - erf(y1/sqrt(2)))^2/2"}, two_units],
    ids=["formula", "python"],
)
@pytest.mark.slow
def test_a_loss_that_spells_out_a_committee(loss):
    keys = {
        "M": 1,
        "R0": [[0.3], [-0.1]],
        "w0": [1, 0.5],
        "eta_w": 0.4,
        "gamma": 0.1,
        "gamma_w": 0.1,
    }
    learner = ld.solve(ld.Learner(loss=loss, **keys), [1, 4])
    assert_same(learner, ld.solve(ld.Committee(**keys), [1, 4]))
    assert learner.w.dims == ("t", "scalar")


def on_mistakes(x, label):
    return -label * (x * label <= 0)


@pytest.mark.parametrize("gradient", [{"formula": "-label*(x1*label <= 0)"}, on_mistakes])
@pytest.mark.slow
def test_the_perceptron_rule_as_a_gradient(gradient):
    keys = {"Q0": 0.8, "R0": 0.2, "eta": 0.7, "gamma": 0.05}
    mistakes, sign = {"formula": "x1*label < 0"}, {"formula": "sign(y1)"}
    learner = ld.solve(ld.Learner(loss=mistakes, gradient=gradient, target=sign, **keys), [1, 5])
    assert_same(
        learner, ld.solve(ld.Perceptron(rule="perceptron", **keys), [1, 5]), ["E_g", "Q", "R"]
    )


@pytest.mark.slow
def test_one_cluster_at_the_origin_and_one_token_change_nothing():
    committee = ld.Committee(K=2, M=1, R0=[[0.2], [0]], label_noise=0.2)
    clustered = ld.solve(committee.replace(mixture={"means": [[0]]}), [1, 3])
    assert_same(clustered, ld.solve(committee, [1, 3]))
    np.testing.assert_allclose(clustered.E_cluster.sel(cluster=1), clustered.E_g)
    plain = ld.Learner(loss={"formula": "(tanh(x1) - y1)^2"}, R0=0.1, eta=0.3)
    token = plain.replace(tokens={"count": 1}, loss={"formula": "(tanh(x[1,1]) - y[1,1])^2"})
    xr.testing.assert_allclose(ld.solve(token, 2), ld.solve(plain, 2))
    xr.testing.assert_allclose(ld.simulate(token, 2, 50), ld.simulate(plain, 2, 50))


@pytest.mark.parametrize(("omega", "eta"), [(1, 0.5), (3, 1.0)])
def test_oja_reaches_its_limit(omega, eta):
    loss = {"formula": "-x1**2/2"}
    model = ld.Learner(loss=loss, normalise=True, Q0=1, R0=0.1, spikes=[omega], eta=eta)
    limit = (omega - eta / 2) / (omega * (1 + eta / 2))
    assert ld.solve(model, 60).R.item() ** 2 == pytest.approx(limit, abs=1e-4)


@pytest.mark.slow
def test_softmax_on_eight_unequal_classes_falls_as_in_nmarzz_adam():
    mixture = {"means": 5 * np.eye(8), "labels": range(1, 9), "weights": 1 / np.arange(1, 9)}
    model = ld.Learner(loss="softmax", eta=3, Q0=0.01, mixture=mixture)
    E_g = ld.solve(model, [0, 0.135, 0.145, 1.15, 1.25], tolerance=1e-2).E_g.values
    assert E_g[1] > E_g[0] / 2 > E_g[2]
    assert E_g[3] > E_g[0] / 10 > E_g[4]


@pytest.mark.parametrize(("P", "c"), [(2, 0.5), (3, 0.3)])
@pytest.mark.slow
def test_the_residual_error_of_a_convolution(P, c):
    def output(letter):
        return " + ".join(f"erf({letter}[1,{token + 1}]/sqrt(2))" for token in range(P))

    eta, sigma = 0.02, 1.0
    model = ld.Learner(
        loss={"formula": f"({output('x')} - label)^2/2"},
        target={"formula": output("y")},
        tokens={"count": P, "correlation": c},
        **{"eta": eta, "label_noise": sigma, "Q0": 1, "R0": 0.995},
    )
    expected = eta * sigma**2 / (2 * math.pi) * (P / 3**0.5 + P * (P - 1) * c / (4 - c * c) ** 0.5)
    assert ld.solve(model, 500, tolerance=0.05).E_g.item() == pytest.approx(expected, rel=0.03)


def test_spikes_are_a_band_that_holds_the_teacher():
    """One direction of variance 1 + omega is the limit of a thin band with all of the teacher."""
    keys = {"K": 2, "M": 1, "R0": [[0.2], [0]], "eta": 0.5}
    spiked = ld.solve(ld.Committee(**keys, spikes=2), [1, 4])
    band = {"values": [3, 1], "fractions": [1e-9, 1], "teacher": [1, 0]}
    assert spiked.method == "ode"
    assert_same(spiked, ld.solve(ld.Committee(**keys, spectrum=band), [1, 4]), margin=1e-7)


@pytest.mark.slow
def test_the_error_rate_has_closed_forms():
    keys = {"K": 1, "activation": "linear", "loss": "logistic", "R0": 0.1}
    clustered = ld.solve(ld.Committee(**keys, mixture=TWO), [0, 2, 10])
    exact = stats.norm.sf(1.5 * clustered.R.values.ravel() / np.sqrt(clustered.Q.values.ravel()))
    assert (abs(clustered.E_class - exact) <= clustered.E_class_error).all()
    assert clustered.E_class_error.max() < 1e-3
    for teacher in (
        {"target": {"formula": "sign(y1)"}},
        {"teacher_activation": {"formula": "sign(x)"}},
    ):
        runs = ld.simulate(ld.Committee(**keys, M=1, **teacher), [0, 5], 100, runs=2).squeeze()
        exact = np.arccos(runs.R / np.sqrt(runs.Q)) / np.pi
        assert (abs(runs.E_class - exact) <= runs.E_class_error).all()
    assert "E_class" not in ld.solve(ld.Committee(**keys, M=1, target={"formula": "2*(y1 > 0)"}), 1)


@pytest.mark.slow
def test_a_student_of_length_0_guesses():
    softmax = ld.Learner(loss="softmax", Q0=0, mixture={"means": np.eye(3), "labels": [1, 2, 3]})
    start = ld.solve(softmax, 0)
    assert (start.E_g.item(), start.E_class.item()) == pytest.approx((math.log(3), 2 / 3))
    assert ld.solve(ld.Committee(K=1, Q0=0, mixture=TWO), 0).E_class.item() == pytest.approx(0.5)


@pytest.mark.slow
def test_the_keys_of_test_change_the_errors_and_not_the_learning():
    model = ld.Committee(K=1, loss="logistic", eta_bias=0.5, mixture=TWO | {"weights": [9, 1]})
    plain = ld.solve(model, [1, 5])
    tested = ld.solve(model.replace(test={"mixture": {"weights": [1, 3]}}), [1, 5])
    assert_same(tested, plain, ["Q", "R", "bias", "E_tr", "E_cluster"])
    np.testing.assert_allclose(
        tested.E_g, plain.E_cluster @ xr.DataArray([0.25, 0.75], dims="cluster"), 1e-4
    )
    assert (tested.E_class > plain.E_class + 0.01).all()


def test_a_test_on_another_spectrum():
    """A linear unit from J = 0 has E_g = sum_j lambda_j s_j/2."""
    spectrum = {"values": [2, 0.5], "teacher": [3, 1]}
    model = ld.Committee(K=1, M=1, activation="linear", Q0=0, spectrum=spectrum)
    model = model.replace(test={"spectrum.values": [1, 5]})
    for result in ld.solve(model, 0), ld.simulate(model, 0, 40):
        assert (result.E_g.item(), result.E_tr.item()) == pytest.approx((1, 0.8125))


def overlap(x, y, Q, R, scale=1.0):
    return scale * x[0] * y[0] / math.sqrt(Q[0, 0]) - R[0, 0]


@pytest.mark.slow
def test_measures_are_means_over_an_example():
    measure = {
        "wrong": {"formula": "x1*y1 < 0"},
        "own": {"function": overlap, "parameters": {"scale": 3}},
    }
    model = ld.Learner(loss={"formula": "(x1 - y1)^2/2"}, eta=0.5, measure=measure)
    for result in ld.solve(model, [1, 4]).squeeze(), ld.simulate(model, [1, 4], 100).squeeze():
        rho = result.R / np.sqrt(result.Q)
        assert (abs(result.wrong - np.arccos(rho) / np.pi) <= result.wrong_error).all()
        np.testing.assert_allclose(result.own, 3 * rho - result.R, atol=1e-9)


@pytest.mark.slow
def test_a_loss_of_the_overlaps_alone_is_gradient_flow():
    """With the loss (Q - 2 R)/2, J moves straight to B, and there is no noise."""
    model = ld.Learner(loss={"formula": "Q[1,1]/2 - R[1,1]"}, Q0=1, eta=0.5)
    theory, left = ld.solve(model, [1, 3]).squeeze(), np.exp(-0.5 * np.array([1, 3]))
    np.testing.assert_allclose([theory.R, theory.Q], [1 - left, left**2 + (1 - left) ** 2], 1e-5)
    for method in "chain", "literal":
        run = ld.simulate(model, 1, 10, method=method)
        assert run.R.item() == pytest.approx(1 - 0.95**10)


@pytest.mark.slow
def test_a_learner_without_fixed_vectors():
    model = ld.Learner(loss={"formula": "x1^2/2"}, Q0=1, eta=0.5)
    theory, runs = ld.solve(model, 2), ld.simulate(model, 2, 400, runs=16)
    assert set(without_errors(theory)) == set(without_errors(runs)) == {"E_g", "E_p", "E_tr", "Q"}
    assert theory.Q.item() == pytest.approx(math.exp(2 * (0.25 - 1)), rel=1e-4)
    assert distance(runs.Q, theory.Q, 1 / 400) < CHANCE


@pytest.mark.slow
def test_the_theory_follows_a_random_start_of_xor():
    xor = {"means": [[2, 0], [-2, 0], [0, 2], [0, -2]], "labels": [1, 1, -1, -1], "deviations": 0.5}
    keys = {"activation": "square", "loss": "logistic", "w0": [1, -1], "eta": 0.02}
    model = ld.Committee(**keys, mixture=xor, start="random")
    runs = ld.simulate(model, [0, 100], 400, runs=2).R
    followed = ld.solve(model, [0, 100], from_run=1, N=400).R
    np.testing.assert_allclose(followed[0], runs[1, 0], atol=1e-12)
    assert abs(followed[1] - runs[1, 1]).max() < 0.15 < abs(followed[1] - runs[0, 1]).max()


@pytest.mark.slow
def test_starts_that_the_theory_cannot_leave_are_reported():
    with pytest.warns(UserWarning, match="overlaps with the teacher stay at 0"):
        ld.solve(ld.Learner(loss={"formula": "-x1^2/2"}, normalise=True, spikes=[2]), 1)
    soft = {"formula": "-log(exp(x1 - Q[1,1]/2) + exp(x2 - Q[2,2]/2))"}
    with pytest.warns(UserWarning, match="units 1 and 2 start alike"):
        ld.solve(ld.Learner(loss=soft, mixture={"means": [[2, 0], [0, 2]]}), 1)


@pytest.mark.slow
def test_a_blow_up_in_finite_time_is_a_divergence():
    model = ld.Learner(loss={"formula": "-x1^4"})
    for compute in lambda: ld.solve(model, 5), lambda: ld.simulate(model, 5, 100):
        with pytest.raises(ld.SolverError, match="diverged"):
            compute()
