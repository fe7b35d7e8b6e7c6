"""The exact theory of the Hebb rule."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, optimize, stats

import learndyn as ld
from agreement import assert_solves, reference

CASES = reference("restricted-hebbian")["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_solution_matches_the_reference(case):
    model, result = assert_solves(case)
    assert result.attrs["method"] == "hebbian"
    turn = ld.turning_point(model)
    values = {**result, "t_star": turn.t_star, "t_star_kind": turn.kind}
    for name, expected in case.get("also", {}).items():
        if not isinstance(expected, str):
            expected = pytest.approx(expected, rel=case["rtol"], abs=case["atol"])
        assert values[name].item() == expected


def mean_label(y, flip, sigma, wedge):
    """tau(y), from the teacher's definition."""
    below = stats.norm(y / np.hypot(1, sigma), sigma / np.hypot(1, sigma)).cdf
    return (1 - 2 * flip) * (2 * (1 - below(wedge) + below(0) - below(-wedge)) - 1)


@pytest.mark.parametrize("alpha", [0.5, 3, "inf"])
def test_the_conditional_density_integrates_to_the_density_and_the_training_error(alpha):
    teacher = {"flip": 0.1, "sigma": 0.75, "wedge": 0.5}
    model = ld.Perceptron(alpha=alpha, gamma=0.5, R0=0.4, teacher=teacher)
    x, y = np.linspace(-25, 25, 1001), np.linspace(-8, 8, 81)
    result = ld.solve(model, 2, x, y).isel(t=0)
    assert result.conditional_density.dims == ("x", "y", "T")
    np.testing.assert_allclose(result.conditional_density.integrate("x"), 1, atol=1e-9)

    tau = result.y.copy(data=mean_label(y, **teacher))
    weight = (1 + result["T"] * tau) / 2 * np.exp(-(result.y**2) / 2) / np.sqrt(2 * np.pi)
    joint = (result.conditional_density * weight).integrate("y")
    np.testing.assert_allclose(joint.sum("T"), result.density, atol=1e-10)
    wrong = 2 * integrate.simpson(joint.sel(T=1)[:501], x=x[:501])
    assert wrong == pytest.approx(result.E_tr.item(), abs=1e-7)


def test_without_decay_the_visits_are_poisson():
    model = ld.Perceptron(alpha=0.7, eta=1.3, R0=0.2)
    x, visits = np.linspace(-6, 12, 19), np.arange(60)
    result = ld.solve(model, 2, x, y=0.5).isel(t=0, y=0)
    R, Q = result.R.item(), result.Q.item()
    gaussians = stats.norm.pdf(x[:, None], 0.5 * R + 1.3 * visits, np.sqrt(Q - R * R))
    expected = gaussians @ stats.poisson.pmf(visits, 2 / 0.7)
    np.testing.assert_allclose(result.conditional_density.sel(T=1), expected, atol=1e-13)


