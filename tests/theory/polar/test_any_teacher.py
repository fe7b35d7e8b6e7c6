"""A teacher given by its mean label tau(y), and the densities given y and T."""

import json
import math

import numpy as np
import pytest
from scipy import integrate, stats

import learndyn as ld
from agreement import CHANCE, without_errors
from sandbox import REPOSITORY

CASES = json.loads((REPOSITORY / "tests/reference/any-network.json").read_text())["cases"]
LOPSIDED = {"tau": {"formula": "tanh(3*y) if y < 0.7 else 0.2"}, "flip": 0.05}
CLUSTERS = {"separation": 2, "alignment": 0.4}


def gap(runs, expected):
    error = runs.std("run", ddof=1) / math.sqrt(runs.sizes["run"])
    return float((abs(runs.mean("run") - expected) / error).max())


@pytest.mark.parametrize(
    "case", [c for c in CASES if c["id"].startswith("tau-")], ids=lambda c: c["id"]
)
def test_the_solution_matches_the_reference(case):
    result = ld.solve(ld.Perceptron(**case["model"]), case["t"], case.get("x"))
    for name, values in case["expected"].items():
        np.testing.assert_allclose(result[name], values, case["rtol"], case["atol"], err_msg=name)


@pytest.mark.parametrize(
    ("formula", "teacher"),
    [
        ("0.6*y/abs(y)", {"flip": 0.2}),
        ("erf(y/sqrt(2)/0.5)", {"sigma": 0.5}),
        ("sign(y)*sign(abs(y) - 0.7)", {"wedge": 0.7}),
        ("sign(y)", {}),
    ],
)
@pytest.mark.parametrize(
    "keys",
    [
        {"alpha": 2, "gamma": 0.3, "R0": 0.9999},
        {"rule": "adatron"},
        {"rule": "perceptron", "clusters": CLUSTERS},
    ],
)
@pytest.mark.slow
def test_a_formula_matches_the_equivalent_built_in_teacher(formula, teacher, keys):
    ours, theirs = (
        ld.solve(ld.Perceptron(teacher=given, **keys), [0, 1e-3, 1, 300], [-1, 0.5], 1)
        for given in (teacher, {"tau": {"formula": formula}})
    )
    for name in without_errors(ours):
        np.testing.assert_allclose(theirs[name], ours[name], 1e-6, 1e-12, err_msg=name)


@pytest.mark.parametrize(("low", "high"), [(1 / 3, 0.34), (-2.5, math.pi), (0.5, 0.75)])
def test_a_jump_is_resolved_at_any_position(low, high):
    def tau(y, low, high):
        return 1.0 if low < y < high else -0.5

    teacher = {"tau": {"function": tau, "parameters": {"low": low, "high": high}}}
    drive = 1.5 * (stats.norm.pdf(low) - stats.norm.pdf(high))
    for method in "hebbian", "ode":
        result = ld.solve(ld.Perceptron(teacher=teacher), 2, method=method)
        assert result.R.item() == pytest.approx(2 * drive, rel=1e-6, abs=1e-9)


@pytest.mark.parametrize(
    ("teacher", "words"),
    [
        ({"tau": {"formula": "y/3"}}, r"teacher.tau: .* at y = -?3\.[01].*\[-1, 1\]"),
        ({"tau": {"formula": "sqrt(y)/9"}}, "teacher.tau: .* is nan at y = -"),
        ({"tau": lambda y: 1 / 0}, "ZeroDivisionError.* at y ="),
        ({"tau": {"formula": "sign(sin(1e6*y))"}}, "too many jumps"),
        ({"tau": {"formula": "y"}, "omega": 0}, "teacher.omega: cannot be combined with tau"),
    ],
)
def test_an_invalid_mean_label_is_refused(teacher, words):
    with pytest.raises(ValueError, match=words):
        ld.simulate(ld.Perceptron(teacher=teacher), 1, 10)


def test_methods_that_do_not_support_tau_refuse_it():
    model = ld.Perceptron(teacher=LOPSIDED)
    for attempt in (
        lambda: ld.simulate(model, 1, 10, method="noisy-teacher-input"),
        lambda: ld.offline(model, 1),
        lambda: ld.asymptote(model),
    ):
        with pytest.raises(ValueError, match=r"does not cover teacher\.tau"):
            attempt()


@pytest.mark.parametrize(
    ("method", "keys"),
    [
        ("chain", {"rule": "adatron"}),
        ("chain", {"rule": "perceptron", "clusters": CLUSTERS}),
        ("literal", {"rule": "perceptron", "clusters": CLUSTERS}),
        ("packed", {"rule": "perceptron"}),
        ("coefficients", {"alpha": 1}),
    ],
)
@pytest.mark.slow
def test_every_simulator_agrees_with_theory(method, keys):
    model = ld.Perceptron(teacher=LOPSIDED, **keys)
    inputs = "binary" if method in ("packed", "coefficients") else "gaussian"
    runs = ld.simulate(model, [1, 3], 500, 32, method=method, inputs=inputs)
    theory, clean = ld.solve(model, [1, 3]), ld.solve(ld.Perceptron(**keys), [1, 3])
    assert max(gap(runs[name], theory[name]) for name in ("R", "Q", "E_tr")) < CHANCE
    assert gap(runs.R, clean.R) > CHANCE


def test_the_error_against_a_lopsided_teacher_in_clusters():
    model = ld.Perceptron(teacher=LOPSIDED, clusters=CLUSTERS)
    result = ld.solve(model, 1).squeeze()
    R, D, S = result.R.item(), result.D.item(), math.sqrt(result.Q - result.R**2)

    def wrong(y, side):
        tau = 0.9 * (math.tanh(3 * y) if y < 0.7 else 0.2)
        sign = math.erf((2 * side * D + R * (y - 0.8 * side)) / S / math.sqrt(2))
        return stats.norm.pdf(y - 0.8 * side) * (1 - tau * sign) / 4

    expected = sum(integrate.quad(wrong, -9, 9, (side,), points=[0.7])[0] for side in (1, -1))
    assert result.E_p.item() == pytest.approx(expected, rel=1e-8)


def test_all_three_densities_on_a_set():
    model = ld.Perceptron(alpha=1, gamma=0.2, R0=0.6, teacher=LOPSIDED)
    t, x, y = [0, 1], np.linspace(-4, 4, 33), [0.8, 1]
    theory, runs = ld.solve(model, t, x, y), ld.simulate(model, t, 3000, 96, x=x, y=y)
    sampled = ld.solve(model, t, x, method="mean-field", tolerance=0.03)
    some = {"t": 1, "x": [-1, 0, 2]}
    for name in "density", "aligned_density", "conditional_density":
        assert gap(runs[name].sel(some), theory[name].sel(some)) < CHANCE
        assert gap(runs[name].sel(some), theory[name].sel(t=1, x=[1, 0, -2]).values) > CHANCE
    for name in "density", "aligned_density", "E_tr":
        assert (abs(sampled[name] - theory[name]) <= sampled[f"{name}_error"] + 1e-9).all()
    assert gap(runs.aligned_density.sel(t=0, x=[-1, 1]), theory.aligned_density.sel(t=0)) < CHANCE


def test_the_conditional_density_on_fresh_examples():
    model, x = ld.Perceptron(clusters=CLUSTERS), np.linspace(-2, 2, 81)
    runs = ld.simulate(model, 1, 4000, 16, x=x, y=[0, 1]).conditional_density
    theory = ld.solve(model, 1, x, [0, 1]).conditional_density
    assert gap(runs.isel(x=[10, 60]), theory) < CHANCE
