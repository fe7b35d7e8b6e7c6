"""The perceptron's implementations of the interfaces in `numerics.learner`.

A perceptron has K = 1. Its fixed vectors are the teacher and, with clusters, their axis C.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import helper
from learndyn.numerics.learner import Example, Inputs, Parts, Student
from learndyn.numerics.optimisers.descent import Descent
from learndyn.numerics.perceptron.rules import Constants, Modulation, compile_rule
from learndyn.numerics.perceptron.teacher import Noise, label, noise_of, own_label
from learndyn.numerics.random import normal, uniform
from learndyn.numerics.timeline import Rates


class NoisySign(NamedTuple):
    """The label T = +1 or -1 of a `Teacher`."""

    noise: Noise

    def draw_label(
        self, example: Example, component: int, rates: Rates, key: np.uint64, used: int
    ) -> tuple[float, int]:
        noise = with_flip(self.noise, rates.flip)
        gaussian, used = normal(key, used) if noise.blur else (0.0, used)
        chance, used = uniform(key, used)
        if len(noise.tau):
            return own_label(noise, example.y[0], chance), used
        return label(noise, example.y[0], gaussian, chance), used


@helper
def with_flip(noise: Noise, flip: float) -> Noise:
    return Noise(noise.omega, noise.blur, noise.wedge, flip, noise.tau)


class RuleLoss(NamedTuple):
    """A learning rule f(h, Q, rho) as the gradient -f T. h = x T is the field times the label."""

    function: Modulation
    constants: Constants
    assumed_flip: float
    """The flip probability that the learning rule assumes; NaN to assume the true one."""
    adaptation_rate: float
    """If not 0, `Student.estimate` replaces `assumed_flip`, and tracks the error rate this fast."""
    rho_from_Q: bool
    """Whether the learning rule is given sqrt(Q) in place of rho."""
    exact_ties: bool
    """Whether the student starts from J = 0: see `snap_to_decimal`."""
    mistakes_only: bool
    """Whether an example with h > 0 is known to have no effect, so that a kernel may skip it."""
    reads_overlaps: bool = True

    def forward(self, student: Student, example: Example, head: int) -> None:
        pass

    def backward(
        self, student: Student, example: Example, head: int, label: float, rates: Rates
    ) -> None:
        Q, R = student.overlaps[0, 0], student.overlaps[0, 1]
        rho, s = rule_inputs(self, Q, R, Q - R * R)
        h = snap_to_decimal(self, example.x[0] * label, Q)
        f = modulation(self, student.estimate, example.arguments, rates, h, Q, rho, s)
        example.delta[0] = -f * label


@helper
def rule_inputs(rule: RuleLoss, Q: float, R: float, S_squared: float) -> tuple[float, float]:
    """Return the cosine and sine of the angle to the teacher, as the learning rule gets them."""
    if rule.rho_from_Q:
        capped = min(Q, 1 - 1e-15)
        return math.sqrt(capped), math.sqrt(1 - capped)
    if Q == 0:
        return 0.0, 1.0
    return max(-1.0, min(R / math.sqrt(Q), 1.0)), math.sqrt(max(S_squared, 0.0) / Q)


@helper
def snap_to_decimal(rule: RuleLoss, h: float, Q: float) -> float:
    """Return the field h, rounded to six decimals if only rounding error separates it from that.

    This applies only with `exact_ties`. From J = 0, binary inputs can keep J on a lattice. Its
    fields then often equal a learning rule's threshold, and rounding errors must not decide on
    which side they fall.
    """
    if not rule.exact_ties:
        return h
    nearest = np.rint(h * 1e6) / 1e6 + 0.0
    return nearest if (h - nearest) ** 2 < 1e-24 * Q else h


@helper
def modulation(
    rule: RuleLoss,
    estimate: Array,
    arguments: Array,
    rates: Rates,
    h: float,
    Q: float,
    rho: float,
    s: float,
) -> float:
    """Return the learning rule's f for one example, and update any estimate of the noise level.

    If f is not finite, return NaN, and leave h, Q and rho in ``arguments``.
    """
    expected = rates.flip if math.isnan(rule.assumed_flip) else rule.assumed_flip
    if rule.adaptation_rate:
        expected = estimate[0]
        estimate[0] += rule.adaptation_rate * rates.dt * ((h < 0) - expected)
    f = rule.function(h, Q, rho, s, expected, rule.constants)
    if math.isfinite(f):
        return f
    arguments[0], arguments[1], arguments[2] = h, Q, rho
    return math.nan


def parts_of(model: Perceptron, aligned: bool = False) -> Parts:
    """Return the `Parts` for one phase of training. For ``aligned``, see `noise_of`."""
    inputs = Inputs.of([1.0], [1.0])
    if model.clusters:
        means = model.clusters.separation * np.array([[[0.0, 1.0]], [[0.0, -1.0]]])
        inputs = Inputs.of([1.0], [0.5, 0.5], means=means)
    rule, assumed = compile_rule(model), model.option("assumed_flip")
    loss = RuleLoss(
        function=rule.function,
        constants=rule.constants,
        assumed_flip=math.nan if assumed is None else float(assumed),
        adaptation_rate=float(model.option("adaptation_rate") or 0),
        rho_from_Q=model.rho_from_Q,
        exact_ties=model.Q0 == 0,
        mistakes_only=rule.lazy,
    )
    labels = NoisySign(noise_of(model.teacher, 0.0, aligned))
    return Parts(inputs, labels, loss, Descent(), float(model.drift))


def start_of(model: Perceptron) -> tuple[Array, Array]:
    """Return the initial J, (1, 1, axes + 1), and the F fixed vectors, (1, F, axes).

    The basis begins with the teacher and any further direction that the clusters' axis has.
    """
    J, B = [model.R0, model.S0], [[1.0]]
    if model.clusters:
        J[1:] = model.S0 * model.lean0, model.S0 * math.sqrt(1 - model.lean0**2)
        B = [[1.0, 0.0], [model.clusters.alignment, model.clusters.across]]
    return np.array([[J]], dtype=float), np.array([B])
