"""The committee's learning curves, against reference values, closed forms and quadrature."""

import numpy as np
import pytest
from scipy import special

import learndyn as ld
from agreement import assert_solves, reference
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.refinement import first_rule
from learndyn.theory.ode.equations import rhs
from learndyn.theory.ode.system import OdeSystem

CASES = {case["id"]: case for case in reference("committee-machine")["cases"]}
EQUAL = [[0.5, 0.5], [0.5, 0.5]]


@pytest.mark.parametrize("name", CASES)
def test_reference_case(name):
    _, result = assert_solves(CASES[name] | {"atol": 1e-6})
    assert result.R.dims == ("t", "student", "teacher")
    assert result.attrs["method"] == "ode"


@pytest.mark.parametrize("eta", [0.1, 1, 1.9, 2, 2.1])
def test_a_linear_unit_is_right_within_its_stated_error(eta):
    t = np.linspace(0, 200 if eta <= 2 else 10, 801)
    result = ld.solve(ld.Committee(K=1, M=1, activation="linear", eta=eta), t)
    exact = 0.75 * np.exp((eta * eta - 2 * eta) * t)
    assert (abs(result.E_g - exact) <= result.E_g_error).all()
    np.testing.assert_allclose(result.E_g, exact, rtol=1e-9, atol=3e-11)


def test_erf_tail_keeps_its_slope_down_to_its_stated_error():
    result = ld.solve(ld.Committee(K=2, M=2, eta=1.5, perturbation=0.01), np.arange(150, 1000, 10))
    resolved = result.E_g.values[result.E_g > result.E_g_error]
    assert resolved.min() < 1e-11
    np.testing.assert_allclose(np.diff(np.log(resolved)) / 10, -0.12, atol=0.015)


@pytest.mark.parametrize(("K", "eta", "since"), [(2, 1.5, 300), (2, 0.5, 2000), (5, 0.7, 4000)])
@pytest.mark.slow
def test_the_error_covers_a_vanished_E_g_between_the_solver_s_steps(K, eta, since):
    model = ld.Committee(K=K, M=K, eta=eta, perturbation=0.01)
    result = ld.solve(model, np.linspace(since, 2 * since, 3001))
    assert (abs(result.E_g) <= result.E_g_error).all()
    assert result.E_g_error.max() < 1e-11


def test_schedules_follow_their_integrals():
    eta, gamma = {"initial": 1.2, "timescale": 3}, {"initial": 0.4, "timescale": 2, "power": 2}
    t = np.array([0, 1, 10])
    learning = ld.solve(ld.Committee(K=1, M=1, activation="linear", eta=eta), t)
    np.testing.assert_allclose(learning.R[:, 0, 0], 1 - (1 + t / 3) ** -3.6, atol=1e-10)
    decaying = ld.solve(ld.Committee(K=1, M=1, eta=0, gamma=gamma, gamma_w=gamma), t)
    factor = np.exp(-0.4 * t / (1 + t / 2))
    np.testing.assert_allclose(decaying.w[:, 0], factor)
    np.testing.assert_allclose(decaying.Q[:, 0, 0], 0.5 * factor**2)


@pytest.mark.parametrize("activation", ["erf", "linear"])
def test_right_hand_side_is_the_average_of_one_step(activation):
    """Gauss-Hermite quadrature over all four fields uses none of the closed forms."""
    model = ld.Committee(
        activation=activation,
        T=[[0.7, 0.2], [0.2, 0.5]],
        v=[1.2, -0.8],
        w0=[0.9, -0.4],
        label_noise=0.3,
        Q0=[[0.6, 0.1], [0.1, 0.4]],
        R0=[[0.2, -0.1], [0.05, 0.3]],
        eta=0.7,
        eta_w=0.3,
        gamma=0.1,
        gamma_w=0.2,
    )
    Q, R, w, bias = Overlaps.initial(model)
    nodes, weights = special.roots_hermitenorm(26)
    grid = np.indices((26,) * 4).reshape(4, -1)
    h = np.linalg.cholesky(np.block([[Q, R], [R.T, np.array(model.T)]])) @ nodes[grid]
    p = (weights / weights.sum())[grid].prod(axis=0)
    g, slope = h, np.ones_like(h)
    if activation == "erf":
        g, slope = special.erf(h / np.sqrt(2)), np.sqrt(2 / np.pi) * np.exp(-h * h / 2)
    delta, push = w @ g[:2] - np.array(model.v) @ g[2:], -0.7 * w[:, None] * slope[:2]
    drift = (push * delta * p) @ h.T
    dQ = drift[:, :2] + drift[:, :2].T + (push * (delta**2 + 0.09) * p) @ push.T - 0.2 * Q
    expected = Overlaps(dQ, drift[:, 2:] - 0.1 * R, -0.3 * g[:2] @ (delta * p) - 0.2 * w, bias)
    ode = OdeSystem.full(model, OdeState.initial(model))
    np.testing.assert_allclose(
        ode(0, ode.start), ode.vector(OdeState.of(model, expected)), atol=2e-7
    )


