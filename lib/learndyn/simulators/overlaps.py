"""The method ``chain``: the exact Markov chain of the overlaps, for fresh Gaussian inputs.

A Gaussian input has no preferred direction within a band of the input spectrum (a group of
directions of equal variance), so a few coordinates are enough, and a step costs the same at any N.
Each band has these columns in J, the fixed (teacher) vectors B and the input xi:

    axes    span the fixed vectors
    K       span the rest of the students, as a lower triangle
    spare   take the part of a step that lies outside both; they are 0 between updates

An input has Gaussian coordinates in the first two groups. Its squared length in all the other
directions of the band is a chi-square. After an update, rotations empty the spare columns. A
cluster's mean and a spike lie in the first group. An example of L tokens is like a batch of L. With
momentum, its K vectors count among the students.
"""

import math
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.learner import Example, Gradient, Parts, Student, draw_mask
from learndyn.numerics.random import chi_square, normal
from learndyn.numerics.timeline import Piece, rates_of
from learndyn.simulators import step
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FAILED, FINISHED, OUT_OF_BOUNDS, Bounds, Outcome
from learndyn.simulators.training import Start, Trainer
from learndyn.simulators.triangle import align, triangulate


class Chain(NamedTuple):
    """The layout of the columns, the random numbers and the workspace of one run."""

    vectors: Array
    """The rows that are rotated together: J, and then its momentum, if any."""
    axes: int
    width: int
    """The number of columns of each band."""
    freedom: Array
    """(bands,): the number of directions outside the span of the fixed and student vectors."""
    lengths: Array
    key: np.uint64
    used: Indices
    """(1,): the count of random words drawn."""
    xi: Array
    """(L, bands * width): the coordinates of each token's input."""
    outside: Array
    """(bands,): the input's squared length in the directions that `freedom` counts."""
    root: Array
    """(K, K + 1): a triangular root of a batch's sum of delta delta^T (delta = d loss/d field), and
    a spare column."""


@inlined
def _draw_input(chain: Chain, K: int, deviations: Array, single: bool, used: int) -> int:
    """Draw ``chain.xi``, and ``chain.outside`` if ``single``; return the new count ``used``."""
    for band, deviation in enumerate(deviations):
        first = band * chain.width
        for xi in chain.xi:
            for column in range(np.uint64(first), np.uint64(first + chain.axes + K)):
                z, used = normal(chain.key, used)
                xi[column] = deviation * z
        if single:
            squared, used = chi_square(chain.key, used, chain.freedom[band])
            chain.outside[band] = deviation * deviation * squared
    return used


@inlined
def _rotate_into_spare(chain: Chain, J: Array, K: int, scale: float) -> None:
    """Rotate J and the input, so that the input's part orthogonal to B has a single coordinate."""
    xi = chain.xi[0]
    for band, outside in enumerate(chain.outside):
        first = band * chain.width + chain.axes
        xi[np.uint64(first + K)] = align(J, K, first, first + K, xi, scale * scale * outside)
        for column in range(np.uint64(first), np.uint64(first + K)):
            xi[column] = 0.0


@inlined
def _add_to_root(root: Array, delta: Array, mixing: Array, scale: float) -> None:
    """Add scale^2 sum_lm kappa_lm delta_l delta_m^T to root root^T, for kappa = mixing mixing^T."""
    K, L = len(root), len(mixing)
    for m in range(L):
        for i in range(K):
            for token in range(m, L):
                root[i, K] += scale * delta[i * L + token] * mixing[token, m]
        triangulate(root, K, 0, K + 1)


@inlined
def _draw_outside_gradient(chain: Chain, G: Array, deviations: Array, used: int) -> int:
    """Draw the part of a batch's gradient G, (K, n), that is orthogonal to students and teachers.

    That part is ``chain.root`` times a matrix of unit Gaussians. Only the dot products of its rows
    matter, so Bartlett's decomposition draws it in at most K columns.
    """
    root, K = chain.root, len(G)
    for band, deviation in enumerate(deviations):
        for c in range(min(K, int(chain.freedom[band]))):
            column = band * chain.width + chain.axes + len(chain.vectors) + c
            squared, used = chi_square(chain.key, used, chain.freedom[band] - c)
            for i in range(K):
                G[i, column] = deviation * math.sqrt(squared) * root[i, c]
            for k in range(c + 1, K):
                z, used = normal(chain.key, used)
                for i in range(k, K):
                    G[i, column] += deviation * z * root[i, k]
    for i in range(K):
        for k in range(K):
            root[i, k] = 0.0
    return used


