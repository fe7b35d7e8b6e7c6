"""What Rae, Sollich and Coolen say of the fields. Numbers in brackets are their equations."""

import math
from typing import Any

import numpy as np
from scipy import integrate, optimize, special, stats

from learndyn.claims import calibration
from learndyn.claims.claim import Checks, Claims, between, control, near
from learndyn.models.perceptron import Perceptron
from learndyn.runs.api import solve
from learndyn.runs.registry import perceptron
from learndyn.theory.exact import hebbian

USES = perceptron, hebbian
claim = CLAIMS = Claims(calibration.hebbian)

ALPHA = GAMMA = 0.5
TEACHERS = {"flip": 0.2}, {"sigma": 4 / 3}
FIELDS = np.array([0, 1, 2.5, 5])
CORRECT = math.sqrt(2 / math.pi)


def _model(teacher: dict[str, float], **values: Any) -> Perceptron:
    return Perceptron(**{"alpha": ALPHA, "gamma": GAMMA, "teacher": teacher} | values)


def _appendix_gap(teacher: dict[str, float], factor: float, t: float = 4) -> float:
    """Return the largest gap between the solver and the appendix, with this factor in (40)."""
    solved = solve(_model(teacher), t, FIELDS).squeeze()
    Q, R = solved.Q.item(), solved.R.item() / math.hypot(1, teacher.get("sigma", 0))
    contrast = 1 - 2 * teacher.get("flip", 0)

    def integrand(k: float) -> Any:
        visits = integrate.fixed_quad(
            lambda s: np.exp(-1j * k * np.exp(-GAMMA * s)) - 1, 0, t, n=40
        )
        chi = visits[0] / ALPHA
        G = contrast * factor * k * R * special.hyp1f1(0.5, 1.5, (k * R) ** 2 / 2)
        weight, cos, sin = (
            math.exp(chi.real - Q * k * k / 2) / math.pi,
            math.cos(chi.imag),
            math.sin(chi.imag),
        )
        return weight * np.append(np.cos(k * FIELDS) * (cos + G * sin), -(G * cos - sin) / k)

    *density, E_tr = integrate.quad_vec(integrand, 0, 4, epsabs=1e-13, epsrel=1e-13)[0]
    return float(np.abs(np.append(solved.density, solved.E_tr) - [*density, 0.5 + E_tr]).max())


@claim("H1", "The function G(L) of (40) is L 1F1(1/2; 3/2; L^2/2) divided by sqrt(pi).")
def _() -> Checks:
    mean = 2 * integrate.quad(lambda z: math.sin(z) * stats.norm.pdf(z), 0, 12)[0]
    factor = math.exp(1 / 2) * mean / special.hyp1f1(0.5, 1.5, 0.5)
    yield near("the factor at L = 1", 1 / math.sqrt(math.pi), factor, 1e-8)
    yield control(near("the factor is sqrt(2/pi)", CORRECT, factor, 1e-8))


@claim(
    "H2", "The appendix's (41), (44), (46) and (47) equal the main results, given G's definition."
)
def _() -> Checks:
    gaps = [_appendix_gap(teacher, CORRECT) for teacher in TEACHERS]
    yield near("largest gap in P(x) and E_tr, for each noise", 0, gaps, 1e-11)


@claim("H6", "In figures 2 and 4 the density of the fields turns from one peak into two.")
def _() -> Checks:
    def onset(teacher: dict[str, float]) -> float:
        def dip(t: float) -> float:
            return np.diff(solve(_model(teacher), t, [0, 1e-3]).density).item()

        return optimize.brentq(dip, 0.1, 20, xtol=1e-6)

    yield between("time at which the peak splits, for each noise", list(map(onset, TEACHERS)), 0, 4)


@claim("H14", "The fields are Gaussian if t << alpha, or if alpha gamma >> 1.")
def _() -> Checks:
    def shape(gamma: float, t: float) -> tuple[float, float]:
        solved = solve(_model(TEACHERS[0], gamma=gamma), t, np.linspace(-8, 8, 3201)).squeeze()
        x, density = solved.x, solved.density
        gaussian = stats.norm.pdf(x, scale=math.sqrt(solved.Q.item()))
        second, fourth = ((density * x**power).integrate("x").item() for power in (2, 4))
        return abs(density - gaussian).integrate("x").item() / 2, fourth / second**2

    early, fast = shape(GAMMA, 0.01), shape(100, 1)
    yield between("total variation from a Gaussian, at t/alpha = 0.02", early[0], 0, 0.1)
    yield between("the same at alpha gamma = 50", fast[0], 0, 0.1)
    yield near("kurtosis at alpha gamma = 50", 3, fast[1], 1)
    # An example's own visits add the cumulants eta^n/(n alpha gamma) to its aligned field.
    k1, k2, k3, k4 = (1 / (n * ALPHA * 100) for n in (1, 2, 3, 4))
    variance = 1 / 200 + 1 / (100**2 * ALPHA) + k2
    fourth = k4 + 4 * k3 * k1 + 3 * variance**2 + 6 * variance * k1**2 + k1**4
    kurtosis = fourth / (variance + k1**2) ** 2
    yield control(near("that of the rare examples just visited", kurtosis, fast[1], 0.5))
