"""Any learning rule on a fixed training set, by dynamical mean-field theory.

`sweep` solves the equations by sampling, and `refinement` takes their limit and bounds its error.
"""

import functools
import math
from typing import Any

import numpy as np
import xarray as xr

from learndyn.exceptions import FunctionError, SolverError
from learndyn.models.limits import Limits
from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.rule import OwnRule
from learndyn.models.schedules.forms import Schedule
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.rules import compile_rule, overlap_in_use
from learndyn.numerics.perceptron.teacher_averages import (
    aligned_probability,
    generalisation_error,
    noise_levels,
    prediction_error,
)
from learndyn.numerics.quadrature.gauss import normal_density
from learndyn.numerics.timeline import stages_at
from learndyn.theory.mean_field.budget import Budget, Clock, SweepSize, cost
from learndyn.theory.mean_field.refinement import Values, converge
from learndyn.theory.mean_field.sweep import Sweeper
from learndyn.theory.polar.narrow_features import NarrowFeatures

MIN_DRAWS = 10
"""A range of fields must be sampled this often for the error estimate to include it."""


def run(model: Perceptron, options: TheoryOptions) -> xr.Dataset:
    """Return the overlaps, E_g, E_p, E_tr and any densities, each with its numerical error."""
    attributes: dict[str, Any] = overlap_in_use(model)
    t, x = np.array(options.t), np.array(options.x or ())
    timeline = model.timeline.fitted(t[-1])
    trained = timeline.eta.integral(0, t) > 0
    values = _untrained(model, timeline.gamma, t, x)
    errors = {name: np.where(np.isnan(v), np.nan, 0) for name, v in values.items()}
    if trained.any():
        clock = Clock.of(model, options.t)
        budget = Budget.of(clock, options.tolerance)
        _check_cost(model, options, budget)
        result = converge(
            Sweeper(clock, budget.shares, t[trained], x, options.seed).sweep,
            functools.partial(_observables, model),
            budget,
            options.tolerance,
        )
        for name in values:
            values[name][trained], errors[name][trained] = result.values[name], result.error(name)
        _check_sampled(model, t, values, result.size, options.tolerance)
        attributes |= {"steps": result.size.steps, "copies": result.size.copies}
    values |= {f"{name}_error": error for name, error in errors.items()}
    variables = {name: (("t", "x")[: v.ndim], v) for name, v in values.items() if v.size}
    coordinates = {"t": t} | ({"x": x} if x.size else {})
    return xr.Dataset(variables | noise_levels(model.teacher), coordinates, attributes)


def _check_cost(model: Perceptron, options: TheoryOptions, budget: Budget) -> None:
    """Raise SolverError if the actual cost exceeds both the estimate and the default limits."""
    needed, planned = budget.cost(0), cost(model, options.t, options.tolerance)
    defaults = Limits()
    if needed.operations > max(planned.operations, defaults.operations) or (
        needed.memory_gb() > max(planned.memory_gb(), defaults.memory_gb)
    ):
        raise SolverError(
            f"this schedule takes {budget.first.steps} steps of the mean-field method, which is "
            "beyond the default limits. To raise them, give it as a formula, steps or points"
        )


def _check_sampled(
    model: Perceptron, t: Array, values: Values, size: SweepSize, tolerance: float
) -> None:
    """Raise FunctionError if a user's learning rule acts mainly on fields too rare to sample."""
    chance = MIN_DRAWS / (size.copies * size.steps)
    total_rate = float(model.timeline.fitted(t[-1]).eta.integral(0, t[-1]))
    for stage, within in stages_at(model, t):
        if not isinstance(stage.rule, OwnRule):
            continue
        features = NarrowFeatures(stage.rule, compile_rule(stage))
        times = np.flatnonzero(within & (values["Q"] > 0))
        for i in times[:: 1 + len(times) // 4]:
            total, rare = features.rare_part(values["Q"][i], values["rho"][i], chance)
            effect = rare * [total_rate, total_rate**2 / t[-1]]  # on ln Q and on the angle
            if ((rare > tolerance * total) & (effect > tolerance)).any():
                raise FunctionError(
                    f"at t = {t[i]:g}, {stage.rule.name} acts largely through fields with a chance "
                    f"below {chance:.1g}, which the mean-field method cannot sample",
                    "rule",
                )


def _observables(model: Perceptron, swept: Values) -> Values:
    angle = np.clip(swept["angle"], 0, math.pi)
    rho, s = np.cos(angle), np.sin(angle)
    return {
        "E_g": angle / math.pi,
        "E_p": prediction_error(model.teacher, rho, s),
        "E_tr": np.clip(swept["E_tr"], 0, 1),
        "Q": np.exp(swept["log_Q"]),
        "R": rho * np.exp(swept["log_Q"] / 2),
        "rho": rho,
        "log_Q": swept["log_Q"],
        **{name: np.maximum(swept[name], 0) for name in ("density", "aligned_density")},
    }


def _untrained(model: Perceptron, gamma: Schedule, t: Array, x: Array) -> dict[str, Array]:
    """Return the exact results for a student that has only decayed, whose fields are Gaussian."""
    decay = np.exp([-gamma.integral(0, time) for time in t])
    E_p = np.full(t.shape, prediction_error(model.teacher, model.R0, model.S0))
    length = math.sqrt(model.Q0) * decay[:, None]
    with np.errstate(all="ignore"):
        density = normal_density(x / length) / length
        rho, s = np.divide([model.R0, model.S0], math.sqrt(model.Q0))
        mean, spread = np.nan_to_num(rho * x / length), np.nan_to_num(s)
        correct = aligned_probability(model.teacher, mean, spread)
    return {
        "E_g": np.full(t.shape, generalisation_error(model.R0, model.S0)),
        "E_p": E_p,
        "E_tr": E_p.copy(),
        "Q": model.Q0 * decay**2,
        "R": model.R0 * decay,
        "rho": np.full(t.shape, model.R0 / math.sqrt(model.Q0) if model.Q0 else math.nan),
        "density": density,
        "aligned_density": 2 * density * correct,
    }