@inlined
def _drift(chain: Chain, J: Array, K: int, loss_of_overlap: float, used: int) -> int:
    """Apply teacher drift to J's coordinates, and return the new count of random words used.

    Each basis vector of the teachers' span turns towards its own random direction outside it.
    """
    axes, spare = chain.axes, chain.axes + K
    for a in range(axes):
        for column in range(axes, spare):
            chain.xi[0, column], used = normal(chain.key, used)
        outside, used = chi_square(chain.key, used, chain.freedom[0] - a)
        align(J, K, axes, spare + a, chain.xi[0], outside)
    c, s = 1 - loss_of_overlap, math.sqrt(loss_of_overlap * (2 - loss_of_overlap))
    for i in range(K):
        for a in range(axes):
            old, new = J[i, a], J[i, spare + a]
            J[i, a], J[i, spare + a] = c * old + s * new, c * new - s * old
    triangulate(J, K, axes, chain.width)
    return used


@kernel(_nrt=False)
def _train(
    parts: Parts,
    student: Student,
    gradient: Gradient,
    example: Example,
    chain: Chain,
    piece: Piece,
    bounds: Bounds,
) -> Outcome:
    J, K, xi, batch, used = chain.vectors, len(chain.vectors), chain.xi, piece.batch, chain.used[0]
    inputs, deviations, single = parts.inputs, parts.inputs.deviations, batch * len(xi) == 1
    for update in range(piece.start, piece.stop):
        rates, thresholds = rates_of(piece, update), inputs.thresholds
        if len(piece.thresholds):
            thresholds = piece.thresholds[min(update - piece.start, len(piece.thresholds) - 1)]
        if parts.loss.reads_overlaps or parts.optimiser.reads_overlaps:
            step.refresh_overlaps(student)
        for number in range(batch):
            used = _draw_input(chain, K, deviations, single, used)
            component, used = step.draw_component(inputs, thresholds, chain.key, used)
            used = step.shape_inputs(inputs, component, student.B, xi, chain.key, used)
            task, scale = inputs.tasks[component], inputs.scales[component]
            step.set_fields(student, example, task, xi, xi)
            label, used = parts.labels.draw_label(example, component, rates, chain.key, used)
            used = draw_mask(example, rates.dropout, chain.key, used)
            if not step.backpropagate(parts, student, gradient, example, task, label, rates):
                return FAILED, update
            if single:
                _rotate_into_spare(chain, J, K, scale)
            else:
                _add_to_root(chain.root, example.delta, inputs.mixing, scale)
            step.add_outer(gradient.J, example.delta, xi, number == 0)
        if not single:
            used = _draw_outside_gradient(chain, gradient.J, deviations, used)
        if not step.finish_update(parts, student, gradient, chain.lengths, rates, batch):
            return FAILED, update
        for band in range(len(deviations)):
            triangulate(J, K, band * chain.width + chain.axes, (band + 1) * chain.width)
        if parts.drift:
            used = _drift(chain, J, K, parts.drift * rates.dt * batch, used)
        chain.used[0] = used
        if step.is_out_of_bounds(student.J, student.w, bounds, update + 1, batch):
            return OUT_OF_BOUNDS, update + 1
    return FINISHED, piece.stop


class OverlapTrainer(Trainer):
    def __init__(self, plan: Plan, run: SingleRun, start: Start) -> None:
        (bands, F, axes), K = start.B.shape, start.J.shape[1]
        examples = plan.batch * plan.model.token_count
        rows = K * (2 if plan.model.momentum_time else 1)
        width = axes + rows + max(1, K * (examples > 1), axes * plan.drifts)
        J, B = np.zeros((K, bands, width)), np.zeros((F, bands, width))
        J[..., : axes + K], B[..., :axes] = start.J.swapaxes(0, 1), start.B.swapaxes(0, 1)
        band = np.arange(bands).repeat(width)
        super().__init__(plan, start, J.reshape(K, -1), B.reshape(F, len(band)), band)
        self.chain = Chain(
            vectors=self.vectors.reshape(rows, -1),
            axes=axes,
            width=width,
            freedom=np.array(plan.band_sizes, dtype=float) - rows - axes,
            lengths=self.lengths,
            key=run.generator(1).integers(2**64, dtype=np.uint64),
            used=np.zeros(1, dtype=np.int64),
            xi=np.zeros((plan.model.token_count, bands * width)),
            outside=np.zeros(bands),
            root=np.zeros((K, K + 1)),
        )
        self.max_updates = 1 + 2**24 // (J.size * examples + plan.model.optimiser_cost)

    def advance(self, stage: Stage, piece: Piece, bounds: Bounds) -> Outcome:
        arrays = self.student, self.gradient, self.example, self.chain
        return _train(stage.parts, *arrays, piece, bounds)
