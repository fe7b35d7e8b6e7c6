"""A perceptron's error estimate covers the true error, for random bumps, windows and tails."""

import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special

import learndyn as ld
from learndyn.numerics.perceptron.teacher import labels, noise_of

DRIVE = math.sqrt(2 / math.pi)
SHAPES = {
    "bump": ("exp(-(({x} - c)/w)^2)", lambda u: math.exp(-u * u), (-9, 9)),
    "window": ("(abs({x} - c) < w)", lambda u: 1.0 * (abs(u) < 1), (-1, 1)),
    "hat": ("max(1 - abs({x} - c)/w, 0)", lambda u: max(1 - abs(u), 0), (-1, 1)),
    "tail": ("({x} - c > 0*w)", lambda u: 1.0 * (u > 0), (0, math.inf)),
}


def gaussian(x):
    return math.exp(-x * x / 2) / math.sqrt(2 * math.pi)


class Feature:
    """a times a shape of (x - c)/w, with its integrals by adaptive quadrature in that variable."""

    def __init__(self, seed, heights, widths, centres):
        rng = np.random.default_rng(seed)
        self.text, self.shape, self.support = list(SHAPES.values())[seed % len(SHAPES)]
        self.a, self.w = (float(10 ** rng.uniform(*item)) for item in (heights, widths))
        self.c = float(rng.uniform(*centres))
        self.parameters = {"a": self.a, "c": self.c, "w": self.w}

    def formula(self, x, base=0):
        return {"formula": f"{base} + a*{self.text.format(x=x)}", "parameters": self.parameters}

    def integral(self, weight, power=1, within=(-40, 40)):
        def term(u):
            return self.shape(u) ** power * weight(self.c + self.w * u)

        low, high = np.clip(self.support, *((np.array(within) - self.c) / self.w))
        parts = np.linspace(low, high, 81 if self.support[1] == math.inf else 3)
        pairs = itertools.pairwise(parts)
        total = sum(integrate.quad(term, *pair, epsabs=1e-300, epsrel=1e-13)[0] for pair in pairs)
        return self.a**power * self.w * total


def assert_covered(result, digits=1e-5, **exact):
    """The error must cover the gap, and be small enough to say something."""
    for name, value in exact.items():
        error = result[f"{name}_error"].item()
        assert abs(result[name].item() - value) <= error, name
        assert error <= digits * abs(value) + 1e-9 * math.sqrt(result.Q.item()), name


@pytest.mark.parametrize("seed", range(24))
def test_a_narrow_feature_of_tau_is_resolved(seed):
    tau = Feature(seed, heights=(-12, 0), widths=(-9, 0), centres=(-7, 7))
    model = ld.Perceptron(teacher={"tau": tau.formula("y")})
    R = 100 * tau.integral(lambda y: y * gaussian(y))
    assert_covered(ld.solve(model, 100), R=R, Q=101 + R * R)
    if seed < 8:
        assert_covered(ld.solve(model, 100, method="ode"), R=R, Q=101 + R * R)


@pytest.mark.parametrize("method", ["hebbian", "ode"])
@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow
def test_a_narrow_feature_of_a_schedule_is_resolved(seed, method):
    eta = Feature(seed, heights=(-12, 6), widths=(-5, 0), centres=(10, 90))
    gamma = 0.1 * (seed % 3)
    model = ld.Perceptron(eta=eta.formula("t"), gamma=gamma)
    first, second = (
        eta.integral(lambda s, n=n: math.exp(n * gamma * (s - 100)), n, (0, 100)) for n in (1, 2)
    )
    R, across = DRIVE * first, math.sqrt(math.exp(-200 * gamma) + second)
    result = ld.solve(model, 100, method=method)
    assert_covered(result, R=R, Q=R * R + across**2, E_g=math.atan2(across, R) / math.pi)


def on_the_sphere(rule):
    """Without information in the labels, rho decays at the rate <f^2>/2."""
    return ld.Perceptron(rule=rule, normalise=True, R0=0.5, teacher={"flip": 0.5})


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.slow
def test_a_narrow_feature_of_a_rule_is_resolved(seed):
    rule = Feature(seed, heights=(-3, 6), widths=(-8, 0), centres=(-5, 5))
    t = 2 / rule.integral(gaussian, 2)
    assert_covered(ld.solve(on_the_sphere(rule.formula("h")), t), 1e-4, rho=0.5 / math.e)


