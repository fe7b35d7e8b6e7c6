"""The search for piecewise constant schedules that minimise E_g, or an objective, at a horizon."""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from scipy import optimize

from learndyn.exceptions import InputError, SolverError
from learndyn.models.schedules.best_at import LISTS, following, starts
from learndyn.models.schedules.search import SearchOptions
from learndyn.numerics.arrays import Array
from learndyn.theory.control.controls import Controls
from learndyn.theory.control.integrator import IntegrationFailed, Integrator, Problem
from learndyn.theory.control.objective import BelowFloor, Objective, Point, log_errors

TOLERANCES = 1e-4, 1e-6, 1e-8
"""The ODE tolerances to try in turn, until `Problem.solve` confirms the result."""
AGREEMENT = 2e-3
"""The relative difference in E_g up to which `Problem.solve` confirms a result."""
ROUNDS = (0.1, 12, 0.7), (0.1, 60, 0), (0.01, 300, 0)
"""Each round of minimisation ends at a slope or a number of trials. The third number is how far
the ln E_g of a candidate may then lie above the best, if it is to enter the next round."""
FLATTER = 0.1
"""The factor on those slopes for keys other than eta, on which E_g depends far less."""
MAX_SLOPE = 0.1
"""A search that ends with a larger norm of the gradient of ln E_g has not converged."""
NO_EFFECT = 1e-10
"""A control that changes ln E_g by less than this has no effect."""
SCAN_RATIO = 1.25
"""The ratio of successive factors in a scan over the multiples of a schedule."""
SHAPES: tuple[Callable[[Array], Array], ...] = (
    lambda x: np.minimum(1, 10 ** (3 - 4 * x)),
    lambda x: 1 / (1 + 20 * x),
)
"""Initial guesses, as functions of t/horizon: constant and then falling, and falling as 1/t."""


def search(model: Any, problem_at: Callable[[int], Problem], options: SearchOptions) -> xr.Dataset:
    """Return the optimal schedules and the best constants, each with what `Problem.solve` gives.

    ``problem_at(n)`` gives the equations, more accurately for larger n. The logarithm of the
    objective is minimised. If the objective can reach 0, a positive function of it is taken.
    """
    try:
        return _search(model, problem_at, options, lambda value: value)
    except BelowFloor:
        if options.objective == "E_g":
            raise InputError(
                f"E_g can be brought below its floor, or below 0, by t = {options.horizon:g}, and "
                "there no schedule can be told from another. Take an earlier time, add noise, or "
                "raise the loss"
            ) from None
    first = problem_at(0)
    size = max(abs(first.error(first.start)), 0.1) / 10
    return _search(model, problem_at, options, lambda value: math.exp(math.asinh(value / size)))


