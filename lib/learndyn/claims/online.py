"""Checks of what the lectures say of on-line learning in a perceptron. Their alpha is our t."""

import math
from typing import Any

import numpy as np
import xarray as xr

from learndyn.claims.claim import MAX_Z, Checks, Claims, between, control, exponent, near, z_score
from learndyn.models.perceptron import Perceptron
from learndyn.runs.analyses.perceptron import offline
from learndyn.runs.api import simulate, solve

LATE = 1e7
LATE_TIMES = [1e6, LATE]
OMEGA = math.cos(0.1 * math.pi)
CLUSTERS = {"separation": 3, "alignment": 0.2}


def _error(t: float = LATE, **values: Any) -> float:
    return solve(Perceptron(**values), t, method="ode").E_g.item()


def _late(rule: Any = "optimal", eta: Any = 1, **teacher: float) -> xr.Dataset:
    return solve(Perceptron(rule=rule, eta=eta, R0=0.5, teacher=teacher), LATE_TIMES)


def _exponent(rule: Any = "optimal", eta: Any = 1, **teacher: float) -> float:
    return exponent(LATE_TIMES, _late(rule, eta, **teacher).E_g)


def _calibration() -> Checks:
    for model, known in (
        (Perceptron(rule="perceptron", teacher={"flip": 0.1}), [0.24191335, 0.70951697]),
        (Perceptron(rule="adatron", eta=1.5), [0.18569334, 0.53880225]),
        (Perceptron(rule="optimal", Q0=0, teacher={"flip": 0.1}), [0.17162086, 0.73640219]),
        (Perceptron(rule="cutoff", teacher={"flip": 0.1}), [0.27734442, 0.28349199]),
    ):
        found = solve(model, 5)
        yield near(f"the rule {model.rule.name}", known, [found.E_g.item(), found.Q.item()], 1e-6)


claim = CLAIMS = Claims(_calibration)


@claim("C1", "Hebbian learning is self-averaging: the variance of Q falls as 1/N.")
def _() -> Checks:
    sizes, runs = [64, 1024], 2000
    variances = [simulate(Perceptron(Q0=0), 1, N, runs, N, threads=1).Q.var() for N in sizes]
    error = math.sqrt(4 / runs) / math.log(sizes[1] / sizes[0])
    found = exponent(sizes, variances)
    yield near("simulated exponent, to 4 standard errors", -1, found, 4 * error)


@claim("C2", "Early in Hebbian learning E_g = 1/2 - sqrt(2 t/pi^3).")
def _() -> Checks:
    found = (0.5 - _error(1e-6, Q0=0)) * 1e3
    yield near("(1/2 - E_g)/sqrt(t)", math.sqrt(2 / math.pi**3), found, 1e-5)


@claim("C3", "Late in Hebbian learning E_g = 1/sqrt(2 pi t).")
def _() -> Checks:
    yield near("E_g sqrt(t)", 1 / math.sqrt(2 * math.pi), _error(Q0=0) * LATE**0.5, 1e-5)


@claim("C4", "The perceptron rule ends with E_g = (2/3)^(1/3)/(pi t^(1/3)).")
def _() -> Checks:
    found = _error(rule="perceptron", Q0=0) * LATE ** (1 / 3)
    yield near("E_g t^(1/3)", (2 / 3) ** (1 / 3) / math.pi, found, 1e-4)


@claim("C5", "The optimal rule ends with E_g = 0.88/t.")
def _() -> Checks:
    yield near("E_g t", 0.88, _error(rule="optimal", Q0=0) * LATE, 0.005)


@claim("C6", "The optimal on-line error is twice the off-line optimum, also under output noise.")
def _() -> Checks:
    ratios = [
        _error(rule="optimal", Q0=0, teacher=teacher)
        / offline(Perceptron(teacher=teacher), LATE).E_g
        for teacher in ({}, {"flip": 0.1})
    ]
    yield near("ratio at lambda = 0, 0.1", 2, ratios, 1e-4)


@claim("C7", "Under the optimal rule sqrt(Q) stays equal to rho.")
def _() -> Checks:
    model = Perceptron(rule="optimal", Q0=0.04, R0=0.04, teacher={"flip": 0.1})
    curve = solve(model, np.geomspace(0.1, 1e3, 9))
    yield near("largest |sqrt(Q)/rho - 1|", 0, abs(curve.Q / curve.R - 1).max(), 1e-8)


@claim("C8", "AdaTron ends with E_g = 3/(2 t).")
def _() -> Checks:
    yield near("E_g t", 1.5, _error(rule="adatron") * LATE, 1e-4)


@claim("C9", "A normalised perceptron keeps an error proportional to its constant rate.")
def _() -> Checks:
    rates = [1e-2, 1e-3]
    errors = [_error(rule="perceptron", normalise=True, eta=eta) for eta in rates]
    yield near("exponent of E_g in eta", 1, exponent(rates, errors), 1e-3)


@claim("C10", "Annealed as eta = 2 sqrt(2 pi)/t, it ends with E_g = 1.27/t.")
def _() -> Checks:
    eta = {"initial": math.sqrt(2 * math.pi), "timescale": 2, "power": 1}
    yield near("E_g t", 1.27, _error(rule="perceptron", normalise=True, eta=eta) * LATE, 0.005)