def scales(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


@given(scales(-3, 6), scales(-2, 2), scales(-9, 3), st.floats(-1, 1), scales(-3, 7))
def test_constant_rates_follow_their_closed_form(alpha, eta, gamma, R0, t):
    model = ld.Perceptron(alpha=alpha, eta=eta, gamma=gamma, R0=R0)
    a, b = -eta * np.expm1(-gamma * t) / gamma, -(eta**2) * np.expm1(-2 * gamma * t) / (2 * gamma)
    R = R0 * np.exp(-gamma * t) + np.sqrt(2 / np.pi) * a
    V = (1 - R0**2) * np.exp(-2 * gamma * t) + b + a * a / alpha
    result = ld.solve(model, t)
    np.testing.assert_allclose(
        [result.Q[0], result.E_g[0]], [V + R * R, np.arctan2(V**0.5, R) / np.pi], 1e-9
    )
    assert result.E_tr <= result.E_p + 1e-10  # its own visits can only help an example


@pytest.mark.parametrize("powers", [(2, 0), (0.5, 1), (-1, 0.5), (1, 2), (0, -0.5)])
def test_schedules_follow_their_differential_equations(powers):
    eta, gamma = ({"initial": 0.8, "timescale": 0.3, "power": power} for power in powers)
    model, rho, t = (
        ld.Perceptron(alpha=2, eta=eta, gamma=gamma, R0=0.3),
        np.sqrt(2 / np.pi),
        [1, 300],
    )

    def flow(t, state):
        (a, R, V), rate, decay = state, model.eta.at(t), model.gamma.at(t)
        return [rate - decay * a, rho * rate - decay * R, rate**2 + rate * a - 2 * decay * V]

    _, R, V = integrate.solve_ivp(
        flow, (0, 300), [0, 0.3, 0.91], "LSODA", t, rtol=1e-11, atol=1e-30
    ).y
    result = ld.solve(model, t)
    np.testing.assert_allclose([result.R, result.Q], [R, V + R * R], 1e-8)


@pytest.mark.parametrize("teacher", [{}, {"flip": 0.1, "sigma": 0.02, "wedge": 0.3}])
@pytest.mark.parametrize(("eta", "t"), [(1, 1e-5), (1e-3, 2)])
def test_the_training_error_of_a_nearly_aligned_student(teacher, eta, t):
    result = ld.solve(ld.Perceptron(alpha=1, eta=eta, R0=1, teacher=teacher), t).squeeze()
    R, S, visits = result.R.item(), eta * np.sqrt(t + t * t), np.arange(30)

    def wrong(y):
        tau = mean_label(y, **teacher) if teacher else 1
        plus, minus = (stats.norm.cdf(-(T * R * y + eta * visits) / S) for T in (1, -1))
        return (
            stats.norm.pdf(y)
            * ((1 + tau) * plus + (1 - tau) * minus)
            @ stats.poisson.pmf(visits, t)
        )

    expected = integrate.quad(wrong, 0, 9, points=[S, 10 * S, 0.1, 0.3], epsabs=1e-13, epsrel=0)[0]
    assert result.E_tr.item() == pytest.approx(expected, abs=1e-11)


def test_the_errors_stay_correct_when_Q_underflows():
    result = ld.solve(ld.Perceptron(alpha=1, eta=0, gamma=1, R0=0.5), 2000)
    assert (result.Q.item(), result.E_g.item()) == (0, pytest.approx(1 / 3))


def test_undefined_values_are_nan_and_unresolved_ones_raise():
    assert np.isnan(ld.solve(ld.Perceptron(alpha=1, Q0=0), 0)[["E_g", "E_tr"]].to_array()).all()
    with pytest.warns(UserWarning, match="point mass"):
        assert (
            ld.solve(ld.Perceptron(alpha=1, R0=1), 0, x=0, y=0).conditional_density.isnull().all()
        )
    with pytest.raises(ld.SolverError, match="so nearly aligned"):
        ld.solve(ld.Perceptron(alpha=1, R0=1), 1e-14)


@pytest.mark.parametrize(
    "values",
    [
        {"eta": 0.2, "gamma": 0, "R0": 0.6, "alpha": 1},
        {"eta": 0.2, "gamma": 0.5, "R0": -0.5, "alpha": 1, "teacher": {"wedge": 2}},
        {"eta": {"initial": 10, "power": 2}, "gamma": 0.5, "alpha": 4, "teacher": {"flip": 0.2}},
    ],
)
def test_the_turning_point_is_the_extremum_of_the_curve(values):
    model = ld.Perceptron(**values)
    turn = ld.turning_point(model)
    sign = {"min": 1, "max": -1}[turn.kind.item()]
    best = optimize.minimize_scalar(lambda t: sign * ld.solve(model, t).E_g.item(), bounds=(0, 25))
    assert turn.t_star == pytest.approx(best.x, abs=1e-4)
    assert turn.E_g == pytest.approx(sign * best.fun, abs=1e-10)


@pytest.mark.parametrize("eta", [1, {"initial": 1, "power": 1e-30}])
def test_a_monotonic_curve_has_no_turning_point(eta):
    assert ld.turning_point(ld.Perceptron(alpha=1, gamma=0.5, eta=eta)).kind == "none"
