"""A perceptron that tracks a drifting teacher."""

import math

import pytest
from scipy import optimize

import learndyn as ld
from agreement import CHANCE, assert_solves, distance, reference, two_sample_distance

CASES = [case for case in reference("changing-world")["cases"] if case["network"] == "Perceptron"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_theory_and_simulation_match_the_reference(case):
    model, theory = assert_solves(case)
    runs = ld.simulate(model, case["t"], 1000, 16)
    fixed = ld.solve(ld.Perceptron(**case["model"] | {"drift": 0}), case["t"])
    assert runs.method == "chain"
    assert distance(runs.E_g, theory.E_g) < CHANCE < distance(runs.E_g, fixed.E_g)


@pytest.mark.parametrize("N", [2, 5])
def test_the_chain_is_exact_at_any_size(N):
    model, t = ld.Perceptron(rule="perceptron", drift=0.3, R0=0.8), [1, 4]
    chain, literal = (ld.simulate(model, t, N, 600, method=m) for m in ("chain", "literal"))
    slower = ld.simulate(ld.Perceptron(rule="perceptron", drift=0.1, R0=0.8), t, N, 600)
    for name in ("E_g", "Q", "R"):
        assert two_sample_distance(chain[name], literal[name]) < CHANCE
    assert two_sample_distance(slower.E_g, literal.E_g) > CHANCE


@pytest.mark.parametrize(
    ("method", "inputs"), [("chain", "gaussian"), ("literal", "gaussian"), ("auto", "binary")]
)
def test_an_idle_student_keeps_its_length_and_loses_its_overlap(method, inputs):
    model = ld.Perceptron(eta=0, R0=1, drift=0.5)
    runs = ld.simulate(model, [0.1, 2], 10, 200, method=method, inputs=inputs)
    assert abs(runs.Q - 1).max() < 1e-12
    assert distance(runs.R, 0.95 ** (10 * runs.t)) < CHANCE < distance(runs.R, 1)
    assert pytest.approx(math.exp(-1), 1e-8) == ld.solve(model, 2).R


def test_drift_moves_the_teacher_away_from_a_perfect_student():
    limit = ld.residual_error(adatron(0.01)).E_g.item()
    model = ld.Perceptron(rule="adatron", R0=1, drift=0.01)
    assert ld.solve(model, 500).E_g == pytest.approx(limit, 1e-7)


def adatron(drift, eta=1):
    return ld.Perceptron(rule="adatron", eta=eta, drift=drift)


def hebb(drift, gamma=None):
    return ld.Perceptron(drift=drift, gamma=gamma or math.sqrt(drift * (drift + 4 / math.pi)))


@pytest.mark.parametrize("drift", [1e-3, 0.1, 2])
def test_hebb_at_its_best_decay(drift):
    rho = 2 / (math.sqrt(math.pi * drift) + math.sqrt(4 + math.pi * drift))
    E_g = math.acos(rho) / math.pi
    assert ld.residual_error(hebb(drift)).E_g == pytest.approx(E_g, 1e-12)
    assert ld.solve(hebb(drift), 1000).E_g == pytest.approx(E_g, 1e-8)
    best = optimize.minimize_scalar(
        lambda gamma: ld.residual_error(hebb(drift, gamma)).E_g.item(), bounds=(1e-3, 5)
    )
    assert best.x == pytest.approx(hebb(drift).gamma, 1e-3)


@pytest.mark.parametrize(
    ("model", "prefactor", "power"),
    [
        (hebb(1e-12), 0.42378, 1 / 4),
        (adatron(1e-12), 0.53366, 1 / 3),
        (adatron(1e-12, 1.5), 0.51311, 1 / 3),
        (ld.Perceptron(rule="optimal", R0=0.5, drift=1e-12), 0.44732, 1 / 3),
    ],
)
def test_the_laws_of_slow_drift(model, prefactor, power):
    assert ld.residual_error(model).E_g / 1e-12**power == pytest.approx(prefactor, abs=1e-5)


@pytest.mark.parametrize("rule", ["optimal", "cutoff"])
def test_the_residual_follows_from_the_prefactor_on_a_fixed_teacher(rule):
    keys = {"rule": rule, "R0": 0.5, "teacher": {"flip": 0.1}}
    C = ld.asymptote(ld.Perceptron(**keys)).prefactor.item()
    residual = ld.residual_error(ld.Perceptron(**keys, drift=1e-12)).E_g
    assert residual == pytest.approx((C * 1e-12 / math.pi**2) ** (1 / 3), 1e-5)


def test_unsupported_models_with_drift_are_refused():
    with pytest.raises(ValueError, match="drift: needs fresh examples"):
        ld.Perceptron(drift=0.1, alpha=1)
    with pytest.raises(ValueError, match="drift: cannot be combined with clusters"):
        ld.Perceptron(drift=0.1, clusters={"separation": 1, "alignment": 0})
    with pytest.raises(ValueError, match="N: must exceed drift"):
        ld.simulate(ld.Perceptron(drift=10), 1, 10)
    for analysis in ld.asymptote, ld.turning_point, lambda model: ld.offline(model, 1):
        with pytest.raises(ValueError, match="does not cover drift"):
            analysis(ld.Perceptron(drift=0.1))
    with pytest.warns(UserWarning, match="in this model the two differ"):
        ld.solve(ld.Perceptron(rule="optimal", Q0=0, drift=0.1), 1)