@claim("C11", "Under output noise the optimal rule keeps E_g = C/t, with C growing with the noise.")
def _() -> Checks:
    curves = [_late(flip=flip).E_g for flip in (0, 0.1, 0.3)]
    exponents = [exponent(LATE_TIMES, each) for each in curves]
    yield near("exponent at lambda = 0, 0.1, 0.3", -1, exponents, 1e-3)
    yield between("the growth of C", np.diff([each[-1] * LATE for each in curves]), 0)


@claim("C12", "A rule with a cut-off copes with output noise too.")
def _() -> Checks:
    for flip in 0.1, 0.35:
        yield near(f"exponent at lambda = {flip}", -1, _exponent("cutoff", flip=flip), 0.01)
    below, above = (_late("cutoff", flip=flip).E_g[-1].item() for flip in (0.28, 0.31))
    yield control(between("late E_g at lambda = 0.28, below the limit 0.294", below, 0, 1e-4))
    yield control(between("at lambda = 0.31", above, 0.01))


@claim("C13", "A misjudged noise level gives three regions, and overestimating it is safe.")
def _() -> Checks:
    def final(flip: float, assumed: float) -> float:
        return _late({"name": "optimal", "assumed_flip": assumed}, flip=flip).E_g[-1].item()

    yield near("late E_g at Lambda = 0.1, lambda = 0.2", 0, final(0.2, 0.1), 1e-5)
    yield between("at lambda = 0.28", final(0.28, 0.1), 0.01, 0.49)
    yield near("at lambda = 0.4", 0.5, final(0.4, 0.1), 1e-5)
    yield near("for overestimates", 0, [final(0, 0.45), final(0.1, 0.3), final(0.35, 0.4)], 1e-5)


@claim("C14", "The estimate Lambda tends to the rate of mistakes, and with it to lambda.")
def _() -> Checks:
    rule = {"name": "optimal", "assumed_flip": 0.3, "adaptation_rate": 0.5}
    last = _late(rule, flip=0.2).isel(t=-1)
    yield near("late Lambda and E_p", 0.2, [last.Lambda, last.E_p], 1e-5)


@claim("C15", "Under weight noise even the optimal rule has E_g falling only as 1/sqrt(t).")
def _() -> Checks:
    yield near("exponent", -0.5, _exponent(omega=OMEGA), 1e-3)


@claim("C16", "There the prediction error nears its limit as 1/t, being quadratic in E_g.")
def _() -> Checks:
    curve = _late(omega=OMEGA)
    excess, factor = curve.E_p - 0.1, math.pi * OMEGA / (2 * math.sqrt(1 - OMEGA**2))
    yield near("exponent", -1, exponent(LATE_TIMES, excess), 1e-3)
    yield near("excess over E_g^2", factor, (excess / curve.E_g**2)[-1], 1e-3)


@claim("C17", "Noise on the teacher's input, or on the student's, acts like weight noise.")
def _() -> Checks:
    model, t = Perceptron(rule="perceptron", teacher={"omega": 0.8}), [2, 10]
    for who in "teacher", "student":
        runs = simulate(model, t, N=300, runs=24, method=f"noisy-{who}-input", threads=1)
        gaps = z_score(runs.E_g, solve(model, t).E_g)
        yield near(f"noise on the {who}: E_g against theory, in standard errors", 0, gaps, MAX_Z)


@claim("C18", "Under weight noise AdaTron reaches E_g ~ 1/sqrt(t) with the rate c/sqrt(t).")
def _() -> Checks:
    def found(c: float, power: float) -> float:
        eta = {"initial": c / 10**power, "timescale": 10, "power": power}
        return _exponent("adatron", eta, omega=OMEGA)

    yield near("exponent at c = 1, 3", -0.5, [found(c, 0.5) for c in (1, 3)], 0.02)
    yield control(near("exponent with the rate 10.7/t", -0.5, found(10.7, 1), 0.02))


@claim("C19", "With both kinds of noise the optimal E_g falls as 1/sqrt(t).")
def _() -> Checks:
    yield near("exponent", -0.5, _exponent(flip=0.1, omega=OMEGA), 1e-3)


@claim("C20", "On clustered inputs the Hebb rule fails, unless m = 0, or chi = 0 or 1.")
def _() -> Checks:
    yield between("late E_g at m = 3, chi = 0.2", _error(clusters=CLUSTERS), 0.1)
    changes = {"separation": 0}, {"alignment": 0}, {"alignment": 1}
    errors = [_error(clusters=CLUSTERS | change) for change in changes]
    yield near("late E_g in the three cases", 0, errors, 1e-3)


@claim("C21", "On clusters the perceptron rule ends with E_g = (2 exp(-m^2 chi^2)/(3 t))^(1/3)/pi.")
def _() -> Checks:
    found = _error(rule="perceptron", clusters=CLUSTERS) * LATE ** (1 / 3)
    stated = (2 * math.exp(-0.36) / 3) ** (1 / 3) / math.pi
    yield near("E_g t^(1/3) at m = 3, chi = 0.2", stated, found, 1e-4)


@claim("C22", "On clusters AdaTron still ends with E_g = 3/(2 t).")
def _() -> Checks:
    settings = CLUSTERS, {"separation": 2, "alignment": 0.7}
    found = [_error(rule="adatron", clusters=clusters) * LATE for clusters in settings]
    yield near("E_g t at (m, chi) = (3, 0.2), (2, 0.7)", 1.5, found, 1e-3)
