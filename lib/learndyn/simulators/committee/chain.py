"""The exact Markov chain of the overlaps, for Gaussian inputs: a step costs the same at any N.

The students are [A, L] in an orthonormal basis of the teachers' span and of the rest. An input has
M normal components y in the first part, K more z in the second, and a length r outside both. Plane
rotations fold r into one extra axis, and restore the triangle L after the step. Three kernels work
on this one state.
"""

import functools
from collections.abc import Callable

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeSimulationOptions
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.committee.start import Coordinates, start_of
from learndyn.numerics.committee.units import Units
from learndyn.numerics.timeline import Piece
from learndyn.simulators.committee import general_chain, steered_chain
from learndyn.simulators.committee.course import Course, Stage
from learndyn.simulators.committee.lesson import fields_for, first_readout
from learndyn.simulators.committee.step import Network, room_for
from learndyn.simulators.committee.training import simulate
from learndyn.simulators.ensemble import SingleRun
from learndyn.simulators.fast import committee_chain


class Chain:
    """One run of the chain."""

    def __init__(self, course: Course, run: SingleRun) -> None:
        model, K = course.model, course.model.K
        start = start_of(model, course.N, run.options.seed, run.number)
        self._U, A, L = start.spanned() if course.drifts else start
        bands, _, axes = A.shape
        students = np.concatenate([A, L], axis=-1)
        shares = np.sqrt(course.bands.shares)
        self.state = general_chain.State(
            columns=np.swapaxes(students, 1, 2).reshape(-1, K).copy(),
            readout=first_readout(model),
            lengths=np.sum(students**2, axis=(0, 2)),
            U=np.ascontiguousarray(self._U[shares.argmax()] / shares.max()),
            shares=shares,
            freedom=np.array(course.sizes, dtype=float) - K - axes,
            key=run.generator(1).integers(2**64, dtype=np.uint64),
            used=np.zeros(1, dtype=np.int64),
            fields=fields_for(K, model.M),
            room=general_chain.room_for(K, axes, bands),
        )
        self.fields, self._is_plain = self.state.fields, course.plain
        self._stage: Stage | None = None
        work = K * (K + axes)
        work = 64 * work**2 if course.steered else work * bands * course.batch
        self.longest = 1 + 2**24 // work

    def advance(self, stage: Stage, piece: Piece, bound: float) -> int:
        if stage is not self._stage:
            self._stage, self._learn = stage, self._kernel(stage)
        return self._learn(piece, bound)

    def _kernel(self, stage: Stage) -> Callable[[Piece, float], int]:
        if stage.model.steered:
            return functools.partial(self._steered, stage)
        if self._is_plain:
            return self._plain(stage)
        return functools.partial(general_chain.learn, stage.fast, stage.lesson, self.state)

    def _plain(self, stage: Stage) -> Callable[[Piece, float], int]:
        ours, (rows, K) = self.state, self.state.columns.shape
        state = committee_chain.State(
            columns=ours.columns,
            w=ours.readout.w[0],
            teacher=Network(ours.U, stage.lesson.v[0]),
            label_noise=stage.lesson.label_noise,
            freedom=float(ours.freedom[0]),
            key=ours.key,
            used=ours.used,
            example=room_for(K, rows),
            extra=ours.room.e,
        )
        learn = committee_chain.learn_two if K == stage.model.M == 2 else committee_chain.learn
        return functools.partial(learn, Units(stage.model.activation, fast=True), state)

    def _steered(self, stage: Stage, piece: Piece, bound: float) -> int:
        ours, (rows, K) = self.state, self.state.columns.shape
        J, B = np.zeros((K, rows + 1)), np.zeros((len(ours.U), rows + 1))
        J[:, :-1], B[:, : rows - K] = ours.columns.T, ours.U
        state = steered_chain.State(
            student=Network(J, ours.readout.w[0]),
            teacher=Network(B, stage.lesson.v[0]),
            steering=stage.steering,
            freedom=float(ours.freedom[0]),
            key=ours.key,
            used=ours.used,
            example=room_for(K, rows + 1),
        )
        ended = steered_chain.learn(Units(stage.model.activation), piece, bound, state)
        ours.columns[:] = J[:, :-1].T
        return ended

    def snapshot(self, stage: Stage) -> tuple[Array, ...]:
        columns, (w, bias, _, _) = self.state[:2]
        return columns.T.copy(), w.copy(), bias.copy(), stage.lesson.deviations

    def overlaps(self, *snapshots: Array) -> tuple[Overlaps, Array | None]:
        students, w, bias, deviations = snapshots
        (count, K, _), (bands, _, axes) = students.shape, self._U.shape
        students = np.swapaxes(students.reshape(count, K, bands, -1), 1, 2)
        grams = Coordinates(self._U, students[..., :axes], students[..., axes:]).gram()
        total = grams.sum(axis=1)
        C = None if (deviations == 1).all() else np.einsum("tj,tjab->tab", deviations**2, grams)
        return Overlaps(total[:, :K, :K], total[:, :K, K:], w, bias), C


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(Chain, model, options, threads)
