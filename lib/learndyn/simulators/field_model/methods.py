"""The simulators `chain`, `subspace` and `literal` of a committee or a `Learner`."""

import functools
import warnings
from typing import Any

import numpy as np
import xarray as xr

from learndyn.models.field_model import FieldModel
from learndyn.models.options import FieldSimulationOptions
from learndyn.models.spectrum import WHITE
from learndyn.notices import EARLIEST
from learndyn.numerics.field_model import divergence, errors
from learndyn.numerics.field_model.overlaps import Overlaps
from learndyn.numerics.field_model.parts import example_of, parts_of
from learndyn.numerics.field_model.start import start_of
from learndyn.simulators.ensemble import SingleRun, run_all
from learndyn.simulators.fast import committee_chain
from learndyn.simulators.field_model.errors import check_averages
from learndyn.simulators.field_model.metrics import FieldMetrics, marks_of
from learndyn.simulators.overlaps import OverlapTrainer
from learndyn.simulators.plan import Plan
from learndyn.simulators.subspace import SubspaceTrainer
from learndyn.simulators.training import Start, train
from learndyn.simulators.weights import WeightTrainer

UNTIMED = *Overlaps._fields, "plateau_length", "run.warning", "run.large_since"
"""The entries of a run's result that are not means at each time."""


def chain(model: FieldModel, options: FieldSimulationOptions, threads: int) -> xr.Dataset:
    plan = Plan(model, options, functools.partial(parts_of, fast=True))
    fast = committee_chain.handles(plan)
    return simulate(committee_chain.CommitteeChain if fast else OverlapTrainer, plan, threads)


def subspace(model: FieldModel, options: FieldSimulationOptions, threads: int) -> xr.Dataset:
    return simulate(SubspaceTrainer, Plan(model, options, parts_of), threads)


def literal(model: FieldModel, options: FieldSimulationOptions, threads: int) -> xr.Dataset:
    return simulate(WeightTrainer, Plan(model, options, parts_of), threads)


def simulate(trainer_type: Any, plan: Plan, threads: int) -> xr.Dataset:
    """Return the dataset of all runs, each trained by a `Trainer` of this type."""
    model, options = plan.model, plan.options
    check_averages(plan)
    marks, usual_size = marks_of(plan), divergence.usual_size(model)
    bands_hold_units = min(plan.band_sizes) >= model.K + model.teachers
    bands, example = model.bands if bands_hold_units else WHITE, example_of(model)
    *_, w, bias = Overlaps.initial(model)

    def one_run(run: SingleRun) -> dict[str, Any]:
        B, A, L = start_of(model, plan.N, options.seed, run.number, bands).spanned()
        start = Start(np.concatenate([A, L], -1), B, example, np.atleast_2d(w), bias)
        trainer = trainer_type(plan, run, start)
        metrics = FieldMetrics(plan, run.number, trainer, marks, usual_size)
        return train(plan, run, trainer, metrics)

    runs = run_all(one_run, options, threads)
    states = Overlaps(*(runs[name] for name in Overlaps._fields))
    measured = {name: values for name, values in runs.items() if name not in UNTIMED}
    result = xr.Dataset(
        errors.variables(measured, "run", "t") | states.variables(model, "run", "t"),
        coords={"run": np.arange(options.runs), "t": list(options.t)},
        attrs={"N": options.N, "inputs": options.inputs},
    )
    if "plateau_length" in runs:
        result["plateau_length"] = "run", runs["plateau_length"]
    if warning := max(runs["run.warning"]):
        warnings.warn(str(warning), stacklevel=2)
    if np.isfinite(runs["run.large_since"]).any():
        first = int(np.nanargmin(runs["run.large_since"]))
        t, number = runs["run.large_since"][first], options.run_numbers[first]
        result.attrs[EARLIEST] = [t, number, divergence.warning(model, t, f"run {number}")]
    return result
