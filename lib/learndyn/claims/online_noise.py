"""What the lectures say of a perceptron with a noisy teacher. Their alpha is our t."""

import math
from typing import Any

import numpy as np
import xarray as xr

from learndyn.claims import calibration
from learndyn.claims.claim import (
    CHANCE,
    Checks,
    Claims,
    between,
    control,
    exponent,
    in_standard_errors,
    near,
)
from learndyn.models.perceptron import Perceptron
from learndyn.runs.api import simulate, solve
from learndyn.runs.registry import perceptron
from learndyn.simulators.perceptron import methods
from learndyn.theory.polar import learning_curves

USES = perceptron, learning_curves, methods
claim = CLAIMS = Claims(calibration.online)

LATE = [1e6, 1e7]
OMEGA = math.cos(0.1 * math.pi)


def _late(rule: Any = "optimal", eta: Any = 1, **teacher: float) -> xr.Dataset:
    return solve(Perceptron(rule=rule, eta=eta, R0=0.5, teacher=teacher), LATE)


def _exponent(rule: Any = "optimal", eta: Any = 1, **teacher: float) -> float:
    return exponent(LATE, _late(rule, eta, **teacher).E_g)


@claim("C11", "Under output noise the optimal rule keeps E_g = C/t, with C growing with the noise.")
def _() -> Checks:
    curves = [_late(flip=flip).E_g for flip in (0, 0.1, 0.3)]
    yield near(
        "exponent at lambda = 0, 0.1, 0.3", -1, [exponent(LATE, each) for each in curves], 1e-3
    )
    yield between("the growth of C", np.diff([each[-1] * LATE[-1] for each in curves]), 0)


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
    last = _late({"name": "optimal", "assumed_flip": 0.3, "adaptation_rate": 0.5}, flip=0.2).isel(
        t=-1
    )
    yield near("late Lambda and E_p", 0.2, [last.Lambda, last.E_p], 1e-5)


@claim("C15", "Under weight noise even the optimal rule has E_g falling only as 1/sqrt(t).")
def _() -> Checks:
    yield near("exponent", -0.5, _exponent(omega=OMEGA), 1e-3)


@claim("C16", "There the prediction error nears its limit as 1/t, being quadratic in E_g.")
def _() -> Checks:
    curve = _late(omega=OMEGA)
    excess, factor = curve.E_p - 0.1, math.pi * OMEGA / (2 * math.sqrt(1 - OMEGA**2))
    yield near("exponent", -1, exponent(LATE, excess), 1e-3)
    yield near("excess over E_g^2", factor, (excess / curve.E_g**2)[-1], 1e-3)


@claim("C17", "Noise on the teacher's input, or on the student's, acts like weight noise.")
def _() -> Checks:
    model, t = Perceptron(rule="perceptron", teacher={"omega": 0.8}), [2, 10]
    for who in "teacher", "student":
        runs = simulate(model, t, N=300, runs=24, method=f"noisy-{who}-input", threads=1)
        gaps = in_standard_errors(runs.E_g, solve(model, t).E_g)
        yield near(f"noise on the {who}: E_g against theory, in standard errors", 0, gaps, CHANCE)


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