@pytest.mark.parametrize("width", [0.03, 1e-3, 2e-4])
@pytest.mark.slow
def test_a_window_of_a_rule_in_python(width):
    def window(h, Q, rho):
        return 1.0 if 0 < h - math.sqrt(1.7) < width else 0.0

    t = 2 / (special.ndtr(math.sqrt(1.7) + width) - special.ndtr(math.sqrt(1.7)))
    assert_covered(ld.solve(on_the_sphere(window), t), rho=0.5 / math.e)


def test_a_window_that_moves_with_the_length():
    """ln Q grows at the constant rate <2 F u + F^2>."""
    rule = {"formula": "10*sqrt(Q)*(1 < h/sqrt(Q) < 1.005)"}
    chance, mean = special.ndtr(1.005) - special.ndtr(1), gaussian(1) - gaussian(1.005)
    result = ld.solve(ld.Perceptron(rule=rule, teacher={"flip": 0.5}), 20)
    assert_covered(result, Q=math.exp(20 * (20 * mean + 100 * chance)))


@pytest.mark.parametrize("form", ["formula", "python"])
@pytest.mark.parametrize("width", [1e-2, 1e-5])
@pytest.mark.slow
def test_a_window_in_the_length(form, width):
    """With random labels dQ/dt = f^2, so the student spends one unit of time in the window."""
    slow, top = math.sqrt(width), 3 + width
    rules = {
        "formula": {"formula": f"{slow} if 3 < Q < {top} else 1"},
        "python": lambda h, Q, rho: slow if 3 < Q < top else 1.0,
    }
    result = ld.solve(ld.Perceptron(rule=rules[form], teacher={"flip": 0.5}), 10)
    assert_covered(result, 1e-3, Q=10 + width)


def test_a_peak_in_the_overlap():
    """rho decays at the rate f^2/2, which is a hundred times slower at the peak."""
    rule = {"formula": "1/sqrt(1 + 100*exp(-((rho - 0.3)/1e-4)^2))"}
    delay = 2 * 100 * 1e-4 * math.sqrt(math.pi) / 0.3 * (1 + (1e-4 / 0.3) ** 2 / 2)
    assert_covered(ld.solve(on_the_sphere(rule), 2 + delay), rho=0.5 / math.e)


@pytest.mark.parametrize(
    "tau", [{"formula": "1.001 < y < 1.002"}, lambda y: 1.0 * (1001 < 1000 * y < 1002)]
)
def test_a_narrow_window_of_tau_in_theory_and_simulation(tau):
    model, drive = ld.Perceptron(teacher={"tau": tau}), gaussian(1.001) - gaussian(1.002)
    assert_covered(ld.solve(model, 100), R=100 * drive)
    y, draws = np.array([1.0009, 1.0011, 1.0019, 1.0021]), np.full(4, 0.99)
    assert labels(noise_of(model.teacher, 0.0), y, draws, draws).tolist() == [-1, 1, 1, -1]


def test_mean_field_refuses_a_rule_that_acts_through_fields_that_it_never_draws():
    model = ld.Perceptron(alpha=2, rule={"formula": "1 + 1e6*(1 < h < 1 + 1e-9)"})
    with pytest.raises(ValueError, match="cannot sample"):
        ld.solve(model, 1, tolerance=0.03)


def test_every_variable_has_an_error_and_the_two_solvers_agree_within_them():
    model = ld.Perceptron(gamma=0.3, R0=-0.4, teacher={"flip": 0.1, "wedge": 0.3})
    asked = {"t": [0, 0.7, 30], "x": [-2, 0.1, 9], "y": [0.5]}
    first, second = (ld.solve(model, **asked, method=item) for item in ("hebbian", "ode"))
    for name in (name for name in first.data_vars if not name.endswith("_error")):
        error = first[f"{name}_error"] + second[f"{name}_error"]
        assert (abs(first[name] - second[name]) <= error).all(), name
        assert (error < 1e-7).all(), name
