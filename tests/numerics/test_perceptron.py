"""Closed forms and fast forms agree with the plain definitions of the physics."""

import re
import typing

import numpy as np
import pytest
from scipy import integrate

import learndyn as ld
from agreement import CHANCE, distance
from learndyn.models.activations import ACTIVATIONS
from learndyn.models.schedules import forms
from learndyn.models.schedules.forms import PowerLaw
from learndyn.models.teacher import Teacher
from learndyn.numerics.perceptron import teacher_averages
from learndyn.numerics.perceptron.errors import Students
from learndyn.numerics.perceptron.teacher import chance, labels, noise_of
from sandbox import REPOSITORY

C = np.array([[0.9, 0.3, -0.2], [0.3, 1.4, 0.5], [-0.2, 0.5, 0.7]])


@pytest.mark.parametrize("name", [name for name, record in ACTIVATIONS.items() if record.pair])
def test_closed_forms_of_an_activation_match_sampled_averages(name):
    record, u = ACTIVATIONS[name], np.array([0.8, -0.5, 1.1])
    h = np.random.default_rng(0).multivariate_normal(np.zeros(3), C, 100_000).T
    g, slope = (np.vectorize(function)(h) for function in (record.g, record.slope))
    I2, J2, H2 = record.pair(C, 0, 1)
    squared = J2 * record.squared_error(C, u, 0, 1, np.empty(3))
    for samples, expected in (
        (g[0] * g[1], I2),
        (slope[0] * slope[1], J2),
        (slope[0] * h[0] * g[1], C[0, 0] * H2 + C[0, 1] * J2),  # by parts
        (slope[0] * slope[1] * (u @ g) ** 2, squared),
    ):
        assert abs(samples.mean() - expected) <= CHANCE * samples.std() / np.sqrt(len(samples))


def test_tanh_is_right_to_rounding_at_every_size():
    g, x = ACTIVATIONS["tanh"].g, np.append(np.linspace(-25, 25, 2000), np.geomspace(1e-300, 1e300))
    assert np.allclose([g(each) for each in x], np.tanh(x), rtol=1e-15, atol=0)
    assert np.isnan(g(np.nan))


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_the_slope_and_properties_of_an_activation_match_its_function(name):
    record = ACTIVATIONS[name]
    for x in np.linspace(-5, 5, 42):
        rise = record.g(x + 1e-6) - record.g(x - 1e-6)
        assert record.slope(x) == pytest.approx(rise / 2e-6, abs=1e-8)
        fast = record.fast or record
        assert (fast.g(x), fast.slope(x)) == pytest.approx((record.g(x), record.slope(x)), 1e-13)
    x, g = np.linspace(-5, 5, 42), np.vectorize(record.g)
    assert record.parity == sum(sign for sign in (1, -1) if np.allclose(g(-x), sign * g(x)))
    assert record.kinked == (abs(record.slope(1e-9) - record.slope(-1e-9)) > 1e-6)


def test_no_code_tests_the_name_of_an_activation():
    tested = re.compile(r"\.activation\s*(==|!=|in |not in )")
    files = list((REPOSITORY / "lib").rglob("*.py"))
    assert files
    assert [path.name for path in files if tested.search(path.read_text())] == []


TEACHERS = [
    Teacher(flip=0.1, sigma=0.6, wedge=0.8),
    Teacher(wedge=0.5),
    Teacher(flip=0.3, omega=0.8),
]


def mean_over_y(function, teacher, centre=0.0):
    def weighted(y):
        return function(y) * np.exp(-((y - centre) ** 2) / 2) / np.sqrt(2 * np.pi)

    return integrate.quad(weighted, -12, 12, points=[-teacher.wedge, 0, teacher.wedge])[0]


@pytest.mark.parametrize("teacher", TEACHERS)
def test_labels_are_drawn_with_their_probability(teacher):
    noise, random, count = noise_of(teacher, teacher.flip), np.random.default_rng(0), 100_000
    for mean, spread in (0.3, 0.0), (-1.0, 0.7):
        y = mean + spread * random.standard_normal(count)
        drawn = labels(noise, y, random.standard_normal(count), random.random(count)) > 0
        p, slope = chance(noise, mean, spread)
        assert abs(drawn.mean() - p) <= CHANCE * np.sqrt(p * (1 - p) / count)
        rise = chance(noise, mean + 1e-6, spread)[0] - chance(noise, mean - 1e-6, spread)[0]
        assert slope == pytest.approx(rise / 2e-6, abs=1e-8)


