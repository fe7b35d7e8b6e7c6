"""The globally optimal schedule, against reference values, closed forms and the solvers."""

import numpy as np
import pytest
from scipy import integrate

import learndyn as ld
from agreement import CHANCE, distance, reference
from learndyn.runs import api
from learndyn.theory.control import integrator, search

UNIT = {"K": 1, "M": 1, "activation": "linear", "label_noise": 0.5}
PAIR = {"K": 2, "M": 2, "perturbation": 0.1}


@pytest.fixture(autouse=True)
def _nothing_remembered(monkeypatch):
    monkeypatch.setattr(api, "_search_cache", {})


def reached(model, horizon, t, rates):
    steps = {"steps": np.column_stack([t, rates]).tolist()}
    return ld.solve(type(model)(**model.describe() | {"eta": steps}), horizon).E_g.item()


@pytest.mark.parametrize("case", reference("changing-world")["optimal"], ids=lambda c: c["id"])
@pytest.mark.slow
def test_reference_schedule(case):
    model, horizon = ld.Committee(**case["model"]), case["horizon"]
    best = ld.optimal_schedule(model, horizon)
    assert best.E_g == reached(model, horizon, best.t, best.eta) <= 1.001 * case["E_g"]
    np.testing.assert_allclose(best.eta, case["eta"], rtol=0.02)
    eta, E_g = {"clean": (1.747, 1.449e-5), "noisy": (0.075, 0.01555)}[case["id"]]
    assert best.constant_eta == pytest.approx(eta, abs=0.003)
    assert best.constant_E_g == pytest.approx(E_g, rel=1e-3)


def test_a_linear_unit_follows_its_local_optimum():
    """dE/dt = -2 eta E + eta^2 (E + sigma^2/2) is least at eta = E/(E + sigma^2/2)."""
    best, noise = ld.optimal_schedule(ld.Committee(**UNIT), 10, pieces=20), 0.5**2 / 2
    E = integrate.solve_ivp(
        lambda t, E: -(E**2) / (E + noise), (0, 10), [0.75], t_eval=[*best.t + 0.25, 10], rtol=1e-9
    ).y[0]
    np.testing.assert_allclose(best.eta, E[:-1] / (E[:-1] + noise), rtol=0.01)
    assert E[-1] < best.E_g < 1.002 * E[-1] < best.constant_E_g / 1.3


def test_the_optimal_rule_needs_no_schedule():
    best = ld.optimal_schedule(ld.Perceptron(rule="optimal", R0=0.3), 3, pieces=2, highest=1.5)
    np.testing.assert_allclose(best.eta, 1, atol=0.01)


ESTIMATING = {"name": "optimal", "assumed_flip": 0.3, "adaptation_rate": 0.5}
WORLDS = {
    "tasks": ld.Committee(
        **UNIT,
        tasks={"count": 2, "similarity": 0.5},
        phases=[{"from": 2.5, "task": 2}, {"from": 4, "task": [0.5, 0.5], "eta": 0}],
    ),
    "tied": ld.Committee(**PAIR, w0=[0.8, 0.6], eta_w="eta", drift=0.02, gamma={"initial": 0.1}),
    "bands": ld.Committee(**UNIT, spectrum={"power": 1, "modes": 5}),
    "batches": ld.Committee(**UNIT, batch={"fraction": 0.3}),
    "quadrature": ld.Committee(**UNIT | {"activation": {"hermite": [0, 1, 0.2]}}),
    "perceptron": ld.Perceptron(
        rule="perceptron", teacher={"flip": 0.1}, drift=0.01, phases={"from": 3, "rule": ESTIMATING}
    ),
}


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.slow
def test_no_nearby_schedule_is_better_by_the_solver(name):
    model = WORLDS[name]
    best = ld.optimal_schedule(model, 4, pieces=2, highest=1 if name == "quadrature" else 4)
    for factors in (1.05, 1), (0.95, 1), (1, 1.05), (1, 0.95):
        assert reached(model, 4, best.t, best.eta * factors) > best.E_g
    assert best.E_g < best.constant_E_g


@pytest.mark.slow
def test_a_tiny_perturbation_leaves_the_gradient_accurate():
    model = ld.Committee(**PAIR | {"perturbation": 1e-9})
    best = ld.optimal_schedule(model, 300, pieces=5, highest=2)
    for factors in 1 + 0.03 * np.vstack([np.eye(5)[[0, 3]], -np.eye(5)[[0, 3]]]):
        assert reached(model, 300, best.t, best.eta * factors) > best.E_g


