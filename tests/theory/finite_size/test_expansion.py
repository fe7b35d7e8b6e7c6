"""The mean and the spread at a finite N, against references, closed forms and many runs."""

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, distance, reference
from learndyn.theory.finite_size.expansion import Expansion

LINEAR = {"K": 1, "M": 1, "activation": "linear"}


def first(values):
    return values.values.reshape(len(values), -1)[:, 0]


@pytest.mark.parametrize("case", reference("finite-size")["cases"], ids=lambda c: c["id"])
def test_reference_values(case):
    """They are good to about 1%, so each may differ by 2% of its largest value."""
    N = 10**4
    result = ld.solve(getattr(ld, case["network"])(**case["model"]), case["t"], N=N)
    assert result.attrs["method"] == "finite-size"
    model = getattr(ld, case["network"])(
        **case["model"] | ({"start": "exact"} if "start" in case["model"] else {})
    )
    limit = ld.solve(model, case["t"])
    for name, expected in case["expected"].items():
        np.testing.assert_allclose(first(limit[name]), expected["limit"], atol=1e-5)
        spread, shift = first(result[f"{name}_std"]) * N**0.5, first(result[name] - limit[name]) * N
        np.testing.assert_allclose(spread, expected["spread"], rtol=0.02)
        allowed = 0.02 * np.abs(expected["shift"]).max() + 0.01 * np.max(expected["spread"]) ** 2
        np.testing.assert_allclose(shift, expected["shift"], atol=allowed + 1e-3, err_msg=name)


def test_the_hebb_rule_from_zero_has_its_exact_moments():
    model, t, N = ld.Perceptron(Q0=0), [0.5, 2], 1000
    result, exact, limit = ld.solve(model, t, N=N), ld.finite_size(model, t, N), ld.solve(model, t)
    for name in "Q", "R", "Q_std", "R_std":
        assert (abs(result[name] - exact[name]) < result[f"{name}_error"]).all(), name
    assert (abs(result.Q - exact.Q) < 0.05 * abs(limit.Q - exact.Q)).all()
    assert (result.Q_std_error < 0.03 * result.Q_std).all()


def test_a_linear_unit_has_its_exact_mean_and_its_stationary_variance():
    eta, sigma, N, t = 0.7, 0.5, 300, np.array([1, 3, 20])
    model = ld.Committee(**LINEAR, eta=eta, label_noise=sigma)
    result, limit = ld.solve(model, t, N=N), ld.solve(model, t)
    factor = 1 - 2 * eta / N + eta**2 * (N + 2) / N**2
    residual = eta**2 * sigma**2 / (2 * N) / (1 - factor)
    exact = residual + (0.75 - residual) * factor ** (t * N)
    assert (abs(result.E_g - exact) < result.E_g_error).all()
    assert (abs(result.E_g - exact) < 0.1 * abs(limit.E_g - exact)).all()
    assert (result.E_g_std[-1] / limit.E_g[-1]) ** 2 == pytest.approx(2 / N, rel=0.03)


def test_a_linear_unit_without_noise_has_the_variance_of_a_random_product():
    eta, N, t = 0.5, 10**5, np.array([1, 8])
    result = ld.solve(ld.Committee(**LINEAR, eta=eta), t, N=N)
    np.testing.assert_allclose(
        (result.E_g_std / result.E_g) ** 2, 2 * eta**2 * (2 - eta) ** 2 * t / N, rtol=0.04
    )


@pytest.mark.slow
def test_the_shift_against_many_runs_needs_the_term_for_the_length_of_a_step(monkeypatch):
    model, t, N = ld.Committee(K=1, M=1, eta=2, R0=-0.3, gamma=0.5), [0.5, 1], 40
    runs, theory = ld.simulate(model, t, N, 6000, threads=1), ld.solve(model, t, N=N)
    assert (
        max(distance(runs[k], theory[k], theory[f"{k}_error"]) for k in ("E_g", "Q", "R")) < CHANCE
    )
    monkeypatch.setattr(Expansion, "_acceleration", lambda self, t, z, f: 0.0)
    wrong = ld.solve(model, t, N=N)
    assert max(distance(runs[k], wrong[k], wrong[f"{k}_error"]) for k in ("E_g", "Q", "R")) > CHANCE


