"""The method ``literal``: the plain update of all K N weights.

It covers every model, and is the reference for the other simulators. Every random number of an
example follows from that example's number, so a fixed training set is a range of numbers, and so
are the rows of a data set.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.learner import Example, Gradient, Inputs, Labels, Parts, Student, draw_mask
from learndyn.numerics.random import SPACING, fill_signs, normals
from learndyn.numerics.timeline import Piece, Rates, rates_of
from learndyn.numerics.vectors import dot
from learndyn.simulators import step
from learndyn.simulators.embedding import embed
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.order import Order
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FAILED, FINISHED, OUT_OF_BOUNDS, Bounds, Outcome
from learndyn.simulators.training import Start, Trainer

INPUTS, LABELS, ORDER, INPUT_NOISE, DRIFT = range(5)
"""The streams of random numbers."""
DROPOUT = DRIFT  # no model has both


class Source(NamedTuple):
    """Where the examples of one run come from."""

    keys: NDArray[np.uint64]
    """A random key for each stream."""
    binary: bool
    stored: Array
    """(p L, N): a data set's rows, or a fixed set's Gaussians, which are slow to draw again."""
    classes: Indices
    """(p,): the component of each row of a data set; else empty."""
    band: Indices
    """(N,): each coordinate's band of the input spectrum; empty for white inputs."""
    xi: Array
    """(L, N): the input of each token, as the student sees it."""
    other: Array
    """(L, N): workspace."""
    indices: Indices
    """(N,): workspace."""


class Drift(NamedTuple):
    """The teacher vectors under drift, as B = U E, where the rows of E are orthonormal."""

    U: Array
    """(len(B), axes), where ``axes`` is the dimension of the span of B."""
    E: Array
    """(2 axes, N): the rows of E, and then workspace for the directions into which they turn."""


@inlined
def _draw(
    inputs: Inputs,
    labels: Labels,
    student: Student,
    example: Example,
    source: Source,
    rates: Rates,
    thresholds: Array,
    number: int,
) -> tuple[int, float]:
    """Set the input and fields of the example with this number. Return its component and label."""
    xi, teacher_xi, (L, N) = source.xi, source.xi, source.xi.shape
    for token, own in enumerate(xi):
        if len(source.stored):
            for j in range(N):
                own[j] = source.stored[number * L + token, j]
        elif source.binary:
            fill_signs(source.keys[INPUTS], number * L + token, own)
        else:
            normals(source.keys[INPUTS], (number * L + token) * N, own, source.indices)
        for j, band in enumerate(source.band):
            own[j] *= inputs.deviations[band]
    if inputs.student_noise or inputs.teacher_noise:
        teacher_xi, a, b = source.other, inputs.student_noise, inputs.teacher_noise
        normals(source.keys[INPUT_NOISE], number * N, teacher_xi[0], source.indices)
        for j in range(N):
            clean, z = xi[0, j], teacher_xi[0, j]
            xi[0, j] = math.sqrt(1 - a * a) * clean + a * z
            teacher_xi[0, j] = math.sqrt(1 - b * b) * clean + b * z
    key, used = source.keys[LABELS], number * SPACING * (1 + L * len(inputs.spikes))
    if len(source.classes):
        component = source.classes[number]
    else:
        component, used = step.draw_component(inputs, thresholds, key, used)
        used = step.shape_inputs(inputs, component, student.B, xi, key, used)
    step.set_fields(student, example, inputs.tasks[component], xi, teacher_xi)
    return component, labels.draw_label(example, component, rates, key, used)[0]


@inlined
def _drift(B: Array, drift: Drift, source: Source, loss_of_overlap: float, update: int) -> None:
    """Apply drift: turn each basis vector of B's span towards a random direction outside it."""
    U, E, axes, N = drift.U, drift.E, drift.U.shape[1], B.shape[1]
    for a in range(axes):
        new = E[axes + a]
        normals(source.keys[DRIFT], (update * axes + a) * N, new, source.indices)
        for _ in range(2):  # the second pass removes the rounding errors of the first
            for b in range(axes + a):
                overlap = dot(E[b], new)
                for j in range(N):
                    new[j] -= overlap * E[b, j]
        scale = 1 / math.sqrt(dot(new, new))
        for j in range(N):
            new[j] *= scale
    c, s = 1 - loss_of_overlap, math.sqrt(loss_of_overlap * (2 - loss_of_overlap))
    for a in range(axes):
        for j in range(N):
            E[a, j] = c * E[a, j] + s * E[axes + a, j]
        step.add_outer(B, U[:, a], E[a : a + 1], a == 0)