def _search(
    model: Any,
    problem_at: Callable[[int], Problem],
    options: SearchOptions,
    positive: Callable[[float], float],
) -> xr.Dataset:
    horizon, controls = options.horizon, Controls(model, options)

    def solve(rates: Array) -> tuple[float, xr.Dataset]:
        found = {key: each.ravel().tolist() for key, each in controls.schedules(rates).items()}
        result = problem.solve(following(model, horizon, found))
        value = positive(options.objective_of(result))
        if value <= problem.floor:
            raise BelowFloor(rates) from None
        return value, result

    def transformed(problem: Problem) -> Problem:
        return problem._replace(error=lambda y: positive(problem.error(y)))

    rates = None
    for level, tolerance in enumerate(TOLERANCES):
        problem = transformed(problem_at(level))
        steps = max(tolerance, problem.finest)
        integrator, one_piece = (Integrator(problem, n, steps) for n in (options.pieces, 1))
        try:
            constant = _best_constants(one_piece, controls)
            if options.pieces == len(constant) == 1:  # the scan has bracketed the minimum
                rates = constant[None]
                log_error, slope = _log_error(one_piece, rates), 0.0
            else:
                guesses = _guesses(integrator, constant, controls) if rates is None else [rates]
                rates, (log_error, *_, slope) = _best_schedule(integrator, guesses, controls)
            with warnings.catch_warnings(record=True, action="always") as caught:
                value, reached = solve(rates)
        except BelowFloor as below:
            with warnings.catch_warnings(action="ignore"):
                solve(below.args[0])
            if tolerance == TOLERANCES[-1]:
                raise
            continue
        except IntegrationFailed as failure:
            raise SolverError(f"the search for the best schedule failed: {failure}") from None
        sampled = (reached.E_g_error / reached.E_g).item() if problem.finest else 0
        allowed = AGREEMENT + problem.accuracy + abs(sampled)
        if (gap := abs(value * math.exp(-log_error) - 1)) <= allowed:
            gap = 0
            if slope <= MAX_SLOPE or problem.accuracy or integrator.too_stiff < math.inf:
                break  # otherwise, long steps may have spoilt the slope
    assert rates is not None
    for each in caught:
        warnings.warn(each.message, stacklevel=3)
    tried = (rates[:, 0].max(), integrator), (constant[0], one_piece)
    stiff = any(2 * largest > each.too_stiff for largest, each in tried)
    for text in _warnings(rates, controls, options, slope, gap, stiff):
        warnings.warn(f"the search for the best schedule at t = {horizon:g} {text}", stacklevel=3)
    with warnings.catch_warnings(action="ignore"):
        results = {"": (rates, reached), "constant_": (constant[None], solve(constant[None])[1])}
    variables: dict[str, Any] = {}
    for prefix, (rows, result) in results.items():
        for key, values in controls.schedules(rows).items():
            dims = ["t", *["task" if key == "task" else "cluster"] * (key in LISTS)]
            variables[prefix + LISTS.get(key, key)] = (
                (dims[1:], values[0]) if prefix else (dims, values)
            )
        variables[f"{prefix}E_g"] = result.E_g.item()
        if options.objective != "E_g":
            variables[f"{prefix}objective"] = options.objective_of(result)
    return xr.Dataset(variables, coords={"t": starts(horizon, options.pieces, problem.batch)})


def _warnings(
    rates: Array, controls: Controls, options: SearchOptions, slope: float, gap: float, stiff: bool
) -> Iterator[str]:
    name = options.objective
    if gap:
        yield f"did not converge: its {name} and the solver's differ by {gap:.2%}"
    elif stiff:
        yield "did not converge: at somewhat larger rates the equations are too stiff to follow"
    elif slope > MAX_SLOPE:
        yield f"did not converge: changing the rates by 1% could still lower {name} by {slope:.2g}%"
    for key, count in zip(controls.keys, np.sum(rates == controls.spans, axis=0), strict=True):
        if count and key not in LISTS:
            yield (
                f"reaches its bound, highest = {options.bounds(key)[1]:g}, in {count} of "
                f"{len(rates)} intervals of {key}. A higher bound may give a lower {name}"
            )


def _log_error(integrator: Integrator, rates: Array) -> float:
    try:
        return log_errors(integrator.problem, integrator.final_states(rates[None]), rates)[0]
    except IntegrationFailed:
        return math.inf


def _with_column(rates: Array, column: int, values: Any) -> Array:
    changed = rates.copy()
    changed[..., column] = values
    return changed


def _best_multiple(
    integrator: Integrator, others: Array, column: int, shape: Array, highest: float
) -> tuple[float, float]:
    """Return the lowest ln E_g among multiples of ``shape`` in one control, and its factor.

    The scan starts at 0.3/horizon, and goes down while that helps. It then goes up until six
    factors in a row give 30 times the best E_g, since large rates are the slowest to integrate.
    """

    def log_error(factor: float) -> float:
        rates = _with_column(np.tile(others, (len(shape), 1)), column, factor * shape)
        return _log_error(integrator, rates)

    factors = highest * SCAN_RATIO ** -np.arange(400.0)
    first = np.count_nonzero(factors > 0.3 / integrator.horizon)
    tried: list[tuple[float, float]] = []
    for factor in factors[first : first + 120]:
        tried.append((log_error(factor), factor))
        if len(tried) > 1 and tried[-1][0] > tried[-2][0] - 1e-6:
            break
    worse = 0
    for factor in factors[:first][::-1]:
        tried.append((log_error(factor), factor))
        worse = worse + 1 if tried[-1][0] > min(tried)[0] + math.log(30) else 0
        if worse == 6 or (factor * shape.max() >= integrator.too_stiff and not column):
            break
    return min(tried)


