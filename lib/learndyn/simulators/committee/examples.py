"""The inputs of a literal run, and the restricted set from which it may draw them."""

from collections.abc import Iterator

import numpy as np

from learndyn.core.arrays import Array
from learndyn.core.committee.activations import ACTIVATIONS
from learndyn.core.compiled import helper, kernel
from learndyn.models.committee import Committee
from learndyn.simulators.bits import word, words_for
from learndyn.simulators.committee.step import field, output
from learndyn.simulators.ensemble import Trial


@helper
def recall(stored: Array, key: np.uint64, number: int, xi: Array) -> None:
    """Set xi to the input of this number: a stored one or, if none is, signs drawn from the key."""
    N = len(xi)
    if len(stored):
        for j in range(N):
            xi[j] = stored[number, j]
        return
    for place in range(words_for(N)):
        bits = word(key, number * words_for(N) + place)
        for bit in range(min(64, N - 64 * place)):
            xi[64 * place + bit] = 2.0 * (bits >> np.uint64(bit) & np.uint64(1)) - 1.0


@kernel("f8[::1](i8, i8, f8[:, ::1], u8, i8, f8[:, ::1], f8[::1])")
def _outputs(
    start: int, stop: int, stored: Array, key: np.uint64, activation: int, units: Array, w: Array
) -> Array:
    xi, result = np.empty(units.shape[1]), np.zeros(stop - start)
    for number in range(start, stop):
        recall(stored, key, number, xi)
        for i in range(len(w)):
            result[number - start] += w[i] * output(activation, field(units, i, xi))
    return result


class TrainingSet:
    """The round(alpha N) examples of a run, each with its own fixed noise; none at alpha = inf."""

    def __init__(self, model: Committee, trial: Trial, B: Array, key: np.uint64) -> None:
        N, random = trial.options.N, trial.generator(3)
        self._trial, self._key, self._activation = trial, key, ACTIVATIONS.index(model.activation)
        count = round(model.alpha * N) if model.restricted else 0
        self.stored = random.standard_normal((count * (trial.options.inputs == "gaussian"), N))
        self.labels = model.label_noise * random.standard_normal(count)
        for part, outputs in self._answers(B, np.array(model.teacher_weights)):
            self.labels[part] += outputs

    def _answers(self, units: Array, w: Array) -> Iterator[tuple[slice, Array]]:
        """Yield a network's outputs, for one part of the set after another."""
        count, piece = len(self.labels), 1 + 2**25 // units.size
        for start in range(0, count, piece):
            self._trial.pause()
            stop = min(count, start + piece)
            outputs = _outputs(start, stop, self.stored, self._key, self._activation, units, w)
            yield slice(start, stop), outputs

    def error(self, J: Array, w: Array) -> float:
        """Return half the mean squared error against the noisy labels."""
        with np.errstate(over="ignore", invalid="ignore"):  # the caller reports a divergence
            total = sum(np.sum((out - self.labels[part]) ** 2) for part, out in self._answers(J, w))
        return float(total) / (2 * len(self.labels))
