"""What the lectures say of a perceptron with a clean teacher. Their alpha is our t."""

import math
from typing import Any

import numpy as np

from learndyn.claims import calibration
from learndyn.claims.claim import Checks, Claims, between, exponent, near
from learndyn.models.perceptron import Perceptron
from learndyn.runs.analyses.perceptron import offline as offline_error
from learndyn.runs.api import simulate, solve
from learndyn.runs.registry import perceptron
from learndyn.simulators.perceptron import methods
from learndyn.theory.exact import offline
from learndyn.theory.polar import learning_curves

USES = perceptron, methods, learning_curves, offline
claim = CLAIMS = Claims(calibration.online)

LATE = 1e7
CLUSTERS = {"separation": 3, "alignment": 0.2}


def _error(t: float = LATE, **values: Any) -> float:
    return solve(Perceptron(**values), t, method="ode").E_g.item()


@claim("C1", "Hebbian learning is self-averaging: the variance of Q falls as 1/N.")
def _() -> Checks:
    sizes, runs = [64, 1024], 2000
    variances = [simulate(Perceptron(Q0=0), 1, N, runs, N, threads=1).Q.var() for N in sizes]
    error = math.sqrt(4 / runs) / math.log(sizes[1] / sizes[0])
    yield near(
        "simulated exponent, to 4 standard errors", -1, exponent(sizes, variances), 4 * error
    )


@claim("C2", "Early in Hebbian learning E_g = 1/2 - sqrt(2 t/pi^3).")
def _() -> Checks:
    yield near(
        "(1/2 - E_g)/sqrt(t)", math.sqrt(2 / math.pi**3), (0.5 - _error(1e-6, Q0=0)) * 1e3, 1e-5
    )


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
        / offline_error(Perceptron(teacher=teacher), LATE).E_g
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


@claim("C20", "On clustered inputs the Hebb rule fails, unless m = 0, or chi = 0 or 1.")
def _() -> Checks:
    yield between("late E_g at m = 3, chi = 0.2", _error(clusters=CLUSTERS), 0.1)
    changes = {"separation": 0}, {"alignment": 0}, {"alignment": 1}
    yield near(
        "late E_g in the three cases", 0, [_error(clusters=CLUSTERS | c) for c in changes], 1e-3
    )


@claim("C21", "On clusters the perceptron rule ends with E_g = (2 exp(-m^2 chi^2)/(3 t))^(1/3)/pi.")
def _() -> Checks:
    found = _error(rule="perceptron", clusters=CLUSTERS) * LATE ** (1 / 3)
    yield near(
        "E_g t^(1/3) at m = 3, chi = 0.2",
        (2 * math.exp(-0.36) / 3) ** (1 / 3) / math.pi,
        found,
        1e-4,
    )


@claim("C22", "On clusters AdaTron still ends with E_g = 3/(2 t).")
def _() -> Checks:
    settings = CLUSTERS, {"separation": 2, "alignment": 0.7}
    found = [_error(rule="adatron", clusters=clusters) * LATE for clusters in settings]
    yield near("E_g t at (m, chi) = (3, 0.2), (2, 0.7)", 1.5, found, 1e-3)
