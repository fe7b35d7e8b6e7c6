"""Checks of what the lectures say of gradient descent in linear units and soft committees."""

import math
import warnings
from typing import Any

import numpy as np
from scipy import optimize, special

from learndyn.claims.claim import (
    MAX_Z,
    MAX_Z_OF_MANY,
    Checks,
    Claims,
    between,
    control,
    near,
    z_score,
)
from learndyn.models.committee import Committee
from learndyn.runs.analyses import committee as analyses
from learndyn.runs.api import simulate, solve

IDENTICAL = [[0.5, 0.5], [0.5, 0.5]]
GENERIC = {"R0": [[0.02, 0.005], [0.0, 0.01]]}


def _model(**values: Any) -> Committee:
    return Committee(**{"K": 2, "M": 2, "eta": 1.5} | values)


def _rate(values: Any, span: float) -> float:
    """Return the growth rate ln|second/first| / span of two values that are ``span`` apart."""
    first, second = np.abs(np.asarray(values))
    return math.log(second / first) / span


def _against_simulation(model: Committee, *names: str) -> float:
    """Return the largest gap between the ODE and the simulator ``literal``, in standard errors."""
    t = [1, 3]
    runs, theory = simulate(model, t, N=500, runs=32, method="literal", threads=1), solve(model, t)
    return max(np.abs(z_score(runs[name], theory[name])).max() for name in names)


def _random_students(K: int, M: int, N: int) -> tuple[Any, Any, Any]:
    random = np.random.default_rng(0)
    J = random.standard_normal((K, N)) / math.sqrt(N)
    return J, np.eye(M, N), random.uniform(0.5, 1.5, K)


def _rank(function: Any, point: Any) -> int:
    """Return the rank of a function's Jacobian at a point, by central differences."""
    steps = 1e-6 * np.eye(len(point))
    jacobian = [(function(point + step) - function(point - step)) / 2e-6 for step in steps]
    return int(np.linalg.matrix_rank(np.array(jacobian), tol=1e-7))


def _calibration() -> Checks:
    found = solve(Committee(eta=1.5, **GENERIC), [5, 60]).E_g
    yield near("the committee's equations", [0.045425816, 0.020165983], found, 1e-6)
    found = solve(Committee(eta_w=1, w0=[0.8, 0.6], **GENERIC), [5, 50]).E_g
    yield near("those with trained output weights", [0.03579618, 0.016180648], found, 1e-6)


claim = CLAIMS = Claims(_calibration)


@claim("G1", "A linear unit has dE_g/dt = (eta^2 - 2 eta) E_g: fastest at eta = 1, critical at 2.")
def _() -> Checks:
    rates = np.array([0.5, 1, 2, 2.2])
    models = (Committee(K=1, M=1, activation="linear", eta=eta) for eta in rates)
    found = [_rate(solve(model, [1, 3]).E_g, 2) for model in models]
    yield near("rate at eta = 0.5, 1, 2, 2.2", rates**2 - 2 * rates, found, 1e-6)


@claim("G2", "The committee's E_g is three sums of arcsines of the overlaps.")
def _() -> Checks:
    J, B, _ = _random_students(3, 2, 6)
    xi = np.random.default_rng(1).standard_normal((6, 400_000))
    student, teacher = (special.erf(W @ xi / math.sqrt(2)).sum(axis=0) for W in (J, B))
    E_g = solve(Committee(Q0=(J @ J.T + (J @ J.T).T) / 2, R0=J @ B.T), 0).E_g.item()
    gap = z_score((student - teacher) ** 2 / 2, E_g)
    yield near("gap to sampled inputs, in standard errors", 0, gap, MAX_Z)


@claim("G3", "R and Q follow equations made of the averages of a step, and of its square.")
def _() -> Checks:
    gap = _against_simulation(_model(**GENERIC), "R", "Q", "E_g")
    yield near("largest gap to simulation, in standard errors", 0, gap, MAX_Z_OF_MANY)


@claim("G4", "The output weights can learn at the same rate, eta/N, as the first layer.")
def _() -> Checks:
    gap = _against_simulation(_model(eta=1, eta_w=1, w0=[0.8, 0.6], **GENERIC), "R", "Q", "w")
    yield near("largest gap to simulation, in standard errors", 0, gap, MAX_Z_OF_MANY)