@pytest.mark.parametrize("teacher", TEACHERS)
def test_closed_forms_of_a_teacher_follow_from_its_label_probability(teacher):
    noise, R, S = noise_of(teacher, teacher.flip), 0.6, 0.8

    def tau(y):
        return 2 * chance(noise, y, 0.0)[0] - 1

    def mistakes(y, shift=0.0):  # the student answers as a clean teacher would, for its own field
        answer = 2 * chance(noise_of(Teacher(), 0.0), R * y + shift, S)[0] - 1
        return (1 - tau(y) * answer) / 2

    assert teacher_averages.hebbian_drive(teacher) == pytest.approx(
        mean_over_y(lambda y: y * tau(y), teacher)
    )
    sine = mean_over_y(lambda y: np.sin(1.3 * y) * tau(y), teacher)
    assert teacher_averages.characteristic_function(teacher, np.array(1.3)).imag == pytest.approx(
        sine
    )
    assert teacher_averages.prediction_error(teacher, R, S) == pytest.approx(
        mean_over_y(mistakes, teacher)
    )
    clustered = ld.Perceptron(teacher=teacher, clusters={"separation": 2, "alignment": 0.25})
    E_p = Students(clustered, *map(np.array, (0.0, R, S, 0.4, 0.0))).curves()["E_p"]
    assert E_p == pytest.approx(mean_over_y(lambda y: mistakes(y, 0.8 - R * 0.5), teacher, 0.5))


SCHEDULES = [PowerLaw(initial=0.7, timescale=2, power=power) for power in (1, 0.5, -2)]
SCHEDULES += [
    forms.RateSteps(steps=[[0, 1], [2, 3], [4, {"initial": 2}]]),
    forms.Points(points=[[1, 1], [2, 0.5], [4, 0.5], [9, 2]]),
    forms.RateFunction(formula="t^2 if t > 2 else 1 + sin(t)"),
]


def test_each_form_of_rate_is_among_the_cases():
    assert set(typing.get_args(forms.RateForms)[1:]) == set(map(type, SCHEDULES))


@pytest.mark.parametrize("rate", SCHEDULES)
def test_the_integral_and_logarithm_of_a_schedule_match_its_values(rate):
    expected = integrate.quad(rate.at, 1.5, 5.5, points=[2, 4])[0]
    rate = forms.as_schedule(rate).fitted(9)
    assert rate.integral(1.5, 4) == pytest.approx(expected, 1e-12)
    assert rate.integral(1.5, 1e-20) == pytest.approx(1e-20 * rate.at(1.5), 1e-12, 0)
    assert rate.log_at(3.0) == pytest.approx(np.log(rate.at(3.0)))
    assert rate.peak(9) == max(rate.at(np.linspace(0, 9, 50)))


@pytest.mark.parametrize(
    ("model", "carried"),
    [
        (ld.Perceptron(rule="perceptron", R0=0.2), ("Q", "R")),
        (ld.Committee(K=2, M=2, perturbation=0.2), ("Q", "R", "w")),
    ],
)
def test_both_networks_follow_a_jump_in_the_timeline(model, carried):
    jumping = type(model)(**model.describe() | {"eta": {"steps": [[0, 1], [2, 0.25]]}})
    theory, before = ld.solve(jumping, [2, 5]), ld.solve(model, 2).isel(t=0)
    start = {f"{name}0": before[name] for name in carried} | {"eta": 0.25}
    second = model.describe() | start | dict.fromkeys(model.describe().keys() & {"perturbation"}, 0)
    np.testing.assert_allclose(theory.Q[1], ld.solve(type(model)(**second), 3).Q[0], 1e-9)
    runs = ld.simulate(jumping, [2, 5], N=1000, runs=32)
    assert distance(runs.Q, theory.Q, 1e-3) < CHANCE < distance(runs.Q, ld.solve(model, [2, 5]).Q)
