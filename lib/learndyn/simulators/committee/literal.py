"""The plain update of K N weights: it serves every model, and is the reference for the chain."""

import math
from typing import NamedTuple

import numpy as np
import xarray as xr

from learndyn.models.committee import Committee
from learndyn.models.committee_options import CommitteeSimulationOptions
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.committee.averages import Steering
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.committee.units import Units
from learndyn.numerics.compiling.jit import helper, kernel
from learndyn.numerics.timeline import Piece, rates_of
from learndyn.simulators.committee.course import Course, Stage
from learndyn.simulators.committee.examples import Source, TrainingSet, recall
from learndyn.simulators.committee.frames import Vectors, first_vectors
from learndyn.simulators.committee.lesson import (
    Fields,
    Functions,
    Lesson,
    Readout,
    clean_label,
    fields_for,
    first_readout,
    settle,
    study,
    task_at,
)
from learndyn.simulators.committee.step import (
    WATCH,
    Example,
    Network,
    field,
    normalise,
    outgrown,
    push_along,
    steer,
)
from learndyn.simulators.committee.training import simulate
from learndyn.simulators.ensemble import SingleRun


class State(NamedTuple):
    """What the kernel works on."""

    vectors: Vectors
    readout: Readout
    lengths: Array
    """The students' first squared lengths."""
    source: Source
    band: Indices
    """Of each direction; empty if the inputs are white."""
    xi: Array
    fields: Fields
    change: Array
    """Of the students, by the batch so far."""
    towards: Array
    """Room for the directions into which the teachers drift."""


@helper
def _present(
    functions: Functions, lesson: Lesson, state: State, number: int, random: np.random.Generator
) -> int:
    """Set the input and the label of the example with this number, and return its task."""
    source, xi, at, task = state.source, state.xi, state.fields, lesson.task
    if len(source.labels):
        number = int(random.random() * len(source.labels))
    if len(source.labels) or source.binary:
        recall(source, number, xi)
    else:
        for j in range(len(xi)):
            xi[j] = random.standard_normal()
    if len(source.labels):
        at.pair[1] = source.labels[number]
        return task
    for j, band in enumerate(state.band):
        xi[j] *= lesson.deviations[band]
    noise = lesson.label_noise * random.standard_normal() if lesson.label_noise else 0.0
    if task < 0:
        task = task_at(lesson, 1 - random.random())
    M = len(at.y)
    for n in range(M):
        at.y[n] = field(state.vectors.B, task * M + n, xi, len(xi))
    at.pair[1] = noise + clean_label(functions, lesson, M, task, at)
    return task


@kernel()
def _drift(vectors: Vectors, towards: Array, turn: float, random: np.random.Generator) -> None:
    _, B, U, E = vectors
    axes, N = E.shape
    for a in range(axes):
        new = towards[a]
        for j in range(N):
            new[j] = random.standard_normal()
        for _ in range(2):  # the second pass removes the rounding errors of the first
            for b in range(axes + a):
                others, row = (E, b) if b < axes else (towards, b - axes)
                along = field(others, row, new, N)
                for j in range(N):
                    new[j] -= along * others[row, j]
        scale = 1 / math.sqrt(field(towards, a, new, N))
        for j in range(N):
            new[j] *= scale
    c, s = 1 - turn, math.sqrt(turn * (2 - turn))
    for a in range(axes):
        for j in range(N):
            E[a, j] = c * E[a, j] + s * towards[a, j]
    for n in range(len(B)):
        for j in range(N):
            B[n, j] = field(U, n, E[:, j], axes)


@kernel(_nrt=False)
def _learn(
    functions: Functions,
    lesson: Lesson,
    piece: Piece,
    bound: float,
    state: State,
    g: Units | None,
    steering: Steering,
    random: np.random.Generator,
) -> int:
    """Return as `Student.advance` does. ``g`` is None unless the steps are steered."""
    (J, B, _, _), readout, at, batch = state.vectors, state.readout, state.fields, lesson.batch
    (K, N), change, example = J.shape, state.change, Example(state.xi, at.x, at.outputs, at.d)
    for step in range(piece.start, piece.stop):
        rates = rates_of(piece, step)
        for number in range(step * batch, (step + 1) * batch):
            task = _present(functions, lesson, state, number, random)
            for i in range(K):
                at.x[i] = field(J, i, state.xi, N)
            if not study(functions, readout, K, task, rates, at):
                return -(step + 1)
            if batch > 1:
                push_along(change, example, 1.0)
        settle(readout, K, rates, batch)
        decay = 1 - rates.gamma * batch
        if g is not None:
            student, teacher = Network(J, readout.w[0]), Network(B, lesson.v[0])
            if not steer(g, student, teacher, steering, example, decay):
                return -(step + 1)
        elif batch == 1:
            push_along(J, example, decay)
        else:
            for i in range(K):
                for j in range(N):
                    J[i, j], change[i, j] = decay * J[i, j] + change[i, j], 0.0
        if lesson.normalise:
            normalise(J, state.lengths)
        if lesson.turn:
            _drift(state.vectors, state.towards, lesson.turn, random)
        if (step + 1) * batch % WATCH < batch:
            for w in readout.w:
                if outgrown(J, w, bound):
                    return step + 1
    return 0


def _products(units: Array, others: Array) -> Array:
    """np.sum adds in pairs, which keeps the error of an overlap below the floor of E_g."""
    return np.array([np.sum(unit * others, axis=1) for unit in units])


class Weights:
    """One run with explicit weights."""

    def __init__(self, course: Course, run: SingleRun) -> None:
        model, N, self._random = course.model, course.N, run.generator(2)
        vectors = J, B, _, E = first_vectors(course, run, self._random)
        self._set = TrainingSet(course, run, B, self._random.integers(2**64, dtype=np.uint64))
        self.fields = fields_for(model.K, model.M)
        self.state = State(
            vectors=vectors,
            readout=first_readout(model),
            lengths=np.sum(J * J, axis=1),
            source=self._set.source,
            band=np.repeat(np.arange(len(course.sizes)), 0 if course.white else course.sizes),
            xi=np.empty(N),
            fields=self.fields,
            change=np.zeros((model.K * (course.batch > 1), N)),
            towards=np.empty((len(E) * course.drifts, N)),
        )
        units = len(J) + len(B)
        work = units * N * (course.batch + course.drifts * len(B))
        self.longest = 1 + 2**25 // (work + course.steered * (8 * model.K * units) ** 2)

    def advance(self, stage: Stage, piece: Piece, bound: float) -> int:
        functions, lesson, steering = stage.exact, stage.lesson, stage.steering
        g = Units(stage.model.activation) if stage.model.steered else None
        return _learn(functions, lesson, piece, bound, self.state, g, steering, self._random)

    def snapshot(self, stage: Stage) -> tuple[Array, ...]:
        (J, B, _, _), (w, bias, _, _) = self.state[:2]
        found = _products(J, J), _products(J, B), w.copy(), bias.copy()
        if not len(self.state.band):
            return found
        seen = np.vstack([J, B]) * stage.lesson.deviations[self.state.band]
        return *found, _products(seen, seen)

    def training_error(self, stage: Stage) -> float:
        return self._set.error(stage, self.state.vectors.J, self.state.readout)

    def overlaps(self, *snapshots: Array) -> tuple[Overlaps, Array | None]:
        return Overlaps(*snapshots[:4]), snapshots[4] if len(snapshots) > 4 else None


def run(model: Committee, options: CommitteeSimulationOptions, threads: int) -> xr.Dataset:
    """Simulate all runs."""
    return simulate(Weights, model, options, threads)
