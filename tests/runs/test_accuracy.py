"""The accuracy that each analysis declares, against closed forms and independent values."""

import math

import numpy as np
import pytest
from scipy import integrate, optimize, special

import learndyn as ld
from agreement import reference
from learndyn.runs.api import analyse
from learndyn.runs.registry.lookup import NETWORKS, analyses

ONLINE, COMMITTEE = reference("online-perceptron"), reference("committee-machine")["constants"]


def assert_covered(model, name, expected, options=None, last_digit=0):
    """Check the declared errors. ``last_digit`` is the share to which a reference is rounded."""
    found = analyse(model, name, **(options or {}))
    for quantity, value in expected.items():
        relative, absolute = analyses(model.network)[name].accuracy[quantity]
        error = relative * abs(found[quantity]) + absolute + found.get(f"{quantity}_error", 0)
        assert abs(found[quantity] - value) <= error + last_digit * abs(value), (name, quantity)


def unit(**keys):
    return ld.Committee(**{"K": 1, "M": 1, "activation": "linear"} | keys)


def test_every_analysis_but_the_local_search_declares_its_accuracy():
    for network in NETWORKS:
        for name, entry in analyses(network).items():
            exceptions = {"optimal_schedule": "", "flow": "velocity position escape_rate"}
            gives = exceptions.get(name, entry.gives).split()
            assert {*entry.accuracy} == {each.partition("[")[0] for each in gives}


@pytest.mark.parametrize("sigma", [0.01, 1, 30])
def test_noise_levels_of_a_teacher_given_as_a_formula(sigma):
    model = ld.Perceptron(teacher={"tau": {"formula": f"erf(y/{sigma * math.sqrt(2)})"}})
    effective = (1 - 1 / math.hypot(1, sigma)) / 2
    expected = {"lambda_real": math.atan(sigma) / math.pi, "lambda_eff": effective}
    assert_covered(model, "noise_levels", expected)


@pytest.mark.parametrize("eta", [0.02, 0.3, 0.6])
def test_the_search_for_a_minimum_against_its_closed_form(eta):
    model = ld.Perceptron(alpha=0.5, eta=eta, gamma=0.5, R0=0.5, teacher={"flip": 0.2})
    exact = ld.turning_point(model)
    t, E_g = exact.t_star.item(), exact.E_g.item()
    assert_covered(model, "early_stopping", {"t_min": t, "E_g_min": E_g}, {"t": 50})
    scheduled = model.replace(eta={"steps": [[0, eta], [100, 0.01]]})
    assert_covered(scheduled, "turning_point", {"t_star": t, "E_g": E_g})


@pytest.mark.slow
def test_the_perceptron_s_laws():
    u = np.linspace(-30, 30, 6001)
    gain = np.trapezoid(np.exp(-u * u - special.log_ndtr(u)), u) / math.sqrt(8 * math.pi)
    optimal = ld.Perceptron(rule="optimal", R0=0.5)
    assert_covered(optimal, "asymptote", {"prefactor": 1 / gain, "E_g": 0.1 / gain}, {"t": 10})
    for table, name in (
        ("robustness_boundaries", "robustness"),
        ("robustness_residual", "residual_error"),
    ):
        for row in ONLINE[table][::2]:
            rule = {"name": "optimal", "assumed_flip": row["assumed_flip"]}
            model = optimal.replace(rule=rule, teacher={"flip": row.get("flip", 0)})
            gives = analyses("perceptron")[name].gives.split()
            assert_covered(model, name, {key: row[key] for key in gives}, last_digit=5e-8)
    for u, rho in (-30, 0.8), (0.3, 0.1), (1, 0.99):
        s = math.sqrt(1 - rho * rho) / rho
        F = s * math.sqrt(2 / math.pi) / special.erfcx(-u / s / math.sqrt(2))
        assert_covered(optimal, "modulation", {"F": F}, {"u": u, "rho": rho})
    first_step = {"R": math.sqrt(2 / math.pi) / 8, "Q": 1 / 8, "Q_std": 1 / 16}  # J = input/N
    assert_covered(ld.Perceptron(Q0=0), "finite_size", first_step, {"t": 1 / 8, "N": 8})


@pytest.mark.parametrize("t", [0.01, 3, 50])
def test_offline_learning_against_adaptive_quadrature(t):
    def excess(q):
        def term(u):
            return math.exp(-(1 + q) * u * u / 2 - special.log_ndtr(math.sqrt(q) * u))

        mean = integrate.quad(term, -20, 20, epsabs=0, epsrel=1e-13)[0] / math.sqrt(2 * math.pi)
        return q / math.sqrt(1 - q) - t * mean / math.pi

    q = optimize.brentq(excess, 1e-9, 1 - 1e-9, xtol=1e-16)
    assert_covered(ld.Perceptron(), "offline", {"E_g": math.acos(q**0.5) / math.pi}, {"t": t})


