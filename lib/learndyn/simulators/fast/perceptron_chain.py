"""A faster method ``chain`` for a perceptron, which it describes by two or three numbers.

The student has the component R along the teacher, and the length S orthogonal to it. An input has
the components y and z along these two, and a chi-square c of N - 2 degrees of freedom in all the
other directions. With the learning rule's f, the label T, g = eta f T/N and d = 1 - gamma/N,

    R <- d R + g y,      S <- sqrt((d S + g z)^2 + g^2 c).

Clusters add a direction, the part of their axis orthogonal to the teacher. The student has the
component P along it, an input has v, and c loses one more degree of freedom. All inputs are drawn
from one cluster, since by symmetry the opposite cluster gives the same updates.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from learndyn.numerics import random
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.compiling.jit import helper, kernel, subroutine
from learndyn.numerics.perceptron.parts import modulation, rule_inputs, with_flip
from learndyn.numerics.perceptron.teacher import Noise, label, own_label
from learndyn.numerics.timeline import Piece, part_of, rates_of
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FAILED, FINISHED, OUT_OF_BOUNDS, Bounds, Outcome
from learndyn.simulators.training import Snapshots, Start, Trainer

KEYS = frozenset({"rule", "eta", "gamma", "Q0", "R0", "normalise", "teacher", "clusters", "drift"})
BLOCK = 512
"""The number of examples that are drawn together."""
Y, Z, V, WEIGHT_NOISE, FLIP, OUTSIDE, DRIFT = range(7)
"""The streams of random numbers. The first four are also the rows of a block of examples."""


class Run(NamedTuple):
    """The arrays and constants of one run."""

    J: Array
    """J's parts along B, along the clusters' extra direction if any, and orthogonal to both."""
    estimate: Array
    arguments: Array
    centre: Array
    """A cluster's centre along B and the clusters' extra direction; empty without clusters."""
    keys: NDArray[np.uint64]
    block: Array
    """(4, BLOCK): the next examples, in the rows Y, Z, V and WEIGHT_NOISE."""
    indices: Indices
    """(BLOCK,): workspace."""
    freedom: float
    """The number of input directions orthogonal to the student, the teacher and the clusters."""
    fixed_Q: float
    """Q0 if the student is normalised, else 0."""
    decays: bool


@helper
def _draw(run: Run, noise: Noise, first: int, count: int) -> None:
    """Fill the rows Y, Z and V with the components of ``count`` inputs, each times its label."""
    block, keys, key = run.block, run.keys, run.keys[FLIP]
    y, z, v = block[Y, :count], block[Z, :count], block[V, :count]
    gaussian = block[WEIGHT_NOISE, :count]
    random.normals(keys[Y], first, y, run.indices)
    random.normals(keys[Z], first, z, run.indices)  # no label reads z, so z T is Gaussian too
    if noise.blur:
        random.normals(keys[WEIGHT_NOISE], first, gaussian, run.indices)
    if len(run.centre):
        random.normals(keys[V], first, v, run.indices)
        for i in range(count):
            y[i] += run.centre[0]
            v[i] += run.centre[1]
    for i in range(count if len(noise.tau) else 0):
        T = own_label(noise, y[i], random.uniform(key, first + i)[0])
        y[i] *= T
        v[i] *= T
    for i in range(0 if len(noise.tau) else count):
        T = label(
            noise, y[i], gaussian[i], random.uniform(key, first + i)[0] if noise.flip else 1.0
        )
        y[i] *= T
        v[i] *= T


@helper
def _next_mistake(block: Array, start: int, count: int, R: float, P: float, S: float) -> int:
    for i in range(np.uint64(start), np.uint64(count)):
        if not R * block[Y, i] + P * block[V, i] + S * block[Z, i] > 0:
            return int(np.int64(i))
    return count


@helper
def _drifted(
    run: Run, loss_of_overlap: float, step: int, R: float, S: float
) -> tuple[float, float]:
    """Return J's parts along and orthogonal to the teacher, R and S, after one step of drift."""
    z, used = random.normal(run.keys[DRIFT], 2 * step * random.SPACING)
    outside = random.chi_square(run.keys[DRIFT], used, run.freedom)[0]
    c, s = 1 - loss_of_overlap, math.sqrt(loss_of_overlap * (2 - loss_of_overlap))
    unit = S / math.sqrt(z * z + outside)
    along = c * unit * z - s * R
    return c * R + s * unit * z, math.sqrt(along * along + unit * unit * outside)


