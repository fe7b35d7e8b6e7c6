"""The perceptron's simulators `chain`, `subspace`, `literal` and `noisy-*-input`."""

import functools
from typing import Any

import numpy as np
import xarray as xr

from learndyn.exceptions import FunctionError
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.learner import Example, Parts
from learndyn.numerics.perceptron.parts import parts_of, start_of
from learndyn.numerics.perceptron.rules import overlap_in_use
from learndyn.simulators.ensemble import SingleRun, run_all
from learndyn.simulators.fast import perceptron_chain
from learndyn.simulators.overlaps import OverlapTrainer
from learndyn.simulators.perceptron.metrics import PerceptronMetrics, dataset
from learndyn.simulators.plan import Plan
from learndyn.simulators.subspace import SubspaceTrainer
from learndyn.simulators.training import Mark, Start, train
from learndyn.simulators.weights import WeightTrainer


def chain(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    if not all(stage.uses_only(perceptron_chain.KEYS) for _, stage in model.stages):
        return simulate(OverlapTrainer, Plan(model, options, parts_of), threads)
    plan = Plan(model, options, functools.partial(parts_of, aligned=bool(model.clusters)))
    return simulate(perceptron_chain.PerceptronChain, plan, threads)


def subspace(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    return simulate(SubspaceTrainer, Plan(model, options, parts_of), threads)


def literal(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    return simulate(WeightTrainer, Plan(model, options, parts_of), threads)


def _with_input_noise(
    field: str, model: Perceptron, options: SimulationOptions, threads: int
) -> xr.Dataset:
    """Simulate with input noise in place of weight noise; ``field`` says whose input gets it."""

    def noisy_parts(stage: Perceptron) -> Parts:
        parts: Any = parts_of(stage)
        labels = parts.labels._replace(noise=parts.labels.noise._replace(omega=1.0, blur=0.0))
        inputs = parts.inputs._replace(**{field: float(stage.teacher.noise)})
        return parts._replace(inputs=inputs, labels=labels)

    return simulate(WeightTrainer, Plan(model, options, noisy_parts), threads)


noisy_teacher_input = functools.partial(_with_input_noise, "teacher_noise")
noisy_student_input = functools.partial(_with_input_noise, "student_noise")


def _start(model: Perceptron) -> Start:
    """Return the initial J and B, in a basis that begins with B and any clusters' direction."""
    vectors = start_of(model)
    return Start(*vectors, Example.zeros(1, 1), np.ones((1, 1)), np.zeros(1), model.assumed_flip(0))


def simulate(trainer_type: Any, plan: Plan, threads: int) -> xr.Dataset:
    """Return the dataset of all runs, each trained by a `Trainer` of this type."""
    model, options, start = plan.model, plan.options, _start(plan.model)
    attributes, marks = overlap_in_use(model), [Mark(plan.update_at(t), t) for t in options.t]
    reached = [stage for stage in plan.stages if stage.first_update < max(plan.last_update, 1)]
    for stage in reached:
        _ = stage.parts  # a user's rule must be compiled before the threads start
    scale_free = all(stage.model.scale_free for stage in reached)

    def one_run(run: SingleRun) -> dict[str, Any]:
        trainer = trainer_type(plan, run, start)
        return train(plan, run, trainer, PerceptronMetrics(plan, trainer, marks, scale_free))

    runs = run_all(one_run, options, threads)
    stuck = model.Q0 == 0 and not runs["S"][:, -1].any()
    if stuck and any(piece.table[0].any() for _, piece in plan.pieces()):
        raise FunctionError(
            f"{reached[-1].model.rule.name} never leaves J = 0; give Q0 > 0", "rule"
        )
    result = dataset(model, options, runs)
    result.attrs |= attributes
    return result
