"""A faster method ``chain`` for a committee with closed forms, white inputs and no batches.

The activation is compiled into the loop, and no gradient matrix is formed. It draws the same random
numbers as the general kernel, and is about twice as fast.
"""

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.units import ActivationType, output, slope
from learndyn.numerics.compiling.jit import inlined, kernel
from learndyn.numerics.learner import Example, Student
from learndyn.numerics.random import chi_square, normal
from learndyn.numerics.timeline import Piece, rates_of
from learndyn.simulators.overlaps import Chain, OverlapTrainer
from learndyn.simulators.plan import Plan, Stage
from learndyn.simulators.step import FINISHED, OUT_OF_BOUNDS, Bounds, Outcome, is_out_of_bounds
from learndyn.simulators.triangle import align, triangulate

KEYS = frozenset(
    {"K", "M", "activation", "T", "v", "label_noise", "Q0", "R0", "w0", "perturbation", "start"}
    | {"eta", "gamma", "eta_w", "gamma_w", "test"}
)


def handles(plan: Plan) -> bool:
    stages = [stage.model for stage in plan.stages]
    return all(stage.uses_only(KEYS) and stage.g.pair and not stage.local for stage in stages)


Arguments = tuple[Student, Example, Chain, Array, float, Piece, Bounds]
"""The arguments of `_train`. The Array is the teacher's output weights; the float, label noise."""


@inlined
def _train_sizes(g: ActivationType, K: int, M: int, axes: int, arguments: Arguments) -> Outcome:
    student, example, chain, v, noise, piece, bounds = arguments
    J, B, w, xi, spare = student.J, student.B, student.w[0], chain.xi[0], axes + K
    outputs, steps, used = example.outputs, example.delta, chain.used[0]
    for update in range(piece.start, piece.stop):
        for a in range(spare):
            xi[a], used = normal(chain.key, used)
        outside, used = chi_square(chain.key, used, chain.freedom[0])
        gaussian, used = normal(chain.key, used) if noise else (0.0, used)
        chain.used[0], error = used, -noise * gaussian
        for n in range(M):
            y = 0.0
            for a in range(axes):
                y += B[n, a] * xi[a]
            error -= v[n] * output(g, y)
        for i in range(K):
            x = 0.0
            for a in range(axes + i + 1):
                x += J[i, a] * xi[a]
            outputs[i], steps[i] = output(g, x), slope(g, x)  # together, as they share their work
            error += w[i] * outputs[i]
        rates = rates_of(piece, update)
        for i in range(K):
            steps[i] *= -rates.eta * error * w[i]
            w[i] = (1 - rates.gamma_w) * w[i] - rates.eta_w * error * outputs[i]
            for a in range(spare if rates.gamma else 0):
                J[i, a] *= 1 - rates.gamma
        length = align(J, K, axes, spare, xi, outside)
        for i in range(K):
            for a in range(axes):
                J[i, a] += steps[i] * xi[a]
            J[i, np.uint64(spare)] += steps[i] * length
        triangulate(J, K, axes, spare + 1)
        if is_out_of_bounds(J, student.w, bounds, update + 1, 1):
            return OUT_OF_BOUNDS, update + 1
    return FINISHED, piece.stop


@kernel(_nrt=False)
def _train(g: ActivationType, arguments: Arguments) -> Outcome:
    student, _, chain = arguments[:3]
    return _train_sizes(g, len(student.J), len(student.B), chain.axes, arguments)


@kernel(_nrt=False)
def _train_two(g: ActivationType, arguments: Arguments) -> Outcome:
    """Run `_train` with K = M = 2 as constants, so that the compiler unrolls the loops."""
    return _train_sizes(g, 2, 2, 2, arguments)


class CommitteeChain(OverlapTrainer):
    def advance(self, stage: Stage, piece: Piece, bounds: Bounds) -> Outcome:
        model = stage.model
        train = _train_two if model.K == model.M == self.chain.axes == 2 else _train
        teacher = np.array(model.teacher_weights, dtype=float), float(model.label_noise)
        arguments = self.student, self.example, self.chain, *teacher, piece, bounds
        return train(ActivationType(model.activation, fast=True), arguments)
