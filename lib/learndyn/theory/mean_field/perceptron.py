"""A perceptron's learning curves and densities by the mean-field method, for any rule."""

import functools
import math
from typing import Any

import numpy as np
import xarray as xr

from learndyn.exceptions import FunctionError
from learndyn.models.options import TheoryOptions
from learndyn.models.perceptron import Perceptron
from learndyn.models.rule import OwnRule
from learndyn.models.schedules.forms import Schedule
from learndyn.numerics.arrays import Array
from learndyn.numerics.perceptron.errors import Students, teacher_levels
from learndyn.numerics.perceptron.rules import compile_rule, overlap_in_use
from learndyn.numerics.perceptron.teacher_averages import (
    aligned_probability,
    generalisation_error,
    prediction_error,
)
from learndyn.numerics.quadrature.gauss import normal_density
from learndyn.numerics.timeline import stages_at
from learndyn.theory.mean_field.aligned import AlignedCopies
from learndyn.theory.mean_field.budget import SweepSize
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
    reached = model.fraction * np.round(t / model.fraction) if model.fraction else t
    only_decays = not (model.Q0 and (model.clusters or model.normalise or model.fraction))
    trained = (timeline.eta.integral(0, reached) > 0) | (not only_decays)
    values = _untrained(model, timeline.gamma, t, x)
    errors = {name: np.where(np.isnan(v), np.nan, 0) for name, v in values.items()}
    if trained.any():
        sweeper = Sweeper(
            AlignedCopies(model, x), model, t[trained], options.tolerance, options.seed
        )
        derive = functools.partial(observables, model, t[trained])
        result = converge(sweeper.sweep, derive, sweeper.budget, options.tolerance)
        for name in values:
            values[name][trained], errors[name][trained] = result.values[name], result.error(name)
        _check_sampled(model, t, values, result.size, options.tolerance)
        attributes |= {"steps": result.size.steps, "copies": result.size.copies}
    values |= {f"{name}_error": error for name, error in errors.items()}
    variables = {name: (("t", "x")[: v.ndim], v) for name, v in values.items() if v.size}
    coordinates = {"t": t} | ({"x": x} if x.size else {})
    return xr.Dataset(variables | teacher_levels(model, t), coordinates, attributes)


def _check_sampled(
    model: Perceptron, t: Array, values: Values, size: SweepSize, tolerance: float
) -> None:
    """Raise FunctionError if a user's learning rule acts mainly on fields too rare to sample."""
    chance = MIN_DRAWS / (size.copies * max(size.steps, 1))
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


def observables(model: Perceptron, t: Array, swept: Values) -> Values:
    angle = np.clip(swept["angle"], 0, math.pi)
    students = Students(model, t, np.cos(angle), np.sin(angle), swept["D"], swept["log_Q"] / 2)
    return students.curves() | {
        "E_tr": np.clip(swept["E_tr"], 0, 1),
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
    } | ({"D": np.zeros(t.shape)} if model.clusters else {})
