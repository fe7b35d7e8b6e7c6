"""The plain update of N weights: it serves every model, and is the reference for the others."""

import functools
import math
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

from learndyn.core.arrays import Array, Indices
from learndyn.core.compiled import kernel
from learndyn.core.rules import CompiledRule, Modulation
from learndyn.core.timeline import rates_of
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.simulators.bits import fill_signs
from learndyn.simulators.ensemble import Trial
from learndyn.simulators.perceptron import course as c
from learndyn.simulators.perceptron.course import Course, Trainer
from learndyn.simulators.perceptron.measure import Log
from learndyn.simulators.perceptron.setting import Setting
from learndyn.simulators.perceptron.training import simulate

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


class Examples(NamedTuple):
    """Inputs, their labels, and the one that each step of a piece visits."""

    inputs: Array
    labels: Array
    order: Indices


@kernel()
def _learn(
    rule: Modulation, course: Course, notes: Array, J: Array, B: Array, examples: Examples
) -> int:
    for step, mu in enumerate(examples.order, course.piece.start):
        xi, T, Q, R = examples.inputs[mu], examples.labels[mu], _dot(J, J), _dot(J, B)
        rho, s = c.told(course, Q, R, Q - R * R)
        f = c.modulate(rule, course, notes, c.exact(course, _dot(J, xi) * T, Q), Q, rho, s)
        if not math.isfinite(f):
            return c.RULE_FAILED
        rates = rates_of(course.piece, step)
        g, d = rates.eta * f * T, 1 - rates.gamma
        for i in range(len(J)):
            J[i] = d * J[i] + g * xi[i]
        factor = c.rescaling(course, notes, _dot(J, J), step)
        if math.isnan(factor):
            return c.OUT_OF_RANGE
        for i in range(len(J) if factor != 1 else 0):
            J[i] *= factor
    return c.FINE


def run(
    model: Perceptron, options: SimulationOptions, threads: int, noisy: NoisyInput = None
) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(functools.partial(_train, noisy=noisy), model, options, threads)


with_noisy_teacher = functools.partial(run, noisy="teacher")
with_noisy_student = functools.partial(run, noisy="student")


def _draw(
    setting: Setting, trial: Trial, examples: range, flip: float, noisy: NoisyInput
) -> tuple[Array, Array]:
    """Return new inputs as the student sees them, and their labels."""
    inputs, teacher = np.empty((len(examples), setting.N)), setting.model.teacher
    if trial.options.inputs == "binary":
        _fill_binary(setting.key, examples.start, inputs)
    else:
        setting.inputs.standard_normal(out=inputs)
    if clusters := setting.model.clusters:
        sides = np.where(setting.sides.random(len(examples)) < 0.5, 1, -1)
        inputs += clusters.separation * sides[:, None] * setting.C
    if noisy is None:
        return inputs, setting.labels(np.einsum("mi,i->m", inputs, setting.B), flip)
    blurred = teacher.signal * inputs + teacher.noise * setting.blur.standard_normal(inputs.shape)
    taught, seen = (blurred, inputs) if noisy == "teacher" else (inputs, blurred)
    return seen, setting.labels(np.einsum("mi,i->m", taught, setting.B), flip, blurred=True)


def _train(
    model: Perceptron, rule: CompiledRule, trial: Trial, noisy: NoisyInput
) -> dict[str, Any]:
    """Carry out one run."""
    setting, log = Setting(model, trial), Log(trial.options)
    trainer, J, B = Trainer(model, rule, setting.N), setting.J, setting.B
    inputs, labels = _draw(setting, trial, range(setting.examples), model.teacher.flip_at(0), noisy)
    for stretch in trial.stretches((1 << 22 if model.restricted else 1 << 17) // setting.N):
        for piece in stretch:
            for steps, course in trainer.parts(piece):
                if model.restricted:
                    order = setting.order(steps)
                else:
                    order = np.arange(len(steps))
                    inputs, labels = _draw(setting, trial, steps, course.noise.flip, noisy)
                examples = Examples(inputs, labels, order)
                trainer.check(_learn(rule.function, course, trainer.notes, J, B, examples))
        log.student(J, setting)
        log.add(Lambda=trainer.notes[c.LAMBDA], log_unit=trainer.notes[c.LOG_UNIT])
        if model.restricted:
            log.training_set(np.einsum("mi,i->m", inputs, J), labels)
    return log.values