@pytest.mark.parametrize(
    "network", [{}, {"activation": "tanh"}, {"M": 1, "loss": "logistic"}], ids=str
)
@pytest.mark.parametrize(("key", "value"), [("label_noise", 0.4), ("drift", 0.2), ("gamma_w", 0.3)])
def test_any_coefficient_can_follow_a_schedule(network, key, value):
    """At t = 2 the scheduled equations must be those of a model that has the value throughout."""
    keys = {"K": 2, "M": 2, "perturbation": 0.2, "label_noise": 0.1, "eta_w": 0.1} | network
    models = ld.Committee(**keys), ld.Committee(**keys | {key: value})
    rule = first_rule(models[0]) if network else None
    ode, changed = (OdeSystem.full(model, OdeState.initial(model), rule) for model in models)
    final = getattr(changed.parameters.values, key)
    scheduled = ode.parameters._replace(schedules={key: lambda t: final * t / 2})
    np.testing.assert_allclose(rhs(2, ode.start, scheduled), changed(0, ode.start), atol=1e-6)
    assert np.abs(ode(2, ode.start) - changed(0, ode.start)).max() > 1e-3


def test_sixteen_units_with_and_without_symmetry():
    R0 = 0.1 * np.eye(16)
    symmetric = ld.solve(ld.Committee(R0=R0, eta=0.2), [1, 5])
    R0 += np.random.default_rng(0).uniform(0, 1e-9, (16, 16)) + 1e-8
    generic = ld.solve(ld.Committee(R0=R0, eta=0.2), [1, 5])
    np.testing.assert_allclose(symmetric.Q, generic.Q, atol=1e-6)
    assert generic.E_g[1] < generic.E_g[0]


@pytest.mark.parametrize(
    ("values", "height"),
    [
        ({"Q0": EQUAL}, 0.041105979),
        ({"Q0": 0.5}, 0.034627736),
        ({"Q0": [[0.5, 0], [0, 0.3]]}, 0.034627736),
        ({"v": [1, -1], "w0": [1, -1]}, 0.034627736),
    ],
)
def test_a_symmetric_start_warns_and_stays_on_the_plateau(values, height):
    with pytest.warns(UserWarning, match="never specialise"):
        result = ld.solve(ld.Committee(K=2, M=2, eta=1.5, **values), [250, 2000])
    np.testing.assert_allclose(result.E_g, height, atol=1e-5)


def test_it_warns_if_rounding_errors_rival_the_perturbation():
    """This start, the lectures' own, seeds the escape only at order X^2."""
    model = ld.Committee(R0=[[0.1, 0.1 + 1e-8], [0.1 - 1e-8, 0.1]], eta=1.5)
    with pytest.warns(UserWarning, match="rounding errors decide"):
        ld.solve(model, np.linspace(0, 700, 71))
    with pytest.raises(ld.SolverError, match="rounding errors decide"):
        ld.plateau_length(model)


def test_it_warns_if_the_perturbation_is_lost_in_rounding():
    with pytest.warns(UserWarning, match="rounding errors decide"):
        ld.solve(ld.Committee(K=2, M=2, eta=1.5, perturbation=1e-30), [1000])


@pytest.mark.slow
def test_an_absurd_rate_fails_instead_of_hanging():
    with pytest.raises(ld.SolverError, match=r"too fast to follow|diverged"):
        ld.solve(ld.Committee(K=2, M=2, eta=1e6, perturbation=1e-4), [1])


def test_divergence_is_reported_with_time_and_rate():
    with pytest.raises(ld.SolverError, match=r"diverged.* t = 6\.\d+, with eta = 3"):
        ld.solve(ld.Committee(K=1, M=1, activation="linear", eta=3), [100])
    with pytest.warns(UserWarning, match=r"seems to diverge.* t = \d+.*eta = 8"):
        ld.solve(ld.Committee(K=2, M=2, eta=8, perturbation=0.1), [1000])


def test_time_zero_is_the_start():
    result = ld.solve(ld.Committee(K=2, M=2, Q0=0, perturbation=1e-10, label_noise=0.2), 0)
    assert result.E_g.item() == pytest.approx(1 / 3)
    assert result.E_p.item() == result.E_tr.item() == pytest.approx(1 / 3 + 0.02)
