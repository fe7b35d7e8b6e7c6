"""A committee's symmetric flow, for the search for the best schedule."""

import functools
from dataclasses import replace

import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeTheoryOptions
from learndyn.models.schedules.forms import Timeline
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee import divergence
from learndyn.numerics.quadrature.refinement import first_rule, needs_sobol_points
from learndyn.numerics.timeline import Rates, rates_at
from learndyn.theory.control.integrator import Equations, Leg
from learndyn.theory.control.search import search
from learndyn.theory.ode import learning_curves, stepping
from learndyn.theory.ode.state import State
from learndyn.theory.ode.system import Flow

ROUGHER = 30
"""By how much a step may err more where the averages are by quadrature, and dear."""


def _leg(flow: Flow, since: float, until: float, smooth: Timeline) -> Leg:
    model, usual = flow.model, divergence.usual_size(flow.model)
    tied = ["eta", *(key for key in ("eta_w", "eta_bias") if getattr(model, key) == "eta")]
    steady = all(rate.constant for rate in smooth)

    @functools.lru_cache(maxsize=8)
    def rates(t: float, eta: float) -> Rates:
        return rates_at(smooth, t)._replace(**dict.fromkeys(tied, eta))

    def velocity(t: float, eta: float, y: Array) -> Array:
        return flow.rhs(t, y, rates(since if steady else t, eta))

    def scale(y: Array) -> float:
        if not flow.size(y) <= divergence.DIVERGED_GROWTH * usual:
            raise divergence.failure(model, until, "the theory")
        return max(flow.error(y), flow.means.accuracy) * (1 if flow.means.exact else ROUGHER)

    return Leg(since, until, velocity, scale)


class _Equations(Equations):
    def __init__(self, model: Committee, horizon: float, level: int) -> None:
        self._closed, self._horizon = (
            all(stage.has_closed_forms for _, stage in model.stages),
            horizon,
        )
        rule = (
            None
            if self._closed
            else replace(first_rule(model), level=level + needs_sobol_points(model))
        )
        course = [
            each for each in Flow.course(model, State.first(model), rule) if each[0] <= horizon
        ]
        self.start, self.batch, self._last = course[0][1].start, model.fraction, course[-1][1]
        self.accuracy = 0.0 if self._closed else 0.01
        self._floor = 50 * stepping.tolerance(course, horizon)
        self.floor = 2 * self._floor * float(course[0][1].losses(self.start).terms)
        self.legs = legs = []
        for (since, flow), (stop, then) in zip(course, [*course[1:], (horizon, None)], strict=True):
            legs += [_leg(flow, *span) for span in flow.model.timeline.spans(stop, since)]
            if then:
                legs[-1] = legs[-1]._replace(leave=functools.partial(then.carried, flow))

    def error(self, y: Array) -> float:
        return self._last.error(y)

    def is_resolved(self, y: Array) -> bool:
        return self._last.error(y, self._floor) > 0

    def solve(self, model: Committee) -> xr.Dataset:
        solver = learning_curves.run if self._closed else learning_curves.quadrature
        return solver(model, CommitteeTheoryOptions(t=self._horizon))


def run(model: Committee, horizon: float, pieces: int, highest: float) -> xr.Dataset:
    """Return the best schedule, and the best constant rate."""
    return search(model, functools.partial(_Equations, model, horizon), horizon, pieces, highest)
