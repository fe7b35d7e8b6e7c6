"""All that is drawn for a run with N explicit weights, so that methods can share it exactly."""

import math

import numpy as np

from learndyn.models.perceptron import NO_CLUSTERS, Perceptron
from learndyn.numerics.arrays import Array, Indices
from learndyn.numerics.perceptron.teacher import Noise, labels, noise_of
from learndyn.simulators.ensemble import SingleRun


def dot(a: Array, b: Array) -> float:
    """Return a.b without BLAS, whose sums depend on its number of threads."""
    return float(np.sum(a * b))


class Weights:
    """A teacher B, a student J with exactly Q0 and R0, and the streams that feed training.

    Each stream has one purpose, so a run does not depend on the times at which it is measured.
    """

    def __init__(self, model: Perceptron, run: SingleRun) -> None:
        self.model, self.N = model, run.options.N
        streams = map(run.generator, range(1, 7))
        self.inputs, self._order, self.blur, self._flips, self.sides, self.turns = streams
        start = run.generator()
        self.key = start.integers(2**64, dtype=np.uint64)
        basis: list[Array] = []
        for vector in start.standard_normal((3 if model.clusters else 2, self.N)):
            for earlier in basis:
                vector -= dot(vector, earlier) * earlier
            basis.append(vector / math.sqrt(dot(vector, vector)))
        self.B, free, toward_C = basis[0], basis[1], basis[-1]
        across = model.lean0 * toward_C + math.sqrt(1 - model.lean0**2) * free
        self.J = model.R0 * self.B + model.S0 * across
        clusters = model.clusters or NO_CLUSTERS
        self.C = clusters.alignment * self.B + clusters.across * toward_C
        self.examples = round(model.alpha * self.N) if model.restricted else 0
        self.noise = noise_of(model.teacher, model.teacher.flip_at(0))
        """At the start, and so that of a restricted set."""

    def labels(self, y: Array, noise: Noise, *, blurred: bool = False) -> Array:
        """Draw the labels of new inputs from their teacher fields, which may be blurred already."""
        count = len(y)
        noise = noise._replace(omega=1.0, blur=0.0) if blurred else noise
        gaussian = self.blur.standard_normal(count) if noise.blur else y
        uniform = self._flips.random(count) if noise.flip or len(noise.tau) else np.ones(count)
        return labels(noise, y, gaussian, uniform)

    def order(self, steps: range) -> Indices:
        """Draw the examples that these steps visit, with replacement."""
        return (self._order.random(len(steps)) * self.examples).astype(np.int64)