@pytest.mark.parametrize("k", [0.01, 0.5, 4])
def test_maximum_stability_against_adaptive_quadrature(k):
    def mean(rho, factor):
        def term(h):
            density = math.exp(-h * h / 2) * math.sqrt(2 / math.pi)
            return density * factor(h, rho * h / math.sqrt(1 - rho * rho)) * (k - h) ** 2

        parts = (-12 * math.sqrt(1 - rho * rho), 0), (0, k)
        return sum(integrate.quad(term, *part, epsabs=0, epsrel=1e-13)[0] for part in parts)

    def size(rho):
        return (1 - rho * rho) / mean(rho, lambda h, x: special.ndtr(x))

    def slope(rho):  # of 1/size, times a positive factor
        change = mean(rho, lambda h, x: h * math.exp(-x * x / 2) / math.sqrt(2 * math.pi))
        return change / (1 - rho * rho) ** 1.5 + 2 * rho / size(rho)

    rho = optimize.brentq(slope, 0.01, 1 - 1e-5, xtol=1e-16)
    options = {"t": size(rho), "student": "stability"}
    assert_covered(ld.Perceptron(), "offline", {"E_g": math.acos(rho) / math.pi}, options)


@pytest.mark.parametrize("loss", ["square", {"formula": "(output - label)^2/2"}], ids=str)
@pytest.mark.parametrize(("alpha", "decay"), [(0.5, 0.01), (1, 0.3), (4, 0.05)])
def test_ridge_regression_against_the_marchenko_pastur_law(loss, alpha, decay):
    def mean(f):  # over the eigenvalues x of the inputs' sample covariance
        edges = (1 - alpha**-0.5) ** 2, (1 + alpha**-0.5) ** 2
        bulk = integrate.quad(lambda x: f(x) / (x + 1e-300), *edges, weight="alg", wvar=(0.5, 0.5))
        return alpha * bulk[0] / (2 * math.pi)

    signal, noise = 2 / math.pi, 1 - 2 / math.pi  # the linear part of sign(y), and the rest
    R = math.sqrt(signal) * mean(lambda x: x / (x + decay))
    Q = mean(lambda x: (signal * x + noise / alpha) * x / (x + decay) ** 2)
    fitted = mean(lambda x: (signal * x + noise / alpha) * x / (x + decay))
    expected = {"R": R, "Q": Q, "E_class": math.acos(R / Q**0.5) / math.pi}
    expected |= dict.fromkeys(("E_g", "E_p"), (1 + Q) / 2 - math.sqrt(signal) * R)
    expected["E_tr"] = (1 - fitted - decay * Q) / 2
    model = unit(target={"formula": "sign(y1)"}, loss=loss, gamma=decay)
    assert_covered(model, "offline", expected, {"t": alpha})


@pytest.mark.parametrize(
    ("activation", "eta"), [("linear", 0.02), ("linear", 1.95), ({"formula": "x"}, 0.7)], ids=str
)
@pytest.mark.slow
def test_a_linear_unit(activation, eta):
    model, rate = unit(activation=activation, eta=eta, Q0=0), eta**2 - 2 * eta
    rates = {"eta_c": 2, "relative_eta": eta / 2, "lambda_1": -eta, "lambda_2": rate}
    assert_covered(model, "relaxation", rates | {"E_g_rate": rate})
    length = {"plateau_length": math.log(0.01 / 0.5) / rate}
    assert_covered(model, "plateau_length", length, {"level": 0.01})
    for noise in 1e-6, 1e-3, 10:
        residual = {"E_g": noise**2 * eta / (4 - 2 * eta)}
        assert_covered(model.replace(label_noise=noise), "residual_error", residual)


def test_two_erf_units():
    model = ld.Committee(K=2, M=2, eta=1.5, Q0=[[0.5, 0.5], [0.5, 0.5]])
    assert_covered(model, "relaxation", {"eta_c": COMMITTEE["eta_c"]})
    for row in COMMITTEE["plateaus"]:
        expected = {name: row[name] for name in ("E_g", "escape_rate")}
        options = {"students": row["students"]}
        assert_covered(model.replace(eta=row["eta"]), "plateau", expected, options)
    highest = max(row["E_g"] for row in COMMITTEE["plateaus"] if row["eta"] == 1.5)
    assert_covered(model, "fixed_points", {"lowest_E_g": 0, "highest_E_g": highest})
    ends = COMMITTEE["plateau_end"]
    for name in "plateau_length", "plateau_law":
        for i in 0, -1:
            seeded = model.replace(perturbation=ends["X"][i])
            assert_covered(seeded, name, {"plateau_length": ends["t"][i]})
    assert_covered(model.replace(label_noise=0.3), "cramer_rao", {"E_g": 0.009}, {"t": 10})
    assert_covered(model, "transfer", {"g": special.erf(0.3 / math.sqrt(2))}, {"x": 0.3})
