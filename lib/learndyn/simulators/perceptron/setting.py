"""All that is drawn for a run with N explicit weights, so that methods can share it exactly."""

import math

import numpy as np

from learndyn.core.arrays import Array, Indices
from learndyn.models.perceptron import Perceptron
from learndyn.models.schedule import Schedule
from learndyn.simulators.ensemble import Trial


def dot(a: Array, b: Array) -> float:
    """Return a.b without BLAS, whose sums depend on its number of threads."""
    return float(np.sum(a * b))


class Setting:
    """A teacher B, a student J with exactly Q0 and R0, and the streams that feed training.

    Each stream has one purpose, so a run does not depend on the times at which it is measured.
    """

    def __init__(self, model: Perceptron, trial: Trial) -> None:
        self.model, self.N = model, trial.options.N
        self.inputs, self._order, self._blur, self._flips = map(trial.generator, range(1, 5))
        start = trial.generator()
        self.key = start.integers(2**64, dtype=np.uint64)
        self.B, across = start.standard_normal((2, self.N))
        self.B /= math.sqrt(dot(self.B, self.B))
        across -= dot(across, self.B) * self.B
        self.J = model.R0 * self.B + model.S0 / math.sqrt(dot(across, across)) * across
        self.examples = round(model.alpha * self.N) if model.restricted else 0

    def labels(self, y: Array) -> Array:
        """Draw the labels of new inputs, each with noise of its own, from their teacher fields."""
        teacher = self.model.teacher
        z = teacher.signal * y + teacher.noise * self._blur.standard_normal(len(y))
        flipped = self._flips.random(len(y)) < teacher.flip
        return np.where((z > 0) ^ (np.abs(z) < teacher.wedge) ^ flipped, 1.0, -1.0)

    def order(self, steps: range) -> Indices:
        """Draw the examples that these steps visit, with replacement."""
        return (self._order.random(len(steps)) * self.examples).astype(np.int64)

    def rates(self, steps: range) -> tuple[Array, Array]:
        """Return eta/N and 1 - gamma/N at these steps."""
        t = np.arange(steps.start, steps.stop) / self.N
        eta, gamma = (Schedule.of(rate).at(t) for rate in (self.model.eta, self.model.gamma))
        return eta / self.N, 1 - gamma / self.N
