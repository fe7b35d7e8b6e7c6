"""Rates as steps, points and functions of time, in every method."""

import math

import numpy as np
import pytest
import xarray as xr
from scipy import integrate

import learndyn as ld
from agreement import CHANCE, distance

DRIVE = math.sqrt(2 / math.pi)
T = [0.5, 2, 3.5, 8]


def halving(t, every=3):
    return 0.5 ** math.floor(t / every)


RATES = {
    "steps": ({"steps": [[0, 1], [2, 0], [3, 2]]}, lambda t: 1 if t < 2 else 2 * (t >= 3), [2, 3]),
    "points": (
        {"points": [[1, 0], [3, 2], [6, 0.5]]},
        lambda t: np.interp(t, [1, 3, 6], [0, 2, 0.5]),
        [1, 3, 6],
    ),
    "formula": ({"formula": "1 + cos(t)"}, lambda t: 1 + math.cos(t), []),
    "python": (halving, halving, [3, 6]),
    "pulse": (
        {"formula": "0.1 + 300*(5.1 < t < 5.101)"},
        lambda t: 0.1 + 300 * (5.1 < t < 5.101),
        [5.1, 5.101],
    ),
    "bump": (
        {"formula": "0.1 + h*exp(-((t - 5.1)/0.001)^2)", "parameters": {"h": 300}},
        lambda t: 0.1 + 300 * math.exp(-(((t - 5.1) / 0.001) ** 2)),
        [5.09, 5.1, 5.11],
    ),
    "function in steps": (
        {"steps": [[0, 0.5], [1, {"formula": "1/sqrt(t - 0.5)"}]]},
        lambda t: 0.5 if t < 1 else (t - 0.5) ** -0.5,
        [1],
    ),
    "function in points": (
        {"points": [[1, {"formula": "1/t"}], [4, halving]]},
        lambda t: np.interp(t, [1, 4], [1, 0.5]),
        [1, 4],
    ),
}


def integral(function, end, breaks, start=0):
    inside = [t for t in breaks if start < t < end]
    return integrate.quad(function, start, end, points=inside or None, epsabs=1e-13, limit=200)[0]


@pytest.mark.parametrize("method", ["hebbian", "ode"])
@pytest.mark.parametrize("form", RATES)
def test_hebb_follows_the_integrals_of_eta(form, method):
    given, eta, breaks = RATES[form]
    result = ld.solve(ld.Perceptron(eta=given, gamma=0.2), T, method=method)
    for t, R, Q in zip(T, result.R.values, result.Q.values, strict=True):
        a = integral(lambda s, t=t: eta(s) * math.exp(0.2 * (s - t)), t, breaks)
        b = integral(lambda s, t=t: (eta(s) * math.exp(0.2 * (s - t))) ** 2, t, breaks)
        expected = DRIVE * a, math.exp(-0.4 * t) + (DRIVE * a) ** 2 + b
        np.testing.assert_allclose((R, Q), expected, 1e-8, 1e-12)


@pytest.mark.parametrize("form", RATES)
def test_the_two_exact_solvers_agree_under_a_schedule_of_decay(form):
    given, gamma, breaks = RATES[form]
    model = ld.Perceptron(gamma=given, R0=0.3)
    exact, ode = (ld.solve(model, T, method=method) for method in ("hebbian", "ode"))
    xr.testing.assert_allclose(exact[["Q", "R"]], ode[["Q", "R"]], rtol=1e-8)
    left = ld.solve(ld.Perceptron(eta=0, gamma=given), 8).Q.item()
    assert left == pytest.approx(math.exp(-2 * integral(gamma, 8, breaks)), 1e-9)


