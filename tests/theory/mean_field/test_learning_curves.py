"""The mean-field theory against exact solutions, the reference and simulation."""

import math

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, distance, reference

pytestmark = pytest.mark.slow

CURVES = "E_g", "E_p", "E_tr", "Q", "R"
NOISY = {"flip": 0.1, "sigma": 0.75, "wedge": 0.5}
SCHEDULES = {"eta": {"initial": 2, "power": 1}, "gamma": {"initial": 1, "timescale": 2}}
BINS = np.linspace(-3, 3, 25)
LIMIT_OF_LATE_ADATRON = 0.016


def margin(h, Q, rho, kappa=0.0):
    return 1.0 - rho / 2 if h <= kappa * math.sqrt(Q) else 0.0


@pytest.mark.parametrize(
    "values",
    [
        {"alpha": 0.5, "gamma": 0.5, "teacher": {"flip": 0.2}},
        {"alpha": 4, "gamma": 0.5, "R0": 1, "teacher": {"sigma": 4 / 3}},
        {"alpha": 1, "Q0": 0, "teacher": NOISY, **SCHEDULES},
    ],
)
def test_the_hebb_rule_matches_its_exact_solution_within_the_error_estimate(values):
    model, t, x = ld.Perceptron(**values), [0.03, 0.37, 1, 2.2, 4, 10], np.linspace(-6, 6, 13)
    sampled, exact = ld.solve(model, t, x, method="mean-field"), ld.solve(model, t, x)
    assert (sampled.attrs["method"], exact.attrs["method"]) == ("mean-field", "hebbian")
    gap = abs(sampled - exact)
    assert max(gap.E_g.max(), gap.E_tr.max()) < 0.002
    for name in CURVES:
        assert (gap[name] <= sampled[f"{name}_error"]).all(), name
    # In the far tails no copy lands, so the density and its error are both 0.
    assert (gap.density <= sampled.density_error + 1e-4).all()
    assert (gap.density.max("x") < 0.02 * exact.density.max("x")).all()
    assert max(sampled.E_g_error.max(), sampled.E_tr_error.max()) < 0.006


def test_the_error_estimate_covers_the_true_error_without_being_loose():
    model, t = ld.Perceptron(alpha=0.7, gamma=0.5, teacher={"flip": 0.2}), [0.5, 1.5, 3]
    exact = ld.solve(model, t)
    results = [ld.solve(model, t, method="mean-field", tolerance=0.05, seed=s) for s in range(12)]
    for name in CURVES:
        shares = np.array(
            [abs(solution[name] - exact[name]) / solution[f"{name}_error"] for solution in results]
        )
        assert 0.2 < shares.max() < 1, name


@pytest.mark.parametrize(
    "values",
    [
        {"rule": "perceptron", "gamma": 0.2, "teacher": NOISY},
        {"rule": "adatron", "R0": -0.3, **SCHEDULES},
        {"rule": {"name": "optimal", "overlap": "sqrtQ"}, "Q0": 0, "teacher": {"flip": 0.1}},
    ],
)
def test_a_huge_set_is_like_fresh_examples(values):
    t = [0.1, 1, 5]
    restricted = ld.solve(ld.Perceptron(alpha=1e6, **values), t, BINS, tolerance=0.02)
    fresh = ld.solve(ld.Perceptron(**values), t, BINS)
    for name in (*CURVES, "density"):
        assert (abs(restricted[name] - fresh[name]) <= restricted[f"{name}_error"] + 1e-4).all()
    assert abs(restricted.E_g - fresh.E_g).max() < 0.003


@pytest.mark.parametrize("case", reference("restricted-any-rule")["cases"], ids=lambda c: c["id"])
def test_default_settings_match_the_reference_simulations(case):
    result = ld.solve(ld.Perceptron(**case["model"]), case["t"])
    assert result.attrs["method"] == "mean-field"
    mean, error = ({n: np.array(v) for n, v in case[key].items()} for key in ("mean", "stderr"))
    if case["id"] == "adatron-alpha0.5":
        mean["E_tr"][-1], error["E_tr"][-1] = LIMIT_OF_LATE_ADATRON, 0
    for name, allowed in {"E_g": 0.003, "E_tr": 0.005, "Q": 0.02 * mean["Q"]}.items():
        assert (abs(result[name] - mean[name]) < allowed + 2 * error[name]).all(), name


@pytest.mark.parametrize(
    "values",
    [
        {"rule": "perceptron", "alpha": 1.5, "Q0": 0, "teacher": NOISY, **SCHEDULES},
        {"rule": "perceptron", "alpha": 0.6, "R0": 1, "gamma": 0.3, "teacher": {"omega": 0.8}},
        {"rule": "adatron", "alpha": 2, "eta": 1.5, "R0": -1, "teacher": {"wedge": 0.4}},
        {"rule": "cutoff", "alpha": 2, "eta": 0.7, "R0": 0.6, "teacher": {"flip": 0.2}},
        {"rule": "optimal", "alpha": 3, "R0": 0.7, "teacher": {"flip": 0.1}},
        {"rule": {"name": "optimal", "overlap": "sqrtQ"}, "alpha": 1, "Q0": 0},
        {"rule": {"function": margin, "parameters": {"kappa": 0.5}}, "alpha": 0.8, "gamma": 0.2},
    ],
)
def test_simulation_agrees_with_theory(values):
    model, t, N = ld.Perceptron(**values), [0.25, 1, 3], 1000
    runs = ld.simulate(model, t, N, 32, x=BINS, threads=1)
    within_bins = (BINS[:, None] + np.linspace(-0.1125, 0.1125, 10)).ravel()
    theory = ld.solve(model, t, within_bins, tolerance=0.015)
    for name in CURVES:
        allowed = (1 + abs(theory[name])) / N + theory[f"{name}_error"]
        assert distance(runs[name], theory[name], allowed) < CHANCE, name
    density, error = (
        theory[name].values.reshape(3, -1, 10).mean(axis=2) for name in ("density", "density_error")
    )
    assert distance(runs.density, density, 1 / N + error) < CHANCE

    control = ld.solve(ld.Perceptron(**values | {"alpha": 2 * model.alpha}), t, tolerance=0.03)
    assert distance(runs.E_tr, control.E_tr, 2 / N + control.E_tr_error) > CHANCE


def test_the_error_of_the_density_allows_for_a_rounded_cusp():
    model, bins = ld.Perceptron(rule="adatron", alpha=1), [0, 0.03]
    runs = ld.simulate(model, 1, 2000, 100, x=bins, threads=1).density.sel(x=0)
    theory = ld.solve(model, 1, [-0.01, 0, 0.01]).mean("x")
    assert distance(runs, theory.density) > CHANCE
    assert distance(runs, theory.density, theory.density_error) < CHANCE


@pytest.mark.parametrize("rule", ["perceptron", "adatron"])
def test_a_set_that_is_learnt_perfectly_leaves_the_student_at_rest(rule):
    model, t = ld.Perceptron(rule=rule, alpha=1), [30, 40]
    theory, runs = ld.solve(model, t, tolerance=0.06), ld.simulate(model, t, 500, 16, threads=1)
    assert abs(theory.Q[1] / theory.Q[0] - 1) < 0.005
    assert theory.E_tr[1] < 0.02
    for name in ("E_g", "Q"):
        assert distance(runs[name], theory[name], theory[f"{name}_error"]) < CHANCE
