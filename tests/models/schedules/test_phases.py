"""Phases of a perceptron: the student carries over, and every other key may change."""

import math

import numpy as np
import pytest
import xarray as xr

import learndyn as ld
from agreement import CHANCE, distance

T = [1, 2, 3, 4, 6]
ESTIMATING = {"name": "optimal", "assumed_flip": 0.3, "adaptation_rate": 0.5}
PHASE_LISTS = {
    "rules": [{"from": 2, "rule": "optimal"}, {"from": 4, "rule": "adatron", "eta": 1.5}],
    "noise": [
        {"from": 2, "rule": "perceptron", "teacher.flip": 0.2},
        {"from": 3.5, "teacher": {"sigma": 0.5}, "gamma": 0.3},
    ],
    "estimate": [{"from": 2, "rule": ESTIMATING}, {"from": 3, "teacher.flip": 0.1}],
    "drift": [{"from": 2, "drift": 0.2, "rule": "adatron"}, {"from": 4, "drift": 0}],
}


def test_a_phase_continues_from_the_final_state_of_the_previous_one():
    later = {"rule": "optimal", "gamma": 0.1, "drift": 0.01, "teacher": {"flip": 0.1}}
    whole = ld.solve(ld.Perceptron(Q0=0, phases=[{"from": 2, **later}]), [1, 2, 5])
    first = ld.solve(ld.Perceptron(Q0=0), [1, 2])
    second = ld.solve(ld.Perceptron(Q0=first.Q[-1], R0=first.R[-1], **later), [0, 3])
    for name in ("E_g", "E_p", "Q", "R"):
        np.testing.assert_allclose(whole[name], [first[name][0], *second[name]], 1e-8)
    np.testing.assert_allclose(whole.lambda_real, [0, 0.1, 0.1])


@pytest.mark.parametrize("method", ["chain", "literal", "packed"])
@pytest.mark.parametrize("case", PHASE_LISTS)
def test_simulation_follows_theory(case, method):
    model = ld.Perceptron(phases=PHASE_LISTS[case])
    options = {"method": method, "inputs": "binary" if method == "packed" else "gaussian"}
    if (case, method) == ("drift", "packed"):
        with pytest.raises(ValueError, match="does not cover drift"):
            ld.simulate(model, T, 200, **options)
        return
    N = 10_000 if method == "chain" else 200
    runs, theory = ld.simulate(model, T, N, 24, **options), ld.solve(model, T)
    assert max(distance(runs[n], theory[n], 1 / N) for n in ("E_g", "E_p", "R")) < CHANCE
    assert distance(runs.R, ld.solve(ld.Perceptron(), T).R) > CHANCE
    if case == "estimate":
        assert np.isnan([theory.Lambda[0], *runs.Lambda[:, 0]]).all()
        assert distance(runs.Lambda[:, 1:], theory.Lambda[1:], 1 / N) < CHANCE
        assert theory.Lambda[1] == 0.3 > theory.Lambda[2]


def test_a_rule_may_change_on_a_restricted_set():
    model = ld.Perceptron(alpha=1, phases=[{"from": 2, "rule": "adatron", "eta": 1.5}])
    theory, runs = ld.solve(model, T[:4], tolerance=0.03), ld.simulate(model, T[:4], 1000, 16)
    assert theory.method == "mean-field"
    for name in ("E_g", "E_tr", "Q"):
        assert distance(runs[name], theory[name], theory[f"{name}_error"]) < CHANCE
    assert distance(runs.E_tr, ld.solve(ld.Perceptron(alpha=1), T[:4]).E_tr) > CHANCE


@pytest.mark.parametrize("keys", [{"alpha": 1}, {"rule": "adatron"}])
def test_phases_of_a_rate_equal_its_steps_and_use_the_global_time(keys):
    late = {"formula": "1/(t - 1)"}
    phases = [{"from": 2, "eta": late}, {"from": 4, "eta": 0.2}]
    phased = ld.Perceptron(eta={"formula": "2 - t"}, phases=phases, **keys)
    stepped = ld.Perceptron(eta={"steps": [[0, {"formula": "2 - t"}], [2, late], [4, 0.2]]}, **keys)
    for run in lambda model: ld.solve(model, T), lambda model: ld.simulate(model, T, 77):
        xr.testing.assert_allclose(run(phased), run(stepped), rtol=1e-12)
    if "alpha" in keys:
        integral = 2 + math.log(3) + 0.4
        assert pytest.approx(integral * math.sqrt(2 / math.pi)) == ld.solve(phased, 6).R


