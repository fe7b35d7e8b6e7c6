"""Changes that are shorter than a step, in both networks; and many phases."""

import math

import numpy as np
import pytest

import learndyn as ld
from agreement import CHANCE, distance
from learndyn.models import phases

DRIVE = math.sqrt(2 / math.pi)
LINEAR = {"K": 1, "M": 1, "activation": "linear"}


def pulse(form, key, height, since, until):
    """Return the keys of a model in which a rate is 0 except between two times."""
    middle, width = (since + until) / 2, until - since
    if form == "phases":
        return {key: 0, "phases": [{"from": since, key: height}, {"from": until, key: 0}]}
    forms = {
        "steps": {"steps": [[0, 0], [since, height], [until, 0]]},
        "points": {"points": [[since, 0], [middle, 2 * height], [until, 0]]},
        "formula": {"formula": f"{height}*({since} <= t < {until})"},
        "bump": {"formula": f"{height}*exp(-pi*((t - {middle})/{width})^2)"},
        "python": lambda t: height * (since <= t < until),
    }
    return {key: forms[form]}


FORMS = "steps", "points", "formula", "bump", "python", "phases"


@pytest.mark.parametrize("method", ["hebbian", "ode"])
@pytest.mark.parametrize("form", FORMS)
def test_the_theory_finds_a_pulse_of_a_millionth_of_the_time(form, method):
    model = ld.Perceptron(**pulse(form, "eta", 1000, 500, 500.001))
    assert ld.solve(model, 1000, method=method).R.item() == pytest.approx(DRIVE, 1e-8)


@pytest.mark.parametrize("since", [5, 5.0007, 5.0021])
@pytest.mark.parametrize("form", FORMS)
def test_a_simulation_keeps_the_integral_of_a_pulse_shorter_than_a_step(form, since):
    model = ld.Perceptron(**pulse(form, "eta", 1000, since, since + 0.001))
    with pytest.warns(UserWarning, match="eta has a pulse at t = 5.* shorter than a step"):
        runs = ld.simulate(model, 6, 400, 200)
    assert distance(runs.R, DRIVE) < CHANCE < distance(runs.R, 0.7 * DRIVE)


@pytest.mark.filterwarnings("ignore:.* has a pulse")
@pytest.mark.parametrize("width", [1e-4, 0.015])
@pytest.mark.parametrize("form", ["steps", "bump", "phases"])
def test_every_simulator_applies_a_short_pulse_of_decay_in_full(form, width):
    keys = {"eta": 0} | pulse(form, "gamma", 1e-4 / width, 0.507, 0.507 + width)
    sets = [(ld.Perceptron(alpha=1, **keys), m) for m in ("coefficients", "packed", "literal")]
    batches = [ld.Committee(**LINEAR, Q0=1, batch=b, **keys) for b in (1, 4, {"fraction": 0.25})]
    others = [(model, m) for model in batches for m in ("chain", "literal")]
    for model, method in [(ld.Perceptron(**keys), "chain"), *sets, *others]:
        Q = ld.simulate(model, [0, 1], 100, method=method).Q.values.ravel()
        assert math.log(Q[0] / Q[1]) == pytest.approx(2e-4, 0.01), method


@pytest.mark.filterwarnings("ignore:.* has a pulse")
@pytest.mark.parametrize("form", ["steps", "phases"])
@pytest.mark.parametrize(
    ("key", "name"), [("eta", "R"), ("eta_w", "w"), ("gamma_w", "w"), ("eta_bias", "bias")]
)
def test_a_pulse_of_any_rate_of_a_committee_acts_as_its_mean_over_the_step(key, name, form):
    keys = LINEAR | {"eta": 0, "R0": 0.2, "bias0": 0.1}
    short, spread = (
        ld.simulate(ld.Committee(**keys | pulse(form, key, *shape)), [0, 1], 100)[name].squeeze()
        for shape in [(50, 0.503, 0.504), (5, 0.5, 0.51)]
    )
    np.testing.assert_allclose(short, spread, 1e-9)
    assert abs(short[1] - short[0]) > 1e-5


def test_a_slow_schedule_is_evaluated_at_the_start_of_each_step():
    model = ld.Perceptron(eta=0, gamma={"points": [[0, 0], [2, 1]]})
    kept = np.prod(1 - np.arange(200) / 200 / 100)
    assert ld.simulate(model, 2, 100).Q.item() == pytest.approx(kept**2, 1e-12)


def test_mean_field_resolves_a_pulse():
    model = ld.Perceptron(alpha=2, **pulse("formula", "eta", 100, 1, 1.000001), Q0=1e-2)
    exact, result = ld.solve(model, 2), ld.solve(model, 2, method="mean-field", tolerance=0.03)
    assert abs(result.R - exact.R) < result.R_error
    assert abs(result.Q - exact.Q) < result.Q_error < 0.1 * exact.Q


@pytest.mark.parametrize("width", [0.001, 0.0037])
def test_other_changes_that_are_too_short_for_a_step_are_refused(width):
    def briefly(key, value, usual):
        return [{"from": 5, key: value}, {"from": 5 + width, key: usual}]

    for key, model in {
        "drift": ld.Perceptron(phases=briefly("drift", 100, 0)),
        "rule": ld.Perceptron(phases=briefly("rule", "adatron", "hebb")),
        "teacher.flip": ld.Perceptron(
            teacher={"flip": {"steps": [[0, 0], [5, 1], [5 + width, 0]]}}
        ),
        "label_noise": ld.Committee(**LINEAR, phases=briefly("label_noise", 100, 0)),
    }.items():
        with pytest.raises(ld.InputError, match=f"N: {key} keeps its value only from t = 5 to 5.0"):
            ld.simulate(model, 6, 400)
        assert ld.simulate(model, 6, 10_000).E_g.notnull().all()


def test_a_pulse_that_floating_point_cannot_resolve_is_refused():
    model = ld.Perceptron(eta={"formula": "1e6*(1000 <= t < 1000 + 1e-12)"})
    with pytest.raises(ValueError, match=r"eta: .* faster .* than floating point can resolve"):
        ld.solve(model, 2000)


def test_a_function_may_jump_a_thousand_times():
    model = ld.Perceptron(eta=lambda t: math.floor(t) % 2)
    assert ld.solve(model, 1000).R.item() == pytest.approx(500 * DRIVE, 1e-11)


def test_each_phase_is_parsed_a_fixed_number_of_times(monkeypatch):
    def readings(count):
        calls.clear()
        changes = [{"from": (n + 1) / count, "eta": 0.5 + n % 2} for n in range(count)]
        for model in ld.Committee(**LINEAR, phases=changes), ld.Perceptron(phases=changes):
            ld.solve(model, 2)
            ld.simulate(model, 2, 100)
        return len(calls)

    calls, original = [], phases._next_stage
    monkeypatch.setattr(phases, "_next_stage", lambda *given: calls.append(1) or original(*given))
    assert 0 < readings(20) == 4 * readings(5)


def test_a_copy_does_not_share_the_stages_of_its_original():
    model = ld.Perceptron(phases=[{"from": 1, "gamma": 1}])
    assert model.stages[1][1].eta == 1
    assert model.model_copy(update={"eta": 2}).stages[1][1].eta == 2
    assert model == ld.Perceptron(phases=[{"from": 1, "gamma": 1}])
