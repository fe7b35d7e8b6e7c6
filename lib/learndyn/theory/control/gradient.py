"""The gradient of ln E_g at the horizon in the levels of a schedule.

A level u stands for the rate `unit` sinh(u), so that large rates are varied by factors and 0 is
within reach.
"""

import math
from dataclasses import dataclass

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.theory.control.integrator import Course, Lost

OF_STATE, OF_LEVEL, WIDE = 1e-7, 2e-5, 1e-3
"""The steps of one-sided differences within a stretch, and of central ones to the horizon."""


class BelowFloor(Exception):
    """Some rates, the argument, seem to take E_g below what can be resolved."""


def log_errors(course: Course, ends: Array, rates: Array) -> Array:
    """Return ln E_g of states that lie near the first, which the rates led to."""
    errors = np.array([course.equations.error(y) for y in ends])
    if not np.isfinite(errors).all():
        raise Lost("E_g is not finite")
    if errors.min() <= 0 or not course.equations.is_resolved(ends[0]):
        raise BelowFloor(rates)
    return np.log(errors)


@dataclass(frozen=True)
class Landscape:
    course: Course
    unit: float
    highest: float

    @property
    def top(self) -> float:
        """The level of the highest rate."""
        return float(self.levels(np.array(self.highest)))

    def rates(self, levels: Array) -> Array:
        return self.unit * np.sinh(levels)

    def levels(self, rates: Array) -> Array:
        return np.arcsinh(rates / self.unit)

    def swept(self, levels: Array) -> tuple[float, Array]:
        """Return ln E_g and its gradient, by a backward sweep over each stretch's tangent map."""
        course, y, maps = self.course, self.course.equations.start, []
        rates, raised = self.rates(levels), self.rates(levels + OF_LEVEL)
        for piece in range(course.pieces):
            steps = OF_STATE * np.maximum(np.abs(y), 1)
            nudged = y + np.diag(steps)[: len(y) if piece else 0]
            each = np.array([raised[piece], *[rates[piece]] * (1 + len(nudged))])
            ends = course.across(piece, np.vstack([y, y, nudged]), each)
            y = ends[1]
            maps.append(((ends[0] - y) / OF_LEVEL, (ends[2:] - y) / steps[: len(nudged), None]))
        value, error = log_errors(course, y[None], rates)[0], course.equations.error
        steps = np.diag(10 * OF_STATE * np.maximum(np.abs(y), 1))
        adjoint = np.array([(error(y + h) - error(y - h)) / (2 * h.sum()) for h in steps])
        gradient = np.empty(course.pieces)
        for piece, (by_level, by_state) in reversed(list(enumerate(maps))):
            gradient[piece], adjoint = by_level @ adjoint, by_state @ adjoint
        return value, gradient / math.exp(value)

    def direct(self, levels: Array) -> tuple[float, Array]:
        """Return the same by following each change of a rate to the horizon.

        This costs less where the state is large. It also keeps its digits where a tiny seed grows,
        or the equations are not smooth across the states that can occur.
        """
        course, states = self.course, self.course.equations.start[None]
        rates, varied = self.rates(levels), self.rates(levels[:, None] + [WIDE, -WIDE])
        for piece in range(course.pieces):
            each = np.append(np.full(len(states), rates[piece]), varied[piece])
            states = course.across(piece, np.vstack([states, states[0], states[0]]), each)
        values = log_errors(course, states, rates)
        return values[0], (values[1::2] - values[2::2]) / (2 * WIDE)

    def slopes(self, levels: Array, directions: Array) -> Array:
        """Return the slope of ln E_g along each row of ``directions``."""
        schedules = self.rates(levels + WIDE * np.vstack([directions, -directions]))
        values = log_errors(self.course, self.course.ends(schedules), self.rates(levels))
        return np.subtract(*np.split(values, 2)) / (2 * WIDE)
