"""The committee machine's simulators `chain` and `literal`, which `runs.registry` lists."""

import functools
import warnings
from typing import Any

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.options import CommitteeSimulationOptions
from learndyn.notices import EARLIEST
from learndyn.numerics.committee import divergence, errors
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.committee.parts import parts_of
from learndyn.numerics.committee.start import start_of
from learndyn.simulators.committee.errors import check_averages
from learndyn.simulators.committee.metrics import CommitteeMetrics, marks_of
from learndyn.simulators.ensemble import SingleRun, run_all
from learndyn.simulators.fast import committee_chain
from learndyn.simulators.overlaps import OverlapTrainer
from learndyn.simulators.plan import Plan
from learndyn.simulators.training import Start, train
from learndyn.simulators.weights import WeightTrainer


def chain(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    plan = Plan(model, options, functools.partial(parts_of, fast=True))
    fast = committee_chain.handles(plan)
    return simulate(committee_chain.CommitteeChain if fast else OverlapTrainer, plan, threads)


def literal(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    return simulate(WeightTrainer, Plan(model, options, parts_of), threads)


def simulate(trainer_type: Any, plan: Plan, threads: int) -> xr.Dataset:
    """Return the dataset of all runs, each trained by a `Trainer` of this type."""
    model, options = plan.model, plan.options
    check_averages(plan)
    marks, usual_size = marks_of(plan), divergence.usual_size(model)
    bands_hold_units = min(plan.band_sizes) >= model.K + model.teachers
    start_model = model if bands_hold_units else model.replace(spectrum=None, phases=())
    *_, w, bias = Overlaps.initial(model)

    def one_run(run: SingleRun) -> dict[str, Any]:
        B, A, L = start_of(start_model, plan.N, options.seed, run.number).spanned()
        start = Start(np.concatenate([A, L], -1), B, model.M, np.atleast_2d(w).astype(float), bias)
        trainer = trainer_type(plan, run, start)
        metrics = CommitteeMetrics(plan, run.number, trainer, marks, usual_size)
        return train(plan, run, trainer, metrics)

    runs = run_all(one_run, options, threads)
    states = Overlaps(*(runs[name] for name in Overlaps._fields))
    measured = {name: values for name, values in runs.items() if name.startswith(("E_", "eta"))}
    result = xr.Dataset(
        errors.variables(measured, "run", "t") | states.variables(model, "run", "t"),
        coords={"run": np.arange(options.runs), "t": list(options.t)},
        attrs={"N": options.N, "inputs": options.inputs},
    )
    if "plateau_length" in runs:
        result["plateau_length"] = "run", runs["plateau_length"]
    if warning := max(runs["warning"]):
        warnings.warn(str(warning), stacklevel=2)
    if np.isfinite(runs["large_since"]).any():
        first = int(np.nanargmin(runs["large_since"]))
        t, number = runs["large_since"][first], options.run_numbers[first]
        result.attrs[EARLIEST] = [t, number, divergence.warning(model, t, f"run {number}")]
    return result