@pytest.mark.parametrize("start", [{"Q0": 0}, {"R0": 1}])
@pytest.mark.parametrize(
    "eta",
    [
        {"points": [[0, 0], [1, 1]]},
        {"points": [[1, 0], [3, 1]]},
        {"steps": [[0, 0], [1, 1]]},
        {"formula": "max(t - 1, 0)^2"},
        {"formula": "1 - cos(t)"},
    ],
)
@pytest.mark.slow
def test_a_rate_may_rise_from_zero_at_a_singular_start(eta, start):
    model = ld.Perceptron(eta=eta, gamma=0.1, **start)
    exact, ode = (ld.solve(model, [0, *T], method=method) for method in ("hebbian", "ode"))
    xr.testing.assert_allclose(exact[["E_g", "Q", "R"]], ode[["E_g", "Q", "R"]], rtol=1e-6)


@pytest.mark.parametrize("form", ["steps", "points", "python", "pulse"])
def test_mean_field_matches_the_exact_solution_within_its_error_estimate(form):
    model = ld.Perceptron(alpha=2, eta=RATES[form][0], gamma=0.1, Q0=0 if form == "points" else 1)
    t = [0.5, 2, 3.1, 5.2]
    exact, result = ld.solve(model, t), ld.solve(model, t, method="mean-field", tolerance=0.03)
    for name in ("E_g", "E_tr", "Q"):
        assert (exact[name].isnull() == result[name].isnull()).all()
        assert not (abs(result[name] - exact[name]) > result[f"{name}_error"] + 1e-12).any(), name
    assert result.E_g_error.max() < 0.01


@pytest.mark.parametrize("form", ["steps", "points", "python"])
def test_simulators_of_a_fixed_set_agree_with_each_other_and_with_theory(form):
    model = ld.Perceptron(alpha=1, eta=RATES[form][0], gamma={"formula": "0.3*(t > 3)"})
    methods = "coefficients", "packed", "literal"
    runs, *others = (ld.simulate(model, T, 200, 16, method=method) for method in methods)
    for other in others:
        xr.testing.assert_allclose(other, runs, rtol=1e-9)
    exact, plain = ld.solve(model, T), ld.solve(ld.Perceptron(alpha=1), T)
    assert max(distance(runs[name], exact[name], 0.01) for name in ("E_g", "E_tr")) < CHANCE
    assert distance(runs.R, exact.R) < CHANCE < distance(runs.R, plain.R)


@pytest.mark.parametrize("clusters", [None, {"separation": 1, "alignment": 0.6}])
@pytest.mark.parametrize("form", ["points", "formula", "bump"])
def test_the_chain_follows_the_equations(form, clusters):
    model = ld.Perceptron(rule="perceptron", eta=RATES[form][0], clusters=clusters)
    runs, theory = ld.simulate(model, T, 20_000, 16), ld.solve(model, T)
    plain = ld.solve(ld.Perceptron(rule="perceptron", clusters=clusters), T)
    assert max(distance(runs[name], theory[name]) for name in ("E_g", "Q")) < CHANCE
    assert distance(runs.Q, plain.Q) > CHANCE


def test_a_run_does_not_depend_on_when_it_is_measured():
    model = ld.Perceptron(eta=halving, gamma={"points": [[0.123, 0], [4.567, 0.3]]})
    often, once = (ld.simulate(model, t, 50).isel(t=-1) for t in (np.linspace(0, 8, 41), 8))
    xr.testing.assert_identical(often, once)


def test_a_function_is_read_afresh_for_each_request():
    rates = [1.0]
    model = ld.Perceptron(eta=lambda t: rates[0] * (1 + t), Q0=0)
    before = ld.solve(model, 1).R, ld.simulate(model, 1, 50).R
    rates[0] = 2.0
    after = ld.solve(model, 1).R, ld.simulate(model, 1, 50).R
    for old, new in zip(before, after, strict=True):
        np.testing.assert_allclose(new, 2 * old)


def failing(t):
    return 1 / (t < 1)


