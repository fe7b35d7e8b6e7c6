"""A stated error covers the true one, or the method refuses: on functions with narrow features,
at extreme scales, and where E_g is lost in rounding. The right values are closed forms."""

import math
import warnings

import numpy as np
import pytest
from scipy import integrate, special

import learndyn as ld

UNIT = {"K": 1, "M": 1}
LINEAR = UNIT | {"activation": "linear", "eta": 0.5}
ETA, Q0, TIMES = 0.5, 0.5, np.array([0, 1, 30])

# A feature of the height h, the width w and the place c: its formula, and in u = (x - c)/w its
# shape, its slope, and the points between which those are smooth.
FEATURES = {
    "bump": (
        "h*exp(-(({x} - c)/w)^2)",
        lambda u: np.exp(-u * u),
        lambda u: -2 * u * np.exp(-u * u),
    ),
    "hat": (
        "h*max(1 - abs({x} - c)/w, 0)",
        lambda u: (1 - abs(u)).clip(0),
        lambda u: -np.sign(u) * (abs(u) < 1),
    ),
    "window": ("h*(abs({x} - c) < w)", lambda u: 1.0 * (abs(u) < 1), None),
    "tail": ("h*({x} - c > 0*w)", lambda u: 1.0 * (u > 0), None),
}


class Feature:
    """A random function a x + feature(x), and its exact Gaussian averages."""

    def __init__(self, seed, kinds):
        random = np.random.default_rng(seed)
        kind = kinds[seed % len(kinds)]
        self.text, self.shape, self.slope = FEATURES[kind]
        self.a, self.h = float(random.integers(2)), 10 ** random.uniform(-12, 6)
        self.w = 10 ** -(12 * random.random() ** 3)
        self.c = random.uniform(-2, 2)
        if kind == "tail":
            self.c, self.w = random.uniform(0, 12), 1.0

    def given(self, x, others=""):
        parameters = {name: getattr(self, name) for name in "ahwc"}
        return {"formula": f"a*{x} + {self.text.format(x=x)}{others}", "parameters": parameters}

    def mean(self, f):
        """Return the average of f(x, feature, its slope), which must vanish with the feature."""
        nodes, weights = special.roots_legendre(20)
        u = np.arange(-12, 12, 0.25)[:, None] + (1 + nodes) / 8
        x, slope = self.c + self.w * u, self.slope(u) if self.slope else 0
        values = f(x, self.h * self.shape(u), self.h / self.w * slope) * np.exp(-x * x / 2)
        return np.sum(values * weights) * self.w / 8 / math.sqrt(2 * math.pi)

    def regression(self, units=1):
        """Return the slope of the best linear fit to a sum of these, and its mean squared rest."""
        level, along = self.mean(lambda x, e, _: e), self.mean(lambda x, e, _: e * x)
        rest = self.mean(lambda x, e, _: e * e) - along**2
        return self.a + along, units * rest + units * (units - 1) * level**2


def linear_curve(best, rest):
    """Return E_g, Q and R of a linear unit whose best weights are ``best``."""
    R = np.outer(-np.expm1(-ETA * TIMES), best)
    decay = np.exp(-ETA * (2 - ETA) * TIMES)
    distance = (Q0 + best @ best) * decay + rest * ETA / (2 - ETA) * (1 - decay)
    Q = (
        Q0 * decay
        + (distance - (Q0 + best @ best) * decay)
        + best @ best * (decay - 1)
        + 2 * R @ best
    )
    return {"E_g": (distance + rest) / 2, "Q": Q, "R": R}


def assert_covers(found, exact):
    for name, values in exact.items():
        gap = np.abs(found[name].values - np.reshape(values, found[name].shape))
        assert (gap <= found[f"{name}_error"].values).all(), (name, gap, found[f"{name}_error"])