def _require_effect(integrator: Integrator, controls: Controls, column: int) -> None:
    """Raise InputError if two values of a control give the same objective."""
    values = min(controls.spans[column], 1) * np.array([0.1, 0.3])
    rates = _with_column(np.tile(controls.first, (2, 1)), column, values)
    with contextlib.suppress(IntegrationFailed):
        low, high = log_errors(
            integrator.problem, integrator.final_states(rates[:, None]), rates[:1]
        )
        if abs(high - low) < NO_EFFECT:
            cause = f"has no effect on the objective at t = {integrator.horizon:g}"
            raise InputError(
                f"{cause}, so it has no best schedule", *controls.keys[column].split(".")
            )


def _best_constant(integrator: Integrator, others: Array, column: int, highest: float) -> float:
    """Return the best constant value of one control, with the others held."""

    def log_error(value: float) -> float:
        return _log_error(integrator, _with_column(others, column, value)[None])

    at_zero = log_error(0)
    value, best = _best_multiple(integrator, others, column, np.ones(1), highest)
    if value == math.inf:
        rates = _with_column(others, column, min(highest, 1))
        integrator.final_states(rates[None, None])  # raises the reason
        raise IntegrationFailed("E_g is not finite at any constant rate")
    refined = optimize.minimize_scalar(
        lambda each: min(log_error(each), value + 10),
        bounds=(best / SCAN_RATIO, min(best * SCAN_RATIO, highest)),
        options={"xatol": 1e-4 * best},
    )
    return float(min((value, best), (refined.fun, refined.x), (at_zero, 0.0))[1])


def _best_constants(integrator: Integrator, controls: Controls) -> Array:
    """Return the best constant controls: by a scan of each in turn, and then of all together."""
    best = controls.first
    for column, highest in enumerate(controls.spans):
        _require_effect(integrator, controls, column)
        best[column] = _best_constant(integrator, best, column, highest)
    return best if len(best) == 1 else _best_schedule(integrator, [best[None]], controls)[0][0]


def _guesses(integrator: Integrator, constant: Array, controls: Controls) -> Iterator[Array]:
    """Yield the best constants, and for eta the best multiple of each of the `SHAPES`.

    If no constant rate leaves the plateau in time, the best is small, and a poor first guess.
    """
    yield (steady := np.tile(constant, (pieces := integrator.pieces, 1)))
    coarse = Integrator(integrator.problem, min(pieces, 8), integrator.tolerance)
    for shape in SHAPES if pieces > 1 and controls.keys[0] == "eta" else ():
        few, many = (shape((np.arange(n) + 0.5) / n) for n in (coarse.pieces, pieces))
        factor = _best_multiple(coarse, constant, 0, few / few[0], controls.spans[0])[1]
        yield _with_column(steady, 0, np.minimum(factor * many / few[0], controls.spans[0]))


def _best_schedule(
    integrator: Integrator, guesses: Iterable[Array], controls: Controls
) -> tuple[Array, Point]:
    """Return the best controls and their `Point`, minimising from each guess in `ROUNDS`.

    After each round, guesses with a much higher E_g are dropped, since they can be slow.
    """
    spans, factor = controls.spans, 1 if set(controls.keys) == {"eta"} else FLATTER
    candidates = [
        (Objective(integrator, np.where(g.any(axis=0), g.mean(axis=0), spans) / 10, spans), g)
        for g in guesses
    ]
    for slope, trials, margin in ROUNDS:
        results, failure = [], IntegrationFailed()
        for objective, rates in candidates:
            try:
                point = objective.minimise(objective.levels(rates), factor * slope, trials)
            except IntegrationFailed as error:
                failure = error
                continue
            inside = (point.levels < objective.max_level).reshape(rates.shape)
            rates = np.where(inside, objective.rates(point.levels), spans)
            results.append((point, objective, rates))
        if not results:
            raise failure
        best, _, best_rates = min(results, key=lambda each: each[0].log_error)
        candidates = [each[1:] for each in results if each[0].log_error <= best.log_error + margin]
    return best_rates, best