@subroutine(_nrt=False)  # counting references would double the cost of a step
def _train(parts: Any, run: Run, piece: Piece, start: int, stop: int, bounds: Bounds) -> Outcome:
    rule, noise, block = parts.loss, with_flip(parts.labels.noise, piece.flip), run.block
    R, P, S = run.J[0], run.J[1] if len(run.centre) else 0.0, run.J[-1]
    decays_or_drifts = run.decays or parts.drift > 0
    skips = rule.mistakes_only and not decays_or_drifts
    Q = R * R + P * P + S * S
    rho, s = rule_inputs(rule, Q, R, P * P + S * S)
    status, done = FINISHED, start
    while done < stop and status == FINISHED:
        first, count, i = done, min(BLOCK, stop - done), -1
        done += count
        _draw(run, noise, first, count)
        while True:
            i = _next_mistake(block, i + 1, count, R, P, S) if skips else i + 1
            if i == count:
                break
            y, z, v, step = block[Y, i], block[Z, i], block[V, i], first + i
            rates, h = rates_of(piece, step), R * y + P * v + S * z
            f = modulation(rule, run.estimate, run.arguments, rates, h, Q, rho, s)
            if f == 0 and not decays_or_drifts:
                continue
            if math.isnan(f):
                return FAILED, step
            g, d, key = rates.eta * f, 1 - rates.gamma, run.keys[OUTSIDE]
            c = random.chi_square(key, step * random.SPACING, run.freedom)[0] if f else 0.0
            R, P, S = d * R + g * y, d * P + g * v, math.sqrt((d * S + g * z) ** 2 + g * g * c)
            if parts.drift:
                R, S = _drifted(run, parts.drift * rates.dt, step, R, S)
            Q = R * R + P * P + S * S
            if run.fixed_Q and 0 < Q < math.inf:
                factor = math.sqrt(run.fixed_Q / Q)
                R, P, S = factor * R, factor * P, factor * S
                Q = R * R + P * P + S * S
            if Q != 0 and not bounds.low <= Q <= bounds.high:
                status, done = OUT_OF_BOUNDS, step + 1
                break
            rho, s = rule_inputs(rule, Q, R, P * P + S * S)
    run.J[0], run.J[1] = R, P
    run.J[-1] = S
    return status, done


@kernel(_nrt=False)
def _train_through(
    parts: Any, run: Run, piece: Piece, bounds: Bounds, updates: Indices, records: Array
) -> tuple[Outcome, int]:
    """Train on a piece. After each of ``updates`` within it, fill a row of ``records``.

    A row holds J and the estimate of the noise. Return the outcome, and the number of rows filled.
    """
    done = piece.start
    for row, update in enumerate(updates):
        status, done = _train(parts, run, piece, done, min(update, piece.stop), bounds)
        if status != FINISHED or done == piece.stop:
            return (status, done), row
        for j in range(len(run.J)):
            records[row, j] = run.J[j]
        records[row, -1] = run.estimate[0]
    return (FINISHED, done), len(updates)


class PerceptronChain(Trainer):
    max_updates = 2**22

    def __init__(self, plan: Plan, run: SingleRun, start: Start) -> None:
        model, J, (F, axes) = plan.model, start.J[0].copy(), start.B.shape[1:]
        B = np.zeros((F, axes + 1))
        B[:, :axes] = start.B[0]
        super().__init__(plan, start, J, B, np.zeros(axes + 1, dtype=np.int64))
        self.run = Run(
            J=self.student.J[0],
            estimate=self.student.estimate,
            arguments=self.example.arguments,
            centre=model.clusters.separation * B[1, :2] if model.clusters else np.empty(0),
            keys=run.generator().integers(2**64, size=7, dtype=np.uint64),
            block=np.zeros((4, BLOCK)),
            indices=np.empty(BLOCK, np.int64),
            freedom=float(plan.N - axes - 1),
            fixed_Q=float(model.Q0 * model.normalise),
            decays=bool(plan.timeline.gamma),
        )

    def advance_to_mark(
        self, stage: Stage, piece: Piece, updates: range, bounds: Bounds, snapshots: Snapshots
    ) -> Outcome:
        """Take the piece's snapshots in one call, since a call costs as much as 1,000 steps."""
        part = part_of(piece, updates.start, updates.stop)
        due = snapshots.updates[snapshots.taken :]
        records = np.empty((len(due), len(self.run.J) + 1))
        outcome, rows = _train_through(stage.parts, self.run, part, bounds, due, records)
        J, estimate = records[:rows, None, :-1], records[:rows, -1:]
        snapshots.take(self.student._replace(J=J, estimate=estimate), rows)
        return outcome
