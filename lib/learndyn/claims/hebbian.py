"""Checks of Rae, Sollich and Coolen on Hebbian learning. Numbers like (22) are their equations."""

import math
from typing import Any

import numpy as np
from scipy import integrate, optimize, special, stats

from learndyn.claims.claim import MAX_Z, Checks, Claims, between, control, exponent, near, z_score
from learndyn.models.perceptron import Perceptron
from learndyn.runs.analyses.perceptron import noise_levels, turning_point
from learndyn.runs.api import simulate, solve

ALPHA = GAMMA = 0.5
OUTPUT_NOISE, WEIGHT_NOISE = TEACHERS = {"flip": 0.2}, {"sigma": 4 / 3}
FIELDS = np.array([0, 1, 2.5, 5])
ROOT_2_OVER_PI = math.sqrt(2 / math.pi)
FIGURE_3 = [(0.5, 0.2), (4, 0.2), (1, 0), (1, 0.25)]


def _model(**values: Any) -> Perceptron:
    """Return the model of Rae, Sollich and Coolen's figure 2, with some model keys changed."""
    return Perceptron(**{"alpha": ALPHA, "gamma": GAMMA, "teacher": OUTPUT_NOISE} | values)


def _extremum(model: Perceptron, gamma: float) -> int:
    """Return 1 if the solved E_g has a minimum, -1 if a maximum, and 0 if neither."""
    steps = np.diff(solve(model, np.geomspace(1e-5, 16, 36) / gamma).E_g)
    signs = np.sign(steps[np.abs(steps) > 1e-13])
    return int(signs[-1] - signs[0]) // 2


def _mispredicted(teacher: dict[str, float], rho: float, general: bool = False) -> int:
    """Count the random models, of 50, for which equations (22) and (23) mispredict E_g's extremum.

    Here ``rho`` is the teacher's <y label>. With ``general``, our corrected conditions replace
    (23).
    """
    random, misses = np.random.default_rng(0), 0
    for _ in range(50):
        alpha, eta, gamma = np.exp(random.uniform(-1.5, 1, 3))
        angle = random.uniform(0.02, 0.98) * math.pi
        cos, sin = math.cos(angle), math.sin(angle)
        model = Perceptron(alpha=alpha, eta=eta, gamma=gamma, R0=cos, teacher=teacher)
        bounds = (gamma + 2 / alpha) * cos / rho, 2 * rho * sin * sin / cos
        predicted = 0 if cos <= 0 else int(eta < min(bounds)) - int(eta > max(bounds))
        if general:
            A, Z = 2 * rho * sin * sin - eta * cos, (gamma + 2 / alpha) * cos - eta * rho
            predicted = int(np.sign(A)) * (A * Z > 0)
        right = predicted == _extremum(model, gamma)
        if right and predicted:
            top = -2 * gamma * rho * sin * sin / eta - 2 * cos / alpha + eta * rho
            t_star = math.log(top / (eta * rho - (2 / alpha + gamma) * cos)) / gamma
            before, at, after = (
                predicted * solve(model, t_star * np.array([0.999, 1, 1.001])).E_g.values
            )
            right = before > at < after
        misses += not right
    return misses


def _appendix_gap(teacher: dict[str, float], factor: float, t: float = 4) -> float:
    """Return the largest gap in P(x) and E_tr to the source's appendix, with ``factor`` in (40)."""
    solved = solve(_model(teacher=teacher), t, FIELDS).squeeze()
    Q, R = solved.Q.item(), solved.R.item() / math.hypot(1, teacher.get("sigma", 0))
    contrast = 1 - 2 * teacher.get("flip", 0)

    def integrand(k: float) -> Any:
        area = integrate.fixed_quad(lambda s: np.exp(-1j * k * np.exp(-GAMMA * s)) - 1, 0, t, n=40)
        chi = area[0] / ALPHA
        G = contrast * factor * k * R * special.hyp1f1(0.5, 1.5, (k * R) ** 2 / 2)
        weight = math.exp(chi.real - Q * k * k / 2) / math.pi
        cos, sin = math.cos(chi.imag), math.sin(chi.imag)
        return weight * np.append(np.cos(k * FIELDS) * (cos + G * sin), -(G * cos - sin) / k)

    *density, E_tr = integrate.quad_vec(integrand, 0, 4, epsabs=1e-13, epsrel=1e-13)[0]
    return float(np.abs(np.append(solved.density, solved.E_tr) - [*density, 0.5 + E_tr]).max())


