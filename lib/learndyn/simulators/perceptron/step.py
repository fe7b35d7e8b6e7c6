"""What every method does in a step: what the rule is told, and its checks."""

import bisect
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learndyn.exceptions import SolverError
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import helper
from learndyn.numerics.perceptron.rules import Constants, Modulation, compile_rule
from learndyn.numerics.perceptron.teacher import Noise, noise_of
from learndyn.numerics.timeline import Piece, first_step, in_steps, pieces

LAMBDA, LOG_UNIT, FAILED_H, FAILED_Q, FAILED_RHO, FAILED_STEP = range(6)
"""The places in a run's ``notes``."""
FINE, RULE_FAILED, OUT_OF_RANGE = range(3)
"""What a kernel returns."""


class KernelModel(NamedTuple):
    """A model in the form that kernels take, for one piece of its timeline."""

    N: float
    piece: Piece
    restless: bool
    """Whether a step changes the overlaps even where the rule gives 0."""
    drift: float
    """Over N."""
    noise: Noise
    adaptation: float
    """The rate of the estimate Lambda, over N."""
    fixed_Q: float
    """Q0 if the student is normalised, else 0."""
    blind: bool
    scale_free: bool
    """Whether the rules of all phases are."""
    lazy: bool
    """Whether an example with h > 0 is known to change nothing."""
    lattice: bool
    """Whether the student starts from 0, so that binary inputs can give it exact ties."""
    own: Constants


class Course:
    """What all runs go through: a model's timeline, and its stages with their rules."""

    def __init__(self, model: Perceptron, N: int, end: float) -> None:
        self.model, self.N, self.timeline = model, N, in_steps(model.stages, end, N)
        reached = [(first_step(t, N), stage) for t, stage in model.stages]
        reached = [each for each in reached if each[0] < max(round(end * N), 1)]
        self.starts = [start for start, _ in reached]
        self.stages = [(stage, compile_rule(stage)) for _, stage in reached]
        self.scale_free = all(stage.scale_free for stage, _ in self.stages)


class Trainer:
    """Takes one run through its steps, and turns a kernel's failure into an error.

    ``aligned`` is for a method that draws from one cluster alone, and so needs an odd teacher.
    """

    def __init__(self, course: Course, aligned: bool = False) -> None:
        self._course, self._aligned, self.N = course, aligned, course.N
        self._reached = 0
        self._stage, self.rule = course.stages[0]
        self.notes = np.zeros(6)
        self.notes[LAMBDA] = self._stage.assumed_flip(0)

    def _enter(self, step: int) -> None:
        """Go on to the stage of a step."""
        while self._reached + 1 < bisect.bisect_right(self._course.starts, step):
            self._reached, before = self._reached + 1, self._stage
            self._stage, self.rule = self._course.stages[self._reached]
            if not self._stage.keeps_estimate_of(before):
                self.notes[LAMBDA] = self._stage.assumed_flip(self._stage.turn[0])

    def parts(self, steps: range) -> Iterator[tuple[range, KernelModel]]:
        """Cut steps into the pieces of the timeline. ``rule`` is that of the last one given."""
        course = self._course
        for piece in pieces(course.timeline, steps, self.N):
            self._enter(piece.start)
            model, assumed = self._stage, self._stage.option("assumed_flip")
            if not model.adaptive:
                self.notes[LAMBDA] = piece.flip if assumed is None else assumed
            restless = bool(course.timeline.gamma or model.drift)
            for_kernel = KernelModel(
                N=float(self.N),
                piece=piece,
                restless=restless,
                drift=model.drift / self.N,
                noise=noise_of(model.teacher, piece.flip, self._aligned),
                adaptation=(model.option("adaptation_rate") or 0) / self.N,
                fixed_Q=model.Q0 if model.normalise else 0.0,
                blind=model.blind,
                scale_free=course.scale_free,
                lazy=self.rule.lazy and not (restless or model.adaptive),
                lattice=model.Q0 == 0,
                own=self.rule.constants,
            )
            yield range(piece.start, piece.stop), for_kernel

    def check(self, status: int) -> None:
        if status == RULE_FAILED:
            self.rule.fail(*self.notes[[FAILED_H, FAILED_Q, FAILED_RHO]])
        if status == OUT_OF_RANGE:
            raise SolverError(
                f"Q = {self.notes[FAILED_Q]:.3g} at t = {self.notes[FAILED_STEP] / self.N:.6g} is "
                "leaving the range of floating point"
            )


@helper
def told(model: KernelModel, Q: float, R: float, across: float) -> tuple[float, float]:
    """Return the rho and s that the rule is given; ``across`` is Q - R^2."""
    if model.blind:
        capped = min(Q, 1 - 1e-15)
        return math.sqrt(capped), math.sqrt(1 - capped)
    if Q == 0:
        return 0.0, 1.0
    return max(-1.0, min(R / math.sqrt(Q), 1.0)), math.sqrt(max(across, 0.0) / Q)


@helper
def exact(model: KernelModel, h: float, Q: float) -> float:
    """Return a field that is within rounding of 0, or of another short decimal, as just that.

    From J = 0, binary inputs can leave J on a lattice. Its fields then often equal a rule's
    threshold, and rounding must not decide on which side they fall.
    """
    if not model.lattice:
        return h
    near = np.rint(h * 1e6) / 1e6 + 0.0
    return near if (h - near) ** 2 < 1e-24 * Q else h


@helper
def modulate(
    rule: Modulation, model: KernelModel, notes: Array, h: float, Q: float, rho: float, s: float
) -> float:
    """Return f for one example, and let the estimate of the noise learn from it."""
    f = rule(h, Q, rho, s, notes[LAMBDA], model.own)
    if model.adaptation:
        notes[LAMBDA] += model.adaptation * ((h < 0) - notes[LAMBDA])
    if not math.isfinite(f):
        notes[FAILED_H], notes[FAILED_Q], notes[FAILED_RHO] = h, Q, rho
    return f


@helper
def rescaling(model: KernelModel, notes: Array, Q: float, step: int) -> float:
    """Return the factor for J after a step: to normalise it, or to keep it within range.

    A scale-free rule cannot tell, so its student is then counted in a new unit. For any other rule
    the factor is NaN.
    """
    if model.fixed_Q and 0 < Q < math.inf:
        return math.sqrt(model.fixed_Q / Q)
    if 1e-200 < Q < 1e200 or Q == 0:
        return 1.0
    if model.scale_free and math.isfinite(Q):
        notes[LOG_UNIT] += math.log(Q) / 2
        return 1 / math.sqrt(Q)
    notes[FAILED_Q], notes[FAILED_STEP] = Q, step
    return math.nan