UNIT = {"K": 1, "M": 1, "R0": 0.2, "eta": 1.5, "label_noise": 0.3}
TOKENS = {
    "tokens": {"count": 2, "correlation": 0.5},
    "loss": {"formula": "(x[1,1] + w1*x[1,2])^2*(Q[1,1] - 2)/8 + w1^2/2"},
}
MODELS = {
    "batch": ld.Committee(**UNIT, batch=5, gamma=0.3),
    "normalised bands": ld.Committee(
        **UNIT | {"R0": 0}, start="random", normalise=True, batch=2, spectrum={"values": [2, 0.5]}
    ),
    "momentum and dropout": ld.Committee(
        **UNIT,
        eta_w=0.3,
        dropout=0.2,
        optimiser={"name": "momentum", "momentum_time": 0.3},
        phases={"from": 0.5, "eta": {"initial": 2, "timescale": 0.5}},
    ),
    "tokens": ld.Learner(**TOKENS, spikes=[1], w0=[0.8], eta=0.6, eta_w=0.3, R0=0.3),
    "clusters": ld.Perceptron(
        rule="adatron", R0=0.3, batch=2, clusters={"separation": 1, "alignment": 0.5}
    ),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_mean_and_spread_against_the_chain(name):
    model, N, count = MODELS[name], 100, 1500
    runs, theory = ld.simulate(model, 1, N, count, threads=1), ld.solve(model, 1, N=N)
    for each in theory.keys() & {"E_g", "Q", "R", "w", "D"}:
        assert distance(runs[each], theory[each], theory[f"{each}_error"]) < CHANCE, each
        squares = (runs[each] - runs[each].mean("run")) ** 2
        spread, error = theory[f"{each}_std"], theory[f"{each}_std_error"]
        assert distance(squares, spread**2, 2 * spread * error) < CHANCE, each
    assert theory.R_std_error.max() < 0.3 * theory.R_std.max()


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (ld.Committee(**UNIT, alpha=2), {}, "at a finite N.*does not cover alpha"),
        (ld.Committee(**UNIT, drift=0.1), {}, "does not cover drift"),
        (ld.Committee(**UNIT, tasks={"count": 2}), {}, "does not cover tasks"),
        (ld.Committee(**UNIT, natural=True), {}, "does not cover natural"),
        (ld.Committee(**UNIT, batch={"fraction": 0.1}), {}, "does not cover batch.fraction"),
        (ld.Committee(**UNIT, optimiser="adam"), {}, "does not cover the optimiser adam"),
        (ld.Committee(**UNIT), {"match": True}, "does not cover match"),
        (ld.Committee(**UNIT), {"N": 2}, "more than K . M = 2 of the N directions"),
        (ld.Committee(**UNIT), {"N": 10**13}, "^N: should be less than or equal"),
        (ld.Committee(**UNIT), {"method": "ode"}, "'ode' is for N -> infinity"),
        (ld.Committee(**UNIT), {"N": None, "method": "finite-size"}, "needs N"),
        (ld.Committee(**UNIT), {"N": None, "paths": 50}, "paths: means nothing without N"),
        (ld.Committee(**UNIT), {"t": 1e9}, "past the limit"),
        (ld.Perceptron(rule="perceptron", Q0=0), {}, "needs Q0 > R0"),
        (ld.Perceptron(), {"x": 0}, "no density"),
    ],
)
def test_what_it_does_not_cover_is_refused_by_name(model, options, words):
    with pytest.raises(ld.InputError, match=words):
        ld.solve(model, **{"t": 1, "N": 100} | options)