def _calibration() -> Checks:
    found = solve(Perceptron(alpha=0.5, gamma=0.5, teacher={"flip": 0.2}), 1, 2.5).squeeze()
    computed = [found[name].item() for name in ("Q", "E_g", "E_tr", "E_p", "density")]
    known = [2.380471773, 0.4214829605, 0.1779621261, 0.4528897763, 0.1022571921]
    yield near("the exact Hebbian solution", known, computed, 1e-8)


claim = CLAIMS = Claims(_calibration)


@claim("H1", "The function G(L) of (40) is L 1F1(1/2; 3/2; L^2/2) divided by sqrt(pi).")
def _() -> Checks:
    mean = 2 * integrate.quad(lambda z: math.sin(z) * stats.norm.pdf(z), 0, 12)[0]
    factor = math.exp(1 / 2) * mean / special.hyp1f1(0.5, 1.5, 0.5)
    yield near("the factor at L = 1", 1 / math.sqrt(math.pi), factor, 1e-8)
    yield control(near("the factor is sqrt(2/pi)", ROOT_2_OVER_PI, factor, 1e-8))


@claim(
    "H2", "The appendix's (41), (44), (46) and (47) equal the main results, given G's definition."
)
def _() -> Checks:
    gaps = [_appendix_gap(teacher, ROOT_2_OVER_PI) for teacher in TEACHERS]
    yield near("largest gap in P(x) and E_tr, for each noise", 0, gaps, 1e-11)


@claim("H3", "E_g turns at the time (22), under the conditions (23), and only from a good start.")
def _() -> Checks:
    c = ROOT_2_OVER_PI
    yield near("misses in 50 settings, output noise", 0, _mispredicted({"flip": 0.2}, 0.6 * c), 0)
    wedge = {"wedge": 2.0}, c * (2 * math.exp(-2) - 1)
    yield near("misses in 50 settings, a wedge with <y T> < 0", 0, _mispredicted(*wedge), 0)
    yield control(near("misses there of the condition A Z > 0", 0, _mispredicted(*wedge, True), 0))


@claim("H4", "A small enough rate gives E_g a minimum from every start with E_g below 1/2.")
def _() -> Checks:
    def minima(E_g0: float) -> int:
        models = (_model(eta=eta, R0=math.cos(math.pi * E_g0)) for eta in (1e-2, 1e-3, 1e-4))
        return sum(_extremum(model, 0.5) == 1 for model in models)

    yield near("small rates out of 3 with a minimum, from E_g = 0", 3, minima(0), 0)
    yield near("the same from E_g = 0.1, 0.3, 0.45", 3, list(map(minima, (0.1, 0.3, 0.45))), 0)
    rises = np.diff(solve(_model(eta=1e-3, R0=1), [0, 1, 5, 20]).E_g)
    yield control(between("from E_g = 0 the error only rises", rises, 0))


@claim("H5", "At equal lambda_eff the two noises give one E_g, and E_tr within about 1e-4.")
def _() -> Checks:
    t = np.linspace(0, 20, 41)
    gap = abs(solve(_model(), t) - solve(_model(teacher=WEIGHT_NOISE), t)).max()
    yield near("largest gap in E_g", 0, gap.E_g, 1e-12)
    yield between("largest gap in E_tr", gap.E_tr, 3e-5, 3e-4)


@claim("H6", "In figures 2 and 4 the density of the fields turns from one peak into two.")
def _() -> Checks:
    def onset(teacher: dict[str, float]) -> float:
        def dip(t: float) -> float:
            return np.diff(solve(_model(teacher=teacher), t, [0, 1e-3]).density).item()

        return optimize.brentq(dip, 0.1, 20, xtol=1e-6)

    yield between("time at which the peak splits, for each noise", list(map(onset, TEACHERS)), 0, 4)