def attempt(method, keys, **options):
    """Return a result, or None if its function is refused. A missed tolerance is allowed."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the quadrature .*did not reach")
        try:
            return method(ld.Committee(**keys), TIMES, **options)
        except ld.SolverError as error:
            if "too narrow or too rare" not in str(error):
                raise
    return None


def check_linear_student(keys, best, rest):
    """Return whether the theory gave a result."""
    best = np.array(best)
    if (theory := attempt(ld.solve, LINEAR | keys)) is not None:
        assert_covers(theory, linear_curve(best, rest))
    if (runs := attempt(ld.simulate, LINEAR | keys, N=50, runs=2)) is not None:
        Q, R = runs.Q.values[..., 0, 0], runs.R.values[..., 0, :]
        assert_covers(runs, {"E_g": (Q - 2 * R @ best + best @ best + rest) / 2})
    return theory is not None


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.slow
def test_a_target_of_one_field_is_solved_at_any_scale(seed):
    f = Feature(seed, list(FEATURES))
    best, rest = f.regression()
    assert check_linear_student({"target": f.given("y1")}, [best], rest)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_a_target_of_two_fields(seed):
    f = Feature(seed, ["bump", "tail"])
    best, rest = f.regression()
    keys = {"M": 2, "target": f.given("(0.6*y1 + 0.8*y2)")}
    check_linear_student(keys, [0.6 * best, 0.8 * best], rest)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_the_activation_of_two_teachers(seed):
    f = Feature(seed, ["bump", "tail"])
    best, rest = f.regression(units=2)
    check_linear_student({"M": 2, "teacher_activation": f.given("x")}, [best, best], rest)


@pytest.mark.parametrize("seed", range(6))
def test_the_activation_of_a_spherical_student(seed):
    """Under the correlation loss and a linear teacher, only averages over x itself matter."""
    f = Feature(seed, ["bump", "hat"])
    gain = f.a + f.mean(lambda x, e, _: e * x)
    noise, weighted = (
        f.a**2 + f.mean(lambda x, e, slope, k=k: x**k * slope * (slope + 2 * f.a)) for k in (0, 2)
    )
    eta = 0.1 / math.sqrt(noise)

    def change(t, R):
        return eta * gain * (1 - R**2) - eta**2 * R * (noise + R**2 * (weighted - noise)) / 2

    R = integrate.solve_ivp(change, (0, 30), [0.3], "DOP853", TIMES, rtol=1e-13, atol=1e-15).y[0]
    keys = UNIT | {"activation": f.given("x"), "teacher_activation": "linear", "Q0": 1, "R0": 0.3}
    keys |= {"loss": "correlation", "normalise": True, "eta": eta}
    if (theory := attempt(ld.solve, keys)) is not None:
        assert_covers(theory, {"R": R, "E_g": -gain * R})
    if (runs := attempt(ld.simulate, keys, N=50, runs=2)) is not None:
        assert_covers(runs, {"E_g": -gain * runs.R.values})


@pytest.mark.parametrize("key", ["target", "teacher_activation"])
def test_a_bump_that_two_coarse_rules_step_over(key):
    formula = "{0} + exp(-400*({0} - 0.2)^2)".format("y1" if key == "target" else "x")
    found = ld.solve(ld.Committee(**LINEAR, **{key: {"formula": formula}}), 30)
    assert found.E_g.item() == pytest.approx(0.0162998, abs=1e-6)
    assert found.E_g_error < 1e-4


def test_a_simulation_measures_a_rare_label():
    runs = ld.simulate(ld.Committee(**LINEAR, target={"formula": "y1 > 4.5"}), 30, N=10_000)
    along, square = math.exp(-(4.5**2) / 2) / math.sqrt(2 * math.pi), special.ndtr(-4.5)
    exact = (runs.Q.item() - 2 * runs.R.item() * along + square) / 2
    assert runs.E_g.item() == pytest.approx(exact, rel=1e-5)
    assert exact > 1.69e-6


def test_a_narrow_window_in_python_is_found_on_the_grid():
    def target(y):
        return y + (1.0 if 1 < y < 1.0001 else 0.0)

    chance = special.ndtr(1.0001) - special.ndtr(1)
    along = (math.exp(-0.5) - math.exp(-(1.0001**2) / 2)) / math.sqrt(2 * math.pi)
    found = ld.solve(ld.Committee(**LINEAR, target=target), TIMES)
    assert_covers(found, linear_curve(np.array([1 + along]), chance - along**2))
    assert found.E_g_error[-1] < found.E_g[-1] / 10


def test_a_label_of_one_field_among_correlated_teachers():
    T = np.array([[1, 0.5], [0.5, 2]])
    found = ld.solve(ld.Committee(**LINEAR | {"M": 2}, T=T, target={"formula": "sign(y2)"}), 1)
    assert_covers(found, {"R": -math.expm1(-ETA) * T[1] / math.sqrt(math.pi)})
    assert found.R_error.max() < 1e-4


@pytest.mark.parametrize(
    "keys",
    [
        {"activation": {"formula": "x + exp(-4e4*(x - 0.2)^2)"}},
        {"M": 2, "target": {"formula": "y1 + y2 > 6.4"}},
        {"M": 2, "target": {"formula": "y1 + 1e6*exp(-1e6*((y1 - 1)^2 + y2^2))"}},
        {"loss": {"formula": "(output - label)^2/2 + exp(-1e6*(output - 0.3)^2)"}},
    ],
)
def test_a_function_that_no_rule_resolves_is_refused_by_name(keys):
    key = next(reversed(keys))
    with pytest.raises(ValueError, match=f"^{key}: the formula .* too narrow or too rare"):
        ld.solve(ld.Committee(**LINEAR | keys), 1)


@pytest.mark.parametrize("seed", range(12))
def test_the_closed_forms_at_any_scale(seed):
    random = np.random.default_rng(seed)
    T, Q, noise = 10 ** random.uniform(-12, 6, 3)
    eta, R = 10 ** random.uniform(-4, 0.2), random.uniform(-1, 1) * math.sqrt(Q * T)
    noise, t = min(noise, max(T, Q)), np.array([0.1, 3, 40]) / eta
    keys = {"T": T, "Q0": Q, "R0": R, "eta": eta, "label_noise": math.sqrt(noise)}
    found = ld.solve(ld.Committee(**LINEAR | keys), t)
    decay = np.exp(-eta * (2 - eta) * t)
    E_g = ((Q - 2 * R + T) * decay + noise * eta / (2 - eta) * (1 - decay)) / 2
    assert_covers(found, {"E_g": E_g, "R": R * np.exp(-eta * t) - T * np.expm1(-eta * t)})
    assert (found.E_g_error < 1e-9 * (found.Q.squeeze() + T)).all()


def test_an_error_far_below_its_terms_keeps_its_value():
    values, eta, t = np.array([1e3, 1, 1e-3]), 1e-3, 3.5e6
    found = ld.solve(ld.Committee(**LINEAR | {"eta": eta}, spectrum={"values": values}), t)
    rates, axes = np.linalg.eigh(eta**2 / 3 * np.outer(values, values) - 2 * eta * np.diag(values))
    exact = np.exp(t * rates) @ ((values @ axes) * axes.sum(axis=0)) * 1.5 / 3 / 2
    assert exact == pytest.approx(2.7e-7, rel=0.02)
    assert_covers(found, {"E_g": exact})
    assert found.E_g_error < found.E_g / 5


def test_an_error_that_is_lost_in_rounding_has_a_larger_stated_error():
    model = ld.Committee(**UNIT, activation="linear", label_noise=1e-6)
    for found in ld.solve(model, 40), ld.residual_error(model):
        assert found.E_g > 0
        assert_covers(found, {"E_g": 5e-13})
    kinked = ld.solve(ld.Committee(**UNIT, activation={"formula": "max(x, 0)"}), 40)
    assert_covers(kinked, {"E_g": 1.57e-9})


@pytest.mark.parametrize("activation", ["square", {"hermite": [1, 0, math.sqrt(2)]}])
@pytest.mark.slow
def test_a_student_of_length_1e_minus_15(activation):
    """For g = x^2 the averages are polynomials, which a plain solver follows in relative terms."""

    def change(t, y, eta=0.05):
        Q, R = y
        W = 60 * Q**3 - 24 * Q**2 - 96 * Q * R**2 + 12 * Q + 48 * R**2
        return [eta * (4 * Q + 8 * R**2 - 12 * Q**2) + eta**2 * W, 6 * eta * R * (1 - Q)]

    Q, R = integrate.solve_ivp(change, (0, 115), [1e-30, 3e-16], "DOP853", rtol=1e-13, atol=0).y
    found = ld.solve(ld.Committee(**UNIT, activation=activation, Q0=1e-30, R0=3e-16, eta=0.05), 115)
    assert R[-1] == pytest.approx(0.27323, abs=1e-5)
    assert_covers(found, {"Q": Q[-1], "R": R[-1]})
    assert found.R_error < 1e-6


@pytest.mark.parametrize("method", [ld.solve, lambda model, t: ld.simulate(model, t, N=10)])
@pytest.mark.parametrize(
    "keys",
    [
        {"activation": {"formula": "max(0, x)"}, "Q0": 0},
        {"activation": {"formula": "abs(x - 1)"}, "Q0": 0, "bias0": 1},
        {"activation": lambda x: math.cos(x), "Q0": 1e-30},
    ],
)
def test_a_start_without_a_gradient_is_refused(keys, method):
    with pytest.raises(ValueError, match=r"^Q0: "):
        method(ld.Committee(**UNIT, **keys), 1)


def test_a_tolerance_loosens_the_closed_forms_and_is_met():
    model = ld.Committee(K=2, M=2, perturbation=1e-3)
    exact, loose = ld.solve(model, [10, 100]), ld.solve(model, [10, 100], tolerance=1e-5)
    assert_covers(loose, {name: exact[name] for name in ("E_g", "Q", "R")})
    assert 10 * exact.R_error.max() < loose.R_error.max() < 1e-5
    with pytest.warns(UserWarning, match="rounding errors decide .* the tolerance is 1e-08"):
        ld.solve(ld.Committee(K=2, M=2, R0=0.1, perturbation=1e-12), 500, tolerance=1e-8)


def test_the_measurement_of_a_run_does_not_depend_on_other_runs():
    model = ld.Committee(K=2, M=2, activation="tanh", eta=2, start="random")
    few, many = (ld.simulate(model, [1, 5], N=10, runs=runs) for runs in (1, 6))
    np.testing.assert_array_equal(few.E_g[0], many.E_g[0])
