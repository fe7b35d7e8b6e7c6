"""The plain update of N weights: it serves every model, and is the reference for the others."""

import functools
import math
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import kernel
from learndyn.numerics.perceptron.rules import Modulation
from learndyn.numerics.perceptron.teacher import Noise
from learndyn.numerics.random import fill_signs
from learndyn.numerics.timeline import rates_of
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.perceptron.measure import Log
from learndyn.simulators.perceptron.step import (
    FINE,
    LAMBDA,
    LOG_UNIT,
    OUT_OF_RANGE,
    RULE_FAILED,
    Course,
    KernelModel,
    Trainer,
    exact,
    modulate,
    rescaling,
    told,
)
from learndyn.simulators.perceptron.training import simulate
from learndyn.simulators.perceptron.weights import Weights

NoisyInput = Literal["teacher", "student"] | None
"""Who sees omega xi + sqrt(1 - omega^2) n in place of xi, instead of a noisy teacher."""


@kernel()
def _fill_binary(key: np.uint64, first: int, inputs: Array) -> None:
    for mu in range(len(inputs)):
        fill_signs(key, first + mu, inputs[mu])


@kernel(fastmath={"reassoc"})
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel()
def _wander(B: Array, drift: float, path: Array) -> None:
    """Turn the teacher towards each row of Gaussians, and put there what it was before that."""
    for U in path:
        along = _dot(U, B)
        for i in range(len(B)):
            U[i] -= along * B[i]
        share = math.sqrt(drift * (2 - drift) / _dot(U, U))
        for i in range(len(B)):
            U[i], B[i] = B[i], (1 - drift) * B[i] + share * U[i]


class Examples(NamedTuple):
    """Inputs, their labels, and the one that each step of a piece visits."""

    inputs: Array
    labels: Array
    order: Indices
    teachers: Array
    """That of each example, or one for all."""


@kernel()
def _learn(rule: Modulation, model: KernelModel, notes: Array, J: Array, examples: Examples) -> int:
    for step, mu in enumerate(examples.order, model.piece.start):
        B = examples.teachers[min(mu, len(examples.teachers) - 1)]
        xi, T, Q, R = examples.inputs[mu], examples.labels[mu], _dot(J, J), _dot(J, B)
        rho, s = told(model, Q, R, Q - R * R)
        f = modulate(rule, model, notes, exact(model, _dot(J, xi) * T, Q), Q, rho, s)
        if not math.isfinite(f):
            return RULE_FAILED
        rates = rates_of(model.piece, step)
        g, d = rates.eta * f * T, 1 - rates.gamma
        for i in range(len(J)):
            J[i] = d * J[i] + g * xi[i]
        factor = rescaling(model, notes, _dot(J, J), step)
        if math.isnan(factor):
            return OUT_OF_RANGE
        for i in range(len(J) if factor != 1 else 0):
            J[i] *= factor
    return FINE


def run(
    model: Perceptron, options: SimulationOptions, threads: int, noisy: NoisyInput = None
) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(functools.partial(_train, noisy=noisy), model, options, threads)


with_noisy_teacher = functools.partial(run, noisy="teacher")
with_noisy_student = functools.partial(run, noisy="student")


def _draw(
    weights: Weights, run: SingleRun, examples: range, noise: Noise, drift: float, noisy: NoisyInput
) -> Examples:
    """Return new inputs as the student sees them, with their labels. The teacher drifts along."""
    inputs, teachers = np.empty((len(examples), weights.N)), weights.B[None]
    if drift:
        teachers = weights.turns.standard_normal(inputs.shape)
        _wander(weights.B, drift, teachers)
    if run.options.inputs == "binary":
        _fill_binary(weights.key, examples.start, inputs)
    else:
        weights.inputs.standard_normal(out=inputs)
    if clusters := weights.model.clusters:
        sides = np.where(weights.sides.random(len(examples)) < 0.5, 1, -1)
        inputs += clusters.separation * sides[:, None] * weights.C
    taught = seen = inputs
    if noisy is not None:
        blurred = noise.omega * inputs + noise.blur * weights.blur.standard_normal(inputs.shape)
        taught, seen = (blurred, inputs) if noisy == "teacher" else (inputs, blurred)
    y = np.einsum("mi,mi->m", taught, teachers)
    labels = weights.labels(y, noise, blurred=noisy is not None)
    return Examples(seen, labels, np.arange(len(examples)), teachers)


def _train(course: Course, run: SingleRun, noisy: NoisyInput) -> dict[str, Any]:
    """Carry out one run."""
    model = course.model
    weights, log = Weights(model, run), Log(run.options)
    trainer, J = Trainer(course), weights.J
    stored = _draw(weights, run, range(weights.examples), weights.noise, 0.0, noisy)
    for stretch in run.stretches((1 << 22 if model.restricted else 1 << 17) // weights.N):
        for piece in stretch:
            for steps, for_kernel in trainer.parts(piece):
                if model.restricted:
                    examples = stored._replace(order=weights.order(steps))
                else:
                    examples = _draw(weights, run, steps, for_kernel.noise, for_kernel.drift, noisy)
                trainer.check(_learn(trainer.rule.function, for_kernel, trainer.notes, J, examples))
        log.student(J, weights)
        log.add(Lambda=trainer.notes[LAMBDA], log_unit=trainer.notes[LOG_UNIT])
        if model.restricted:
            x, y = (np.einsum("mi,i->m", stored.inputs, each) for each in (J, weights.B))
            log.training_set(x, stored.labels, y)
    return log.values
