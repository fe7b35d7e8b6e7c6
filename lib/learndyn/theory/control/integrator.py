"""A network's equations up to a horizon, followed under rates that are constant on stretches."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy import integrate

from learndyn.exceptions import RuleError, SolverError
from learndyn.models.schedules.best_at import starts
from learndyn.numerics.arrays import Array
from learndyn.numerics.timeline import first_step

PATIENCE = 20_000
"""The most steps up to the horizon. A stretch has its share of them, and at least a tenth."""


class Leg(NamedTuple):
    """A span of time within which the equations are smooth."""

    since: float
    until: float
    velocity: Callable[[float, float, Array], Array]
    """Of t, eta and the state."""
    scale: Callable[[Array], float]
    """The change of a state that would matter to its error. Raises `SolverError` if it is lost."""
    leave: Callable[[Array], Array] | None = None
    """Gives the state in the terms of what follows, where those differ."""


class Equations:
    """What the search needs of a network. The legs lead from t = 0 to the horizon."""

    legs: Sequence[Leg]
    start: Array
    batch = 0.0
    """The time that an update takes, if the equations are a map."""
    floor = 0.0
    """What the solver gives for an E_g that it cannot resolve, or less."""
    accuracy = 0.0
    """By what fraction E_g may differ from the solver's, however short the steps."""

    def error(self, y: Array) -> float:
        """Return E_g at the horizon. It is smooth, even where it passes below its floor."""
        raise NotImplementedError

    def is_resolved(self, y: Array) -> bool:
        """Tell whether that is above its floor."""
        raise NotImplementedError

    def solve(self, model: Any) -> xr.Dataset:
        """Return what the network's own solver gives at the horizon."""
        raise NotImplementedError


class Lost(Exception):
    """The equations cannot be followed under some rates."""


class Course:
    """Follows several states at once. They share their steps, so their differences are smooth."""

    def __init__(self, equations: Equations, pieces: int, tolerance: float) -> None:
        self.equations, self.pieces, self.tolerance = equations, pieces, tolerance
        horizon = equations.legs[-1].until
        self._ends = list(itertools.pairwise([*starts(horizon, pieces), horizon]))
        self.too_stiff = math.inf
        """The least rate at which it has run out of steps."""
        self._step: float | None = None

    def across(self, piece: int, states: Array, rates: Array) -> Array:
        """Carry each row of ``states`` across a stretch, at its own rate."""
        if piece == 0:
            self._step = None
        try:
            with np.errstate(all="ignore"):
                for leg, since, until in self._parts(piece):
                    follow = self._updated if self.equations.batch else self._integrated
                    states = follow(leg, since, until, states, rates.tolist())
                    if leg.leave and until == leg.until:
                        states = np.array([leg.leave(y) for y in states])
        except RuleError:
            raise
        except (SolverError, ArithmeticError, np.linalg.LinAlgError) as error:
            raise Lost(str(error)) from None
        return states

    def ends(self, schedules: Array) -> Array:
        """Return the state at the horizon under each row of rates."""
        states = np.tile(self.equations.start, (len(schedules), 1))
        for piece in range(self.pieces):
            states = self.across(piece, states, schedules[:, piece])
        return states

    def _parts(self, piece: int) -> Iterator[tuple[Leg, float, float]]:
        first, last = self._ends[piece]
        for leg in self.equations.legs:
            if leg.since < last and leg.until > first:
                yield leg, max(leg.since, first), min(leg.until, last)

    def _updated(
        self, leg: Leg, since: float, until: float, states: Array, rates: list[float]
    ) -> Array:
        batch, horizon = self.equations.batch, self._ends[-1][1]
        first, last = (first_step(t, 0, 1 / batch) for t in (since, until))
        for n in range(first, min(last, round(horizon / batch))):
            rows = zip(rates, states, strict=True)
            states = np.array([y + batch * leg.velocity(batch * n, eta, y) for eta, y in rows])
            leg.scale(states[0])
        return states

    def _integrated(
        self, leg: Leg, since: float, until: float, states: Array, rates: list[float]
    ) -> Array:
        """Time counts from ``since``, so that a singular start may take the shortest of steps."""

        def velocity(t: float, flat: Array) -> Array:
            rows = zip(rates, flat.reshape(states.shape), strict=True)
            return np.concatenate([leg.velocity(since + t, eta, y) for eta, y in rows])

        def allowed(flat: Array) -> float:
            return max(self.tolerance * leg.scale(flat[: states.shape[1]]), 1e-14)

        span, flat = until - since, states.ravel()
        first = self._step and min(self._step, span)
        solver = integrate.DOP853(
            velocity, 0, flat, span, rtol=1e-13, atol=allowed(flat), first_step=first
        )
        self._step = 0
        for _ in range(PATIENCE // min(self.pieces, 10)):
            if math.isnan(solver.h_abs) or solver.step() or not np.isfinite(solver.y).all():
                raise SolverError(f"the equations cannot be followed past t = {since + solver.t:g}")
            self._step = max(self._step, 1.5 * solver.step_size)
            solver.atol = allowed(solver.y)
            if solver.status == "finished":
                return solver.y.reshape(states.shape)
        self.too_stiff = min(self.too_stiff, rates[0])
        raise SolverError(f"at eta = {rates[0]:.3g} the equations are too stiff to follow so far")