@kernel(_nrt=False)
def _train(
    parts: Parts,
    student: Student,
    gradient: Gradient,
    example: Example,
    source: Source,
    drift: Drift,
    lengths: Array,
    numbers: Indices,
    piece: Piece,
    bounds: Bounds,
) -> Outcome:
    """Apply the updates in ``piece``. ``numbers``, (updates, batch), indexes their examples."""
    batch = piece.batch
    for update in range(piece.start, piece.stop):
        rates, thresholds = rates_of(piece, update), parts.inputs.thresholds
        if len(piece.thresholds):
            thresholds = piece.thresholds[min(update - piece.start, len(piece.thresholds) - 1)]
        if parts.loss.reads_overlaps or parts.optimiser.reads_overlaps:
            step.refresh_overlaps(student)
        for place, number in enumerate(numbers[update - piece.start]):
            drawn, label = _draw(
                parts.inputs, parts.labels, student, example, source, rates, thresholds, number
            )
            task = parts.inputs.tasks[drawn]
            draw_mask(example, rates.dropout, source.keys[DROPOUT], update * len(example.mask))
            if not step.backpropagate(parts, student, gradient, example, task, label, rates):
                return FAILED, update
            step.add_outer(gradient.J, example.delta, source.xi, place == 0)
        if not step.finish_update(parts, student, gradient, lengths, rates, batch):
            return FAILED, update
        if parts.drift:
            _drift(student.B, drift, source, parts.drift * rates.dt * batch, update)
        if step.is_out_of_bounds(student.J, student.w, bounds, update + 1, batch):
            return OUT_OF_BOUNDS, update + 1
    return FINISHED, piece.stop


@kernel(_nrt=False)
def _fill_examples(
    inputs: Inputs,
    labels: Labels,
    student: Student,
    example: Example,
    source: Source,
    rates: Rates,
    first: int,
    rows: Array,
) -> None:
    """Fill each row with one example's fields x and y, component and label, from ``first`` on."""
    K = len(example.x)
    for i, row in enumerate(rows):
        row[-2], row[-1] = _draw(
            inputs, labels, student, example, source, rates, inputs.thresholds, first + i
        )
        for a in range(len(row) - 2):
            row[a] = example.x[a] if a < K else example.y[a - K]


class WeightTrainer(Trainer):
    def __init__(self, plan: Plan, run: SingleRun, start: Start) -> None:
        model, N, random = plan.model, plan.N, run.generator(2)
        self.plan, self.run = plan, run
        J, B, basis = embed(plan, start, random)
        super().__init__(plan, start, J, B, np.arange(len(plan.band_sizes)).repeat(plan.band_sizes))
        self.set_size = round(model.alpha * N) if model.restricted else 0
        keys, L = random.integers(2**64, size=5, dtype=np.uint64), model.token_count
        binary, classes = run.options.inputs == "binary", np.arange(0)
        white = all(stage.model.bands.values == (1,) for stage in plan.stages)
        if run.options.inputs == "rows":
            stored, classes, *_ = model.dataset.rows()
            self.set_size, white = len(stored), True
            self.held_out, self.training = np.split(
                random.permutation(len(stored)), [model.dataset.held_out]
            )
        else:
            stored = random.standard_normal((0 if binary else self.set_size * L, N))
        xi, other = np.empty((2, L, N))
        band, indices = self.band[: 0 if white else N], np.empty(N, dtype=np.int64)
        self.source = Source(keys, binary, stored, classes, band, xi, other, indices)
        self._order = Order(model, len(self.training) or self.set_size, keys[ORDER])
        self._drift = Drift(start.B[0].copy(), np.tile(basis, (2 * plan.drifts, 1)))
        work = (J.size + B.size + 64) * (plan.batch * L + plan.drifts * len(B))
        self.max_updates = 1 + 2**25 // (work + model.optimiser_cost)

    def example_numbers(self, piece: Piece) -> Indices:
        """Return the numbers of the examples that the updates in ``piece`` use, in order."""
        numbers = self._order.numbers(piece)
        return self.training[numbers] if len(self.training) else numbers

    def advance(self, stage: Stage, piece: Piece, bounds: Bounds) -> Outcome:
        numbers = self.example_numbers(piece).reshape(-1, piece.batch)
        arrays = self.student, self.gradient, self.example, self.source, self._drift, self.lengths
        return _train(stage.parts, *arrays, numbers, piece, bounds)

    def fixed_set(self, J: Array) -> Array:
        count, M, parts = (
            len(J) * len(self.source.xi),
            len(self.example.y),
            self.plan.stages[0].parts,
        )
        student = self.student._replace(J=J, bias=np.zeros(len(J)))
        example = self.example._replace(x=np.zeros(count))
        rates = Rates(flip=self.plan.timeline.flip.at(0.0))
        arguments = parts.inputs, parts.labels, student, example, self.source, rates
        rows, chunk = np.empty((self.set_size, count + M + 2)), 1 + 2**25 // J.size
        for first in range(0, self.set_size, chunk):
            self.run.check_cancelled()
            _fill_examples(*arguments, first, rows[first : first + chunk])
        return rows.T