def test_best_at_is_replaced_by_the_schedule_in_theory_and_simulation():
    keys, t = UNIT | {"phases": {"from": 6, "eta": 0.1}}, [0, 1, 2, 4, 5, 7]
    model = ld.Committee(**keys, eta={"best_at": 4, "pieces": 2})
    best, theory = ld.optimal_schedule(model, 4, pieces=2), ld.solve(model, t)
    first, last = best.eta.values
    assert theory.eta.values.tolist() == [first, first, last, last, last, 0.1]
    assert theory.E_g.sel(t=4) == pytest.approx(best.E_g.item(), rel=1e-9)
    runs = ld.simulate(model, t, N=2000, runs=16)
    assert (runs.eta == theory.eta).all()
    steady = ld.solve(ld.Committee(**keys, eta=best.constant_eta.item()), t)
    assert distance(runs.E_g, theory.E_g, 1e-4) < CHANCE < distance(runs.E_g, steady.E_g, 1e-4)


def test_a_function_in_python_is_not_cached_between_searches():
    level = [0.1]
    model = ld.Committee(**UNIT, gamma=lambda t: level[0])
    before = ld.optimal_schedule(model, 2, pieces=1).E_g
    level[0] = 1
    assert ld.optimal_schedule(model, 2, pieces=1).E_g > 1.2 * before


def test_a_schedule_at_its_bound_warns_each_time_that_it_is_used():
    model = ld.Committee(**UNIT, eta={"best_at": 8, "pieces": 2, "highest": 0.4})
    for _ in range(2):
        with pytest.warns(UserWarning, match="its bound, highest = 0.4, in 1 of 2 intervals"):
            assert ld.solve(model, 0).eta == 0.4


@pytest.mark.parametrize(
    ("module", "name", "value", "words"),
    [
        (search, "ROUNDS", [(1e3, 1, 0)], "could still lower E_g"),
        (search, "AGREEMENT", 0, "and the solver's differ"),
        (integrator, "MAX_STEPS", 16, "too stiff"),
    ],
)
@pytest.mark.slow
def test_the_search_warns_if_it_did_not_converge(monkeypatch, module, name, value, words):
    monkeypatch.setattr(module, name, value)
    with pytest.warns(UserWarning, match=f"did not converge: .*{words}"):
        ld.optimal_schedule(ld.Committee(**PAIR, label_noise=0.1), 60, pieces=2)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (ld.Committee(**PAIR), {"horizon": 600}, "below its floor, or below 0, by t = 600"),
        (ld.Perceptron(R0=1), {}, "below its floor"),
        (ld.Committee(**UNIT, loss="correlation"), {}, "the correlation loss"),
        (ld.Committee(**PAIR, alpha=2), {}, "alpha = inf"),
        (ld.Perceptron(alpha=2), {}, "alpha = inf"),
        (ld.Committee(K=2, M=2, start="random"), {}, "a random start"),
        (ld.Perceptron(phases={"from": 3, "eta": 2}), {}, "the phase from t = 3 cannot"),
        (ld.Perceptron(), {"horizon": 0}, "^horizon"),
        (ld.Perceptron(), {"pieces": 10**4}, "^pieces"),
        (ld.Committee(**PAIR), {"horizon": 1e9}, "limit on operations"),
    ],
)
def test_refusals(model, options, words):
    with pytest.raises(ld.InputError, match=words):
        ld.optimal_schedule(model, **{"horizon": 10} | options)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"eta": {"best_at": 5}, "alpha": 2}, "^eta: best_at does not apply: .* alpha = inf"),
        ({"phases": {"from": 1, "eta": {"best_at": 5}}}, "cannot stand in a phase"),
        ({"eta": {"best_at": 5}, "phases": {"from": 6, "eta.best_at": 9}}, "in a phase"),
    ],
)
def test_refusals_of_best_at(keys, words):
    for run in ld.solve, lambda model, t: ld.simulate(model, t, N=10):
        with pytest.raises(ld.InputError, match=words):
            run(ld.Perceptron(**keys), 1)


@pytest.mark.slow
def test_the_best_constant_on_a_stiff_spectrum_is_found_without_a_warning():
    model = ld.Committee(K=1, M=1, Q0=0.1, label_noise=0.1, spectrum={"power": 2, "modes": 20})
    best = ld.optimal_schedule(model, 30, pieces=1)
    for factor in 0.98, 1.02:
        assert ld.solve(model.replace(eta=factor * best.eta.item()), 30).E_g.item() > best.E_g