@pytest.mark.parametrize(
    ("key", "rate", "message"),
    [
        ("eta", {"formula": "1 - t"}, r"eta: the formula '1 - t' is -.* at t = 1"),
        ("gamma", {"formula": "sqrt(1 - t)"}, r"gamma: the formula .* is nan at t = 1"),
        ("eta", lambda t: math.nan, r"eta: <lambda>\(\) is nan at t = 0"),
        ("eta", failing, r"eta: failing\(\).* ZeroDivisionError.*, at t = 1"),
        ("eta", {"steps": [[0, 1], [1, {"formula": "1/(t - 1)"}]]}, "eta: .* is inf at t = 1,"),
    ],
)
def test_a_function_that_returns_an_invalid_rate_is_named_in_the_error(key, rate, message):
    for run in (
        lambda: ld.solve(ld.Perceptron(**{key: rate}), 2),
        lambda: ld.solve(ld.Perceptron(rule="adatron", **{key: rate}), 2),
        lambda: ld.solve(ld.Perceptron(rule="adatron", alpha=1, **{key: rate}), 2),
        lambda: ld.simulate(ld.Perceptron(**{key: rate}), 2, 100),
    ):
        with pytest.raises(ValueError, match=message):
            run()


def test_a_function_is_evaluated_only_at_the_times_in_use():
    assert (
        pytest.approx(0.45 * DRIVE) == ld.solve(ld.Perceptron(eta={"formula": "0.3 - 0.1*t"}), 3).R
    )


def test_a_decay_that_reaches_N_is_refused():
    with pytest.raises(ValueError, match="must exceed gamma"):
        ld.simulate(ld.Perceptron(gamma={"points": [[0, 0], [1, 20], [2, 0]]}), 3, 10)
    with pytest.raises(ValueError, match=r"gamma: reaches N at t = 0\.5"):
        ld.simulate(ld.Perceptron(gamma=lambda t: 20 * t), 3, 10)


@pytest.mark.parametrize(
    ("eta", "message"),
    [
        ({"steps": [[1, 1]]}, "eta.steps: the times should start at 0 and increase"),
        ({"points": [[2, 1], [1, 1]]}, "eta.points: .* times increase"),
        ({"points": []}, "eta.points: should be one or more"),
        ({"steps": [[0, -1]]}, r"eta.steps\[1\]\[2\]: should be greater than or equal to 0"),
        ({"formula": "s"}, "eta.formula: .*unknown name 's'"),
    ],
)
def test_invalid_schedules_are_refused(eta, message):
    with pytest.raises(ValueError, match=message):
        ld.Perceptron(eta=eta)


def test_the_searches_find_a_minimum_that_a_short_pulse_ends():
    model = ld.Perceptron(alpha=5, eta={"steps": [[0, 1], [4, 100], [4.01, 1]]}, Q0=0)
    before = ld.solve(model, 4).E_g.item()
    turn, stop = ld.turning_point(model), ld.early_stopping(model, 10)
    np.testing.assert_allclose([turn.t_star, turn.E_g], [4, before], 1e-9)
    np.testing.assert_allclose([stop.t_min, stop.E_g_min], [4, before], 1e-9)


def test_analyses_without_a_law_for_a_schedule_refuse_it():
    model = ld.Perceptron(rule="adatron", eta=halving)
    with pytest.raises(ValueError, match="does not cover a schedule of eta"):
        ld.residual_error(model)
    with pytest.raises(ValueError, match="known power law"):
        ld.asymptote(model)
    with pytest.raises(ValueError, match="eta must be a number or a power law"):
        ld.early_stopping(ld.Perceptron(rule="adatron", eta=halving, alpha=1), 10)


def test_the_theory_of_large_batches_takes_the_rates_that_a_simulation_takes():
    eta, phases = {"initial": 1.5, "timescale": 0.3}, {"from": 0.7, "gamma": 0.8}
    model = ld.Committee(K=1, M=1, R0=0.2, eta=eta, batch={"fraction": 0.5}, phases=phases)
    runs, theory = ld.simulate(model, [0.5, 2], 4000, 16), ld.solve(model, [0.5, 2])
    assert distance(runs.R, theory.R, 1e-3) < CHANCE
