"""The inputs of a literal run, and the restricted set from which it may draw them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learndyn.components.arrays import Array
from learndyn.components.committee.units import Units
from learndyn.components.compiled import helper, kernel
from learndyn.models.committee import Committee
from learndyn.simulators.bits import fill_signs
from learndyn.simulators.committee.step import Network, answer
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
    label_noise: float


@helper
def recall(source: Source, number: int, xi: Array) -> None:
    """Set xi to the input of this number."""
    if source.binary:
        fill_signs(source.key, number, xi)
    else:
        for j in range(len(xi)):
            xi[j] = source.stored[number, j]


@kernel()
def _answers(g: Units, network: Network, source: Source, start: int, stop: int) -> Array:
    count, N = network.units.shape
    xi, result = np.empty(N), np.empty(stop - start)
    for number in range(start, stop):
        recall(source, number, xi)
        result[number - start] = answer(g, network, xi, count, N)
    return result


class TrainingSet:
    """The round(alpha N) examples of a run, each with its own fixed noise; none at alpha = inf."""

    def __init__(self, model: Committee, run: SingleRun, teacher: Network, key: np.uint64) -> None:
        N, random, binary = run.options.N, run.generator(3), run.options.inputs == "binary"
        self._trial, self._g = run, Units(model.activation)
        count = round(model.alpha * N) if model.restricted else 0
        stored = random.standard_normal((0 if binary else count, N))
        labels = model.label_noise * random.standard_normal(count)
        self.source = Source(binary, key, stored, labels, model.label_noise)
        for part, outputs in self._outputs(teacher):
            labels[part] += outputs

    def _outputs(self, network: Network) -> Iterator[tuple[slice, Array]]:
        """Yield a network's outputs, for one part of the set after another."""
        count, piece = len(self.source.labels), 1 + 2**25 // network.units.size
        for start in range(0, count, piece):
            self._trial.pause()
            stop = min(count, start + piece)
            yield slice(start, stop), _answers(self._g, network, self.source, start, stop)

    def error(self, student: Network) -> float:
        """Return half the mean squared error against the noisy labels."""
        labels = self.source.labels
        with np.errstate(over="ignore", invalid="ignore"):  # the caller reports a divergence
            total = sum(np.sum((out - labels[part]) ** 2) for part, out in self._outputs(student))
        return float(total) / (2 * len(labels))
