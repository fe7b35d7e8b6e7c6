"""ln E_g at the horizon as a function of a schedule: its gradient, and its local minimisation.

The variables, called levels, are arsinh(control/unit) for each control in each piece.
So large rates vary by factors, and a rate can still reach 0. E_g stands for any objective.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from learndyn.numerics.arrays import Array
from learndyn.theory.control.integrator import IntegrationFailed, Integrator, Problem

STATE_STEP, LEVEL_STEP = 1e-7, 2e-5
"""The finite-difference steps in an order parameter and in a level, over one piece."""
CENTRAL_STEP = 1e-3
"""The step in a level of central differences of the final ln E_g."""
FIRST_CHANGE = 0.3
"""The largest change of a level in the first trial step of a minimisation."""

Method = Callable[[Array], tuple[float, Array]]
"""Returns ln E_g and its gradient from the levels."""


class BelowFloor(Exception):
    """E_g seems too small to tell from 0. The exception's argument is the schedule's controls."""


class Point(NamedTuple):
    log_error: float
    levels: Array
    gradient: Array
    slope: float
    """The norm of the gradient of ln E_g within the bounds, per unit rms change of the levels."""


def log_errors(problem: Problem, states: Array, rates: Array) -> Array:
    """Return ln E_g for each final vector y in ``states``, or raise `BelowFloor`.

    ``states[0]`` is the result of the schedule ``rates``, and the other rows are close to it.
    """
    errors = np.array([problem.error(y) for y in states])
    if not np.isfinite(errors).all():
        raise IntegrationFailed("E_g is not finite")
    if errors.min() <= 0 or not problem.is_resolved(states[0]):
        raise BelowFloor(rates)
    return np.log(errors)


class Objective:
    def __init__(self, integrator: Integrator, unit: Array, spans: Array) -> None:
        self.integrator, self.problem, self.unit = integrator, integrator.problem, unit
        self.max_level = self.levels(np.tile(spans, (integrator.pieces, 1)))

    def rates(self, levels: Array) -> Array:
        """Return the controls, (..., pieces, controls), for rows of all levels."""
        return self.unit * np.sinh(levels.reshape(*levels.shape[:-1], -1, len(self.unit)))

    def levels(self, rates: Array) -> Array:
        return np.arcsinh(rates / self.unit).ravel()

    def _varied(self, levels: Array, step: float) -> Array:
        """Return each piece's controls with each in turn moved, (pieces, controls, controls)."""
        same = np.eye(len(self.unit), dtype=bool)
        return np.where(same, self.rates(levels + step)[:, None], self.rates(levels)[:, None])

    def minimise(self, levels: Array, slope: float, trials: int) -> Point:
        """Return L-BFGS-B's best `Point`. Stop at gradient norm ``slope`` or ``trials`` calls."""
        if len(self.problem.start) < len(levels):
            point = self._evaluate(self._adjoint, levels)
            if self._is_gradient_right(point, slope):
                point = self._lbfgs(self._adjoint, point, slope, trials)
                if self._is_gradient_right(point, slope):
                    return point
            levels = point.levels
        return self._lbfgs(self._direct, self._evaluate(self._direct, levels), slope, trials)

    def _adjoint(self, levels: Array) -> tuple[float, Array]:
        """Return ln E_g and its gradient, by chaining each piece's Jacobians backward in time."""
        y, error, jacobians = self.problem.start, self.problem.error, []
        rates, raised = self.rates(levels), self._varied(levels, LEVEL_STEP)
        count = len(self.unit)
        for piece in range(len(rates)):
            h = STATE_STEP * np.maximum(np.abs(y), 1)
            moved = y + np.diag(h)[: len(y) if piece else 0]
            each = np.vstack([raised[piece], *[rates[piece]] * (1 + len(moved))])
            ends = self.integrator.advance(piece, np.vstack([*[y] * (count + 1), moved]), each)
            y = ends[count]
            by_state = (ends[count + 1 :] - y) / h[: len(moved), None]
            jacobians.append(((ends[:count] - y) / LEVEL_STEP, by_state))
        value, gradient = log_errors(self.problem, y[None], rates)[0], np.empty(rates.shape)
        steps = np.diag(10 * STATE_STEP * np.maximum(np.abs(y), 1))
        adjoint = np.array([(error(y + h) - error(y - h)) / (2 * h.sum()) for h in steps])
        for piece, (by_level, by_state) in reversed(list(enumerate(jacobians))):
            gradient[piece], adjoint = by_level @ adjoint, by_state @ adjoint
        return value, gradient.ravel() / math.exp(value)

    def _direct(self, levels: Array) -> tuple[float, Array]:
        """Return ln E_g and its gradient, by a central difference in each level.

        This costs less than `_adjoint` if the state is large. It also stays accurate when a tiny
        perturbation grows, or when the equations are not smooth in the state.
        """
        states, rates = self.problem.start[None], self.rates(levels)
        varied = np.stack([self._varied(levels, side * CENTRAL_STEP) for side in (1, -1)], axis=2)
        for piece, moved in enumerate(varied.reshape(len(rates), -1, len(self.unit))):
            each = np.vstack([*[rates[piece]] * len(states), moved])
            states = np.vstack([states, *[states[0]] * len(moved)])
            states = self.integrator.advance(piece, states, each)
        values = log_errors(self.problem, states, rates)
        return values[0], (values[1::2] - values[2::2]) / (2 * CENTRAL_STEP)

    def _is_gradient_right(self, point: Point, tolerance: float) -> bool:
        """Tell whether the gradient matches a finite difference along the signs of its entries."""
        direction = np.where(point.gradient < 0, -1.0, 1.0)
        schedules = self.rates(point.levels + CENTRAL_STEP * np.array([direction, -direction]))
        states = self.integrator.final_states(schedules)
        above, below = log_errors(self.problem, states, self.rates(point.levels))
        slope = point.gradient @ direction
        return bool(abs((above - below) / (2 * CENTRAL_STEP) - slope) <= tolerance + 0.02 * slope)

    def _evaluate(self, method: Method, levels: Array) -> Point:
        value, gradient = method(levels)
        if not np.isfinite(gradient).all():
            raise IntegrationFailed("the gradient of E_g is not finite")
        free = np.where(gradient > 0, levels > 0, levels < self.max_level)
        slope = math.sqrt(len(levels) * np.sum(gradient[free] ** 2))
        return Point(value, levels.copy(), gradient, slope)

    def _lbfgs(self, method: Method, start: Point, slope: float, trials: int) -> Point:
        if start.slope <= slope:
            return start
        best, last, factor = start, start, FIRST_CHANGE / np.abs(start.gradient).max()

        def scaled(levels: Array) -> tuple[float, Array]:
            nonlocal best, last
            if not np.array_equal(levels, last.levels):
                try:
                    last = self._evaluate(method, levels)
                except IntegrationFailed:  # a high value makes the line search step back
                    return factor * (best.log_error - start.log_error + 1), np.zeros(len(levels))
            best = min(best, last, key=lambda point: point.log_error)
            return factor * (last.log_error - start.log_error), factor * last.gradient

        def stop_if_flat(_: Array) -> None:
            if best.slope <= slope:
                raise StopIteration

        optimize.minimize(
            scaled,
            start.levels,
            jac=True,
            method="L-BFGS-B",
            bounds=optimize.Bounds(0, self.max_level),
            callback=stop_if_flat,
            options={"maxcor": 40, "maxfun": trials, "maxls": 8, "ftol": 0, "gtol": 0},
        )
        return best
