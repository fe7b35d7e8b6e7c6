"""The theory with any functions, tasks and inputs, against reference values and exact results."""

import math

import numpy as np
import pytest
import xarray as xr
from numpy.polynomial import hermite_e
from scipy import integrate

import learndyn as ld
from agreement import assert_solves, reference, without_errors
from learndyn.numerics.quadrature import two_slopes
from learndyn.theory.ode import stiff

CASES = [
    case
    for name in ("any-network", "changing-world")
    for case in reference(name)["cases"]
    if case["network"] == "Committee"
]
UNEVEN = {"Q0": [[0.5, 0.1], [0.1, 0.4]], "R0": [[0.2, 0.05], [0.0, 0.15]]}
LINEAR = {"K": 1, "M": 1, "activation": "linear", "Q0": 0}


def solved(t, **keys):
    return ld.solve(ld.Committee(**keys), t)


def gaussian_mean(f, count=80):
    z, weights = hermite_e.hermegauss(count)
    return f(z) @ weights / weights.sum()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
@pytest.mark.slow
def test_reference_values(case):
    _, result = assert_solves(case)
    assert result.attrs["method"] == ("ode" if case["rtol"] < 1e-5 else "quadrature")


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("erf", {"formula": "erf(x/sqrt(2))"}),
        ("relu", {"formula": "max(x, 0)"}),
        ("linear", {"hermite": [0, 1]}),
    ],
)
@pytest.mark.slow
def test_a_function_equal_to_a_closed_form_gives_it_within_the_stated_error(name, own):
    keys = {"Q0": UNEVEN["Q0"], "R0": [[0.2], [0]], "eta": 0.5, "eta_w": 0.2, "label_noise": 0.2}
    closed, found = (solved([1, 3], **keys, activation=each) for each in (name, own))
    for quantity in without_errors(closed):
        assert (abs(found[quantity] - closed[quantity]) <= found[f"{quantity}_error"]).all()
        assert found[f"{quantity}_error"].max() < 1e-3


@pytest.mark.slow
def test_two_slopes_have_closed_forms_that_mehler_s_expansion_confirms(monkeypatch):
    keys = {"Q0": UNEVEN["Q0"], "R0": [[0.2], [0]], "eta": 0.3, "eta_w": 0.2, "label_noise": 0.2}
    keys |= {"activation": {"formula": "max(x, x/10)"}, "teacher_activation": {"formula": "abs(x)"}}
    closed = solved([1], **keys)
    moved = solved([1], **keys | {"activation": {"formula": "max(x, x/10 + 0.1)"}})
    monkeypatch.setattr(two_slopes, "_slopes", lambda unit, rule: None)
    expanded = solved([1], **keys)
    assert closed.E_g != expanded.E_g
    assert abs(moved.E_g - closed.E_g) > 10 * moved.E_g_error
    for name in without_errors(closed):
        assert (abs(expanded[name] - closed[name]) <= expanded[f"{name}_error"]).all()


def test_logistic_regression_is_a_perceptron_s_rule():
    rule, start = {"formula": "1/(1 + exp(h))"}, {"Q0": 0.5, "R0": 0.1}
    perceptron = ld.solve(ld.Perceptron(rule=rule, **start), [1, 5])
    unit = solved([1, 5], **LINEAR | start, target={"formula": "sign(y1)"}, loss="logistic")
    for name in "Q", "R":
        found, error = unit[name].squeeze(), unit[f"{name}_error"].squeeze()
        assert (abs(found - perceptron[name]) <= error).all()
        assert (error < 0.01 * found.max()).all()


@pytest.mark.parametrize("k", [1, 2, 3])
def test_spherical_descent_on_a_hermite_target(k):
    he, eta = hermite_e.HermiteE.basis(k) / math.sqrt(math.factorial(k)), 0.02

    def change(t, R):
        rest = math.sqrt(1 - R[0] ** 2)
        given = np.vectorize(
            lambda y: gaussian_mean(lambda z: he.deriv()(R[0] * y + rest * z) ** 2, 9)
        )
        W = gaussian_mean(lambda y: he(y) ** 2 * given(y), 9)
        return eta * k * R ** (k - 1) * (1 - R**2) - eta**2 * R * W / 2

    expected = integrate.solve_ivp(change, (0, 40), [0.3], t_eval=[10, 40], rtol=1e-9).y[0]
    keys = {"activation": {"hermite": [0] * k + [1]}, "loss": "correlation", "normalise": True}
    found = solved([10, 40], K=1, M=1, Q0=1, R0=0.3, eta=eta, **keys)
    np.testing.assert_allclose(found.R.squeeze(), expected, rtol=1e-5)
    np.testing.assert_allclose(found.E_g, -(expected**k), rtol=1e-5)


