"""The rates, constant on equal stretches, that make E_g least at a horizon."""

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
from learndyn.theory.control.descent import Goal, Point, descend
from learndyn.theory.control.gradient import BelowFloor, Landscape, log_errors
from learndyn.theory.control.integrator import Course, Equations, Lost

TOLERANCES = 1e-4, 1e-6, 1e-8
"""Of a step. The next is tried if the network's own solver does not confirm the result."""
CONFIRMED = 2e-3
ROUNDS = (Goal(0.1, 12), 0.7), (Goal(0.1, 60), 0), (Goal(0.01, 300), 0)
"""How far each round descends, and by how much ln E_g may then lag the best and still go on."""
STEEP = 0.1
"""The slope of ln E_g past which a search has not converged."""
RUNG = 1.25
"""The ratio of the sizes at which a shape of schedule is tried."""
FAR_WORSE = math.log(30)
SHAPES: tuple[Callable[[Array], Array], ...] = (
    lambda x: np.minimum(1, 10 ** (3 - 4 * x)),
    lambda x: 1 / (1 + 20 * x),
)
"""Of t over the horizon: a rate that holds and then falls, and one like 1/t."""


def search(
    model: Any,
    equations_at: Callable[[int], Equations],
    horizon: float,
    pieces: int,
    highest: float,
) -> xr.Dataset:
    """Return the best schedule and the best constant, with the errors that the solver gives.

    ``equations_at`` takes a level of accuracy, from 0 on.
    """

    def solved(rates: Array) -> float:
        E_g = equations.solve(following(model, horizon, rates.tolist())).E_g.item()
        if E_g <= equations.floor:
            raise _too_late(horizon)
        return E_g

    rates = None
    for level, tolerance in enumerate(TOLERANCES):
        equations = equations_at(level)
        course, whole = (Course(equations, count, tolerance) for count in (pieces, 1))
        try:
            constant = _best_constant(whole, highest)
            tried = _starts(course, constant, highest) if rates is None else [rates]
            rates, point = _best(course, tried, highest)
            with warnings.catch_warnings(record=True, action="always") as said:
                E_g = solved(rates)
        except BelowFloor as below:
            with warnings.catch_warnings(action="ignore"):
                solved(below.args[0])
            if tolerance == TOLERANCES[-1]:
                raise _too_late(horizon) from None
            continue
        except Lost as lost:
            raise SolverError(f"the search for the best schedule failed: {lost}") from None
        if (gap := abs(E_g * math.exp(-point.value) - 1)) <= CONFIRMED + equations.accuracy:
            gap = 0
            break
    assert rates is not None
    for each in said:
        warnings.warn(each.message, stacklevel=2)
    stiff = 2 * rates.max() > course.too_stiff or 2 * constant > whole.too_stiff
    for doubt in _doubts(rates, highest, point.slope, gap, stiff):
        warnings.warn(f"the search for the best schedule at t = {horizon:g} {doubt}", stacklevel=2)
    with warnings.catch_warnings(action="ignore"):
        steady = solved(np.array([constant]))
    return xr.Dataset(
        {"eta": ("t", rates), "E_g": E_g, "constant_eta": constant, "constant_E_g": steady},
        coords={"t": starts(horizon, pieces)},
    )


def _too_late(horizon: float) -> InputError:
    return InputError(
        f"E_g can be brought below its floor by t = {horizon:g}, and there no schedule can be told "
        "from another. Take an earlier time, or add noise"
    )


def _doubts(rates: Array, highest: float, slope: float, gap: float, stiff: bool) -> Iterator[str]:
    if gap:
        yield f"did not converge: its E_g and the solver's differ by {gap:.2%}"
    elif stiff:
        yield "did not converge: at somewhat larger rates the equations are too stiff to follow"
    elif slope > STEEP:
        yield f"did not converge: changing the rates by 1% could still lower E_g by {slope:.2g}%"
    if count := np.count_nonzero(rates == highest):
        yield (
            f"sits on its bound, highest = {highest:g}, in {count} of {len(rates)} stretches. "
            "A higher bound may give a lower E_g"
        )


def _value(course: Course, rates: Array) -> float:
    try:
        return log_errors(course, course.ends(rates[None]), rates)[0]
    except Lost:
        return math.inf


def _best_size(course: Course, shape: Array, highest: float) -> tuple[float, float]:
    """Return the least ln E_g on a ladder of multiples of a shape, and that multiple.

    From rates that do little within the horizon it goes down while that helps, and up until six
    rungs in a row are far worse, since the largest rates are the dearest to follow.
    """
    ladder = highest * RUNG ** -np.arange(400.0)
    little = np.count_nonzero(ladder > 0.3 / course.equations.legs[-1].until)
    tried: list[tuple[float, float]] = []
    for size in ladder[little : little + 120]:
        tried.append((_value(course, size * shape), size))
        if len(tried) > 1 and tried[-1][0] > tried[-2][0] - 1e-6:
            break
    worse = 0
    for size in ladder[:little][::-1]:
        tried.append((_value(course, size * shape), size))
        worse = worse + 1 if tried[-1][0] > min(tried)[0] + FAR_WORSE else 0
        if worse == 6 or size * shape.max() >= course.too_stiff:
            break
    return min(tried)


def _best_constant(course: Course, highest: float) -> float:
    idle = _value(course, np.zeros(1))
    value, size = _best_size(course, np.ones(1), highest)
    if value == math.inf:
        course.ends(np.array([[min(highest, 1)]]))  # raises the reason
        raise Lost("E_g is not finite at any constant rate")
    refined = optimize.minimize_scalar(
        lambda eta: min(_value(course, np.array([eta])), value + 10),
        bounds=(size / RUNG, min(size * RUNG, highest)),
        options={"xatol": 1e-4 * size},
    )
    return float(min((value, size), (refined.fun, refined.x), (idle, 0.0))[1])


def _starts(course: Course, constant: float, highest: float) -> Iterator[Array]:
    """Yield the best constant, and the best multiple of each shape.

    On a plateau the best constant is small, and far from the schedules that escape.
    """
    yield np.full(course.pieces, constant)
    if course.pieces > 1:
        coarse = Course(course.equations, min(course.pieces, 8), course.tolerance)
        for shape in SHAPES:
            few, all_ = (shape((np.arange(n) + 0.5) / n) for n in (coarse.pieces, course.pieces))
            size = _best_size(coarse, few / few[0], highest)[1]
            yield np.minimum(size * all_ / few[0], highest)


def _best(course: Course, tried: Iterable[Array], highest: float) -> tuple[Array, Point]:
    """Race the starts, since one that is far behind may take very long to reach the same place."""
    field = [(Landscape(course, (each.mean() or highest) / 10, highest), each) for each in tried]
    for goal, lag in ROUNDS:
        found, failure = [], Lost()
        for landscape, rates in field:
            try:
                point = descend(landscape, landscape.levels(rates), goal)
            except Lost as lost:
                failure = lost
                continue
            rates = np.where(point.levels < landscape.top, landscape.rates(point.levels), highest)
            found.append((point, landscape, rates))
        if not found:
            raise failure
        best, _, best_rates = min(found, key=lambda each: each[0].value)
        field = [(each, rates) for point, each, rates in found if point.value <= best.value + lag]
    return best_rates, best