@claim("H7", "At a finite time the best weight decay can be positive.")
def _() -> Checks:
    def best(t: float) -> float:
        def error(gamma: float) -> float:
            return solve(_model(gamma=gamma), t).E_g.item()

        return optimize.minimize_scalar(error, bounds=(0, 5), options={"xatol": 1e-7}).x

    yield between("best gamma at t = 1, 4, 10", [best(t) for t in (1, 4, 10)], 1e-3, 4)


@claim("H8", "In the figures E_g always exceeds E_tr.")
def _() -> Checks:
    def least_gap(R0: float, first: float) -> float:
        models = (_model(alpha=alpha, teacher={"flip": flip}, R0=R0) for alpha, flip in FIGURE_3)
        curves = (solve(model, np.linspace(first, 10, 21)) for model in models)
        return min((curve.E_g - curve.E_tr).min().item() for curve in curves)

    yield between("least E_g - E_tr in figure 3, right", least_gap(1, 0.05), 0)
    yield between("the same on the left", least_gap(0, 0.05), 0)
    yield control(between("on the right, after t = 3.2", least_gap(1, 3.2), 0))


@claim("H9", "Footnote 4 gives the error against the noisy teacher; E_tr can tend to lambda_real.")
def _() -> Checks:
    at = solve(_model(teacher=WEIGHT_NOISE), 2).squeeze()
    slope = at.R.item() / math.sqrt(2 * (at.Q - at.R**2))

    def agreement(y: float) -> float:
        tau = special.erf(y / (math.sqrt(2) * WEIGHT_NOISE["sigma"]))
        return tau * special.erf(slope * y) * math.exp(-y * y / 2) / math.sqrt(2 * math.pi)

    yield near("E_p at t = 2", (1 - integrate.quad(agreement, -12, 12)[0]) / 2, at.E_p, 1e-9)
    late = solve(_model(alpha="inf", gamma=0), 1e10)
    yield near("late E_tr at alpha = inf, gamma = 0", 0.2, late.E_tr, 1e-5)


@claim("H10", "Without decay E_g nears its limit as 1/t.")
def _() -> Checks:
    E_g = solve(_model(gamma=0), [1e3, 1e4, 1e11]).E_g.values
    yield near("exponent", -1, exponent([1e3, 1e4], E_g[:2] - E_g[2]), 0.01)


@claim("H11", "Without decay, and with unlimited data, E_g falls as 1/sqrt(t).")
def _() -> Checks:
    curve = solve(_model(alpha="inf", gamma=0), [1e5, 1e6])
    yield near("exponent", -0.5, exponent(curve.t, curve.E_g), 1e-3)


@claim("H12", "A rate that changes in time can make E_g rise again from a random start.")
def _() -> Checks:
    model = _model(alpha=4, eta={"initial": 10, "timescale": 1, "power": 2})
    t = [turning_point(model).t_star.item(), 40]
    yield between("time of the minimum, for eta = 10/(1 + t)^2", t[0], 0, 40)
    yield between("rise of E_g from then to t = 40", np.diff(solve(model, t).E_g), 0.01)
    rises = np.diff(simulate(model, t, N=1000, runs=16, threads=1).E_g)
    yield between("simulated rise, in standard errors", z_score(rises, 0), MAX_Z)


@claim("H13", "With decay the late errors do not depend on the start.")
def _() -> Checks:
    gaps = []
    for alpha, flip in FIGURE_3:
        model = _model(alpha=alpha, teacher={"flip": flip})
        first, second = (solve(model.replace(R0=R0), 60) for R0 in (0, 1))
        gaps += [abs(first[name] - second[name]).item() for name in ("E_g", "E_tr")]
    yield near("largest gap between the starts of figure 3 at t = 60", 0, max(gaps), 1e-10)


@claim("H14", "The fields are Gaussian if t << alpha, or if alpha gamma >> 1.")
def _() -> Checks:
    def shape(gamma: float, t: float) -> tuple[float, float]:
        solved = solve(_model(gamma=gamma), t, np.linspace(-8, 8, 3201)).squeeze()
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


@claim("H15", "Weight noise spoils more labels than output noise of the same effective level.")
def _() -> Checks:
    levels = noise_levels(_model(teacher=WEIGHT_NOISE))
    yield near("lambda_eff at Sigma = 4/3", 0.2, levels.lambda_eff, 1e-12)
    yield between("lambda_real", levels.lambda_real, 0.2)
