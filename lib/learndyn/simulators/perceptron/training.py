"""What the methods that take any rule share: compiling it once, and training every run."""

import functools
from collections.abc import Callable
from typing import Any

import xarray as xr

from learndyn.exceptions import RuleError
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.perceptron.rules import overlap_in_use
from learndyn.numerics.timeline import pieces
from learndyn.simulators.ensemble import SingleRun, run_all
from learndyn.simulators.perceptron.measure import dataset
from learndyn.simulators.perceptron.step import Course


def simulate(
    train: Callable[[Course, SingleRun], dict[str, Any]],
    model: Perceptron,
    options: SimulationOptions,
    threads: int,
) -> xr.Dataset:
    """Return the dataset of all runs of ``train``."""
    steps = options.steps[-1]
    attributes, course = overlap_in_use(model), Course(model, options.N, options.t[-1])
    runs = run_all(functools.partial(train, course), options, threads)
    etas = (piece.table[0].any() for piece in pieces(course.timeline, range(steps), options.N))
    if model.Q0 == 0 and not runs["S"][:, -1].any() and any(etas):
        raise RuleError(f"{course.stages[-1][1].name} never leaves J = 0; give Q0 > 0", "rule")
    result = dataset(model, options, runs)
    result.attrs |= attributes
    return result