def test_a_batch_fraction_maps_the_error_of_a_linear_unit():
    eta, beta, sigma, E_g = 0.9, 0.5, 0.3, [0.5]
    for _ in range(4):
        E_g.append(((1 - eta * beta) ** 2 + eta**2 * beta) * E_g[-1] + eta**2 * beta * sigma**2 / 2)
    keys = LINEAR | {"eta": eta, "batch": {"fraction": beta}}
    np.testing.assert_allclose(solved([0, 0.6, 1, 1.4, 2], **keys, label_noise=sigma).E_g, E_g)
    assert ld.relaxation(ld.Committee(**keys)).eta_c == pytest.approx(2 / (1 + beta), rel=1e-6)


@pytest.mark.parametrize("activation", ["erf", "tanh"])
def test_one_band_is_white_inputs_rescaled(activation):
    band = solved([1, 6], **UNEVEN, activation=activation, eta=0.4, spectrum={"values": [2]})
    scaled = {name: 2 * np.array(value) for name, value in UNEVEN.items()}
    white = solved([1, 6], **scaled, T=2, activation=activation, eta=0.8)
    np.testing.assert_allclose(band.E_g, white.E_g, rtol=1e-6)
    np.testing.assert_allclose(2 * band.R, white.R, rtol=1e-6)


def test_a_wide_power_law_agrees_with_the_equations_of_its_modes_and_their_exponent():
    """Each mode's squared distance obeys a linear equation, which an eigensystem solves."""
    a, b, eta, t = 1.5, 0.5, 0.01, np.array([0.1, 20, 200, 2000])
    j = np.arange(1, 1001.0)
    values, shares = j**-a / np.mean(j**-a), j**-b / np.sum(j**-b)
    rates, axes = np.linalg.eigh(
        eta**2 / 1000 * np.outer(values, values) - 2 * eta * np.diag(values)
    )
    expected = np.exp(np.outer(t, rates)) @ ((values @ axes) * (shares @ axes)) / 2
    found = solved(t, **LINEAR, eta=eta, spectrum={"power": a, "teacher_power": b, "modes": 1000})
    np.testing.assert_allclose(found.E_g, expected, rtol=1e-5)
    assert math.log10(found.E_g[2] / found.E_g[1]) == pytest.approx(-(a + b - 1) / a, abs=0.08)


@pytest.mark.parametrize("keys", [{"eta_w": 0.1, "label_noise": 0.1}, {"normalise": True}])
def test_the_implicit_solver_agrees_with_the_explicit_one(monkeypatch, keys):
    model = ld.Committee(**UNEVEN, **keys, eta=0.5, spectrum={"power": 2, "modes": 8})
    solver, used = stiff.solver, []
    monkeypatch.setattr(stiff, "solver", lambda *given: used.append(1) or solver(*given))
    explicit = ld.solve(model, [1, 30])
    assert not used
    monkeypatch.setattr(stiff, "MIN_DURATION", 0)
    xr.testing.assert_allclose(ld.solve(model, [1, 30]), explicit, rtol=0, atol=1e-7)
    assert used


@pytest.mark.parametrize(
    "keys",
    [
        {"perturbation": 1e-10, "K": 2, "M": 2},
        UNEVEN | {"activation": "softplus", "eta_bias": 0.1},
        UNEVEN | {"batch": {"fraction": 0.3}},
    ],
)
def test_a_phase_that_changes_nothing_changes_no_number(keys):
    phases = [{"from": 2}, {"from": 3.5, "eta": 1, "label_noise": 0}]
    xr.testing.assert_equal(solved([1, 2, 5], **keys, phases=phases), solved([1, 2, 5], **keys))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"phases": [{"from": 2}, {"from": 1}]}, "times should increase, but 1 follows 2"),
        ({"phases": [{"from": 1, "T": 2}]}, "T: cannot change in a phase: it fixes the state"),
        ({"target": {"formula": "y1"}, "v": 2}, "^v: cannot be combined with target"),
        ({"target": {"formula": "y3"}}, "uses y3, but M = 2"),
        ({"drift": 0.1, "spectrum": {"values": [1, 2]}}, "^drift: .* a spectrum"),
        ({"drift": 0.1, "batch": {"fraction": 1}}, "^drift: .* a batch fraction"),
        ({"natural": True, "normalise": True}, "^normalise: is not covered by natural gradient"),
        ({"natural": True, "activation": "tanh"}, "not inverted for tanh units"),
        ({"eta": "local", "loss": "logistic"}, "^loss: is not covered by eta: local"),
        ({"tasks": {"count": 2}, "alpha": 2}, "^tasks: needs fresh examples"),
        ({"tasks": {"count": 2}, "task": [0.5, 0.6]}, "should sum to 1"),
    ],
)
def test_conflicting_keys_are_refused(keys, words):
    with pytest.raises(ValueError, match=words):
        ld.Committee(**UNEVEN | keys)
