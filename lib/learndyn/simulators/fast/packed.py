"""The method ``packed``: a perceptron on binary inputs, with 64 components in each word.

A step reads the student once, for its field, and writes it only if the learning rule's f is not 0.
Decay and normalising change only a common scale, and Q and R follow from the fields, since |xi|^2 =
N. From the same seed, the result equals that of ``literal`` up to rounding.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from learndyn.models.options import SimulationOptions
from learndyn.models.perceptron import Perceptron
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import helper, kernel, subroutine
from learndyn.numerics.learner import Example, Labels, Student
from learndyn.numerics.perceptron.parts import modulation, parts_of, rule_inputs, snap_to_decimal
from learndyn.numerics.random import SPACING, word, words_for
from learndyn.numerics.timeline import Piece, Rates, rates_of
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.fast.patterns import Patterns
from learndyn.simulators.fast.simd import LANES, add_signs, aligned, chosen_sum
from learndyn.simulators.perceptron.methods import simulate
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FAILED, FINISHED, OUT_OF_BOUNDS, Bounds, Outcome
from learndyn.simulators.training import Start
from learndyn.simulators.weights import INPUTS, LABELS, WeightTrainer

REFRESH = 512
"""The number of steps after which Q and R are summed anew, before rounding errors add up."""


class Padded(NamedTuple):
    """J and B, padded with zeros to a whole number of words, and the constants of a run."""

    J: Array
    B: Array
    N: int
    keys: NDArray[np.uint64]
    fixed_Q: float
    """Q0 if the student is normalised, else 0."""
    decays: bool


@helper
def _draw_bits(key: np.uint64, number: int, bits: NDArray[np.uint64]) -> None:
    for w in range(len(bits)):
        bits[w] = word(key, number * len(bits) + w)


@kernel()
def _label(
    labels: Labels, padded: Padded, example: Example, rates: Rates, first: int, out: Array
) -> None:
    """Fill the two rows of ``out`` with y and the label, for the examples from ``first`` on."""
    bits = np.empty(len(padded.B) // 64, np.uint64)
    total = chosen_sum(padded.B, ~np.zeros_like(bits))
    for i in range(out.shape[1]):
        _draw_bits(padded.keys[INPUTS], first + i, bits)
        out[0, i] = example.y[0] = 2 * chosen_sum(padded.B, bits) - total
        used = (first + i) * SPACING
        out[1, i] = labels.draw_label(example, 0, rates, padded.keys[LABELS], used)[0]


@subroutine(fastmath={"reassoc"})
def _rescale(J: Array, B: Array, scale: float) -> tuple[float, float]:
    """Multiply J by the scale, and return Q and R."""
    Q = R = 0.0
    for j in range(len(J)):
        J[j] *= scale
        Q += J[j] * J[j]
        R += J[j] * B[j]
    return Q, R


@kernel()
def _train(
    parts: Any,
    padded: Padded,
    estimate: Array,
    arguments: Array,
    numbers: Indices,
    labelled: Array,
    piece: Piece,
    bounds: Bounds,
) -> Outcome:
    """Train on the examples in ``numbers``, whose y and labels are the columns of ``labelled``.

    Within the loop, the student is scale times J.
    """
    rule, J, B, N = parts.loss, padded.J, padded.B, padded.N
    bits = np.empty(len(J) // 64, np.uint64)
    ones, total = ~np.zeros_like(bits), math.nan  # the sum of J, or NaN once J has changed
    scale, Q, R, rho, s, status, done = 1.0, 0.0, 0.0, 0.0, 1.0, FINISHED, piece.stop
    for i, step in enumerate(range(piece.start, piece.stop)):
        if i == 0 or step % REFRESH == 0 or not 1e-30 < scale < 1e30:
            (Q, R), scale, total = _rescale(J, B, scale), 1.0, math.nan
            rho, s = rule_inputs(rule, Q, R, Q - R * R)
        _draw_bits(padded.keys[INPUTS], numbers[i], bits)
        if math.isnan(total):
            total = chosen_sum(J, ones)
        x, y, label = scale * (2 * chosen_sum(J, bits) - total), labelled[0, i], labelled[1, i]
        rates, h = rates_of(piece, step), snap_to_decimal(rule, x * label, Q)
        f = modulation(rule, estimate, arguments, rates, h, Q, rho, s)
        if math.isnan(f):
            return FAILED, step
        if f == 0 and not padded.decays:
            continue
        g, d = rates.eta * f * label, 1 - rates.gamma
        scale *= d
        if g:
            add_signs(J, bits, g / scale)
            for padding in range(N, len(J)):
                J[padding] = 0.0
            total = math.nan
        Q, R = d * d * Q + 2 * d * g * x + g * g * N, d * R + g * y
        if N < 64:  # a few steps can shrink so short a student past the rounding errors of Q
            (Q, R), scale, total = _rescale(J, B, scale), 1.0, math.nan
        if padded.fixed_Q and 0 < Q < math.inf:
            factor = math.sqrt(padded.fixed_Q / Q)
            scale, Q, R = factor * scale, factor * factor * Q, factor * R
        if Q != 0 and not bounds.low <= Q <= bounds.high:
            status, done = OUT_OF_BOUNDS, step + 1
            break
        rho, s = rule_inputs(rule, Q, R, Q - R * R)
    _rescale(J, B, scale)
    return status, done


class PackedTrainer(WeightTrainer):
    def __init__(self, plan: Plan, run: SingleRun, start: Start) -> None:
        super().__init__(plan, run, start)
        N, model, keys = plan.N, plan.model, self.source.keys
        J, B = aligned(2, 64 * words_for(N))
        J[:N], B[:N] = self.student.J[0], self.student.B[0]
        self.student: Student = self.student._replace(J=J[None, :N], B=B[None, :N])
        decays = bool(plan.timeline.gamma)
        self._padded = Padded(J, B, N, keys, float(model.Q0 * model.normalise), decays)
        self.patterns = Patterns(keys[INPUTS], self.set_size, N, run.check_cancelled)
        self.labelled = self._label_examples(
            plan.stages[0], plan.timeline.flip.at(0.0), 0, self.set_size
        )
        """(2, p): y and the label of each example of a fixed set."""
        self.max_updates = 1 + min(2**28 // N, 2**14) // plan.batch
        self.snapshots_at_once = LANES * max(self.snapshots_at_once // LANES, 1)

    def _label_examples(self, stage: Stage, flip: float, start: int, stop: int) -> Array:
        labelled = np.empty((2, stop - start))
        _label(stage.parts.labels, self._padded, self.example, Rates(flip=flip), start, labelled)
        return labelled

    def advance(self, stage: Stage, piece: Piece, bounds: Bounds) -> Outcome:
        if piece.batch > 1:  # its steps cannot be applied one by one
            return super().advance(stage, piece, bounds)
        numbers = self.example_numbers(piece)
        if self.set_size:
            labelled = self.labelled.take(numbers, axis=1)
        else:
            labelled = self._label_examples(stage, piece.flip, piece.start, piece.stop)
        arrays = self.student.estimate, self.example.arguments, numbers, labelled
        return _train(stage.parts, self._padded, *arrays, piece, bounds)

    def training_set(self, J: Array) -> tuple[Array, Array, Array]:
        x = [self.patterns.fields(J[first : first + LANES]) for first in range(0, len(J), LANES)]
        return np.vstack(x), self.labelled[:1], self.labelled[1]


def run(model: Perceptron, options: SimulationOptions, threads: int) -> xr.Dataset:
    return simulate(PackedTrainer, Plan(model, options, parts_of), threads)
