"""Integrating a network's equations with piecewise constant controls, up to the horizon."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy import integrate

from learndyn.exceptions import FunctionError, SolverError
from learndyn.models.schedules.best_at import starts
from learndyn.numerics.arrays import Array
from learndyn.numerics.timeline import first_step

MAX_STEPS = 20_000
"""Each piece of the schedule may take MAX_STEPS/min(pieces, 10) ODE steps."""


class Segment(NamedTuple):
    """An interval of time in which nothing jumps but the controls."""

    since: float
    until: float
    rhs: Callable[[float, tuple[float, ...], Array], Array]
    """Returns dy/dt from t, the controls, and rows y of order parameters."""
    scale: Callable[[Array], float]
    """Returns the size of a change in y that affects E_g. Raises `SolverError` on divergence."""
    to_next: Callable[[Array], Array] | None = None
    """Converts y to the variables of the next segment, if those differ."""


class Problem(NamedTuple):
    """A network's equations and E_g, in the form that the search for a schedule needs."""

    segments: Sequence[Segment]
    """The intervals that cover the time from 0 to the horizon."""
    start: Array
    error: Callable[[Array], float]
    """Returns E_g, or another objective, from the last y. It is smooth, even below `floor`."""
    is_resolved: Callable[[Array], bool]
    """Tells whether the E_g of y is large enough to be distinguished from 0."""
    solve: Callable[[Any], xr.Dataset]
    """Solves a model up to the horizon with the network's usual solver."""
    floor: float
    """The E_g below which `solve` cannot distinguish it from 0."""
    batch: float = 0.0
    """For batches of order N, the time that one update takes; else 0."""
    accuracy: float = 0.0
    """The relative difference between the E_g of ``error`` and of ``solve`` as the steps shrink."""
    finest: float = 0.0
    """The smallest tolerance of a step for which the equations are smooth enough."""


class IntegrationFailed(Exception):
    """The equations cannot be integrated with some rates."""


Groups = Mapping[tuple[float, ...], list[int]]
"""For each row of controls, the rows of states that follow it."""


def _velocity(segment: Segment, t: float, states: Array, groups: Groups) -> Array:
    velocity = np.empty(states.shape)
    for controls, rows in groups.items():
        velocity[rows] = segment.rhs(t, controls, states[rows])
    return velocity


class Integrator:
    """Integrates several vectors of order parameters with shared steps, for finite differences."""

    def __init__(self, problem: Problem, pieces: int, tolerance: float) -> None:
        self.problem, self.pieces, self.tolerance = problem, pieces, tolerance
        self.horizon = problem.segments[-1].until
        self._edges = [*starts(self.horizon, pieces), self.horizon]
        self.too_stiff = math.inf
        """The lowest first control at which the integration has exceeded `MAX_STEPS`."""
        self._step: float | None = None

    def advance(self, piece: int, states: Array, rates: Array) -> Array:
        """Return each row of ``states`` after one piece, under its own row of controls."""
        if piece == 0:
            self._step = None
        method = self._iterate if self.problem.batch else self._integrate
        groups = defaultdict(list)
        for row, controls in enumerate(rates.tolist()):
            groups[tuple(controls)].append(row)
        try:
            for segment in self.problem.segments:
                since = max(segment.since, self._edges[piece])
                if since < (until := min(segment.until, self._edges[piece + 1])):
                    with np.errstate(all="ignore"):
                        states = method(segment, since, until, states, groups)
                    if segment.to_next and until == segment.until:
                        states = np.array([segment.to_next(y) for y in states])
        except FunctionError:
            raise
        except (SolverError, ArithmeticError, np.linalg.LinAlgError) as error:
            raise IntegrationFailed(str(error)) from None
        return states

    def final_states(self, schedules: Array) -> Array:
        """Return y at the horizon for each row of ``schedules``, (count, pieces, controls)."""
        states = np.tile(self.problem.start, (len(schedules), 1))
        for piece in range(self.pieces):
            states = self.advance(piece, states, schedules[:, piece])
        return states

    def _iterate(
        self, segment: Segment, since: float, until: float, states: Array, groups: Groups
    ) -> Array:
        batch = self.problem.batch
        first, last = (first_step(t, 0, 1 / batch) for t in (since, until))
        for n in range(first, min(last, round(self.horizon / batch))):
            states = states + batch * _velocity(segment, batch * n, states, groups)
            segment.scale(states[0])  # raises an error on divergence
        return states

    def _integrate(
        self, segment: Segment, since: float, until: float, states: Array, groups: Groups
    ) -> Array:
        """Return ``states`` integrated from ``since`` to ``until`` by DOP853.

        The solver's time starts at 0, so that a singular start can take very short steps.
        """

        def rhs(t: float, flat: Array) -> Array:
            return _velocity(segment, since + t, flat.reshape(states.shape), groups).ravel()

        def atol(flat: Array) -> float:
            return max(self.tolerance * segment.scale(flat[: states.shape[1]]), 1e-14)

        span, flat = until - since, states.ravel()
        first = self._step and min(self._step, span)
        solver = integrate.DOP853(rhs, 0, flat, span, rtol=1e-13, atol=atol(flat), first_step=first)
        self._step = 0
        for _ in range(MAX_STEPS // min(self.pieces, 10)):
            if math.isnan(solver.h_abs) or solver.step() or not np.isfinite(solver.y).all():
                raise SolverError(f"the equations cannot be followed past t = {since + solver.t:g}")
            self._step = max(self._step, 1.5 * solver.step_size)
            solver.atol = atol(solver.y)
            if solver.status == "finished":
                return solver.y.reshape(states.shape)
        self.too_stiff = min(self.too_stiff, next(iter(groups))[0])
        raise SolverError("at such rates the equations are too stiff to follow so far")
