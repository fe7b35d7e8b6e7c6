"""A perceptron's equations, for the search for the best schedule."""

import math

import numpy as np
import xarray as xr

from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedules.forms import Constant, Timeline
from learndyn.numerics.arrays import Array
from learndyn.theory.control.integrator import Equations, Leg
from learndyn.theory.control.search import search
from learndyn.theory.polar import learning_curves
from learndyn.theory.polar.equations import LAMBDA, LEAN, LOG_Q, Flow, W


class _Equations(Equations):
    """The state has only those variables that bear on the student's direction."""

    floor = 10 * learning_curves.TINY

    def __init__(self, model: Perceptron, horizon: float) -> None:
        self._flow, self._horizon = Flow(model), horizon
        self._first = learning_curves.first_state(self._flow, np.array([1e-3 * horizon]))
        if model.Q0 == 0:  # as good for the search, and fewer decades to climb
            self._first[LOG_Q] += 2 * math.log(1e-5 / learning_curves.TINY)
        self._moving = [W, *[LOG_Q] * (not model.normalise), *[LEAN] * bool(model.clusters)]
        self._moving += [LAMBDA] * any(stage.adaptive for _, stage in model.stages)
        self.start = self._first[self._moving]
        self.legs = [self._leg(model, *span) for span in model.timeline.spans(horizon)]

    def _whole(self, y: Array) -> Array:
        state = self._first.copy()
        state[self._moving] = y
        return state

    def _leg(self, model: Perceptron, since: float, until: float, smooth: Timeline) -> Leg:
        flow = Flow(model)
        flow.since = since
        divides_by_rho = flow.model.rule.name == "optimal" and not flow.model.rho_from_Q

        def velocity(t: float, eta: float, y: Array) -> Array:
            if not math.isfinite(y.sum()) or (divides_by_rho and y[0] <= 0):
                return y * math.nan
            flow.timeline = smooth._replace(eta=Constant(eta))
            return flow(t, self._whole(y).tolist())[self._moving]

        leg, after = Leg(since, until, velocity, lambda y: 0.1), dict(model.stages).get(until)
        if after is not None and after.adaptive and not after.keeps_estimate_of(flow.model):
            estimate = after.assumed_flip(until)
            return leg._replace(leave=lambda y: np.append(y[:-1], estimate))
        return leg

    def error(self, y: Array) -> float:
        return float(self._flow.students(np.array(self._horizon), self._whole(y)).curves()["E_g"])

    def is_resolved(self, y: Array) -> bool:
        return self.error(y) > self.floor / 2

    def solve(self, model: Perceptron) -> xr.Dataset:
        return learning_curves.run(model, TheoryOptions(t=self._horizon))


def run(model: Perceptron, horizon: float, pieces: int, highest: float) -> xr.Dataset:
    """Return the best schedule, and the best constant rate."""
    return search(model, lambda level: _Equations(model, horizon), horizon, pieces, highest)
