"""Any rule on binary inputs, restricted or fresh, with 64 components in each word.

A step reads the student once, for its field, and writes it only if the rule acts. Decay and
normalising change a common scale alone, and Q and R follow from the fields, since |xi|^2 = N. Given
the same seed, the result equals the literal method's to rounding.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import helper, kernel
from learndyn.numerics.perceptron.rules import Modulation
from learndyn.numerics.perceptron.teacher import Noise
from learndyn.numerics.random import word, words_for
from learndyn.numerics.timeline import rates_of
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.fast.patterns import Patterns
from learndyn.simulators.fast.simd import LANES, add_signs, aligned, chosen_sum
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

REFRESH = 512
"""Steps after which Q and R are measured again, before their rounding errors add up."""


@helper
def _regenerate(key: np.uint64, mu: int, bits: Any) -> None:
    for w in range(len(bits)):
        bits[w] = word(key, mu * len(bits) + w)


@kernel()
def _teacher_fields(key: np.uint64, first: int, B: Array, y: Array) -> None:
    bits = np.empty(len(B) // 64, np.uint64)
    total = chosen_sum(B, ~np.zeros_like(bits))
    for i in range(len(y)):
        _regenerate(key, first + i, bits)
        y[i] = 2 * chosen_sum(B, bits) - total


@kernel(fastmath={"reassoc"})
def _fold(J: Array, B: Array, scale: float) -> tuple[float, float]:
    """Multiply the scale into J, and return Q and R."""
    Q = R = 0.0
    for i in range(len(J)):
        J[i] *= scale
        Q += J[i] * J[i]
        R += J[i] * B[i]
    return Q, R


class Vectors(NamedTuple):
    """The student is scale * J, and ``state`` holds that scale, Q and R."""

    J: Array
    B: Array
    state: Array


class Examples(NamedTuple):
    """For each step of a piece, the number of its pattern, its teacher field and its label."""

    key: np.uint64
    order: Indices
    y: Array
    labels: Array


@kernel()
def _learn(
    rule: Modulation, model: KernelModel, notes: Array, vectors: Vectors, examples: Examples
) -> int:
    (J, B, state), (key, order, y, labels) = vectors, examples
    scale, Q, R = state[0], state[1], state[2]
    bits = np.empty(len(J) // 64, np.uint64)
    ones, total = ~np.zeros_like(bits), math.nan  # the sum of J, or NaN once J has changed
    rho, s = told(model, Q, R, Q - R * R)
    for i in range(len(order)):
        step = model.piece.start + i
        if step % REFRESH == 0 or not 1e-30 < scale < 1e30:
            (Q, R), scale, total = _fold(J, B, scale), 1.0, math.nan
            rho, s = told(model, Q, R, Q - R * R)
        _regenerate(key, order[i], bits)
        if math.isnan(total):
            total = chosen_sum(J, ones)
        x = scale * (2 * chosen_sum(J, bits) - total)
        f = modulate(rule, model, notes, exact(model, x * labels[i], Q), Q, rho, s)
        if not math.isfinite(f):
            return RULE_FAILED
        if f == 0 and not model.restless:
            continue
        rates = rates_of(model.piece, step)
        g, d = rates.eta * f * labels[i], 1 - rates.gamma
        scale *= d
        if g:
            add_signs(J, bits, g / scale)
            for padding in range(int(model.N), len(J)):
                J[padding] = 0.0
            total = math.nan
        Q, R = d * d * Q + 2 * d * g * x + g * g * model.N, d * R + g * y[i]
        if model.N < 64:  # a few steps can shrink so short a student past its rounding errors
            (Q, R), scale, total = _fold(J, B, scale), 1.0, math.nan
        factor = rescaling(model, notes, Q, step)
        if math.isnan(factor):
            return OUT_OF_RANGE
        scale, Q, R = factor * scale, factor * factor * Q, factor * R
        rho, s = told(model, Q, R, Q - R * R)
    state[0], state[1], state[2] = scale, Q, R
    return FINE


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(_train, model, options, threads)


def _train(course: Course, run: SingleRun) -> dict[str, Any]:
    model = course.model
    weights, log = Weights(model, run), Log(run.options)
    N, trainer = weights.N, Trainer(course)
    J, B = aligned(2, 64 * words_for(N))
    J[:N], B[:N], state = weights.J, weights.B, np.array([1.0, model.Q0, model.R0])

    def teach(examples: range, noise: Noise) -> tuple[Array, Array]:
        y = np.empty(len(examples))
        _teacher_fields(weights.key, examples.start, B, y)
        return y, weights.labels(y, noise)

    stored_y, stored_labels = teach(range(weights.examples), weights.noise)
    patterns, waiting = Patterns(weights.key, weights.examples, N, run.pause), []
    for done, stretch in enumerate(run.stretches(min((1 << 28) // N, 1 << 14)), start=1):
        for piece in stretch:
            for steps, for_kernel in trainer.parts(piece):
                if model.restricted:
                    order = weights.order(steps)
                    y, labels = stored_y[order], stored_labels[order]
                else:
                    order = np.arange(steps.start, steps.stop)
                    y, labels = teach(steps, for_kernel.noise)
                given = Vectors(J, B, state), Examples(weights.key, order, y, labels)
                trainer.check(_learn(trainer.rule.function, for_kernel, trainer.notes, *given))
        waiting.append(state[0] * J[:N])
        log.student(waiting[-1], weights)
        log.add(Lambda=trainer.notes[LAMBDA], log_unit=trainer.notes[LOG_UNIT])
        if len(waiting) == LANES or done == len(run.options.t):
            for fields in patterns.fields(waiting) if model.restricted else ():
                log.training_set(fields, stored_labels, stored_y)
            waiting.clear()
    return log.values
