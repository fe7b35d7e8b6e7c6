"""Learning from one example's fields, with any activation, target and loss.

The functions come as pointers, so a kernel that uses these is compiled once for all of them.
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from learndyn.models.committee import Committee
from learndyn.numerics.arrays import Array
from learndyn.numerics.committee.layers import Layers
from learndyn.numerics.committee.overlaps import Overlaps
from learndyn.numerics.compiling.jit import inlined
from learndyn.numerics.compiling.pointers import MODEST, Curve, evaluate
from learndyn.numerics.timeline import Rates


class Lesson(NamedTuple):
    """The numbers of one stage."""

    v: Array
    """A row for each task."""
    teacher_bias: Array
    targeted: bool
    """Whether the teacher's function is a target, of all its fields at once."""
    task: int
    """From 0; or -1 if each example draws its own."""
    thresholds: Array
    """The running sum of the tasks' probabilities."""
    label_noise: float
    batch: int
    normalise: bool
    turn: float
    """One less the overlap that a drifting teacher keeps in an update."""
    deviations: Array
    """Of an input's components, in each band."""


def lesson_of(model: Committee, N: int) -> Lesson:
    chances, batch = np.array(model.chances), model.batch_size(N)
    thresholds = np.cumsum(chances)
    return Lesson(
        v=np.array(model.teacher_weights, dtype=float).reshape(-1, model.M),
        teacher_bias=np.zeros(model.M) + model.teacher_bias,
        targeted=model.target is not None,
        task=int(chances.argmax()) if np.count_nonzero(chances) == 1 else -1,
        thresholds=thresholds / thresholds[-1],
        label_noise=float(model.label_noise),
        batch=batch,
        normalise=model.normalise,
        turn=model.drift * batch / N,
        deviations=np.sqrt(model.bands.values),
    )


class Functions(NamedTuple):
    """The student's activation, the teacher's or else the target, and the loss."""

    student: Curve
    teacher: Curve
    loss: Curve


class _Typed(Functions):
    """Tells numba its type, which would take 0.1 ms to find at each call of a kernel."""

    _numba_type_: Any


def functions_of(layers: Layers) -> Functions:
    teacher = layers.target or layers.teacher.g
    functions = _Typed(layers.student.g.curve, teacher.curve, layers.loss.curve)
    functions._numba_type_ = numba.typeof(functions)
    return functions


class Readout(NamedTuple):
    """A student's output weights, in a row for each head, and its biases."""

    w: Array
    bias: Array
    w_change: Array
    bias_change: Array
    """What the examples of this update have added so far."""


def first_readout(model: Committee) -> Readout:
    *_, w, bias = Overlaps.first(model)
    w = np.atleast_2d(w).astype(float)
    return Readout(w, bias, np.zeros_like(w), np.zeros_like(bias))


class Fields(NamedTuple):
    """Room for what an example does to both networks."""

    x: Array
    outputs: Array
    d: Array
    """The multiple of the input by which each student moves."""
    y: Array
    answers: Array
    pair: Array
    """The output and the label."""
    loss: Array
    delta: Array


def fields_for(K: int, M: int) -> Fields:
    return Fields(*map(np.zeros, (K, K, K, M, M, 2, 1, 1)))


@inlined
def task_at(lesson: Lesson, chance: float) -> int:
    """Return the task that a uniform number from (0, 1] draws."""
    task = 0
    for threshold in lesson.thresholds:
        task += chance > threshold
    return task


@inlined
def clean_label(functions: Functions, lesson: Lesson, M: int, task: int, at: Fields) -> float:
    """Return the label of the teacher's fields y, and add their biases to them."""
    if lesson.targeted:
        evaluate(functions.teacher, at.y, 1, at.answers, at.answers, False)
        return at.answers[0]
    for n in range(M):
        at.y[n] += lesson.teacher_bias[n]
    evaluate(functions.teacher, at.y, M, at.answers, at.answers, False)
    total = 0.0
    for n in range(M):
        total += lesson.v[task, n] * at.answers[n]
    return total


@inlined
def respond(functions: Functions, readout: Readout, K: int, head: int, at: Fields) -> float:
    """Return the output at the fields x, and add their biases to them. Leave the slopes in d."""
    for i in range(K):
        at.x[i] += readout.bias[i]
    evaluate(functions.student, at.x, K, at.outputs, at.d, True)
    total = 0.0
    for i in range(K):
        total += readout.w[head, i] * at.outputs[i]
    return total


@inlined
def study(
    functions: Functions, readout: Readout, K: int, task: int, rates: Rates, at: Fields
) -> bool:
    """Given x and the label, set d and note the readout's change. Return False at a NaN."""
    head = min(task, len(readout.w) - 1)
    at.pair[0] = respond(functions, readout, K, head, at)
    evaluate(functions.loss, at.pair, 1, at.loss, at.delta, True)
    delta = at.delta[0]
    push, push_w, push_bias = rates.eta * delta, rates.eta_w * delta, rates.eta_bias * delta
    everything = at.pair[0] + at.pair[1] + at.loss[0]
    for i in range(K):
        w, slope = readout.w[head, i], at.d[i]
        readout.w_change[head, i] -= push_w * at.outputs[i]
        readout.bias_change[i] -= push_bias * w * slope
        at.d[i] = slope * (-push * w)
        everything += at.d[i]
    return everything == everything


@inlined
def settle(readout: Readout, K: int, rates: Rates, batch: int) -> None:
    """End an update of the output weights and the biases."""
    if rates.eta_w or rates.gamma_w:
        kept = 1 - rates.gamma_w * batch
        for head in range(len(readout.w)):
            for i in range(K):
                readout.w[head, i] = kept * readout.w[head, i] + readout.w_change[head, i]
                readout.w_change[head, i] = 0.0
    if rates.eta_bias:
        for i in range(K):
            readout.bias[i] += readout.bias_change[i]
            readout.bias_change[i] = 0.0


def blame(layers: Layers, at: Fields, grown: bool) -> None:
    """Raise the error that names the function which gave NaN on this example.

    If the student has ``grown`` suspiciously large, one at large arguments is only overflow.
    """
    target = layers.target
    calls = (
        (target, at.y[: len(target.arguments), None]) if target else (layers.teacher.g, at.y[None]),
        (layers.student.g, at.x[None]),
        (layers.loss, at.pair[:, None]),
    )
    for number, (function, x) in enumerate(calls):
        values, slopes = function.unchecked(x, slopes=True)
        for point in x.T[np.isnan(values + slopes if number else values)]:
            if np.abs(point).max() < (MODEST if grown else np.inf):
                raise function.error(f"gives NaN, or fails, {function.place(point)}")
