"""The search for the optimal schedules of a committee or a `Learner`."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
import xarray as xr

from learndyn.models.field_model import FieldModel
from learndyn.models.options import FieldTheoryOptions
from learndyn.models.schedules.best_at import LISTS
from learndyn.models.schedules.forms import Timeline
from learndyn.models.schedules.search import SearchOptions
from learndyn.numerics.arrays import Array
from learndyn.numerics.field_model import divergence
from learndyn.numerics.field_model.errors import errors
from learndyn.numerics.order_parameters import OdeState
from learndyn.numerics.quadrature.refinement import first_rule, needs_sobol_points
from learndyn.theory.control.controls import Controls
from learndyn.theory.control.integrator import Problem, Segment
from learndyn.theory.control.search import search
from learndyn.theory.ode import learning_curves, stepping
from learndyn.theory.ode.equations import OdeParameters, rhs
from learndyn.theory.ode.system import OdeSystem

QUADRATURE_FACTOR = 30
"""Multiplies the tolerance of a step if the averages need quadrature, which is expensive."""


def _segment(
    ode: OdeSystem, controls: Controls, since: float, until: float, timeline: Timeline
) -> Segment:
    model, averager, base = ode.model, ode.averager, ode.with_timeline(timeline).parameters
    tied = [key for key in ("eta_w", "eta_bias") if getattr(model, key) == "eta"]
    max_size = divergence.DIVERGED_GROWTH * divergence.usual_size(model)

    @lru_cache(maxsize=32)
    def parameters(t: float, row: tuple[float, ...]) -> OdeParameters:
        found = {"probabilities" if k in LISTS else k: v for k, v in controls.values(row).items()}
        found |= dict.fromkeys(tied, found["eta"]) if "eta" in found else {}
        return base._replace(values=base.at(t)._replace(**found), schedules={})

    def controlled(t: float, row: tuple[float, ...], y: Array) -> Array:
        middle = t + model.fraction / 2  # an update takes a schedule's mean
        return rhs(t, y, parameters(middle if base.schedules else since, row))

    def scale(y: Array) -> float:
        if not ode.size(y) <= max_size:
            raise divergence.failure(model, until, "the theory")
        return max(ode.error(y), averager.accuracy) * (1 if averager.exact else QUADRATURE_FACTOR)

    return Segment(since, until, controlled, scale)


def _problem(model: FieldModel, options: SearchOptions, level: int) -> Problem:
    horizon, controls, default = (
        options.horizon,
        Controls(model, options),
        options.objective == "E_g",
    )
    closed = all(stage.has_closed_forms for _, stage in model.stages)
    rule = None if closed else replace(first_rule(model), level=level + needs_sobol_points(model))
    odes = OdeSystem.stages(model, OdeState.initial(model), rule)
    odes, segments = [ode for ode in odes if ode.model.interval[0] <= horizon], []
    for ode, following in zip(odes, [*odes[1:], None], strict=True):
        since, until = ode.model.interval
        spans = ode.model.timeline.spans(min(until, horizon), since)
        segments += [_segment(ode, controls, *span) for span in spans]
        if following:
            segments[-1] = segments[-1]._replace(to_next=partial(following.converted, ode))
    floor = 50 * stepping.tolerance(odes, horizon)
    solver = learning_curves.run if closed else learning_curves.quadrature

    def objective(y: Array) -> float:
        history = odes[-1].history(y[None], np.array([horizon]))
        return options.objective_of(
            errors(model, history, rule).values | history.overlaps._asdict()
        )

    return Problem(
        segments,
        odes[0].start,
        error=objective,
        is_resolved=lambda y: not default or odes[-1].error(y, floor) > 0,
        solve=partial(solver, options=FieldTheoryOptions(t=horizon)),
        floor=2 * floor * float(odes[0].losses(odes[0].start).terms) * default,
        batch=model.fraction,
        accuracy=0.0 if closed else 0.01,
        finest=1e-4 * needs_sobol_points(model),
    )


def run(model: FieldModel, **options: Any) -> xr.Dataset:
    """Return the schedules, and the constants, that minimise the objective at the horizon."""
    asked = SearchOptions(**options)
    return search(model, partial(_problem, model, asked), asked)
