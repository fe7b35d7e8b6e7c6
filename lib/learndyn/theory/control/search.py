"""The search for the piecewise constant learning rate that minimises E_g at a horizon."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.exceptions import InputError, SolverError
from learndyn.models.schedules.best_at import following, starts
from learndyn.numerics.arrays import Array
from learndyn.theory.control.integrator import IntegrationFailed, Integrator, Problem
from learndyn.theory.control.objective import BelowFloor, Objective, Point, log_errors

TOLERANCES = 1e-4, 1e-6, 1e-8
"""The ODE tolerances to try in turn, until `Problem.solve` confirms the result."""
AGREEMENT = 2e-3
"""The relative difference in E_g up to which `Problem.solve` confirms a result."""
ROUNDS = (0.1, 12, 0.7), (0.1, 60, 0), (0.01, 300, 0)
"""Each round of minimisation ends at a slope or a number of trials. The third number is how far
the ln E_g of a candidate may then lie above the best, if it is to enter the next round."""
MAX_SLOPE = 0.1
"""A search that ends with a larger norm of the gradient of ln E_g has not converged."""
SCAN_RATIO = 1.25
"""The ratio of successive factors in a scan over the multiples of a schedule."""
SHAPES: tuple[Callable[[Array], Array], ...] = (
    lambda x: np.minimum(1, 10 ** (3 - 4 * x)),
    lambda x: 1 / (1 + 20 * x),
)
"""Initial guesses, as functions of t/horizon: constant and then falling, and falling as 1/t."""


def search(
    model: Any, problem_at: Callable[[int], Problem], horizon: float, pieces: int, highest: float
) -> xr.Dataset:
    """Return the optimal schedule and constant rate, each with its E_g from `Problem.solve`.

    ``problem_at(n)`` gives the equations, more accurately for larger n. ``highest`` bounds eta.
    """
    below_floor = InputError(
        f"E_g can be brought below its floor, or below 0, by t = {horizon:g}, and there no "
        "schedule can be told from another. Take an earlier time, add noise, or raise the loss"
    )

    def solve(rates: Array) -> float:
        E_g = problem.solve(following(model, horizon, rates.tolist())).E_g.item()
        if E_g <= problem.floor:
            raise below_floor from None
        return E_g

    rates = None
    for level, tolerance in enumerate(TOLERANCES):
        problem = problem_at(level)
        integrator, one_piece = (Integrator(problem, count, tolerance) for count in (pieces, 1))
        try:
            constant = _best_constant(one_piece, highest)
            guesses = _guesses(integrator, constant, highest) if rates is None else [rates]
            rates, point = _best_schedule(integrator, guesses, highest)
            with warnings.catch_warnings(record=True, action="always") as caught:
                E_g = solve(rates)
        except BelowFloor as below:
            with warnings.catch_warnings(action="ignore"):
                solve(below.args[0])
            if tolerance == TOLERANCES[-1]:
                raise below_floor from None
            continue
        except IntegrationFailed as failure:
            raise SolverError(f"the search for the best schedule failed: {failure}") from None
        if (gap := abs(E_g * math.exp(-point.log_error) - 1)) <= AGREEMENT + problem.accuracy:
            gap = 0
            break
    assert rates is not None
    for each in caught:
        warnings.warn(each.message, stacklevel=2)
    stiff = 2 * rates.max() > integrator.too_stiff or 2 * constant > one_piece.too_stiff
    for text in _warnings(rates, highest, point.slope, gap, stiff):
        warnings.warn(f"the search for the best schedule at t = {horizon:g} {text}", stacklevel=2)
    with warnings.catch_warnings(action="ignore"):
        constant_E_g = solve(np.array([constant]))
    return xr.Dataset(
        {"eta": ("t", rates), "E_g": E_g, "constant_eta": constant, "constant_E_g": constant_E_g},
        coords={"t": starts(horizon, pieces)},
    )


def _warnings(rates: Array, highest: float, slope: float, gap: float, stiff: bool) -> Iterator[str]:
    if gap:
        yield f"did not converge: its E_g and the solver's differ by {gap:.2%}"
    elif stiff:
        yield "did not converge: at somewhat larger rates the equations are too stiff to follow"
    elif slope > MAX_SLOPE:
        yield f"did not converge: changing the rates by 1% could still lower E_g by {slope:.2g}%"
    if count := np.count_nonzero(rates == highest):
        yield (
            f"reaches its bound, highest = {highest:g}, in {count} of {len(rates)} intervals. "
            "A higher bound may give a lower E_g"
        )


def _log_error(integrator: Integrator, rates: Array) -> float:
    try:
        return log_errors(integrator.problem, integrator.final_states(rates[None]), rates)[0]
    except IntegrationFailed:
        return math.inf


def _best_multiple(integrator: Integrator, shape: Array, highest: float) -> tuple[float, float]:
    """Return the lowest ln E_g among multiples of the schedule ``shape``, and its factor.

    The scan starts at 0.3/horizon, and goes down while that helps. It then goes up until six
    factors in a row give 30 times the best E_g, since large rates are the slowest to integrate.
    """
    factors = highest * SCAN_RATIO ** -np.arange(400.0)
    first = np.count_nonzero(factors > 0.3 / integrator.horizon)
    tried: list[tuple[float, float]] = []
    for factor in factors[first : first + 120]:
        tried.append((_log_error(integrator, factor * shape), factor))
        if len(tried) > 1 and tried[-1][0] > tried[-2][0] - 1e-6:
            break
    worse = 0
    for factor in factors[:first][::-1]:
        tried.append((_log_error(integrator, factor * shape), factor))
        worse = worse + 1 if tried[-1][0] > min(tried)[0] + math.log(30) else 0
        if worse == 6 or factor * shape.max() >= integrator.too_stiff:
            break
    return min(tried)


def _best_constant(integrator: Integrator, highest: float) -> float:
    untrained = _log_error(integrator, np.zeros(1))
    value, eta = _best_multiple(integrator, np.ones(1), highest)
    if value == math.inf:
        integrator.final_states(np.array([[min(highest, 1)]]))  # raises the reason
        raise IntegrationFailed("E_g is not finite at any constant rate")
    refined = optimize.minimize_scalar(
        lambda eta: min(_log_error(integrator, np.array([eta])), value + 10),
        bounds=(eta / SCAN_RATIO, min(eta * SCAN_RATIO, highest)),
        options={"xatol": 1e-4 * eta},
    )
    return float(min((value, eta), (refined.fun, refined.x), (untrained, 0.0))[1])


def _guesses(integrator: Integrator, constant: float, highest: float) -> Iterator[Array]:
    """Yield the best constant rate, and the best multiple of each of the `SHAPES`.

    If no constant rate leaves the plateau in time, the best is small, and a poor first guess.
    """
    yield np.full(pieces := integrator.pieces, constant)
    coarse = Integrator(integrator.problem, min(pieces, 8), integrator.tolerance)
    for shape in SHAPES if pieces > 1 else ():
        few, many = (shape((np.arange(n) + 0.5) / n) for n in (coarse.pieces, pieces))
        factor = _best_multiple(coarse, few / few[0], highest)[1]
        yield np.minimum(factor * many / few[0], highest)


def _best_schedule(
    integrator: Integrator, guesses: Iterable[Array], highest: float
) -> tuple[Array, Point]:
    """Return the best rates and their `Point`, minimising from each guess in `ROUNDS`.

    After each round, guesses with a much higher E_g are dropped, since they can be slow.
    """
    candidates = [(Objective(integrator, (g.mean() or highest) / 10, highest), g) for g in guesses]
    for slope, trials, margin in ROUNDS:
        results, failure = [], IntegrationFailed()
        for objective, rates in candidates:
            try:
                point = objective.minimise(objective.levels(rates), slope, trials)
            except IntegrationFailed as error:
                failure = error
                continue
            inside = point.levels < objective.max_level
            rates = np.where(inside, objective.rates(point.levels), highest)
            results.append((point, objective, rates))
        if not results:
            raise failure
        best, _, best_rates = min(results, key=lambda each: each[0].log_error)
        candidates = [each[1:] for each in results if each[0].log_error <= best.log_error + margin]
    return best_rates, best
