"""The plain update of N weights: it serves every model, and is the reference for the others."""

import math
from typing import Any, Literal

import numpy as np
import xarray as xr
from numba import types

from learndyn.core.arrays import Array, Indices
from learndyn.core.compiled import kernel
from learndyn.core.rules import RULE, CompiledRule, Modulation
from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.simulators.bits import word, words_for
from learndyn.simulators.ensemble import Trial
from learndyn.simulators.perceptron import course as c
from learndyn.simulators.perceptron.course import COURSE, Course, Trainer
from learndyn.simulators.perceptron.measure import Log
from learndyn.simulators.perceptron.setting import Setting
from learndyn.simulators.perceptron.training import simulate

VECTOR = types.float64[::1]

NoisyInput = Literal["teacher", "student"] | None
"""Who sees omega xi + sqrt(1 - omega^2) n in place of xi, instead of a noisy teacher."""


@kernel("void(u8, i8, f8[:, ::1])")
def _fill_binary(key: np.uint64, first: int, inputs: Array) -> None:
    count, N = inputs.shape
    for mu in range(count):
        for w in range(words_for(N)):
            bits = word(key, (first + mu) * words_for(N) + w)
            for bit in range(min(64, N - 64 * w)):
                inputs[mu, 64 * w + bit] = 2.0 * (bits >> np.uint64(bit) & np.uint64(1)) - 1.0


@kernel("f8(f8[::1], f8[::1])", fastmath={"reassoc"})
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel(
    types.int64(
        RULE,
        COURSE,
        VECTOR,
        VECTOR,
        VECTOR,
        types.float64[:, ::1],
        VECTOR,
        types.int64[::1],
        types.int64,
    )
)
def _learn(
    rule: Modulation,
    course: Course,
    notes: Array,
    J: Array,
    B: Array,
    inputs: Array,
    labels: Array,
    order: Indices,
    start: int,
) -> int:
    for step, mu in enumerate(order, start):
        xi, T, Q, R = inputs[mu], labels[mu], _dot(J, J), _dot(J, B)
        rho, s = c.told(course, Q, R, Q - R * R)
        f = c.modulate(rule, course, notes, c.exact(course, _dot(J, xi) * T, Q), Q, rho, s)
        if not math.isfinite(f):
            return c.RULE_FAILED
        g, d = c.rate(course.eta, step) * f * T, 1 - c.rate(course.gamma, step)
        for i in range(len(J)):
            J[i] = d * J[i] + g * xi[i]
        factor = c.rescaling(course, notes, _dot(J, J), step)
        if math.isnan(factor):
            return c.OUT_OF_RANGE
        for i in range(len(J) if factor != 1 else 0):
            J[i] *= factor
    return c.FINE


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(train, model, options, threads)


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
    return seen, setting.decide(np.einsum("mi,i->m", taught, setting.B), flip)


def train(
    model: Perceptron, rule: CompiledRule, trial: Trial, noisy: NoisyInput = None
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
                    inputs, labels = _draw(setting, trial, steps, course.flip, noisy)
                examples = inputs, labels, order, steps.start
                trainer.check(_learn(rule.function, course, trainer.notes, J, B, *examples))
        log.student(J, setting)
        log.add(Lambda=trainer.notes[c.LAMBDA], log_unit=trainer.notes[c.LOG_UNIT])
        if model.restricted:
            log.training_set(np.einsum("mi,i->m", inputs, J), labels)
    return log.values
