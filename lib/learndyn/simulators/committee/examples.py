"""The inputs of a literal run, and the restricted set from which it may draw them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learndyn.numerics.arrays import Array
from learndyn.numerics.compiling.jit import helper, kernel
from learndyn.numerics.random import fill_signs
from learndyn.simulators.committee.course import Course, Stage
from learndyn.simulators.committee.lesson import Readout
from learndyn.simulators.committee.step import field
from learndyn.simulators.ensemble import SingleRun


class Source(NamedTuple):
    """Where examples come from."""

    binary: bool
    key: np.uint64
    """From which binary inputs are drawn, again at each visit."""
    stored: Array
    """The Gaussian inputs of a restricted set."""
    labels: Array
    """Those of a restricted set; none if examples are fresh."""


@helper
def recall(source: Source, number: int, xi: Array) -> None:
    """Set xi to the input of this number."""
    if source.binary:
        fill_signs(source.key, number, xi)
    else:
        for j in range(len(xi)):
            xi[j] = source.stored[number, j]


@kernel()
def _fields(units: Array, source: Source, start: int, stop: int) -> Array:
    count, N = units.shape
    xi, result = np.empty(N), np.empty((count, stop - start))
    for number in range(start, stop):
        recall(source, number, xi)
        for i in range(count):
            result[i, number - start] = field(units, i, xi, N)
    return result


class TrainingSet:
    """The round(alpha N) examples of a run, each with its own fixed noise; none at alpha = inf."""

    def __init__(self, course: Course, run: SingleRun, B: Array, key: np.uint64) -> None:
        model, stage, self._trial = course.model, course.stages[0], run
        random, binary = run.generator(3), run.options.inputs == "binary"
        count = round(model.alpha * course.N) if model.restricted else 0
        stored = random.standard_normal((0 if binary else count, course.N))
        labels = model.label_noise * random.standard_normal(count)
        self.source = Source(binary, key, stored, labels)
        for part, y in self._fields(B):
            if target := stage.layers.target:
                labels[part] += target(y[: len(target.arguments)])[0]
            else:
                answers = stage.layers.teacher.g((y + stage.lesson.teacher_bias[:, None])[None])[0]
                labels[part] += np.sum(stage.lesson.v[0, :, None] * answers, axis=0)

    def _fields(self, units: Array) -> Iterator[tuple[slice, Array]]:
        """Yield the fields of these units, for one part of the set after another."""
        count, piece = len(self.source.labels), 1 + min(2**25 // units.size, 2**18 // len(units))
        for start in range(0, count, piece):
            self._trial.pause()
            stop = min(count, start + piece)
            yield slice(start, stop), _fields(units, self.source, start, stop)

    def error(self, stage: Stage, J: Array, readout: Readout) -> float:
        """Return the mean loss against the noisy labels."""
        labels, total = self.source.labels, 0.0
        with np.errstate(over="ignore", invalid="ignore"):  # the caller reports a divergence
            for part, x in self._fields(J):
                outputs = stage.layers.student.g((x + readout.bias[:, None])[None])[0]
                answers = np.sum(readout.w[0, :, None] * outputs, axis=0)
                total += np.sum(stage.layers.loss(np.array([answers, labels[part]]))[0])
        return total / len(labels)
