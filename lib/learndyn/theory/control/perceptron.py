"""The search for a perceptron's optimal schedules."""

import math
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import Constant, Timeline
from learndyn.models.schedules.search import SearchOptions
from learndyn.numerics.arrays import Array
from learndyn.theory.control.controls import Controls
from learndyn.theory.control.integrator import Problem, Segment
from learndyn.theory.control.search import search
from learndyn.theory.polar import learning_curves
from learndyn.theory.polar.equations import LAMBDA, LEAN, LOG_Q, PolarOde, W


def _problem(model: Perceptron, options: SearchOptions) -> Problem:
    """Return the `Problem`. Its y holds only the variables that affect the student's direction."""
    horizon, controls, default = (
        options.horizon,
        Controls(model, options),
        options.objective == "E_g",
    )
    whole, floor = PolarOde(model), 10 * learning_curves.TINY
    start = learning_curves.first_state(whole, np.array([1e-3 * horizon]))
    if model.Q0 == 0:  # a length of 1e-5 is as good as 0 for the search, and takes fewer steps
        start[LOG_Q] += 2 * math.log(1e-5 / learning_curves.TINY)
    used = [W, *[LOG_Q] * (not model.normalise), *[LEAN] * bool(model.clusters)]
    used += [LAMBDA] * any(stage.adaptive for _, stage in model.stages)

    def expand(y: Array) -> Array:
        state = start.copy()
        state[used] = y
        return state

    def segment(since: float, until: float, timeline: Timeline) -> Segment:
        ode, to_next = PolarOde(model), None
        ode.since = since
        divides_by_rho = ode.model.rule.name == "optimal" and not ode.model.rho_from_Q

        def velocity(t: float, y: Array) -> Array:
            if not math.isfinite(y.sum()) or (divides_by_rho and y[0] <= 0):
                return y * math.nan
            return ode(t, expand(y).tolist())[used]

        def rhs(t: float, row: tuple[float, ...], states: Array) -> Array:
            rates: Any = {key: Constant(value) for key, value in controls.values(row).items()}
            ode.timeline = timeline._replace(**rates)
            return np.array([velocity(t, y) for y in states])

        after = dict(model.stages).get(until)
        if after is not None and after.adaptive and not after.keeps_estimate_of(ode.model):
            to_next = partial(_with_noise_estimate, after.assumed_flip(until))
        return Segment(since, until, rhs, lambda y: 0.1, to_next)

    def error(y: Array) -> float:
        return options.objective_of(
            whole.students(np.array([horizon]), expand(y)[:, None]).curves()
        )

    segments = [segment(*span) for span in model.timeline.spans(horizon)]
    solve = partial(learning_curves.run, options=TheoryOptions(t=horizon))
    return Problem(
        segments,
        start[used],
        error,
        lambda y: not default or error(y) > floor / 2,
        solve,
        floor * default,
    )


def _with_noise_estimate(estimate: float, y: Array) -> Array:
    return np.append(y[:-1], estimate)


def run(model: Perceptron, **options: Any) -> xr.Dataset:
    """Return the schedules, and the constants, that minimise the objective at the horizon."""
    asked = SearchOptions(**options)
    return search(model, lambda level: _problem(model, asked), asked)
