"""What the methods that take any rule share: compiling it once, and training every run."""

import functools
from collections.abc import Callable
from typing import Any

import xarray as xr

from learndyn.components.rules import CompiledRule, compile_rule, overlap_in_use
from learndyn.exceptions import RuleError
from learndyn.models.perceptron import Perceptron
from learndyn.requests.options import SimulationOptions
from learndyn.simulators.ensemble import SingleRun, run_all
from learndyn.simulators.perceptron.measure import dataset


def simulate(
    train: Callable[[Perceptron, CompiledRule, SingleRun], dict[str, Any]],
    model: Perceptron,
    options: SimulationOptions,
    threads: int,
) -> xr.Dataset:
    """Return the dataset of all runs of ``train``."""
    attributes, rule = overlap_in_use(model), compile_rule(model)
    runs = run_all(functools.partial(train, model, rule), options, threads)
    trained = options.steps[-1] > 0 and model.timeline.eta
    if model.Q0 == 0 and trained and not runs["S"][:, -1].any():
        raise RuleError(f"{rule.name} never leaves J = 0; give Q0 > 0", "rule")
    result = dataset(model, options, runs)
    result.attrs |= attributes
    return result