@pytest.mark.parametrize(
    "keys", [{"alpha": 1}, {"rule": "optimal", "Q0": 0}, {"rule": "adatron", "drift": 0.1}]
)
def test_a_phase_that_changes_nothing_changes_no_number(keys):
    plain = ld.Perceptron(**keys)
    idle = ld.Perceptron(**keys, phases=[{"from": 1.5}, {"from": 2.5, "eta": "1.0"}])
    xr.testing.assert_identical(ld.solve(idle, T), ld.solve(plain, T))
    xr.testing.assert_identical(ld.simulate(idle, T, 50), ld.simulate(plain, T, 50))


@pytest.mark.parametrize(
    ("keys", "phases", "message"),
    [
        ({}, [{"from": 2}, {"from": 1}], r"phases\[2\].from: .* 1 follows 2"),
        ({}, [{"eta": 1}], r"phases\[1\].from: is required"),
        ({}, [{"from": 1, "Q0": 2}], r"phases\[1\].Q0: cannot change in a phase: it fixes"),
        ({}, [{"from": 1, "alpha": 2}], "alpha: cannot change"),
        ({}, [{"from": 1, "normalise": True}], "normalise: cannot change"),
        ({}, [{"from": 1, "etta": 2}], "did you mean 'eta'"),
        ({}, [{"from": 1, "eta": -1}], r"phases\[1\].eta: should be greater"),
        ({"alpha": 1}, [{"from": 1, "teacher.flip": 0.1}], "labels of a restricted set"),
        ({"alpha": 1}, [{"from": 1, "drift": 0.1}], "labels of a restricted set"),
        ({}, [{"from": 1, "rule": {"name": "optimal", "overlap": "sqrtQ"}}], "cannot begin"),
    ],
)
def test_invalid_phases_are_refused(keys, phases, message):
    with pytest.raises(ValueError, match=message):
        ld.Perceptron(**keys, phases=phases)


def test_a_phase_of_the_optimal_rule_needs_a_positive_overlap():
    model = ld.Perceptron(R0=-0.9, phases=[{"from": 0.1, "rule": "optimal"}])
    with pytest.raises(ld.SolverError, match=r"divides by rho, which is <= 0 at t = 0\.1"):
        ld.solve(model, 1)


def test_analyses_and_hebbian_methods_refuse_unsupported_phases():
    model = ld.Perceptron(phases=[{"from": 1, "rule": "adatron"}])
    for analysis, arguments in {
        ld.noise_levels: (),
        ld.turning_point: (),
        ld.early_stopping: (1,),
        ld.asymptote: (),
        ld.residual_error: (),
        ld.robustness: (),
        ld.modulation: (0, 0.5),
        ld.finite_size: (1, 10),
        ld.offline: (1,),
    }.items():
        with pytest.raises(ValueError, match=r"does not cover phases$"):
            analysis(model, *arguments)
    with pytest.raises(ValueError, match=r"does not cover phases\.rule$"):
        ld.solve(model, 2, method="hebbian")
    with pytest.raises(ValueError, match=r"does not cover phases\.rule$"):
        ld.simulate(model, 2, 10, method="coefficients")


def test_the_search_for_the_best_schedule_follows_the_rule_of_each_phase():
    keys = {"phases": [{"from": 2, "rule": "adatron"}]}
    best = ld.optimal_schedule(ld.Perceptron(**keys), 4, pieces=2)

    def error(*rates):
        steps = list(zip((0, 2), rates, strict=True))
        return ld.solve(ld.Perceptron(eta={"steps": steps}, **keys), 4).E_g.item()

    first, second = best.eta.values
    assert error(first, second) < min(error(first, second * factor) for factor in (0.95, 1.05))