@claim("G5", "With trained output weights the student has K N + N parameters.")
def _() -> Checks:
    K, N = 3, 7
    J, _, w = _random_students(K, 1, N)
    xi = np.random.default_rng(1).standard_normal((N, 200))

    def outputs(point: Any) -> Any:
        return point[:K] @ special.erf(point[K:].reshape(K, N) @ xi / math.sqrt(2))

    found = _rank(outputs, np.append(w, J))
    yield near("independent parameters at K = 3, N = 7", K * N + N, found, 0)
    yield control(near("K N + K", K * N + K, found, 0))


@claim("G6", "They reduce to K(K - 1)/2 + K M + K order parameters.")
def _() -> Checks:
    K, M, N = 3, 2, 7
    J, B, w = _random_students(K, M, N)

    def order_parameters(point: Any) -> Any:
        students = point[K:].reshape(K, N)
        Q, R = students @ students.T, students @ B.T
        return np.concatenate([point[:K], Q.ravel(), R.ravel()])

    found = _rank(order_parameters, np.append(w, J))
    yield near("independent ones at K = 3, M = 2", K * (K - 1) // 2 + K * M + K, found, 0)
    yield control(near("K(K + 1)/2 + K M + K", K * (K + 1) // 2 + K * M + K, found, 0))


@claim("G7", "A symmetry between the branches is kept, and is approached from other starts.")
def _() -> Checks:
    def asymmetry(model: Committee, t: float) -> float:
        last = solve(model, t).isel(t=0)
        return max(np.abs(each.values - each.values[::-1, ::-1]).max() for each in (last.R, last.Q))

    symmetric = _model(perturbation=0.01)
    yield near("asymmetry at t = 50, from a symmetric start", 0, asymmetry(symmetric, 50), 1e-9)
    yield near("at t = 200, from an asymmetric one", 0, asymmetry(_model(**GENERIC), 200), 1e-5)


@claim("G8", "Below a critical rate E_g falls exponentially; above it an error remains.")
def _() -> Checks:
    eta_c = analyses.relaxation(_model()).eta_c.item()
    below = solve(_model(eta=0.7 * eta_c, **GENERIC), [120, 150, 180]).E_g.values
    ratio = _rate(below[1:], 1) / _rate(below[:2], 1)
    yield near("late rate over an earlier one, at 0.7 eta_c", 1, ratio, 0.03)
    above = solve(_model(eta=1.05 * eta_c, **GENERIC), 2000).E_g
    yield between("E_g at t = 2000, at 1.05 eta_c", above, 1e-3)


@claim("G9", "The approach to the solution goes at the largest eigenvalue of the linearised flow.")
def _() -> Checks:
    model = _model(eta=0.5, **GENERIC)
    slowest, tail = analyses.relaxation(model).overlap_rate.item(), solve(model, [450, 480])
    yield near("rate of the overlaps, at eta = 0.5", slowest, _rate(1 - tail.R[:, 0, 0], 30), 1e-3)
    found, corrected = _rate(tail.E_g, 30), analyses.relaxation(model).E_g_rate.item()
    yield near("rate of E_g", slowest, found, 1e-3)
    yield control(near("the larger of 2 lambda_1 and lambda_2", corrected, found, 1e-3))


@claim("G10", "With trained output weights the slowest eigenvalue is linear in eta, and slower.")
def _() -> Checks:
    models = {eta: _model(eta=eta, eta_w=eta) for eta in (0.5, 1, 2)}
    slopes = [analyses.relaxation(model).lambda_1.item() / eta for eta, model in models.items()]
    yield near("lambda_1/eta at eta = 1 and 2, against 0.5", slopes[0], slopes[1:], 1e-7)
    fixed = analyses.relaxation(_model(eta=1)).lambda_1.item()
    yield between("slope with fixed weights over this one", fixed / slopes[1], 1)


@claim("G11", "A fixed point at which all student units are equal always exists.")
def _() -> Checks:
    def change(eta: float, Q: float, R: float, t: float = 1e-3) -> tuple[float, float]:
        """Return dQ/dt and dR/dt of two identical student units, with all teacher overlaps R."""
        with warnings.catch_warnings(action="ignore"):  # that they cannot specialise
            later = solve(_model(eta=eta, Q0=np.full((2, 2), Q), R0=R), t)
        return (later.Q.values.flat[0] - Q) / t, (later.R.values.flat[0] - R) / t

    def drift(eta: float) -> float:
        point = analyses.plateau(_model(eta=eta), students="identical")
        return math.hypot(*change(eta, point.Q.values.flat[0], point.R.values.flat[0], 1))

    def growth(Q: float, eta: float) -> float:
        """Return dQ/dt at the R where dR/dt = 0, or at the largest possible R if there is none."""
        most = math.sqrt(Q / 2) * (1 - 1e-9)
        if change(eta, Q, most)[1] > 0:
            return change(eta, Q, most)[0]
        R = optimize.brentq(lambda R: change(eta, Q, R)[1], 0, most, rtol=1e-6)
        return change(eta, Q, R)[0]

    yield near("its drift at eta = 0.5, 1.5, 4", 0, list(map(drift, (0.5, 1.5, 4))), 1e-6)
    four, five = (min(growth(Q, eta) for Q in np.geomspace(0.01, 1e5, 15)) for eta in (4, 5))
    yield between("least dQ/dt with R at rest, up to Q = 1e5, at eta = 5", five, high=0)
    yield control(between("so Q grows without end", five, 0))
    yield control(between("the same search at eta = 4", four, high=0))


@claim("G12", "There are further plateaus.")
def _() -> Checks:
    points = analyses.fixed_points(_model())
    heights = np.unique(points.E_g[(points.E_g > 1e-6) & (points.unstable_modes > 0)].round(6))
    yield between("distinct heights of unstable fixed points at eta = 1.5", len(heights), 1)


@claim("G13", "At K = M = 2 and eta = 1.5 the plateau lies at about E_g = 0.04.")
def _() -> Checks:
    yield near("height", 0.04, analyses.plateau(_model(Q0=IDENTICAL)).E_g, 0.005)


@claim(
    "G14",
    "From R_12 = X_R = -R_21, lengths differ by the escape time times ln of the ratio of X_R.",
)
def _() -> Checks:
    def ratio(sign: int) -> float:
        """Return the difference of two plateau lengths, divided by the formula's prediction."""
        a, b = (analyses.plateau_length(_model(R0=[[0, X], [sign * X, 0]])) for X in (1e-3, 1e-4))
        return ((b.plateau_length - a.plateau_length) * a.escape_rate).item() / math.log(10)

    yield near("difference over the formula's, for X_R = 1e-3 and 1e-4", 1, ratio(-1), 0.05)
    yield control(near("the same with R_21 = +X_R", 1, ratio(1), 0.05))


@claim("G15", "From a random start the plateau's length grows as ln N.")
def _() -> Checks:
    model, sizes, t = _model(start="random"), [100, 4000], np.arange(0, 160, 1.0)
    level = analyses.plateau(_model()).E_g.item() / 2
    lengths = []
    for N in sizes:
        above = simulate(model, t, N, runs=120, seed=N, threads=1).E_g.values > level
        lengths.append(t[::-1][above[:, ::-1].argmax(axis=1)])
    slopes = (lengths[1] - lengths[0]) / math.log(sizes[1] / sizes[0])
    error = slopes.std(ddof=1) / math.sqrt(len(slopes))
    predicted = 1 / (2 * analyses.plateau(_model()).escape_rate.item())
    what = "simulated slope against 1/(2 lambda_esc), to 4 standard errors"
    yield near(what, predicted, slopes.mean(), 4 * error)


@claim("G16", "From a random start, perfect learning in a given time is an effect of finite N.")
def _() -> Checks:
    height = analyses.plateau(_model()).E_g.item()
    small, large = (
        simulate(_model(start="random"), 70, N, runs=9, threads=1).E_g.median().item() / height
        for N in (100, 50_000)
    )
    yield between("median E_g at t = 70 over the plateau's, at N = 100", small, 0, 0.3)
    yield between("at N = 50,000", large, 0.7, 1.1)
