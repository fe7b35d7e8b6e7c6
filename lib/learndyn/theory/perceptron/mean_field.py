"""Any rule on a restricted training set, by dynamical mean-field theory.

`sweep` solves the equations by sampling, and `refinement` takes their limit and bounds its error.
"""

import functools
import math
from typing import Any

import numpy as np
import xarray as xr

from learndyn.components.arrays import Array
from learndyn.components.rules import compile_rule, overlap_in_use
from learndyn.components.teacher_averages import (
    aligned_chance,
    generalisation_error,
    noise_levels,
    prediction_error,
)
from learndyn.models.perceptron import Perceptron
from learndyn.requests.effort import Budget, Clock
from learndyn.requests.options import TheoryOptions
from learndyn.theory.perceptron.sampling.refinement import Values, converge
from learndyn.theory.perceptron.sampling.sweep import Sweeper


def run(model: Perceptron, options: TheoryOptions) -> xr.Dataset:
    """Return the order parameters, the errors and, if asked, the density; each with its error."""
    attributes: dict[str, Any] = overlap_in_use(model)
    t, x = np.array(options.t), np.array(options.x or ())
    trained = (t > 0) & bool(model.timeline.eta)
    values = _untrained(model, t, x)
    errors = {name: np.where(np.isnan(each), np.nan, 0) for name, each in values.items()}
    if trained.any():
        clock = Clock.of(model, options.t)
        found = converge(
            Sweeper(model, compile_rule(model), clock, t[trained], x, options.seed).sweep,
            functools.partial(_observables, model),
            Budget.of(clock, options.tolerance),
            options.tolerance,
        )
        for name in values:
            values[name][trained], errors[name][trained] = found.values[name], found.error(name)
        attributes |= {"steps": found.effort.steps, "copies": found.effort.copies}
    values |= {f"{name}_error": error for name, error in errors.items()}
    variables = {name: (("t", "x")[: v.ndim], v) for name, v in values.items() if v.size}
    coordinates = {"t": t} | ({"x": x} if x.size else {})
    return xr.Dataset(variables | noise_levels(model.teacher), coordinates, attributes)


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


def _untrained(model: Perceptron, t: Array, x: Array) -> dict[str, Array]:
    """Return the exact results for a student that has only decayed; its fields are Gaussian."""
    left = np.exp([-model.timeline.gamma.integral(0, each) for each in t])
    E_p = np.full(t.shape, prediction_error(model.teacher, model.R0, model.S0))
    length = math.sqrt(model.Q0) * left[:, None]
    with np.errstate(all="ignore"):
        density = np.exp(-((x / length) ** 2) / 2) / (length * math.sqrt(2 * math.pi))
        rho, s = np.divide([model.R0, model.S0], math.sqrt(model.Q0))
        right = aligned_chance(model.teacher, np.nan_to_num(rho * x / length), np.nan_to_num(s))
    return {
        "E_g": np.full(t.shape, generalisation_error(model.R0, model.S0)),
        "E_p": E_p,
        "E_tr": E_p.copy(),
        "Q": model.Q0 * left**2,
        "R": model.R0 * left,
        "rho": np.full(t.shape, model.R0 / math.sqrt(model.Q0) if model.Q0 else math.nan),
        "density": density,
        "aligned_density": 2 * density * right,
    }
